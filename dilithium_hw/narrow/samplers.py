"""What the hashing unit makes of bytes: an entry of A, the challenge, a row of hints.

Each runs while it is `active`, which must fall in the cycle after `done`. `byte` is the unit's,
which `offered` and `ready` hand over, and which `keeps` shifts into `history`.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa.instructions import EMPTY_CELL
from ..logic.compare import at_least
from ..parameters import N, Q
from .ports import Access, History, Samples

#: Bytes of a candidate for a coefficient of A.
_CANDIDATE_BYTES = 3


class Uniform(wiring.Component):
    """RejNTTPoly (FIPS 204, Algorithm 30), at a byte a cycle. The unit counts its coefficients."""

    active: In(1)
    offered: In(1)
    ready: Out(1)
    history: In(History)
    o: Out(Samples)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        place = Signal(_CANDIDATE_BYTES, init=1)
        complete = Signal()
        m.d.comb += [
            self.ready.eq(~complete | self.o.ready),
            self.o.payload.eq(self.history[-_CANDIDATE_BYTES:]),
            self.o.valid.eq(complete & ~at_least(self.o.payload, Q)),
        ]
        with m.If(~self.active):
            m.d.sync += [place.eq(1), complete.eq(0)]
        with m.Elif(self.ready):
            m.d.sync += complete.eq(self.offered & place[-1])
            with m.If(self.offered):
                m.d.sync += place.eq(place.rotate_left(1))
        return m


class Ball(wiring.Component):
    """SampleInBall (FIPS 204, Algorithm 29), over cells that are empty.

    `cell` is the data of a write. The signs stay in `history`.
    """

    active: In(1)
    tau: In(7)
    offered: In(1)
    byte: In(8)
    ready: Out(1)
    keeps: Out(1)
    history: In(History)
    access: Out(Access)
    read_data: In(8)
    cell: Out(2)
    done: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        signs = self.history.as_value()
        # It first counts the bytes of the signs, and so wraps to the number of the first one.
        sign = Signal(range(len(signs)))
        i = Signal(range(N))
        j = self.byte
        m.d.comb += self.access.offset.eq(j)
        with m.FSM():
            with m.State("Idle"):
                m.d.sync += [i.eq(N - self.tau), sign.eq(-len(self.history))]
                with m.If(self.active):
                    m.next = "Signs"
            with m.State("Signs"), m.If(self.offered):
                m.d.comb += [self.ready.eq(1), self.keeps.eq(1)]
                m.d.sync += sign.eq(sign + 1)
                with m.If(sign[:3].all()):
                    m.next = "Choose"
            with m.State("Choose"), m.If(self.offered):
                m.next = "Read"
                with m.If(j > i):
                    m.next = "Reject"
            with m.State("Reject"):
                m.d.comb += self.ready.eq(1)
                m.next = "Choose"
            with m.State("Read"):
                m.d.comb += self.access.reads.eq(1)
                m.next = "Move"
            with m.State("Move"):
                m.d.comb += [self.access.writes.eq(1), self.access.offset.eq(i)]
                m.d.sync += self.cell.eq(self.read_data)
                m.next = "Sign"
            with m.State("Sign"):
                m.d.comb += [self.access.writes.eq(1), self.ready.eq(1)]
                m.d.sync += self.cell.eq(EMPTY_CELL + Mux(signs.bit_select(sign, 1), 1, -1))
                m.d.sync += [i.eq(i + 1), sign.eq(sign + 1)]
                m.next = "Choose"
                with m.If(i == N - 1):
                    m.next = "Done"
            with m.State("Done"):
                m.d.comb += self.done.eq(1)
                m.next = "Idle"
        return m


class Hints(wiring.Component):
    """One step of HintBitUnpack (FIPS 204, Algorithm 21), as `Sampling.HINTS` defines it.

    A count that falls, or that is over omega, is never reached, so the walk stops at omega and
    fails there. The data of a write is always the cell of a hint.
    """

    active: In(1)
    step: In(4)
    omega: In(7)
    size: In(7)
    access: Out(Access)
    read_data: In(8)
    fail: Out(1)
    done: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        access = self.access
        index = Signal.like(self.omega)
        count = Signal(8)
        position = Signal(8)
        previous = Signal(8)
        # The row has had a hint; the last row is over, and only zeros may follow.
        follows = Signal()
        padding = Signal()
        counted = (self.omega + self.step)[: len(index)]
        m.d.comb += [access.other.eq(1), access.offset.eq(index)]
        m.d.sync += self.fail.eq(0)
        with m.FSM():
            with m.State("Idle"), m.If(self.active):
                m.d.sync += Cat(follows, padding).eq(0)
                m.next = "Ask"
                with m.If(self.step == 0):
                    m.d.sync += index.eq(0)
                    m.next = "Done"
            with m.State("Ask"):
                m.d.comb += [access.reads.eq(1), access.offset[: len(index)].eq(counted - 1)]
                m.next = "Count"
            with m.State("Count"):
                m.d.sync += count.eq(self.read_data)
                m.next = "Next"
            with m.State("Next"):
                m.d.comb += access.reads.eq(1)
                with m.If(~padding & (index == count)):
                    m.d.sync += padding.eq(1)
                    with m.If(counted != self.size):
                        m.next = "Done"
                with m.Elif(index == self.omega):
                    m.d.sync += self.fail.eq(~padding)
                    m.next = "Done"
                with m.Else():
                    m.next = "Fetch"
            with m.State("Fetch"):
                m.d.sync += [position.eq(self.read_data), previous.eq(position)]
                m.next = "Mark"
            with m.State("Mark"):
                m.d.comb += [access.writes.eq(~padding), access.other.eq(0)]
                m.d.comb += access.offset.eq(position)
                m.d.sync += self.fail.eq(
                    Mux(padding, position.any(), follows & (position <= previous))
                )
                m.d.sync += [index.eq(index + 1), follows.eq(1)]
                m.next = "Next"
            with m.State("Done"):
                m.d.comb += self.done.eq(1)
                m.next = "Idle"
        return m
