"""The rewriting of CXXRTL's C++, against Amaranth's simulator on a design of every operator."""

import operator
import random

import pytest
from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

from dilithium_hw.host.simulation import Model

WIDTHS = (1, 7, 32, 33, 64, 65, 100)
BINARY = [getattr(operator, name) for name in "add sub mul and_ or_ xor eq ne lt le gt ge".split()]


def expressions(i):
    """Operands that end on and beside the edges of 32- and 64-bit words."""
    chance = random.Random(0)

    def operand(width):
        start = chance.randrange(len(i) - width)
        return i[start : start + width]

    for width in WIDTHS:
        for function in BINARY:
            a, b = operand(width), operand(chance.choice(WIDTHS))
            yield function(a, b)
            yield function(a.as_signed(), b.as_signed())
        a, amount = operand(width), operand(chance.choice([3, 6, 7]))
        yield from (~a, -a, a.any(), a.all(), a.xor(), a << amount, a >> amount)
        yield from (a.as_signed() >> amount, a.bit_select(amount, 9), a[0].replicate(width))
        yield Cat(operand(3), Const(5, 4), a, Const(0, 30), operand(40))
        yield Mux(operand(1), a, Mux(operand(2), operand(width), 0))
        yield Const(chance.getrandbits(width), width).bit_select(amount, 1)


class Operators(wiring.Component):
    def __init__(self):
        super().__init__({"i": In(256), "o": Out(len(Cat(expressions(Signal(256)))) + 96)})

    def elaborate(self, platform):
        m = Module()
        m.submodules.ram = ram = memory.Memory(shape=96, depth=4, init=[])
        write, read = ram.write_port(granularity=24), ram.read_port()
        m.d.comb += Cat(write.en, write.addr, read.addr, write.data).eq(self.i)
        registers = []
        for number, value in enumerate(expressions(self.i)):
            registers.append(Signal(len(value), init=1, name=f"result{number}"))
            with m.If(self.i[number % 3] | self.i[3]):
                m.d.sync += registers[-1].eq(value)
            with m.If(self.i[4:8] == number % 2 + 1):
                m.d.sync += registers[-1].eq(0)
        m.d.comb += self.o.eq(Cat(*registers, read.data))
        return m


@pytest.mark.slow
def test_every_operator_agrees_with_amaranth(cxx):
    bits = random.Random(1).getrandbits
    sparse = [bits(256) & bits(256) & bits(256) & bits(256) for _ in range(30)]
    inputs = [*(bits(256) for _ in range(60)), *sparse, *(2**256 - 1 - x for x in sparse), 8, -1, 0]
    design, expected = Operators(), []

    async def bench(ctx):
        for value in inputs:
            ctx.set(design.i, value)
            await ctx.tick()
            expected.append(ctx.get(design.o))

    simulator = Simulator(design)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()

    with Model(Operators()) as model:
        for value, output in zip(inputs, expected, strict=True):
            model.set("i", value)
            model.step()
            assert f"{model.get('o'):x}" == f"{output:x}"
