"""Fields as 32-bit words, for the buses that have nothing else."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..logic.pipeline import delay_flag
from ..protocol import ABANDON, Beat
from .fields import FieldPort
from .registers import WORD_BITS, WORD_BYTES


class WordFields(wiring.Component):
    """Joins written words into beats, and splits beats into words to be read.

    It stores one beat of input, which it clears when the command ends, and no output.

    A `hardened` core may wait for entropy with that beat untaken, so flushing replaces it.
    """

    port: In(FieldPort)
    to_core: Out(stream.Signature(Beat))
    from_core: In(stream.Signature(Beat))

    def __init__(self, *, hardened: bool) -> None:
        self._hardened = hardened
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        self._join(m)
        self._split(m)
        return m

    def _join(self, m: Module) -> None:
        port, word, beat = self.port, self.port.word, self.to_core.payload
        upper = Signal()
        m.d.comb += [port.room.eq(~self.to_core.valid), port.closed.eq(port.put & word.last)]
        with m.If(self.to_core.ready):
            m.d.sync += self.to_core.valid.eq(0)
        with m.If(port.put):
            m.d.sync += [
                beat.data.word_select(upper, WORD_BITS).eq(word.data),
                beat.size.eq(Mux(word.last, word.size, WORD_BYTES) + upper * WORD_BYTES),
                beat.last.eq(word.last),
                self.to_core.valid.eq(upper | word.last),
                upper.eq(~upper & ~word.last),
            ]
        with m.If(port.flushing & (port.room | self._hardened)):
            if self._hardened:
                m.d.sync += beat.data.eq(0)
            m.d.sync += [beat.size.eq(ABANDON), beat.last.eq(1), self.to_core.valid.eq(1)]
        with m.If(~port.busy):
            m.d.sync += [beat.eq(0), self.to_core.valid.eq(0), upper.eq(0)]

    def _split(self, m: Module) -> None:
        port, beat = self.port, self.from_core.payload
        second = Signal()
        m.d.comb += [
            port.valid.eq(self.from_core.valid),
            port.size.eq(beat.size),
            port.last.eq(beat.last),
            port.data.eq(beat.data.word_select(second, WORD_BITS)),
        ]
        if self._hardened:
            waited = delay_flag(m, self.from_core.valid & ~self.from_core.ready, name="waited")
            m.d.comb += port.withdrawn.eq(waited & ~self.from_core.valid)
        # `ready` is a register, to keep the bus's decoder out of the core's paths. No bus reads
        # in two cycles running, so none sees the spent beat.
        spent = second | (beat.size <= WORD_BYTES)
        m.d.sync += self.from_core.ready.eq(port.busy & (port.take & spent | port.discarding))
        with m.If(port.take):
            m.d.sync += second.eq(~spent)
        with m.If(~port.busy):
            m.d.sync += second.eq(0)
