"""One butterfly every two cycles, from one DSP block and one modular adder."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic.modular import HALF_BITS
from ..arithmetic.reduction import Reducer
from ..logic.compare import at_least
from ..logic.pipeline import delay, delay_flag
from ..parameters import Q


def hold(m: Module, value: Any, en: Any, *, name: str) -> Signal:
    """`value` as it was in the last cycle with `en`."""
    register = Signal(value.shape(), name=name, reset_less=True)
    with m.If(en):
        m.d.sync += register.eq(value)
    return register


class HalfMultiplier(wiring.Component):
    """Multiplies `b` by the low half of `w`, and then by the high half.

    It takes `b` with `start`, and `w` in that cycle and the next. `o` is the product modulo q in
    the cycle `LATENCY` after `start`, and undefined in any other.
    """

    LATENCY = 4 + Reducer.LATENCY

    start: In(1)
    b: In(range(Q))
    w: In(range(Q))
    o: Out(range(Q))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.reducer = reducer = Reducer()
        # These registers are the ones that a DSP48 has inside.
        half = delay(m, Mux(self.start, self.w[:HALF_BITS], self.w[HALF_BITS:]), name="half")
        partial = delay(m, hold(m, self.b, self.start, name="b") * half, name="partial")
        total = Signal.like(partial, reset_less=True)
        m.d.sync += total.eq(partial + Mux(delay_flag(m, self.start, 3), total[HALF_BITS:], 0))
        m.d.comb += [
            reducer.i.eq(Cat(delay(m, total[:HALF_BITS], name="low"), total)),
            self.o.eq(reducer.o),
        ]
        return m


class ModularAdder(wiring.Component):
    """a + b or a - b modulo q, one a cycle. `o` follows the inputs by `LATENCY` cycles."""

    LATENCY = 3

    a: In(range(Q))
    b: In(range(Q))
    subtract: In(1)
    o: Out(range(Q))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        width = len(self.o) + 1
        b = Cat(self.b, 0) ^ self.subtract.replicate(width)
        raw = delay(m, (Cat(1, self.a) + Cat(self.subtract, b))[1:][:width], name="raw")
        subtract = delay(m, self.subtract)
        # Deciding first lets one adder correct either way, with no multiplexer behind it.
        under = delay(m, subtract & raw[-1], name="under")
        over = delay(m, ~subtract & at_least(raw, Q), name="over")
        correction = Mux(under, Q, 0) | Mux(over, -Q % (1 << len(self.o)), 0)
        m.d.comb += self.o.eq(delay(m, (delay(m, raw[:-1]) + correction)[: len(self.o)]))
        return m
