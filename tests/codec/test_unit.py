"""The whole codec against the model."""

import random
import re

import pytest

from dilithium_hw.codec.unit import Codec
from dilithium_hw.flow.verilog import to_verilog
from dilithium_hw.host.simulation.model import Model
from dilithium_hw.isa.geometry import EIGHT_LANES
from dilithium_hw.isa.instructions import Bank, Check, Coding, Left, Right, Usage
from dilithium_hw.parameters import ML_DSA, ML_DSA_44, ML_DSA_65, ML_KEM, ML_KEM_1024, Q

from .bench import put_hints, run_codec, scatter
from .model import decompose, pack, slot_of
from .parts import ONE_LANE
from .uses import EVERYTHING, instructions_of, uses_of, verifying

SIGNATURES = instructions_of(ML_DSA)

USAGES = {
    "everything": EVERYTHING,
    "ML-DSA": SIGNATURES,
    "ML-KEM": instructions_of(ML_KEM),
    "ML-DSA-44": instructions_of([ML_DSA_44]),
    "ML-DSA-65 verify": instructions_of([ML_DSA_65], verifying),
}

by_set = pytest.mark.parametrize(
    "ps",
    [pytest.param(ps, marks=[pytest.mark.slow] * (ps != ML_DSA_65), id=ps.name) for ps in ML_DSA],
)


async def run_each(bench, instructions):
    """In a random order, back to back or a cycle apart, and so in both turns."""
    for use in bench.rng.sample(instructions, len(instructions)):
        scatter(bench.state, use, bench.rng)
        if bench.rng.random() < 0.4:
            await bench.tick()
        await bench.run(use)


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.slow] * (name == "everything")) for name in USAGES],
)
def test_every_use(name):
    run_codec(USAGES[name], lambda bench: run_each(bench, USAGES[name]))


@pytest.mark.slow
@pytest.mark.parametrize("geometry", [ONE_LANE, EIGHT_LANES], ids=["1 lane", "8 lanes"])
def test_every_use_at_a_word_a_cycle(geometry):
    uses = instructions_of([ML_DSA_44, ML_KEM_1024])
    run_codec(uses, lambda bench: run_each(bench, uses), geometry)


def test_each_coefficient_of_an_ml_kem_pair_is_checked_alone():
    """With fields that are narrower than a coefficient, beside an instruction of ML-DSA."""
    decode = uses_of(ML_KEM_1024)["decode"]
    fields = {name: decode[name] for name in ("kem", "right", "source", "result", "bank", "target")}
    use = Coding.const(fields | {"in_bits": 7, "check": Check.VALUE, "low": 1, "high": 100})

    async def script(bench):
        for place, value in (0, 100), (0, 0), (1, 101), (254, 101), (255, 0):
            bench.state.put(use.source, pack([*[100] * place, value, *[1] * (255 - place)], 7))
            assert await bench.run(use) == (value != 100)

    run_codec([use, decode, uses_of(ML_DSA_44)["check z"]], script)


@pytest.mark.parametrize("name", ["t", "t1", "check z"])
def test_a_part_with_no_work_is_not_exported_as_an_empty_module(name):
    """Vivado would take one for a black box. Each of these leaves other parts unused."""
    verilog = to_verilog(Codec(Usage([uses_of(ML_DSA_44)[name]])), "codec")
    modules = dict(re.findall(r"^module (\S+?) ?\((.*?)^endmodule", verilog, re.M | re.S))
    assert "codec__pacer" in modules
    logic = re.compile(r"^ *(assign|always|\S+ +\S+ +\($)", re.M)
    assert [module for module, body in modules.items() if not logic.search(body)] == []


@pytest.mark.slow
@pytest.mark.parametrize("index", range(0, len(EVERYTHING), 5))
def test_a_codec_built_for_one_instruction(index):
    alone = [EVERYTHING[index]]
    run_codec(alone, lambda bench: run_each(bench, alone * 2))


def test_a_codec_without_instructions_stays_idle():
    async def script(bench):
        for _ in range(20):
            await bench.tick()
        assert bench.ctx.get(bench.codec.idle) and not bench.log

    run_codec([], script)


def put_values(bench, use, values):
    """Choose operands that give these values, or return False if the field cannot hold them."""
    state, rng = bench.state, bench.rng
    if use.right == Right.X:
        state.polynomials[slot_of(use.x)] = [(use.constant - value) % Q for value in values]
        return True
    parts = [(rng.randint(-196, 196), rng.randint(-196, 196)) for _ in values]
    if use.right == Right.FIELD:
        parts = [(0, 0)] * 256
    elif use.left == Left.FIELD:
        top = 2**use.in_bits - 1
        parts = [(min(max(a, -v), top - v), b) for (a, b), v in zip(parts, values, strict=True)]
    state.polynomials[slot_of(use.x)] = [(low + 512 * high) % Q for low, high in parts]
    if use.left == Left.Z:
        zs = [(value + high) % Q for value, (_, high) in zip(values, parts, strict=True)]
        state.polynomials[Bank.W, use.z] = zs
        return True
    fields = [value + low for value, (low, _) in zip(values, parts, strict=True)]
    state.put(use.source, pack(fields, use.in_bits))
    return all(0 <= field < 2**use.in_bits for field in fields)


@by_set
def test_bounds_at_the_first_and_last_coefficient(ps):
    async def script(bench):
        for name in ("check z", "check s", "check ct0", "z in place", "r"):
            use = uses_of(ps)[name]
            base = 5 * ps.gamma2 if use.check == Check.LOW_BITS else 0
            inside = [base + use.low, base + use.high] * 128
            cases = [(inside, False), (inside[::-1], False)]
            for beyond in (base + use.low - 1, base + use.high + 1):
                cases += [([beyond, *inside[1:]], True), ([*inside[1:], beyond], True)]
            histories = set()
            for values, fails in cases:
                if put_values(bench, use, values):
                    if bench.turn:
                        await bench.tick()
                    assert await bench.run(use) == fails
                    histories.add(tuple(event for event in bench.log if event[1] != "fail"))
            assert len(histories) == 1

    run_codec(SIGNATURES, script)


@by_set
def test_one_hint_past_omega_fails(ps):
    uses = uses_of(ps)

    async def make(bench, name, positions):
        use, state = uses[name], bench.state
        scatter(state, use, bench.rng)
        xs, zs = state.polynomials[slot_of(use.x)], state.polynomials[Bank.W, use.z]
        w1 = [decompose((x + z) % Q, ps.gamma2)[0] for x, z in zip(xs, zs, strict=True)]
        state.put(use.source, pack([r1 ^ (i in positions) for i, r1 in enumerate(w1)], ps.w1_bits))
        return await bench.run(use)

    async def script(bench):
        assert not await make(bench, "first hints", range(ps.omega - 1))
        await run_each(bench, [uses["w1"], uses["r"]])
        assert not await make(bench, "hints", [255])
        assert not await make(bench, "hints", [])
        assert await make(bench, "hints", [255])
        assert await make(bench, "first hints", range(255 - ps.omega, 256))
        # The count must not wrap.
        assert await make(bench, "first hints", range(256))
        assert await make(bench, "hints", [])
        assert not await make(bench, "first hints", range(256 - ps.omega, 256))

    run_codec(SIGNATURES, script)


@by_set
def test_hint_lists(ps):
    use = uses_of(ps)["list hints"]
    end = 256 * ps.k

    async def script(bench):
        for positions in ([], range(ps.omega), range(end - ps.omega, end), [0, 255, 256, end - 1]):
            put_hints(bench.state, use, positions)
            await bench.run(use)

    run_codec(SIGNATURES, script)


@pytest.mark.parametrize(
    "starts", [(0, 7), pytest.param((3, 60, 127, 133), marks=pytest.mark.slow)]
)
def test_a_reset_stops_everything_and_the_next_instruction_works(starts):
    signing, kem = uses_of(ML_DSA_44), uses_of(ML_KEM_1024)
    names = ("z", "r", "first hints", "unpack t0")
    uses = [*(signing[name] for name in names), kem["z + decompress 11"], kem["compress sum 5"]]
    cuts = [(use, at + i) for i, use in enumerate(uses) for at in starts]
    cuts += [(signing["list hints"], 593 + at % 16) for at in starts]

    async def script(bench):
        for use, at in cuts:
            scatter(bench.state, use, bench.rng)
            await bench.start(use)
            for _ in range(at):
                await bench.tick()
            await bench.reset()
            assert bench.ctx.get(bench.codec.idle)
            # The bench refuses any access from an idle codec.
            await bench.tick()
            following = bench.rng.choice([*uses, use])
            scatter(bench.state, following, bench.rng)
            await bench.run(following)

    run_codec(EVERYTHING, script)


@pytest.mark.slow
def test_nothing_outlives_a_reset_and_a_rest(cxx):
    """Whatever the instruction, its data and the moment, every register ends as it began."""
    rng = random.Random(3)

    def run(model, cycles, noise):
        for _ in range(cycles):
            model.set("turn", model.cycle)
            for port in ("x__data", "z__data", "read__data"):
                model.set(port, noise * rng.getrandbits(96))
            model.step()

    def wipe(model):
        model.set("rst", 1)
        run(model, 1, noise=True)
        model.set("rst", 0)
        run(model, 32 + model.cycle % 2, noise=False)
        return model.snapshot()

    with Model(Codec(Usage(EVERYTHING))) as model:
        clean = wipe(model)
        for use in EVERYTHING:
            model.set("instruction__payload", use.as_bits())
            model.set("instruction__valid", 1)
            run(model, 1, noise=True)
            model.set("instruction__valid", 0)
            run(model, rng.randrange(300), noise=True)
            assert model.snapshot() != clean
            assert wipe(model) == clean
