"""No register and no word of a RAM keeps anything of a secret, or of what it held at power-up."""

import random

import commands
import pytest
from amaranth import Const

from dilithium_hw.cli.device import family
from dilithium_hw.core import datapath
from dilithium_hw.core import top as core_module
from dilithium_hw.host.simulation import Harness, Model
from dilithium_hw.memory import banks as memory
from dilithium_hw.parameters import (
    DILITHIUM2,
    ML_DSA,
    ML_DSA_44,
    ML_DSA_65,
    ML_KEM,
    ML_KEM_512,
    SHAKE256,
)
from dilithium_hw.protocol import WIPE_LIMIT, Status

from .bench import CoreBench, is_kem, on, sets_of, writes
from .crafting import out_of_range
from .samples import KINDS, bad_key, ciphertext_for, noise, prepared, secret_use, truncated

SMALLEST = (ML_DSA_44, ML_KEM_512)
OTHERS = (DILITHIUM2, ML_DSA[2], ML_KEM[2])
SECRET_KINDS = ("keygen", "use seed", "use expanded")


def differing(first, second):
    return {name for name in first if first[name] != second[name]}


def residue(bench, script):
    """The state that depends on the secret given to `script`, or on the RAMs' first contents."""
    states = []
    for secret in 1, 2:
        bench.power_up(noise=secret)
        script(secret)
        states.append(bench.state())
    return differing(*states)


@on(*SMALLEST, DILITHIUM2)
def test_after_power_up(core):
    """Sixteen fillings, since a single bit that is left would be the same in half of them."""
    clean = core.harness.snapshot()
    for seed in range(2, 18):
        core.power_up(noise=seed)
        assert differing(clean, core.harness.snapshot()) == set()


def hash_of(secret):
    return commands.digest(SHAKE256, noise(secret, 300), 300)


@on(*SMALLEST, nightly=OTHERS)
@pytest.mark.parametrize("kind", SECRET_KINDS)
def test_after_a_command(core, ps, kind):
    assert residue(core, lambda secret: core.run(prepared(core, ps, kind, secret))) == set()


@on(*SMALLEST, nightly=OTHERS)
def test_after_a_command_that_fails(core, ps):
    for make in (
        lambda secret: commands.load(ps, bad_key(ps, secret)),
        lambda secret: secret_use(ps, bad_key(ps, secret)),
        lambda secret: truncated(commands.load(ps, commands.key_pair(ps, secret)[2])),
        lambda secret: truncated(secret_use(ps, commands.key_pair(ps, secret)[0])),
        lambda secret: secret_use(ps, None, secret),
    ):

        def script(secret, make=make):
            assert core.run(make(secret), None).status is not Status.OK

        assert residue(core, script) == set()


def beside_a_held_key(ps, secret):
    """Commands with secrets of their own, which leave a key of `ps` where it is."""
    yield hash_of(secret)
    if is_kem(ps):
        yield commands.decaps(ps, None, ciphertext_for(ps, secret))
    else:
        yield commands.sign(ps, None, noise(secret, 32), rnd=noise(secret, 32))


def encapsulation(ps, secret):
    return commands.encaps(ps, commands.key_pair(ps, 3)[1], noise(secret, 32))


def residue_beside(bench, ps, make):
    def script(secret):
        bench.run(commands.load(ps, commands.key_pair(ps)[2]))
        bench.run(make(secret))

    return residue(bench, script)


@on(*SMALLEST, DILITHIUM2, nightly=(ML_DSA[2], ML_KEM[2]))
def test_all_but_the_held_key(core, ps):
    for index in range(2):
        found = residue_beside(core, ps, lambda n, at=index: [*beside_a_held_key(ps, n)][at])
        assert found == set()
    if is_kem(ps):
        assert residue_beside(core, ps, lambda n: encapsulation(ML_KEM[2], n)) == set()


@on(nightly=(ML_DSA_44, DILITHIUM2), profiles=["compact"])
def test_encapsulation_beside_a_held_signing_key(bench_for, ps, profile):
    bench = bench_for(sets_of(profile), profile=profile)
    assert residue_beside(bench, ps, lambda n: encapsulation(ML_KEM[2], n)) == set()


@on(*SMALLEST, nightly=(DILITHIUM2,))
def test_a_held_key_that_is_dropped(core, ps):
    """It is the family's largest, so that the next key does not simply cover it."""
    largest = family(ps)[2]
    seed, _, secret_key = commands.key_pair(ps, 3)
    for command in (
        commands.load(ps, secret_key),
        commands.load(ps, seed),
        commands.load(ps, bad_key(ps)),
        commands.keygen(ps, b""),
    ):

        def script(secret, command=command):
            core.run(commands.load(largest, commands.key_pair(largest, secret)[2]))
            core.run(command, None)

        assert residue(core, script) == set()


@on(*SMALLEST)
def test_the_wipe_does_not_wait_for_the_status_to_be_taken(core, ps):
    harness = core.harness

    def script(secret):
        command = commands.keygen(ps, commands.key_pair(ps, secret)[0])
        cycles = core.run(command).cycles
        core.start(command)
        harness.step(cycles)
        harness.set("status__ready", 0)
        Model.step(harness, WIPE_LIMIT)  # Past the harness's driver, so the inputs stay as set.
        assert harness.get("status__valid") and not harness.get("cmd__ready")

    assert residue(core, script) == set()


def residue_of_interruptions(bench, copy, line, command, count):
    """Run the command once. At `count` random cycles of it and of its wipe, and around its end,
    copy its state and interrupt the copy: that must leave what a core has after power-up."""
    copy.power_up(noise=99)
    clean = copy.harness.snapshot()
    before = bench.harness.snapshot()
    response = bench.run_alone(command)
    bench.harness.restore(before)
    cycles = random.Random(command[0]).choices(
        range(response.cycles + response.wipe_cycles), k=count
    )
    found, now = set(), 0
    bench.start(command)
    for cycle in sorted({*cycles, *range(response.cycles - 2, response.cycles + 1)}):
        bench.harness.step(cycle - now)
        now = cycle
        copy.harness.restore(bench.harness.snapshot())
        assert copy.interrupt(line) <= WIPE_LIMIT
        found |= differing(clean, copy.harness.snapshot())
    return found


@on(*SMALLEST, nightly=OTHERS)
@pytest.mark.parametrize("kind", KINDS)
def test_zeroize_and_reset_at_any_cycle(core, bench_for, ps, profile, kind):
    copy = bench_for(family(ps), profile=profile, copy=1)
    for secret, line, count in (1, "zeroize", 30), (2, "zeroize", 15), (2, "reset", 15):
        core.power_up(noise=secret)
        command = prepared(core, ps, kind, secret)
        assert residue_of_interruptions(core, copy, line, command, count) == set()
    copy.run(prepared(copy, ps, kind))


#: The line, and its level in each cycle from the first.
SENSORS = {
    "held": ("zeroize", lambda cycle: 1),
    "every other cycle": ("zeroize", lambda cycle: cycle % 2 == 0),
    "now and then": ("zeroize", lambda cycle: cycle % 400 == 0),
    "reset held": ("rst", lambda cycle: 1),
}


@on(*SMALLEST)
@pytest.mark.parametrize("sensor", SENSORS)
def test_a_line_that_stays_high_or_chatters(core, ps, sensor):
    """With a key held: at rest, at work, and in the wipe that spares the key. A sender that knows
    nothing of it goes on offering a secret."""
    harness, (line, level) = core.harness, SENSORS[sensor]
    hashing = hash_of(3)
    for cycles in 0, 100, core.run(hashing).cycles + 300:

        def script(secret, cycles=cycles):
            core.run(commands.load(ps, commands.key_pair(ps, secret)[2]))
            if cycles:
                core.start(hash_of(secret))
                harness.step(cycles)
            harness.set("i__payload", 8 << 64 | int.from_bytes(noise(secret, 8), "little"))
            for cycle in range(WIPE_LIMIT):
                harness.set(line, level(cycle))
                Model.step(harness)
                assert not (level(cycle) and (harness.get("cmd__ready") or harness.key_held))
            harness.set(line, 0)

        assert residue(core, script) == set()
    core.interrupt("zeroize")
    core.run(hashing)


@on(*SMALLEST)
def test_zeroize_with_the_streams_stalled(core, ps):
    def script(secret):
        core.harness.stall(0.9, seed=secret)
        core.start(commands.keygen(ps, commands.key_pair(ps, secret)[0]))
        for _ in range(1000):
            core.harness.step(101)
            if core.harness.get("o__valid"):
                break
        assert core.harness.get("o__payload")
        core.harness.stall(0)
        core.interrupt("zeroize")

    assert residue(core, script) == set()


@on(ML_DSA_44)
def test_after_an_error_only_the_wipe_writes(core, ps):
    """And it writes one constant, once, to every address of every RAM."""
    ports = [f"{ram}.write_{port}" for ram in core.rams for port in ("en", "address", "data")]
    for command, status in (
        (commands.sign(ps, out_of_range(ps, 0)), Status.BAD_KEY),
        (commands.sign(ps, commands.key_pair(ps)[2][:1000]), Status.BAD_LENGTH),
    ):
        with core.harness.trace(["status__valid", *ports]) as changes:
            core.run(command, status)
            core.harness.step(200)
        answered = next(c.cycle for c in changes if c.name == "status__valid" and c.value)
        for ram in core.rams:
            depth = len(core.harness.get(f"{ram}.cells"))
            addresses, data = zip(*writes(changes, ram, answered), strict=True)
            assert sorted(addresses) == list(range(depth)) and len(set(data)) == 1, ram


@on(slow=(ML_DSA_65,), profiles=["compact", "fast"])
def test_rams_whose_depths_are_no_power_of_two(bench_for, ps, profile):
    """The simulator itself fails on any address past a depth."""
    bench = bench_for([ps], ["sign", "load"], profile, slots=3)
    depths = [len(bench.harness.get(f"{ram}.cells")) for ram in bench.rams]
    assert any(depth & depth - 1 for depth in depths)
    for kind in "use seed", "use expanded":
        assert residue(bench, lambda n, kind=kind: bench.run(prepared(bench, ps, kind, n))) == set()
    assert residue_beside(bench, ps, lambda n: [*beside_a_held_key(ps, n)][1]) == set()


def sabotaged(sets, operations, slots=0):
    design = core_module.Core([ps.name for ps in sets], operations, slots=slots)
    return CoreBench(Harness(design), design.configuration)


@pytest.mark.slow
def test_a_wipe_that_misses_a_ram_or_its_read_register_is_noticed(cxx, monkeypatch):
    wipe = memory.wipe_ram

    def careless_wipe(m, ram, signals, spared):
        if ram.width == 64:  # The byte memory is wiped, and not read afterwards.
            wipe(m, ram, signals, spared)
            with m.If(signals.en):
                m.d.comb += ram.read_en.eq(0)
        else:
            wipe(m, ram, signals, Const(1))

    monkeypatch.setattr(memory, "wipe_ram", careless_wipe)
    bench = sabotaged([ML_KEM_512], ["encaps"])

    def script(secret):
        bench.run(encapsulation(ML_KEM_512, secret))

    rams = {f"{ram}.cells" for ram in bench.rams}
    found = residue(bench, script)
    assert found & rams == rams - {"datapath.memory.rows.cells"}
    read_data = set()
    for secret in 1, 2:
        script(secret)
        read_data.add(bench.harness.get("datapath.memory.rows.read_data"))
    assert len(read_data) == 2 and found - rams


@pytest.mark.slow
def test_a_unit_that_is_not_cleared_is_noticed(cxx, monkeypatch):
    """The datapath's reset is what clears the registers, after a command and on `zeroize`."""
    inserter = datapath.ResetInserter
    monkeypatch.setattr(datapath, "ResetInserter", lambda halt: inserter(Const(0)))
    monkeypatch.setattr(core_module, "ResetInserter", lambda line: lambda part: part)
    bench, copy = (sabotaged([ML_DSA_44], ["hash"]) for _ in range(2))
    assert residue(bench, lambda secret: bench.run(hash_of(secret)))
    bench.power_up()
    copy.harness.wait_idle = lambda: Model.step(copy.harness, WIPE_LIMIT) or 0
    assert residue_of_interruptions(bench, copy, "zeroize", hash_of(1), 5)
