"""The order in which the narrow arithmetic unit takes coefficients and twiddles."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.twiddles import index_bits
from ..parameters import N

STAGES = index_bits(kem=False)


class Walk(wiring.Component):
    """Counts an instruction's *beats*: two cycles, for a butterfly or for one coefficient.

    Both transforms use the same butterfly, a + w b and a - w b, and the same walk. The inverse one
    is a cyclic transform from bit-reversed order: pass s pairs indices that differ in bit s, with
    w = zeta**-e, where e rises by 256 / 2**s a beat. A ninth pass then multiplies coefficient j by
    zeta**-j, which is that rule again, and a tenth by 1 / 256. The forward transform takes the same
    indices mirrored and inverted, with e half a stride on, and w negated.

    Members
    -------
    start: begin again. `forward` and `inverse`, both low for a product, must hold from now on.
    first, second: the cycles of a beat.
    index: of the coefficient to read in this cycle.
    pointwise, scaling: this beat is no butterfly; it is of the tenth pass.
    exponent: e, two cycles after `first`.
    ending: this beat is the last.
    """

    start: In(1)
    forward: In(1)
    inverse: In(1)
    first: In(1)
    second: In(1)
    index: Out(range(N))
    pointwise: Out(1)
    scaling: Out(1)
    exponent: Out(range(N))
    ending: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        beat = Signal(range(N))
        # A one for each pass that is over. A product starts as the ninth.
        passed = Signal(STAGES + 1)
        m.d.comb += [self.pointwise.eq(passed[STAGES - 1]), self.scaling.eq(passed[STAGES])]

        at_least = Cat(1, passed)
        index = Cat(
            Mux(
                passed[bit],
                beat[bit],
                Mux(at_least[bit], self.second ^ self.forward, beat[bit - 1]),
            )
            for bit in range(STAGES)
        )
        m.d.comb += self.index.eq(Mux(self.forward, ~index[::-1], index))

        twice_e = Signal(STAGES + 1)
        stride = (at_least[:-1] & ~passed)[::-1]
        with m.If(self.first | self.second):
            m.d.sync += twice_e.eq(twice_e + stride)
        with m.If(Mux(self.forward, self.second, self.first)):
            m.d.sync += self.exponent.eq(twice_e[1:])

        ends_pass = beat[:-1].all() & (beat[-1] | ~self.pointwise)
        is_last = Mux(self.inverse, self.scaling, passed[STAGES - 2])
        m.d.comb += self.ending.eq(ends_pass & is_last)
        with m.If(self.second):
            m.d.sync += beat.eq(beat + 1)
            with m.If(ends_pass):
                m.d.sync += [beat[-1].eq(0), passed.eq(at_least)]
        with m.If(self.start):
            m.d.sync += passed.eq(Mux(self.forward | self.inverse, 0, N - 1))
        return m
