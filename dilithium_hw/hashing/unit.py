"""The hashing unit: the phases, the mover, the sponge and the samplers, wired together."""

from collections.abc import Iterable

from amaranth import Cat, Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..isa.instructions import (
    COUNTER_BITS,
    Extent,
    Function,
    Sampling,
    Source,
    Suffix,
    Transfer,
    Usage,
)
from ..isa.ports import ROW_BYTES, RowRead, RowWrite, SampleWrite
from ..protocol import Beat
from .mover import Mover
from .phases import LENGTH_BITS, Phases
from .samplers import CANDIDATE_BITS
from .sponge import Sponge
from .writers import CellWriter, PolynomialWriter


def _is_aligned(usage: Usage) -> bool:
    """Whether the sponge can do without its byte rotator.

    A suffix with `end` is the end of its hash. So is a whole field, unless a constant follows.
    """
    return not any(
        (t.suffix != Suffix.NONE and not t.end)
        or t.source == Source.FILL
        or (t.to_sponge and (t.extent == Extent.COMMAND or t.size % ROW_BYTES))
        for t in usage.instructions
    )


class HashingUnit(wiring.Component):
    """Executes `Transfer`, whatever its `when`. It builds only what `usage` needs.

    `asic` shapes Keccak's logic for gates, not for LUTs, and changes no behaviour.

    Members
    -------
    instruction: ready while `idle`.
    idle: low from the cycle after acceptance until every write, beat and `fail` has landed.
    i, o: the core's own ports.
    length, counter, failed: the command's length, the signing counter, and whether a check has
        failed. Each must hold while an instruction uses it.
    fail: pulses when COMPARE, HINTS or KEM_DECODE finds a fault.
    bad_length: high from the cycle after an input beat that does not fit the instruction. The unit
        then takes no more input and stays busy until it is reset.
    read, write, sample: the byte memory, and bank S.
    """

    instruction: In(stream.Signature(Transfer))
    idle: Out(1, init=1)
    i: In(stream.Signature(Beat))
    o: Out(stream.Signature(Beat))
    length: In(LENGTH_BITS)
    counter: In(COUNTER_BITS)
    failed: In(1)
    fail: Out(1)
    bad_length: Out(1)
    read: Out(RowRead)
    write: Out(RowWrite)
    sample: Out(SampleWrite)

    def __init__(self, usage: Usage, *, asic: bool = False) -> None:
        self._usage = usage
        self._asic = asic
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.phases = phases = Phases(self._usage)
        m.submodules.mover = mover = Mover(self._usage)
        connect(m, flipped(self.instruction), phases.instruction)
        for name in ("i", "o", "read", "write"):
            connect(m, flipped(getattr(self, name)), getattr(mover, name))
        t, flags = phases.phase.current, phases.phase.flags
        m.d.comb += [
            phases.length.eq(self.length),
            phases.loaded.eq(mover.loaded),
            phases.more.eq(mover.more),
            phases.drained.eq(mover.drained),
            mover.phase.eq(phases.phase),
            mover.sampled.eq(phases.sampled),
            mover.length.eq(self.length),
            mover.counter.eq(self.counter),
            mover.failed.eq(self.failed),
            self.idle.eq(phases.idle),
            self.bad_length.eq(mover.bad_length),
        ]

        if functions := self._usage.values("function", begin=1):
            aligned = _is_aligned(self._usage)
            m.submodules.sponge = sponge = self._sponge(functions, aligned=aligned, asic=self._asic)
            if self._usage.has(suffix=Suffix.CUSTOMIZED):
                sponge.customized = t.suffix == Suffix.CUSTOMIZED
            connect(m, mover.absorbed, sponge.i)
            connect(m, sponge.o, mover.squeezed)
            m.d.comb += [sponge.start.eq(phases.started & t.begin), sponge.function.eq(t.function)]

        writers: list[PolynomialWriter | CellWriter] = []
        samplings = self._usage.values("sampling")
        if chosen := samplings & set(CANDIDATE_BITS):
            m.submodules.polynomials = polynomials = PolynomialWriter(chosen)
            connect(m, polynomials.sample, flipped(self.sample))
            writers.append(polynomials)
        if chosen := samplings & {Sampling.BALL, Sampling.HINTS}:
            m.submodules.cells = cells = CellWriter(chosen)
            writers.append(cells)
            # Beside a sampler the mover writes nothing, and beside the ball it reads nothing.
            m.d.comb += [cells.read.ready.eq(self.read.ready), cells.read.data.eq(self.read.data)]
            m.d.comb += cells.write.ready.eq(self.write.ready)
            with m.If(cells.read.en):
                m.d.comb += [self.read.en.eq(1), self.read.row.eq(cells.read.row)]
            with m.If(flags.to_cells):
                m.d.comb += [self.write.en.eq(cells.write.en), self.write.row.eq(cells.write.row)]
                m.d.comb += self.write.data.eq(cells.write.data)

        for writer in writers:
            m.d.comb += [writer.phase.eq(phases.phase), writer.started.eq(phases.started)]
            m.d.comb += [writer.i.valid.eq(mover.raw.valid), writer.i.payload.eq(mover.raw.payload)]
        m.d.comb += [
            mover.raw.ready.eq(Cat(writer.i.ready for writer in writers).any()),
            phases.sampled.eq(Cat(writer.done for writer in writers).any()),
            self.fail.eq(mover.fail | Cat(writer.fail for writer in writers).any()),
        ]
        return m

    def _sponge(self, functions: Iterable[Function], **options: bool) -> Sponge:
        return Sponge(functions, **options)
