"""Moves the bytes of a `Transfer`'s phases, from one source to its sinks."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..codec.logic import Decoder
from ..isa.instructions import EMPTY_CELL, Extent, Sampling, Source, Suffix, Usage
from .phases import Phase
from .ports import Access, ByteStream, History


class Mover(wiring.Component):
    """Loads one byte register from the source that the phase names, whenever it is free.

    Members
    -------
    advances: to `Phases`.
    context_size: the low byte of the command's `length`.
    wants_input, received, closes: to and from `Splitter`.
    squeezed: from the sponge.
    access, read_data: the byte memory. The data of a write is `o.payload`.
    o: the register. It is zero from a cycle after `drained`.
    keeps, history: shift it into the history, which every sink shares.
    drained: the phase has had all its bytes, and the sinks have taken them. Never for a sampler.
    differs: COMPARE has found a fault.
    bad_length: high from the cycle after a field ends too soon or too late, until reset.
    """

    phase: In(Phase)
    advances: Out(1)
    context_size: In(8)
    wants_input: Out(1)
    received: In(ByteStream)
    closes: In(1)
    squeezed: In(ByteStream)
    access: Out(Access)
    read_data: In(8)
    o: Out(ByteStream)
    keeps: In(1)
    history: Out(History)
    drained: Out(1)
    differs: Out(1)
    bad_length: Out(1)

    def __init__(self, usage: Usage) -> None:
        self._usage = usage
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        phase, t, o = self.phase, self.phase.current, self.o
        decoder = Decoder(m, self._usage, t)

        def moves(field: str, *values: Any) -> Any:
            return phase.moving & decoder.flag(field, *values)

        from_input, from_sponge = moves("source", Source.INPUT), moves("source", Source.SPONGE)
        comparing = moves("source", Source.COMPARE)
        from_memory = phase.seeding | moves("source", Source.MEMORY, Source.COMPARE)
        samples = moves("sampling", Sampling.UNIFORM, Sampling.BALL, Sampling.HINTS)
        # What has no count to wait for comes every cycle.
        endless = moves("extent", Extent.FIELD) | (samples & from_sponge)
        room = Signal()
        loads = Signal()
        has_byte = self.received.valid & ~self.closes
        m.d.comb += [
            room.eq(Mux(endless, ~o.valid | o.ready, ~o.valid & phase.due & ~samples)),
            loads.eq(room & Mux(from_input, has_byte, ~from_sponge | self.squeezed.valid)),
            self.squeezed.ready.eq(from_sponge & room),
        ]

        suffix = Mux(decoder.flag("suffix", Suffix.CONTEXT), self.context_size, t.nonce_high)
        constant = Mux(phase.moving, EMPTY_CELL, Mux(phase.count[0], suffix, t.nonce_low))
        # A RAM's output is too late for any multiplexer, so it has a register of its own.
        fetched = Signal(8)
        other = Signal(8)
        m.d.comb += o.payload.eq(fetched | other)
        m.d.sync += o.valid.eq(loads | (o.valid & ~o.ready))
        with m.If(self.drained | phase.idle):
            m.d.sync += Cat(fetched, other).eq(0)
        with m.Elif(loads & from_memory):
            m.d.sync += fetched.eq(self.read_data)
        with m.Elif(loads):
            byte = Mux(from_sponge, self.squeezed.payload, constant)
            m.d.sync += other.eq(Mux(from_input, self.received.payload, byte))
        with m.If(self.keeps):
            m.d.sync += self.history.eq(Cat(self.history[1:], o.payload))

        # COMPARE loads each byte of `target`, and then that of `other`.
        second = Signal()
        with m.If(loads):
            m.d.sync += second.eq(comparing & ~second)
        is_pair = comparing & o.valid & ~second
        m.d.sync += self.differs.eq(is_pair & (o.payload != self.history[-1]))

        is_open = self._receive(m, from_input, endless, room)
        m.d.comb += [
            self.advances.eq(loads & ~endless & (~comparing | second)),
            self.drained.eq(phase.exhausted & ~o.valid & ~samples & ~is_open),
            self.access.reads.eq(from_memory & ~samples),
            self.access.writes.eq(loads & phase.moving & t.to_memory),
            self.access.other.eq(phase.seeding | second),
            self.access.offset.eq(phase.count),
        ]
        return m

    def _receive(self, m: Module, from_input: Any, endless: Any, room: Any) -> Any:
        """Check where the field ends. Gives whether that end is still to come in this phase."""
        phase, received = self.phase, self.received
        closed = Signal()
        may_close = phase.exhausted & phase.current.closes
        m.d.comb += [
            self.wants_input.eq(from_input & ~closed),
            received.ready.eq(from_input & Mux(self.closes, may_close, room)),
        ]
        m.d.sync += closed.eq(from_input & (closed | received.valid & self.closes & may_close))
        with m.If(from_input & received.valid & Mux(self.closes, phase.due, may_close & ~endless)):
            m.d.sync += self.bad_length.eq(1)
        return self.wants_input & phase.current.closes
