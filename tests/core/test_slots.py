"""Key slots, on whole cores. After every command the bench holds the vault's RAM to the oracle."""

from itertools import product

import commands
import pytest
from commands import derive, erase, load, store
from oracle import derived

from dilithium_hw.core import vault
from dilithium_hw.host import ProtocolError
from dilithium_hw.host.simulation import Model
from dilithium_hw.parameters import (
    DILITHIUM2,
    ML_DSA_44,
    ML_DSA_65,
    ML_KEM_512,
    PARAMETER_SETS,
    SHAKE128,
    SHAKE256,
)
from dilithium_hw.protocol import WIPE_LIMIT, Status

from .bench import sets_of
from .samples import bad_key, noise, public_use, secret_use, truncated
from .test_protocol import CLOSED, LENGTH, malformations, random_command, random_run, replaced
from .test_wiping import SENSORS, differing, residue, residue_of_interruptions, sabotaged

pytestmark = pytest.mark.slow

ROOT, LOCK = SHAKE256, 0x80
SIGNING = ["keygen", "sign", "verify", "hash", "load"]

#: Each profile's two sets, operations and slots.
CORES = {
    "compact": ((ML_DSA_44, ML_KEM_512), [*SIGNING, "encaps", "decaps"], 4),
    "fast": ((ML_DSA_44, DILITHIUM2), SIGNING, 16),
    "hardened": ((ML_DSA_44, DILITHIUM2), SIGNING, 4),
}


@pytest.fixture(
    params=[pytest.param(n, marks=[pytest.mark.nightly] * (n != "compact")) for n in CORES]
)
def bench_with_slots(bench_for, request):
    sets, operations, slots = CORES[request.param]
    return lambda copy=0: bench_for(sets, operations, request.param, copy, slots)


@pytest.fixture
def core(bench_with_slots):
    return bench_with_slots()


def sets(core):
    return core.configuration.algorithms


def seed(ps, secret=1):
    return noise(secret, 32) if ps is ROOT else commands.key_pair(ps, secret)[0]


def furnish(core, secret=1):
    """A root in slot 0, a seed of each set in 1 and 2, and a locked root in 3."""
    for number, ps in zip((0, 1, 2, 3 | LOCK), (ROOT, *sets(core), ROOT), strict=True):
        core.run(store(ps, number, seed(ps, secret)))


def uses(core, secret=1):
    """Each kind of command that names a slot, for a core that is furnished."""
    for number, ps in enumerate(sets(core), 1):
        yield secret_use(ps, number, secret)
        yield load(ps, number)
    for ps in ROOT, sets(core)[1]:
        yield store(ps, 2, seed(ps, secret + 2))
        yield derive(ps, 0, 0, noise(secret, 21))
    yield erase(2)


def test_a_slot_serves_as_its_seed_does_and_outlasts_other_commands(core):
    furnish(core)
    for number, ps in enumerate(sets(core), 1):
        for other in commands.keygen(ps, seed(ps, 2)), load(ps, bad_key(ps)), public_use(ps):
            core.run(other, None)
        for use in secret_use, load:
            assert core.run(use(ps, number)).fields == core.run(use(ps, seed(ps))).fields
        core.run(load(ps, number | LOCK))  # Here the bit is ignored.
        core.run(secret_use(ps, None))
    core.run(erase(1))


def test_kmac_at_every_length_of_label(core):
    """Past two blocks, so that the length and the padding fall on each side of every edge."""
    core.run(store(ROOT, 0, seed(ROOT)))
    for length, ps in product(range(290), (ROOT, sets(core)[1])):
        core.run(derive(ps, 0, 1, noise(length, length)))
    core.run(derive(ML_DSA_44, 0, 1, noise(0, 70_000)))


def test_a_chain_steps_forward_in_place(core):
    core.run(store(ROOT, 2, root := seed(ROOT)))
    for label in b"", b"stage one", b"stage two":
        core.run(derive(ROOT, 2, 2, label))
        root = derived(root, 13, label)
    core.run(derive(ML_DSA_44, 2 | LOCK, 2 | LOCK, b"identity"))
    public_key = commands.key_pair(ML_DSA_44, derived(root, 0, b"identity"))[1]
    assert core.run(load(ML_DSA_44, 2)).fields == (public_key,)


def test_every_slot_and_no_other_number(core):
    count = core.configuration.slots
    for field in range(256):
        exists = field % LOCK < count
        core.run(store(ROOT, field, noise(field, 32)), Status.OK if exists else Status.NO_KEY)
    for number in count, 16, 64, 127:
        for command in erase(number), derive(ROOT, number, 0), load(ML_DSA_44, number):
            core.run(command, Status.NO_KEY)


def test_a_secret_serves_only_what_it_was_made_for(core):
    furnish(core)
    core.run(erase(0))
    for number, ps in product(range(4), sets(core)):
        if ps is not (None, *sets(core), None)[number]:
            core.run(secret_use(ps, number), Status.NO_KEY)
            core.run(load(ps, number), Status.NO_KEY)
    for number, ps in product(range(3), (ROOT, *sets(core))):
        core.run(derive(ps, number, 0), Status.NO_KEY)
    for ps in ML_DSA_65, SHAKE128:
        core.run(store(ps, 0, bytes(32)), Status.UNSUPPORTED)
        core.run(derive(ps, 3, 0), Status.UNSUPPORTED)
    # KEYGEN has no key to choose, so this is a seed of one byte.
    core.run((commands.keygen(ML_DSA_44, b"")[0] | 3 << 8, [b"\1"]), Status.BAD_LENGTH)


def test_a_lock_stops_writing_and_not_use_until_a_wipe(core):
    for line in "zeroize", "reset":
        furnish(core)
        core.run(derive(ML_DSA_44, 3, 1 | LOCK))
        for number in 1, 3, 3 | LOCK:
            for command in store(ROOT, number, bytes(32)), derive(ROOT, 0, number), erase(number):
                core.run(command, Status.NO_KEY)
        core.run(load(ML_DSA_44, 1))
        core.run(erase(2 | LOCK))  # It is no destination, and locks nothing.
        core.run(erase(2))
        core.interrupt(line)
        assert not any(core.slots)
        core.run(derive(ROOT, 3, 0), Status.NO_KEY)


def test_erase_ignores_its_algorithm(core):
    ps = sets(core)[1]
    for code in range(16):
        core.run(store(ps, 1, seed(ps)))
        core.run(erase(1, code))


def test_the_first_slot_field_that_fails_decides(core):
    furnish(core)
    good, locked, long = b"\0", b"\3", b"\0\0"
    word = derive(ROOT, 0, 0)[0]
    for fields, status in (
        ([b"\1", long, b""], Status.NO_KEY),
        ([long, locked, b""], Status.BAD_LENGTH),
        ([good, locked, CLOSED], Status.NO_KEY),
        ([good, b"", b""], Status.BAD_LENGTH),
        ([good, good, CLOSED], Status.BAD_LENGTH),
    ):
        core.run((word, fields), status)
    core.run(store(ROOT, 3, b"short"), Status.NO_KEY)
    for number, status in (0, Status.NO_KEY), (1, Status.BAD_LENGTH):
        core.run(commands.sign(ML_DSA_44, number, context=bytes(256)), status)


def test_a_command_that_fails_changes_no_slot_and_drops_the_held_key(core):
    furnish(core)
    for command in uses(core):
        word, fields = command
        for index, size in enumerate(core.oracle.layout(word).values()):
            field = fields[index]
            wrong = list(malformations(field))
            wrong += [b"", field[:-1], field + b"\0", field * 9] if size else []
            for packet in wrong:
                core.run(replaced(command, index, packet), Status.BAD_LENGTH)
        core.run(load(ML_DSA_44, 1))
        core.run(truncated(command, 0), Status.BAD_LENGTH)
        assert not core.harness.key_held


def test_unused_parts_of_the_command_are_ignored(core):
    furnish(core)
    for word, fields in store(ROOT, 1, seed(ROOT)), derive(ROOT, 1, 2), erase(1):
        core.run((word | 15 << 8 | 0xFFFF * LENGTH, fields))


def shown_on_the_output(core):
    """All that `o` carries, valid or not, while slots are written."""
    core.harness.stall(0.3, seed=1)
    with core.harness.trace(["o__payload", "o__valid"]) as changes:
        core.run_alone(store(ROOT, 0, seed(ROOT)))
        core.run_alone(derive(sets(core)[-1], 0, 1))
        core.run_alone(erase(1))
    return {change.value for change in changes} - {0}


def test_the_output_never_moves_while_a_slot_is_written(core):
    assert shown_on_the_output(core) == set()


def test_cycles_do_not_depend_on_a_slot_s_secret(core):
    def cycles(secret):
        for ps in ROOT, sets(core)[1]:
            yield core.run(store(ps, 0, bytes([secret]) * ps.slot_size)).cycles
            core.run(store(ROOT, 0, bytes([secret]) * 32))
            yield core.run(derive(ps, 0, 1, bytes([secret]) * 20)).cycles
            yield core.run(erase(1)).cycles

    assert len({tuple(cycles(secret)) for secret in (0, 1, 255)}) == 1


def test_nothing_of_a_slot_stays_outside_it(core):
    for index in range(len([*uses(core)])):
        for spoil in lambda command: command, lambda command: replaced(command, -1, CLOSED):

            def script(secret, index=index, spoil=spoil):
                furnish(core, secret)
                core.run(spoil([*uses(core, secret)][index]), None)

            found = {name.removeprefix("copy0.") for name in residue(core, script)}
            if core.harness.key_held:
                found = {name for name in found if "datapath.memory." not in name}
            assert found == {"vault.ram.cells"}


def test_a_slot_that_is_erased_or_written_over_leaves_nothing(core):
    longest = sets(core)[1]
    for command in erase(1), store(ROOT, 1, seed(ROOT, 3)):

        def script(secret, command=command):
            core.run(store(longest, 1, seed(longest, secret)))
            core.run(load(longest, 1))
            core.run(command)

        assert residue(core, script) == set()


@pytest.mark.parametrize("line", ["zeroize", "reset"])
def test_zeroize_and_reset_at_any_cycle(core, bench_with_slots, line):
    copy = bench_with_slots(copy=1)
    for command in [*uses(core)][2:]:
        core.power_up()
        furnish(core)
        assert residue_of_interruptions(core, copy, line, command, 25) == set()


def test_zeroize_in_each_cycle_of_a_store(core):
    clean = core.harness.snapshot()
    command = store(sets(core)[1], 1 | LOCK, seed(sets(core)[1]))
    for cycle in range(core.run(command).cycles + 3):
        core.interrupt("zeroize")
        with core.harness.trace(["o__payload"]) as changes:
            core.start(command)
            core.harness.step(cycle)
            core.interrupt("zeroize")
        assert not any(change.value for change in changes)
        assert differing(clean, core.harness.snapshot()) == set()


@pytest.mark.parametrize("sensor", SENSORS)
def test_a_line_that_stays_high_or_chatters(core, sensor):
    """At rest, at work, and in the wipe that spares the slots."""
    line, level = SENSORS[sensor]
    for cycles in 0, 100, 600:

        def script(secret, cycles=cycles):
            furnish(core, secret)
            if cycles:
                core.start(derive(ROOT, 0, 1))
                core.harness.step(cycles)
            for cycle in range(WIPE_LIMIT):
                core.harness.set(line, level(cycle))
                Model.step(core.harness)
            core.harness.set(line, 0)
            assert not any(core.slots)

        assert residue(core, script) == set()


def random_slot_command(chance, sets):
    """Few numbers, so that a slot often holds what is asked for."""

    def number():
        return chance.choice([0, 0, 1, 1, 2, 2, 3, 4, 15, 16]) | LOCK * (chance.random() < 0.1)

    ps, kind = chance.choice(sets), chance.choice([ROOT, *sets])
    command = chance.choice(
        [
            *[store(kind, number(), seed(kind, chance.choice([1, 2])))] * 3,
            *[derive(kind, number(), number(), chance.randbytes(chance.randrange(150)))] * 2,
            erase(number(), chance.randrange(16)),
            load(ps, number()),
            secret_use(ps, number()),
        ]
    )
    match chance.randrange(8):
        case 0:
            return random_command(chance, sets)
        case 1:
            return command[0] ^ 1 << chance.randrange(16), command[1]
        case 2:
            index = chance.randrange(len(command[1]))
            field = command[1][index]
            return replaced(command, index, chance.choice([*malformations(field), field * 2, b""]))
    return command


def test_random_commands(core):
    statuses = random_run(core, sets(core), 1000, random_slot_command)
    assert min(statuses[Status[name]] for name in ("OK", "NO_KEY", "BAD_LENGTH")) > 50


@pytest.mark.nightly
def test_every_set_at_once(bench_for):
    bench = bench_for(sets_of("compact"), slots=7)
    bench.run(store(ROOT, 6, seed(ROOT)))
    for ps in PARAMETER_SETS:
        bench.run(derive(ps, 6, 5))
        for other in PARAMETER_SETS:
            bench.run(load(other, 5), Status.OK if other is ps else Status.NO_KEY)
    assert set(random_run(bench, PARAMETER_SETS, 1500, random_slot_command)) >= {Status.OK}


@pytest.mark.nightly
def test_an_output_that_is_not_cut_off_is_noticed(cxx, monkeypatch):
    def careless(self, m, writer, pass_output=vault.Vault._pass_output):
        pass_output(self, m, writer)
        m.d.comb += self.o.payload.eq(self.made.payload)

    monkeypatch.setattr(vault.Vault, "_pass_output", careless)
    bench = sabotaged([ML_KEM_512], ["load"], 2)
    with pytest.raises(ProtocolError, match="payload"):  # The harness watches every cycle.
        shown_on_the_output(bench)
