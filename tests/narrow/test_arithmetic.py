"""The narrow arithmetic unit and its parts, against plain arithmetic."""

import random
from itertools import product

import pytest
from amaranth import Module
from amaranth.lib.wiring import connect
from benches import drive, simulate

from dilithium_hw.isa.instructions import Arithmetic, Bank, Calculation, Usage
from dilithium_hw.machine.interpreter.arithmetic import transform
from dilithium_hw.narrow import timing
from dilithium_hw.narrow.arithmetic import NarrowArithmetic
from dilithium_hw.narrow.butterfly import HalfMultiplier, ModularAdder
from dilithium_hw.narrow.memory import NarrowMemory
from dilithium_hw.parameters import N, Q

from .bench import Rams

EDGES = [0, 1, 2**12 - 1, 2**12, 2**13, (Q - 1) // 2, (Q + 1) // 2, 2**22, Q - 2**12, Q - 2, Q - 1]


def test_the_adder_at_its_edges():
    adder, cases = ModularAdder(), list(product(EDGES, EDGES, (0, 1)))

    async def bench(ctx):
        seen = []
        for a, b, subtract in cases + cases[: adder.LATENCY]:
            drive(ctx, adder, a=a, b=b, subtract=subtract)
            seen.append(ctx.get(adder.o))
            await ctx.tick()
        assert seen[adder.LATENCY :] == [(a - b if less else a + b) % Q for a, b, less in cases]

    simulate(adder, bench)


def test_the_multiplier_at_its_edges_and_at_any_pace():
    multiplier, chance = HalfMultiplier(), random.Random(1)

    async def bench(ctx):
        seen, due = [], {}
        for b, w in product(EDGES, EDGES):
            due[len(seen) + multiplier.LATENCY] = b * w % Q
            idle = [(0, chance.randrange(Q), chance.randrange(Q))] * chance.choice([0, 0, 1, 2])
            for start, b_now, w_now in (1, b, w), (0, chance.randrange(Q), w), *idle:
                drive(ctx, multiplier, start=start, b=b_now, w=w_now)
                seen.append(ctx.get(multiplier.o))
                await ctx.tick()
        due = {cycle: value for cycle, value in due.items() if cycle < len(seen)}
        assert {cycle: seen[cycle] for cycle in due} == due

    simulate(multiplier, bench)


V, W, S = ({"bank": bank, "index": 0} for bank in (Bank.V, Bank.W, Bank.S))


def products(f, g):
    return [a * b % Q for a, b in zip(f, g, strict=True)]


CASES = {
    Arithmetic.NTT: ({"x": W, "y": W}, lambda w, v, s: transform(w, False, False)),
    Arithmetic.INTT: ({"x": W, "y": W}, lambda w, v, s: transform(w, False, True)),
    Arithmetic.MULTIPLY: ({"x": W, "y": V}, lambda w, v, s: products(w, v)),
    Arithmetic.ACCUMULATE: (
        {"x": V, "y": S},
        lambda w, v, s: [(a + b) % Q for a, b in zip(w, products(v, s), strict=True)],
    ),
}


@pytest.mark.parametrize("operation", CASES, ids=str)
def test_each_calculation(operation):
    instructions = {
        each: Calculation.const({"operation": each, "target": W, **slots})
        for each, (slots, _) in CASES.items()
    }
    chance = random.Random(operation.value)
    w, v, s = (
        [chance.choice([*EDGES, *chance.sample(range(Q), 9)]) for _ in range(N)] for _ in "wvs"
    )
    m, rams = Module(), Rams()
    m.submodules.unit = unit = NarrowArithmetic(Usage(instructions.values()))
    m.submodules.memory = memory = NarrowMemory({Bank.W: 1, Bank.V: 1}, blocks=0)
    connect(m, unit.read, memory.arithmetic_read)
    connect(m, unit.write, memory.arithmetic_write)
    design = rams.elaborate(m)

    async def bench(ctx):
        rams.write(ctx, "coefficients", w + v)
        drive(ctx, unit.instruction, valid=1, payload=instructions[operation])
        await ctx.tick()
        drive(ctx, unit.instruction, valid=0, payload=instructions[Arithmetic.NTT])
        cycles, samples = 1, list(s)
        while ctx.get(unit.pending):
            offered = bool(samples) and chance.random() < 0.6
            drive(ctx, unit.sample, valid=offered, payload=samples[0] if offered else 1)
            if offered and ctx.get(unit.sample.ready):
                samples.pop(0)
            await ctx.tick()
            cycles += 1
        assert rams.read(ctx, "coefficients") == CASES[operation][1](w, v, s) + v
        if operation is Arithmetic.ACCUMULATE:
            assert samples == []
        else:
            assert (samples, cycles) == (s, timing.latency(instructions[operation]))

    simulate(design, bench)
