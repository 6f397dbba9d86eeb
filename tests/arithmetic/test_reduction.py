"""Proofs that the reducers' gateware gives x mod q for every product x."""

import inspect

import pytest
import z3
from benches import simulate

from dilithium_hw.arithmetic import reduction
from dilithium_hw.parameters import KEM_Q, Q

from .formula import unroll

MODULI = {"Reducer": Q, "KemReducer": KEM_Q}


def counterexample(reducer, q, folder):
    """A product for which a step of the proof fails, or None.

    If x - k q lies between -q and q, `remainder` is that number, and `o` is `remainder` with q
    added when it is negative, then `o` is x mod q. The solver is much quicker at the steps than
    at the whole. The gateware's `quotient` is only a witness for k: nothing is assumed of it.
    """
    n = len(reducer.o)
    widths = {"i": len(reducer.i), "quotient": n, "remainder": n + 1, "o": n}
    gateware, values = unroll(reducer, reducer.LATENCY, widths, folder)

    def wide(value):
        """With room enough that nothing below overflows."""
        return z3.ZeroExt(2 * n + 2 - value.size(), value)

    x, k = wide(values["i"][0]), wide(values["quotient"][2])
    remainder, o = values["remainder"][3], z3.ZeroExt(1, values["o"][reducer.LATENCY])
    # Shifts and adds, which the solver prefers to a product.
    terms = {Q: [(1, 23), (-1, 13), (1, 0)], KEM_Q: [(1, 11), (1, 10), (1, 8), (1, 0)]}[q]
    assert sum(sign << shift for sign, shift in terms) == q
    multiple = k
    for sign, shift in terms[:-1]:
        multiple = multiple + (k << shift) if sign > 0 else multiple - (k << shift)
    exact = x - multiple
    steps = [
        z3.Implies(
            z3.And(-q < remainder, remainder < q),
            o == z3.If(remainder < 0, remainder + q, remainder),
        ),
        exact < q,
        exact > -q,
        remainder == z3.Extract(n, 0, exact),
    ]
    for step in steps:
        solver = z3.Solver()
        solver.add(gateware, z3.ULE(x, (q - 1) ** 2), z3.Not(step))
        verdict = solver.check()
        if verdict == z3.sat:
            return solver.model().eval(x, model_completion=True).as_long()
        assert verdict == z3.unsat
    return None


def reduced(reducer, x):
    results = []

    async def testbench(ctx):
        ctx.set(reducer.i, x)
        await ctx.tick().repeat(reducer.LATENCY)
        results.append(ctx.get(reducer.o))

    simulate(reducer, testbench)
    return results[0]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name == "Reducer")) for name in MODULI]
)
def test_every_product_is_reduced(name, tmp_path):
    assert counterexample(getattr(reduction, name)(), MODULI[name], tmp_path) is None


@pytest.mark.parametrize(
    "name, right, wrong",
    [
        ("Reducer", "[:6] + 4", "[:6] + 1"),
        ("Reducer", "quotient[10] ^ quotient[0]", "quotient[10]"),
        ("KemReducer", "x[12:] + 1", "x[12:]"),
        ("KemReducer", "remainder[-1]", "remainder[-2]"),
    ],
)
def test_the_proof_fails_on_a_broken_reducer(name, right, wrong, tmp_path):
    source = inspect.getsource(reduction)
    assert source.count(right) == 1
    broken = {"__name__": reduction.__name__, "__package__": reduction.__package__}
    exec(source.replace(right, wrong), broken)

    x = counterexample(broken[name](), MODULI[name], tmp_path)
    assert x is not None
    assert reduced(broken[name](), x) != x % MODULI[name]
    assert reduced(getattr(reduction, name)(), x) == x % MODULI[name]
