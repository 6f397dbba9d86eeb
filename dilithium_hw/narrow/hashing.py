"""The narrow hashing unit: the phases, the mover and its sinks, wired together."""

from typing import Any, NamedTuple

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped
from amaranth.utils import exact_log2

from ..codec.logic import Decoder
from ..hashing.phases import LENGTH_BITS
from ..isa.instructions import BLOCK_BYTES, COUNTER_BITS, EMPTY_CELL, Sampling, Transfer, Usage
from ..logic.pipeline import delay, delay_flag
from ..parameters import N
from ..protocol import Beat
from .beats import Joiner, Splitter
from .mover import Mover
from .phases import Phases
from .ports import Access, ByteRead, ByteWrite, Samples
from .samplers import Ball, Hints, Uniform
from .sponge import ByteSponge


class _Sink(NamedTuple):
    """What one adds to the mover's own behaviour, while it is `active`."""

    active: Any
    ready: Any = 1
    keeps: Any = 0
    #: It ends the phase.
    done: Any = 0
    #: It has the byte memory, and this is the data of its writes.
    access: Any = None
    cell: Any = 0


class NarrowHashing(wiring.Component):
    """Executes the `Transfer`s of `repertoire`. Its members are those of `HashingUnit`, but that
    the memory's rows are bytes, and that `sample` is a stream."""

    instruction: In(stream.Signature(Transfer))
    idle: Out(1, init=1)
    i: In(stream.Signature(Beat))
    o: Out(stream.Signature(Beat))
    length: In(LENGTH_BITS)
    counter: In(COUNTER_BITS)
    failed: In(1)
    fail: Out(1)
    bad_length: Out(1)
    read: Out(ByteRead)
    write: Out(ByteWrite)
    sample: Out(Samples)

    def __init__(self, usage: Usage) -> None:
        self._usage = usage
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.phases = phases = Phases()
        m.submodules.splitter = splitter = Splitter()
        m.submodules.mover = mover = Mover(self._usage)
        connect(m, flipped(self.instruction), phases.instruction)
        connect(m, flipped(self.i), splitter.i)
        connect(m, splitter.o, mover.received)
        phase = phases.phase
        m.d.comb += [
            phases.length.eq(self.length),
            phases.advances.eq(mover.advances | (self.sample.valid & self.sample.ready)),
            splitter.active.eq(mover.wants_input),
            mover.closes.eq(splitter.closes),
            mover.phase.eq(phase),
            mover.context_size.eq(self.length),
            mover.read_data.eq(self.read.data),
            self.idle.eq(phase.idle),
            self.bad_length.eq(splitter.malformed | mover.bad_length),
            self.fail.eq(mover.differs),
        ]

        sinks = [self._sponge(m, phases, mover), *self._samplers(m, phase, mover)]
        sending = phase.moving & phase.current.to_output
        if self._usage.has(to_output=1):
            m.submodules.joiner = joiner = Joiner()
            connect(m, joiner.o, flipped(self.o))
            m.d.comb += [
                joiner.offered.eq(sending & mover.o.valid),
                joiner.history.eq(mover.history),
            ]
            m.d.comb += joiner.closes.eq(sending & mover.drained)
            sinks.append(_Sink(sending, joiner.ready, joiner.keeps, joiner.done))

        def any_active(signals: Any) -> Any:
            return Cat(sink.active & each for sink, each in zip(sinks, signals, strict=True)).any()

        has_sink = any_active(1 for _ in sinks)
        m.d.comb += [
            mover.o.ready.eq(~any_active(~Cat(sink.ready) for sink in sinks)),
            mover.keeps.eq(Mux(has_sink, any_active(sink.keeps for sink in sinks), mover.o.valid)),
            phases.finished.eq(
                (mover.drained & ~sending) | any_active(sink.done for sink in sinks)
            ),
        ]
        self._reach_memory(m, phase.current, mover, [s for s in sinks if s.access is not None])
        return m

    def _sponge(self, m: Module, phases: Phases, mover: Mover) -> _Sink:
        m.submodules.sponge = sponge = ByteSponge(self._usage.values("function", begin=1))
        phase, t = phases.phase, phases.phase.current
        absorbing = phase.seeding | phase.suffixing | (phase.moving & t.to_sponge)
        connect(m, sponge.o, mover.squeezed)
        m.d.comb += [
            sponge.begin.eq(phases.started & t.begin),
            sponge.function.eq(t.function),
            sponge.i.valid.eq(absorbing & mover.o.valid),
            sponge.i.payload.eq(mover.o.payload),
            sponge.end.eq(phase.suffixing & mover.drained & t.end),
        ]
        return _Sink(absorbing, sponge.i.ready)

    def _samplers(self, m: Module, phase: Any, mover: Mover) -> list[_Sink]:
        decoder, sinks = Decoder(m, self._usage, phase.current), []
        offered = mover.o.valid

        def add(sampler: Any, sampling: Sampling) -> Any:
            m.submodules[sampling.name.lower()] = sampler
            m.d.comb += sampler.active.eq(phase.moving & decoder.flag("sampling", sampling))
            return sampler

        if self._usage.has(sampling=Sampling.UNIFORM):
            uniform = add(Uniform(), Sampling.UNIFORM)
            connect(m, uniform.o, flipped(self.sample))
            m.d.comb += [uniform.offered.eq(offered), uniform.history.eq(mover.history)]
            done = phase.count[exact_log2(N)]
            sinks.append(_Sink(uniform.active, uniform.ready, offered & uniform.ready, done))
        if self._usage.has(sampling=Sampling.BALL):
            ball = add(Ball(), Sampling.BALL)
            m.d.comb += [
                ball.tau.eq(decoder.number("weight", sampling=Sampling.BALL)),
                ball.offered.eq(offered),
                ball.byte.eq(mover.o.payload),
                ball.history.eq(mover.history),
                ball.read_data.eq(self.read.data),
            ]
            sinks.append(
                _Sink(ball.active, ball.ready, ball.keeps, ball.done, ball.access, ball.cell)
            )
        if self._usage.has(sampling=Sampling.HINTS):
            hints = add(Hints(), Sampling.HINTS)
            m.d.comb += [
                hints.step.eq(decoder.number("nonce_low", sampling=Sampling.HINTS)),
                hints.omega.eq(decoder.number("weight", sampling=Sampling.HINTS)),
                hints.size.eq(decoder.number("size", sampling=Sampling.HINTS)),
                hints.read_data.eq(self.read.data),
                self.fail.eq(mover.differs | hints.fail),
            ]
            sinks.append(
                _Sink(hints.active, done=hints.done, access=hints.access, cell=EMPTY_CELL - 1)
            )
        return sinks

    def _reach_memory(self, m: Module, t: Any, mover: Mover, sinks: list[_Sink]) -> None:
        access = Signal(Access)
        m.d.comb += [access.eq(mover.access), self.write.data.eq(mover.o.payload)]
        for sink in sinks:
            with m.If(sink.active):
                m.d.comb += [access.eq(sink.access), self.write.data.eq(sink.cell)]
        low = exact_log2(BLOCK_BYTES)
        block = Mux(access.other, t.other, t.target) + access.offset[low:]
        m.d.comb += [
            self.read.en.eq(access.reads),
            self.read.row.eq(Cat(access.offset[:low], block)),
            self.write.en.eq(delay_flag(m, access.writes)),
            self.write.row.eq(delay(m, self.read.row)),
        ]
