"""Between the core's beats and single bytes."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..protocol import BEAT_BYTES, Beat
from .ports import ByteStream, History


class Splitter(wiring.Component):
    """Gives each field as its bytes, one a cycle, and then one transfer more, with `closes`.

    Members
    -------
    active: input is due. Without it, no field is begun.
    malformed: high from the cycle after a beat that breaks the packet rule, until reset. Nothing
        is then taken or given.
    """

    active: In(1)
    i: In(stream.Signature(Beat))
    o: Out(ByteStream)
    closes: Out(1)
    malformed: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        beat = Signal(Beat)
        offered = self.i.payload
        index = Signal(range(BEAT_BYTES + 1))
        given = self.o.valid & self.o.ready
        runs_out = given & index[:-1].all() & ~beat.last
        m.d.comb += [
            self.o.payload.eq(beat.data.word_select(index[:-1], 8)),
            self.closes.eq(index == beat.size),
            self.i.ready.eq((self.active & ~self.o.valid & ~self.malformed) | runs_out),
        ]
        with m.If(given):
            m.d.sync += index.eq(index + 1)
            with m.If(runs_out | self.closes):
                m.d.sync += self.o.valid.eq(0)

        within_field = Signal()
        may_be_short = offered.last & (offered.size.any() | ~within_field)
        fits = (offered.size == BEAT_BYTES) | (may_be_short & ~offered.size[-1])
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += [beat.eq(offered), index.eq(0), within_field.eq(~offered.last)]
            m.d.sync += [self.o.valid.eq(fits), self.malformed.eq(~fits)]
        return m


class Joiner(wiring.Component):
    """Makes one field of bytes, which it gathers in the unit's history.

    A full beat waits for the next byte, or for `closes`, to tell whether it is the last.

    Members
    -------
    offered, ready: the handshake of the unit's byte.
    keeps: shift that byte into `history`.
    closes: high from when every byte has been taken until `done`. The unit's byte must be zero
        from the next cycle on, since it fills the last beat.
    done: that beat has been taken.
    """

    offered: In(1)
    ready: Out(1)
    keeps: Out(1)
    history: In(History)
    closes: In(1)
    done: Out(1)
    o: Out(stream.Signature(Beat))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        size = Signal(range(BEAT_BYTES + 1))
        kept = Signal(range(BEAT_BYTES + 1))
        filling = Signal()
        closed = Signal()
        m.d.comb += [
            self.ready.eq(~kept[-1]),
            self.keeps.eq(self.ready & (self.offered | filling)),
            self.done.eq(closed & ~self.o.valid),
        ]
        m.d.sync += [filling.eq(self.closes & ~closed), closed.eq(closed & self.closes)]
        with m.If(self.keeps):
            m.d.sync += [kept.eq(kept + 1), size.eq(size + self.offered)]

        # The flip-flops' resets make the payload zero between beats, at no cost in LUTs.
        beat = self.o.payload
        with m.If(self.o.valid & self.o.ready):
            m.d.sync += [self.o.valid.eq(0), beat.eq(0)]
        with m.Elif(~self.o.valid & ~self.ready & (self.offered | filling)):
            m.d.sync += [beat.data.eq(self.history), beat.size.eq(size), beat.last.eq(filling)]
            m.d.sync += [self.o.valid.eq(1), kept.eq(0), size.eq(0)]
            m.d.sync += [closed.eq(filling), filling.eq(0)]
        return m
