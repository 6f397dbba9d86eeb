"""The narrow codec."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..codec.logic import Decoder, choose
from ..codec.rounding import Rounder
from ..isa.instructions import BLOCK_BYTES, EMPTY_CELL, Coding, Result, Right, Usage
from ..isa.ports import READ_LATENCY
from ..logic.compare import at_least
from ..logic.pipeline import delay, delay_flag
from ..parameters import D, N, Q
from . import timing
from .packing import MOST_UNPACKED, Packer, Unpacker
from .ports import ByteRead, ByteWrite, CoefficientRead, CoefficientWrite

_BLOCK_BITS = exact_log2(BLOCK_BYTES)


def _address(block: Any, offset: Any) -> Any:
    return Cat(offset[:_BLOCK_BITS], block + offset[_BLOCK_BITS:])


class NarrowCodec(wiring.Component):
    """Executes the `Coding`s of `repertoire`. Each reads a string, a byte a cycle, and does one of
    three things with its fields: takes them from a constant and stores that, checks their range, or
    has them for the hints with which it rounds a polynomial.

    Members
    -------
    idle: low from the cycle after acceptance until every write and `fail` has landed.
    """

    instruction: In(stream.Signature(Coding))
    idle: Out(1, init=1)
    fail: Out(1)
    x: Out(CoefficientRead)
    write: Out(CoefficientWrite)
    read: Out(ByteRead)
    pack: Out(ByteWrite)

    def __init__(self, usage: Usage) -> None:
        self._usage = usage
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.unpacker = unpacker = Unpacker(self._usage.values("in_bits"))
        t = Signal(Coding)
        read = Signal(range(MOST_UNPACKED * BLOCK_BYTES))
        written = Signal(range(N))
        m.d.comb += [
            self.instruction.ready.eq(self.idle),
            self.read.row.eq(_address(t.source, read)),
            self.x.slot.eq(t.x),
            self.x.word.eq(read),
            self.write.slot.bank.eq(t.bank),
            self.write.slot.index.eq(t.target),
            self.write.word.eq(written),
            self.pack.row.eq(_address(t.target, written)),
            unpacker.bits.eq(t.in_bits),
            unpacker.en.eq(self.read.en),
            unpacker.i.eq(self.read.data),
        ]
        last_block = choose(t.in_bits, {bits: bits - 1 for bits in self._usage.values("in_bits")})
        ending = read[:_BLOCK_BITS].all() & (read[_BLOCK_BITS:] == last_block)
        with m.If(self.read.en):
            m.d.sync += [read.eq(read + 1), self.read.en.eq(~ending)]
        with m.If(self.write.en | self.pack.en):
            m.d.sync += written.eq(written + 1)
        with m.If(delay_flag(m, ending, timing.CODEC_DRAIN)):
            m.d.sync += self.idle.eq(1)
        with m.If(self.idle):
            m.d.sync += [t.eq(self.instruction.payload), read.eq(0), written.eq(0)]
            with m.If(self.instruction.valid):
                m.d.sync += [self.idle.eq(0), self.read.en.eq(1)]

        decoder = Decoder(m, self._usage, t)
        for result, build in (
            (Result.STORE, self._store),
            (Result.NONE, self._check),
            (Result.USE_HINT, self._round),
        ):
            if uses := [use for use in self._usage.instructions if use.result is result]:
                build(m, Usage(uses), t, unpacker, decoder.now("result", result))
        return m

    def _store(self, m: Module, usage: Usage, t: Any, unpacker: Unpacker, active: Any) -> None:
        decoder = Decoder(m, usage, t)
        scaled = {use.in_bits for use in usage.instructions if use.right is Right.FIELD_T1}
        field = decoder.map("in_bits", lambda bits: unpacker.o[-bits:] << D * (bits in scaled))
        field = delay(m, field, name="field")
        # Knowing the sign first, one subtraction will do.
        wraps = delay(m, decoder.map("constant", lambda c: at_least(field, c + 1)), name="wraps")
        left = decoder.map("constant", lambda constant: Mux(wraps, constant + Q, constant))
        value = (left - delay(m, field))[: Q.bit_length()]
        m.d.comb += [
            self.write.en.eq(delay_flag(m, unpacker.valid & active, 3)),
            self.write.data[0].eq(delay(m, value, name="value")),
        ]

    def _check(self, m: Module, usage: Usage, t: Any, unpacker: Unpacker, active: Any) -> None:
        decoder = Decoder(m, usage, t)
        field = decoder.map("in_bits", lambda bits: unpacker.o[-bits:])
        under = decoder.map("low", lambda low: ~at_least(field, low))
        over = decoder.map("high", lambda high: at_least(field, high + 1))
        m.d.sync += self.fail.eq(unpacker.valid & active & (under | over))

    def _round(self, m: Module, usage: Usage, t: Any, unpacker: Unpacker, active: Any) -> None:
        m.submodules.rounder = rounder = Rounder(usage.values("fine"))
        m.submodules.packer = packer = Packer(usage.values("out_bits"))
        # The rounder wants a hint one cycle after its value, which is when the cell is unpacked.
        assert Unpacker.LATENCY == READ_LATENCY + 1
        m.d.comb += [
            self.x.en.eq(self.read.en & active),
            rounder.fine.eq(t.fine),
            rounder.value.eq(self.x.data[0]),
            rounder.hint.eq(unpacker.o[-8] != EMPTY_CELL),
            packer.bits.eq(t.out_bits),
            packer.en.eq(delay_flag(m, unpacker.valid & active, 2)),
            packer.i.eq(delay(m, rounder.high, name="high")),
            self.pack.en.eq(packer.valid),
            self.pack.data.eq(packer.o),
        ]
