"""The arithmetic unit, on the bench that checks users' units: results, timing, ports and wipe."""

import random
from itertools import pairwise, product

import pytest
from amaranth import Fragment, Value
from amaranth.back import rtlil
from amaranth.sim import Simulator
from benches import simulate

from dilithium_hw.arithmetic import timing
from dilithium_hw.arithmetic.unit import ArithmeticUnit
from dilithium_hw.host.unit_check import check_arithmetic
from dilithium_hw.host.unit_check.bench import UnitBench
from dilithium_hw.host.unit_check.rig import Rig
from dilithium_hw.host.unit_check.trials import come_late, interrupt
from dilithium_hw.isa.instructions import Usage
from dilithium_hw.profiles import COMPACT

from .calculations import (
    ACCUMULATE,
    ADD,
    INTT,
    KINDS,
    MULTIPLY,
    NTT,
    SUBTRACT,
    TWIST,
    calculation,
    each_behind_each,
    example,
)

EXAMPLES = [example(*kind) for kind in KINDS]


@pytest.fixture(scope="module")
def bench(cxx):
    """Of a unit with every instruction, which no core has."""
    bench = UnitBench(COMPACT, Usage(EXAMPLES))
    with bench.model:
        yield bench


@pytest.mark.slow
@pytest.mark.parametrize(
    "algorithms",
    [
        ["ML-DSA-44", "ML-KEM-512"],
        pytest.param(["ML-DSA-87", "Dilithium3"], marks=pytest.mark.nightly),
        pytest.param(["ML-KEM-768", "ML-KEM-1024"], marks=pytest.mark.nightly),
    ],
    ids=str,
)
def test_it_passes_the_check_that_users_units_get(cxx, algorithms):
    assert check_arithmetic(COMPACT, algorithms) > 100


def test_every_instruction_follows_every_other(bench):
    jobs = bench.run(each_behind_each(KINDS))
    assert all(job.behind is previous for previous, job in pairwise(jobs))


@pytest.mark.parametrize("kem", [False, True])
def test_a_product_reads_results_that_are_under_way(bench, kem):
    jobs = bench.run(
        [
            calculation(NTT, kem, "S0", "V0", "K0"),
            calculation(NTT, kem, "V1", "V1", "V1"),
            *[calculation(TWIST, kem, "V1", "V0", "V1")] * kem,
            calculation(MULTIPLY, kem, "V1", "K0", "W0"),
            calculation(ACCUMULATE, kem, "V1", "K0", "W0"),
            calculation(INTT, kem, "W0", "W0", "W0"),
        ]
    )
    assert all(job.behind for job in jobs[1:])


def test_coming_late_shortens_the_gap(bench):
    first, second = example(NTT, True), example(ADD, True, 1)
    come_late(bench, first, second)
    bench.issue(first)
    bench.idle(timing.occupancy(first) + 5)
    assert bench.run([second])[0].gap == timing.DRAIN - 6


@pytest.mark.parametrize("operation, kem", KINDS)
def test_a_reset_ends_an_instruction_and_a_wipe_leaves_nothing_of_it(bench, operation, kem):
    interrupt(bench, example(operation, kem))


@pytest.mark.parametrize(
    "cycles",
    [
        pytest.param([0, 1, 18, 37, 64, 129], id="some"),
        pytest.param(range(150), id="all", marks=[pytest.mark.slow, pytest.mark.nightly]),
    ],
)
def test_a_reset_with_two_under_way_stops_all_writes_and_the_next_works(bench, cycles):
    for cycle in cycles:
        bench.issue(example(INTT, True))
        bench.issue(example(MULTIPLY, True, 1))
        bench.idle(cycle)
        bench.halt(1)
        bench.run([example(ADD, False)])


def test_may_follow_is_true_exactly_where_no_read_comes_too_soon(bench):
    last_writes, first_reads = [], []
    for instruction in EXAMPLES:
        bench.accesses.clear()
        (job,) = bench.run([instruction])
        own = [(t - job.accepted, port, word) for t, port, _, word in bench.accesses]
        last_writes.append({word: t for t, port, word in own if port == "write"})
        first_reads.append({word: t for t, port, word in reversed(own) if port != "write"})

    verdicts = set()
    for (a, writes), (b, reads) in product(
        zip(EXAMPLES, last_writes, strict=True), zip(EXAMPLES, first_reads, strict=True)
    ):
        start = timing.occupancy(a) + timing.gap(a, b)
        safe = all(start + reads[word] > writes[word] for word in reads.keys() & writes.keys())
        assert timing.may_follow(a, b) == safe, (a, b)
        verdicts.add(safe)
    assert verdicts == {False, True}


class Uncompiled:
    """A `Model` in Amaranth's simulator, for runs that are shorter than a compile."""

    def __init__(self, rig):
        self._rig, self._simulator = rig, Simulator(rig)
        self._simulator.add_clock(1e-8)
        self._simulator.add_testbench(self._count)
        self._cycles, self._inputs, self._output = -1, {}, None
        self.step()

    async def _count(self, ctx):
        while True:
            self._output = ctx.get(self._rig.o)
            self._cycles += 1
            await ctx.delay(1e-9)
            for name, value in self._inputs.items():
                ctx.set(Value.cast(getattr(self._rig, name)), value)
            await ctx.tick()

    def set(self, name, value):
        self._inputs[name] = value

    def get(self, name):
        """No output of our unit depends on the inputs of the same cycle."""
        return self._output

    def step(self):
        goal = self._cycles + 1
        while self._cycles < goal:
            self._simulator.advance()


@pytest.mark.parametrize("operation, kem", KINDS)
@pytest.mark.slow
def test_a_unit_built_for_one_instruction_runs_it(operation, kem):
    program = [example(operation, kem)]
    bench = UnitBench(COMPACT, Usage(program), Uncompiled)
    bench.run(program)

    ports = {access.port for access in bench.accesses}
    assert ("y" in ports) == (operation in (MULTIPLY, ACCUMULATE))
    accumulates = operation in (ACCUMULATE, ADD, SUBTRACT) or (operation, kem) == (MULTIPLY, True)
    assert ("z" in ports) == accumulates


def test_a_unit_with_no_instructions_has_no_multiplier():
    assert "$mul" not in rtlil.convert(ArithmeticUnit(Usage([])))


def registers(fragment):
    for statement in fragment.statements.get("sync", []):
        yield from statement._lhs_signals()
    for subfragment, *_ in fragment.subfragments:
        yield from registers(subfragment)


def test_reset_and_idling_leave_no_trace_of_any_state():
    rig = Rig(ArithmeticUnit(Usage(EXAMPLES)))
    top = Fragment.get(rig, None)
    signals, states = list(registers(top)), {}

    async def testbench(ctx):
        for seed, idle_cycles in product((1, 2), (0, 40)):
            rng = random.Random(seed)
            for signal in signals:
                ctx.set(signal, rng.getrandbits(len(signal)))
            for cycle in range(1 + idle_cycles):
                ctx.set(rig.halt, cycle == 0)
                await ctx.tick()
            states[seed, idle_cycles] = [ctx.get(signal) for signal in signals]

    simulate(top, testbench)
    assert states[1, 0] != states[2, 0] and states[1, 40] == states[2, 40]
