# amaranth: UnusedElaboratable=no
"""The systolic array, in its stand-alone form and as the core's unit."""

import random
import runpy

import pytest
from arithmetic import model
from arithmetic.calculations import KINDS, each_behind_each, example
from benches import simulate
from paths import ROOT

from dilithium_hw.host.testbench import get, put
from dilithium_hw.host.unit_check import check_arithmetic
from dilithium_hw.host.unit_check.bench import UnitBench
from dilithium_hw.isa.instructions import Arithmetic, Usage
from dilithium_hw.parameters import Q
from dilithium_hw.profiles import FAST
from dilithium_hw.systolic import NttOperation, SystolicNTT, timing

FORWARD, INVERSE, MULTIPLY, ACCUMULATE, ADD, SUBTRACT, LOAD, READ = NttOperation


def expected(operation, target, a, b):
    if operation in (FORWARD, INVERSE):
        return (model.ntt if operation is FORWARD else model.intt)(a, kem=False)
    factors = {ADD: [1] * 256, SUBTRACT: [-1] * 256}.get(operation, b)
    totals = [0] * 256 if operation is MULTIPLY else target
    return [(t + x * y) % Q for t, x, y in zip(totals, a, factors, strict=True)]


@pytest.mark.slow
def test_every_route_behind_every_other_and_commands_that_depend_on_each_other():
    rng, array = random.Random(1), SystolicNTT(slots=8)
    loaded = [[2**23 - 1, Q - 1, 0] + [rng.randrange(Q) for _ in range(253)], [Q - 1] * 256]
    slots = {n: [c % Q for c in polynomial] for n, polynomial in enumerate(loaded)}
    # Independent ones first, so that each follows the last as closely as the array allows.
    rounds = [
        [(o, target, 0, 1) for target, o in enumerate(order, 2)]
        for order in (
            (FORWARD, FORWARD, INVERSE, INVERSE, FORWARD, MULTIPLY),
            (MULTIPLY, INVERSE, ACCUMULATE, FORWARD, ADD, SUBTRACT),
        )
    ] + [[(ACCUMULATE, 2, 2, 2), (INVERSE, 2, 2, 0), (MULTIPLY, 3, 4, 2), (FORWARD, 4, 3, 0)]]

    async def bench(ctx):
        async def command(operation, target=0, a=0, b=0):
            await put(ctx, array.cmd, {"operation": operation, "target": target, "a": a, "b": b})

        for slot, polynomial in enumerate(loaded):
            await command(LOAD, slot)
            for first in range(0, 256, 8):
                await ctx.tick().repeat(1 + first % 3)
                await put(ctx, array.i, polynomial[first : first + 8])
        for commands in rounds:
            for operation, *names in commands:
                await command(operation, *names)
                slots[names[0]] = expected(operation, *map(slots.get, names))
            for slot in sorted({target for _, target, _, _ in commands}):
                await command(READ, a=slot)
                words = []
                for _ in range(32):
                    if rng.random() < 0.1:
                        await ctx.tick()
                    words += list(await get(ctx, array.o))
                assert words == slots[slot], (slot, commands)
        assert ctx.get(array.idle) and not any(ctx.get(array.o.payload))

    simulate(array, bench)


@pytest.mark.slow
@pytest.mark.nightly
def test_the_unit_passes_the_check_that_users_units_get(cxx):
    assert check_arithmetic(FAST, ["ML-DSA-44"]) > 100


@pytest.mark.slow
@pytest.mark.nightly
def test_every_instruction_follows_every_other(cxx):
    """No core has them all."""
    program = each_behind_each([kind for kind in KINDS if not kind[1]])
    bench = UnitBench(FAST, Usage(program))
    with bench.model:
        jobs = bench.run([*program, *(example(Arithmetic.NTT, False, n) for n in range(8))])
    under_way = (sum(a.accepted <= b.accepted < a.completed - 1 for a in jobs) for b in jobs)
    assert max(under_way) == timing.MOST_PENDING


@pytest.mark.slow
def test_the_example(capsys):
    runpy.run_path(str(ROOT / "examples/systolic.py"))
    assert capsys.readouterr().out == "1 X^0 + 6 X^1 + 1 X^255\n"


def test_a_wrong_number_of_slots_is_refused():
    with pytest.raises(ValueError, match="slots must be"):
        SystolicNTT(slots=3)
