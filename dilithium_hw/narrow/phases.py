"""Takes a `Transfer` through its steps, and counts the bytes of each."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..hashing.phases import LENGTH_BITS
from ..isa.instructions import BLOCK_BYTES, Extent, Suffix, Transfer

#: Bytes of each suffix that the unit has.
SUFFIX_BYTES = 2


class Phase(data.Struct):
    """Where the unit is in an instruction."""

    current: Transfer
    #: One of these is high.
    idle: 1
    seeding: 1
    suffixing: 1
    moving: 1
    #: The bytes of this phase so far.
    count: LENGTH_BITS
    #: It has more bytes, or it has none. For a cycle after each change of `count`, neither.
    due: 1
    exhausted: 1


class Phases(wiring.Component):
    """Every instruction has three phases, any of which may have no bytes.

    One counter serves them all, and takes a cycle to be compared with its limit. So counted bytes
    come every other cycle at best, which also leaves time to read each from the memory.

    Members
    -------
    started: high in an instruction's first cycle.
    advances: count a byte.
    finished: go to the next phase.
    """

    instruction: In(stream.Signature(Transfer))
    length: In(LENGTH_BITS)
    phase: Out(Phase, init={"idle": 1})
    started: Out(1)
    advances: In(1)
    finished: In(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        phase, t, count = self.phase, self.phase.current, self.phase.count
        accepted = self.instruction.valid & phase.idle
        m.d.comb += self.instruction.ready.eq(phase.idle)
        m.d.sync += self.started.eq(accepted)
        with m.If(phase.idle):
            m.d.sync += t.eq(self.instruction.payload)
        with m.If(accepted | self.finished):
            m.d.sync += [phase.seeding.eq(phase.idle), phase.suffixing.eq(phase.seeding)]
            m.d.sync += [phase.moving.eq(phase.suffixing), phase.idle.eq(phase.moving)]

        at_limit = Signal()
        with m.If(phase.seeding):
            m.d.comb += at_limit.eq(count[exact_log2(BLOCK_BYTES) :][:2] == t.seed_blocks)
        with m.Elif(phase.suffixing):
            m.d.comb += at_limit.eq((t.suffix == Suffix.NONE) | (count & SUFFIX_BYTES).any())
        with m.Else():
            m.d.comb += at_limit.eq(count == Mux(t.extent == Extent.COMMAND, self.length, t.size))

        changes = phase.idle | self.advances | self.finished
        m.d.sync += [phase.due.eq(~changes & ~at_limit), phase.exhausted.eq(~changes & at_limit)]
        with m.If(self.finished):
            m.d.sync += count.eq(0)
        with m.Elif(self.advances):
            m.d.sync += count.eq(count + 1)
        return m
