"""The narrow arithmetic unit."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..codec.logic import Decoder
from ..isa.instructions import Arithmetic, Calculation, Usage
from ..isa.ports import READ_LATENCY
from ..logic.pipeline import delay, delay_flag
from ..logic.table import lookup
from ..parameters import N, Q
from . import timing
from .butterfly import HalfMultiplier, ModularAdder, hold
from .ports import CoefficientRead, CoefficientWrite, Samples
from .walk import Walk

#: The root of unity of FIPS 204.
_ZETA = 1753

# Cycles after a beat's first: a arrives; b does; their product is ready; the sum is.
_A, _B = READ_LATENCY, READ_LATENCY + 1
_PRODUCT = _B + HalfMultiplier.LATENCY
_SUM = _PRODUCT + 1 + ModularAdder.LATENCY
assert _SUM == timing.WRITE_DELAY


class NarrowArithmetic(wiring.Component):
    """Executes the `Calculation`s of `repertoire`, one at a time.

    Each beat reads a and then b through the one read port, and writes a + w b. A butterfly writes
    a - w b in the next cycle. A product takes w from `sample`, or else takes a for w and adds zero.
    """

    timing = timing

    instruction: In(stream.Signature(Calculation))
    read: Out(CoefficientRead)
    write: Out(CoefficientWrite)
    sample: In(Samples)
    pending: Out(1)

    def __init__(self, usage: Usage) -> None:
        self._usage = usage
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.walk = walk = Walk()
        t = Signal(Calculation)
        decoder = Decoder(m, self._usage, self.instruction.payload)
        multiplies = Signal()
        accumulates = Signal()
        with m.If(~self.pending):
            m.d.sync += [t.eq(self.instruction.payload), self.pending.eq(self.instruction.valid)]
            for flag, operation in (
                (walk.forward, Arithmetic.NTT),
                (walk.inverse, Arithmetic.INTT),
                (multiplies, Arithmetic.MULTIPLY),
                (accumulates, Arithmetic.ACCUMULATE),
            ):
                m.d.sync += flag.eq(decoder.now("operation", operation))

        # Bit n: a beat began n cycles ago.
        age = Signal(_PRODUCT + 2)
        may_begin = Signal()
        ended = walk.second & walk.ending
        m.d.comb += [
            self.instruction.ready.eq(~self.pending),
            self.sample.ready.eq(may_begin & accumulates),
            age[0].eq(may_begin & (self.sample.valid | ~accumulates)),
            walk.first.eq(age[0]),
            walk.second.eq(age[1]),
        ]
        m.d.sync += [
            age[1:].eq(age),
            walk.start.eq(self.instruction.valid & ~self.pending),
            may_begin.eq(walk.start | (may_begin & ~age[0]) | (walk.second & ~walk.ending)),
        ]
        with m.If(delay_flag(m, ended, _SUM)):
            m.d.sync += self.pending.eq(0)

        writes = walk.first | (walk.second & ~walk.pointwise)
        m.d.comb += [
            self.read.en.eq(may_begin | walk.second),
            self.read.slot.eq(Mux(walk.second, t.x, Mux(multiplies, t.y, t.target))),
            self.read.word.eq(walk.index),
            self.write.en.eq(delay_flag(m, writes, _SUM)),
            self.write.slot.eq(t.target),
            self.write.word.eq(delay(m, walk.index, _SUM, name="index")),
        ]
        self._compute(m, walk, age, multiplies, accumulates)
        return m

    def _compute(
        self, m: Module, walk: Walk, age: Signal, multiplies: Signal, accumulates: Signal
    ) -> None:
        """Beats are two cycles apart or more, so each register here keeps a value for two."""
        m.submodules.multiplier = multiplier = HalfMultiplier()
        m.submodules.adder = adder = ModularAdder()
        word = self.read.data[0][: len(adder.a)]

        twiddle = lookup([pow(_ZETA, -e, Q) for e in range(N)], walk.exponent)
        twiddle = Mux(delay(m, walk.scaling, _A), pow(N, -1, Q), twiddle)
        sampled = hold(m, self.sample.payload, age[0], name="sampled")
        w = hold(m, Mux(accumulates, sampled, twiddle), age[_A], name="w")
        a = hold(m, word, age[_A], name="a")
        m.d.comb += [
            multiplier.start.eq(age[_B]),
            multiplier.b.eq(word),
            multiplier.w.eq(Mux(multiplies, a, w)),
        ]

        adds = delay(m, accumulates | ~walk.pointwise, _A + 2, name="adds")
        addend = Mux(adds, a, 0)
        for cycle in *range(_A + 2, _PRODUCT, 2), _PRODUCT:
            addend = hold(m, addend, age[cycle], name="addend")
        m.d.comb += [
            adder.a.eq(addend),
            adder.b.eq(hold(m, multiplier.o, age[_PRODUCT], name="product")),
            adder.subtract.eq(delay(m, age[_PRODUCT] == walk.forward, name="subtract")),
            self.write.data[0].eq(adder.o),
        ]
