"""What a hardened core adds: entropy, shares that are never whole, and its answer to a fault.

The tests of every other file here run on it too, at night. `dilithium-hw assess` has the evidence
on leakage and on random faults.
"""

import hashlib
from itertools import count, islice

import commands
import pytest

from dilithium_hw import Configuration, Core
from dilithium_hw.host import HangError
from dilithium_hw.host.packets import to_beats
from dilithium_hw.host.simulation import Model
from dilithium_hw.host.simulation.harness import Entropy
from dilithium_hw.masking.walker import DRAIN
from dilithium_hw.parameters import ML_DSA, ML_DSA_44, ML_KEM_512, SHAKE256, N
from dilithium_hw.protocol import ENTROPY_WORDS, WIPE_LIMIT, CoreSignature, Status

from .crafting import attempts
from .samples import KINDS, noise, prepared, public_use, secret_use, sign_mu
from .test_protocol import CLOSED, random_run, spoilt
from .test_slots import CORES
from .test_timing import observed
from .test_wiping import differing, hash_of, residue, residue_beside

PS = ML_DSA_44
SEED, PUBLIC_KEY, SECRET_KEY = commands.key_pair(PS, noise(1, 32))
LOAD = commands.load(PS, SECRET_KEY)

slow = pytest.mark.slow


@pytest.fixture
def core(bench_for):
    return bench_for(ML_DSA, profile="hardened")


def test_it_has_two_more_ports_and_every_signature_operation():
    core = Core(profile="hardened")
    core._MustUse__silence = True
    assert core.signature.members.keys() - CoreSignature().members.keys() == {"entropy", "alert"}
    assert (len(core.entropy.payload), len(core.alert)) == (64, 1)
    assert core.configuration.operations == Configuration.parse().operations


@slow
@pytest.mark.parametrize("ps", ML_DSA, ids=lambda ps: ps.name)
def test_the_bytes_are_the_standards_whatever_the_entropy(core, ps):
    for seed, command in enumerate(islice(commands.tour(ps), None if ps is PS else 2)):
        core.harness.offer_entropy(Entropy.ZEROS if seed == 2 else Entropy.RANDOM, seed=seed)
        core.run(command, expect=None)
    assert not core.harness.alert


@slow
def test_random_commands_with_stalls_raise_no_alert(core):
    """An alert would make the next command UNSUPPORTED, which the oracle does not expect."""
    assert len(random_run(core, [PS], 40)) >= 4


@slow
def test_each_supported_command_takes_its_words_and_no_other_does(core):
    core.harness.stall(0.5)
    for command, status, words in (
        (hash_of(1), Status.OK, ENTROPY_WORDS),
        (secret_use(PS, None), Status.NO_KEY, ENTROPY_WORDS),
        (commands.keygen(ML_KEM_512, bytes(64)), Status.UNSUPPORTED, 0),
        (LOAD, Status.OK, ENTROPY_WORDS),
        (LOAD, Status.OK, ENTROPY_WORDS),
        (public_use(PS), Status.OK, ENTROPY_WORDS),
    ):
        before = core.harness.entropy_words
        core.run(command, status)
        core.harness.step(50)
        assert core.harness.entropy_words - before == words


@slow
def test_without_entropy_a_command_waits_until_it_is_abandoned(core):
    def abandoned(command):
        return command[0], [CLOSED] * len(command[1])

    held = secret_use(PS, None)
    core.harness.offer_entropy(Entropy.NOTHING)
    core.run(abandoned(held), Status.NO_KEY)
    core.harness.offer_entropy()
    core.run(LOAD)
    core.harness.offer_entropy(Entropy.NOTHING)
    core.run(abandoned(held), Status.BAD_LENGTH)

    core.start(held, patience=2000)
    with core.harness.trace(["i__ready"]) as changes, pytest.raises(HangError):
        core.harness.finish()
    assert [change.value for change in changes] == [0]


@slow
@pytest.mark.parametrize("kind", [pytest.param("use seed", marks=pytest.mark.nightly), "keygen"])
def test_no_handshake_or_address_depends_on_the_masks(core, kind):
    command, seen = prepared(core, PS, kind), []
    for entropy, seed in (Entropy.RANDOM, 1), (Entropy.RANDOM, 2), (Entropy.ZEROS, 0):
        core.harness.offer_entropy(entropy, seed=seed)
        seen.append(observed(core, command, Status.OK))
    assert seen[0] == seen[1] == seen[2]


def whole_secrets(core, command):
    """Which of a key's secret strings have a limb in a byte memory or a sponge at some time."""
    expanded = hashlib.shake_256(SEED + bytes([PS.k, PS.l])).digest(128)
    rho_2prime = hashlib.shake_256(expanded[96:] + bytes(32) + command[1][-1]).digest(64)
    secrets = {
        "seed": SEED,
        "rho'": expanded[32:96],
        "K": expanded[96:],
        "s1": SECRET_KEY[128:224],
        "rho''": rho_2prime,
        "y": hashlib.shake_256(rho_2prime + bytes(2)).digest(576),
    }
    carriers = ("memory.rows.write_data", "hashing.mover.register.held", "sponge.keccak.data")
    with core.harness.trace(n for n in core.harness.names if n.endswith(carriers)) as changes:
        core.run(command)
    limbs = {change.value.to_bytes(8, "little") for change in changes}
    return {
        name
        for name, secret in secrets.items()
        if any(secret[at : at + 8] in limbs for at in range(0, len(secret), 8))
    }


@slow
def test_no_secret_is_ever_whole_unless_the_entropy_is_zero(core):
    command = secret_use(PS, SEED, SEED)
    assert whole_secrets(core, command) == set()
    core.harness.offer_entropy(Entropy.ZEROS)
    assert len(whole_secrets(core, command)) == 6


@slow
def test_a_signature_leaves_the_held_key_in_new_shares(core):
    def shares():
        rams = "bank_k", "bank_l", "rows"
        k, l, rows = (core.harness.get(f"copy1.datapath.memory.{ram}.cells") for ram in rams)
        return [*k[: 64 * PS.l], *l[: 64 * PS.k], *rows[4:8]]

    core.run(LOAD)
    before = shares()
    core.run(secret_use(PS, None, SEED))
    assert not any(old == new for old, new in zip(before, shares(), strict=True))


@slow
def test_neither_a_secret_nor_a_mask_outlasts_its_command(core):
    assert residue(core, lambda n: core.run(prepared(core, PS, "use seed", n))) == set()
    assert residue_beside(core, PS, lambda n: commands.sign(PS, None, bytes([n]))) == set()


@slow
@pytest.mark.parametrize("ending", ["abandon", "zeroize", "reset", "fault"])
def test_shares_that_a_command_leaves_in_the_gadgets_keep_their_masks(core, ending):
    """K is being refreshed while the rest of mu is awaited."""
    core.run(LOAD)
    word, (rnd, mu) = secret_use(PS, None, SEED)
    core.harness.stall((0, 0.9 * (ending == "abandon"), 0, 0), seed=2)
    core.start((word, [rnd, [*to_beats(mu)][:-1] + CLOSED if ending == "abandon" else mu]))
    until(core, reading := "copy0.datapath.codec.walker.feeder.reading")
    with core.harness.trace([reading, "generator.masks"]) as changes:
        core.harness.step(20 * (ending != "abandon"))
        if ending == "fault":
            flip(core, "copy1.datapath.sequencer.counter")
        elif ending != "abandon":
            getattr(core.harness, ending)()
        core.harness.wait_idle()
    halted = next(c.cycle for c in changes if c.name == reading and not c.value)
    masks = [c for c in changes if c.name.endswith("masks")]
    assert halted < N - 1 and masks[-1].value == 0
    assert [c.cycle for c in masks] == list(range(len(masks))) and len(masks) > halted + DRAIN


def flip(core, name, bit=0):
    core.harness.restore({name: core.harness.get(name) ^ 1 << bit})


def until(core, name):
    while not core.harness.get(name):
        core.harness.step()


def assert_wiped_and_shut(core, clean):
    harness = core.harness
    harness.step(WIPE_LIMIT)
    assert harness.alert and not harness.key_held
    # The guard remembers the alert and the last command, in registers that may have no name.
    left = differing(clean, harness.snapshot())
    assert {name for name in left if not name.startswith(("guard.", "auto$"))} == set()
    assert sum((clean[name] ^ harness.get(name)).bit_count() for name in left) < 40
    for _ in range(2):
        for command in hash_of(1), LOAD, public_use(PS):
            assert core.run_alone(command).status is Status.UNSUPPORTED
        core.interrupt("zeroize")
    core.interrupt("reset")
    assert not harness.alert
    core.run(hash_of(1))


@slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("cycle", [1, 10, 40, 70])
def test_a_fault_ends_any_command_once_its_input_is_taken(core, kind, cycle):
    """The harness requires every field to be taken, and one status."""
    clean, command = core.harness.snapshot(), prepared(core, PS, kind)
    core.harness.stall((0, 0.3, 0, 0.5), seed=cycle)
    core.start(command)
    core.harness.step(cycle)
    flip(core, f"copy{cycle % 3 % 2}.datapath.sequencer.counter")
    expected = Status.REJECTED if kind == "use public" else Status.BAD_KEY
    assert (core.harness.finish().status, core.harness.output) == (expected, [])
    core.harness.stall(0)
    assert_wiped_and_shut(core, clean)


@slow
@pytest.mark.parametrize("register", ["seeded", "running", "count"])
def test_no_flipped_bit_skips_the_entropy(core, register):
    core.harness.offer_entropy(Entropy.NOTHING)
    core.start(LOAD)
    core.harness.step(10)
    flip(core, f"copy0.seeder.{register}")
    assert core.harness.finish().status is Status.BAD_KEY and core.harness.alert


@slow
def test_a_fault_at_rest_wipes_the_held_key(core):
    clean = core.harness.snapshot()
    core.run(LOAD)
    flip(core, "copy1.controller.key_held")
    assert_wiped_and_shut(core, clean)


@slow
@pytest.mark.parametrize("register", ["guard.door.beat0", "guard.door.beat1"])
def test_output_stops_at_a_beat_that_the_copies_differ_on(core, register):
    clean, command = core.harness.snapshot(), commands.digest(SHAKE256, b"", 400)
    core.run(command)
    right = core.harness.output
    core.harness.stall((0, 0, 0.6, 0))
    core.start(command)
    while len(core.harness.output) < 20 or not core.harness.get("o__valid"):
        core.harness.step()
    given = len(core.harness.output)
    flip(core, register, 17)
    response = core.harness.finish()
    assert (response.status, response.fields) == (Status.BAD_KEY, ())
    assert core.harness.output == right[:given]
    core.harness.stall(0)
    assert_wiped_and_shut(core, clean)


@slow
@pytest.mark.parametrize("copy", range(2))
def test_one_copys_verdict_does_not_make_verify_accept(core, copy):
    core.start(spoilt(public_use(PS)))
    core.harness.step(9000)
    until(core, flag := f"copy{copy}.datapath.sequencer.failed")
    flip(core, flag)
    assert core.harness.finish().status is Status.REJECTED and core.harness.alert


@slow
@pytest.mark.parametrize(("vector", "cases"), [("r0", 4), ("z", 1)])
def test_an_attempt_that_is_forced_to_pass_does_not_leave(core, vector, cases):
    """About half of those that fail by r0 alone would verify, and each would tell of the key."""
    harness, verdict = core.harness, "gadgets.doors.failed"
    core.run(LOAD)
    loaded = harness.snapshot()
    firsts = ((mu, next(attempts(PS, SECRET_KEY, mu))) for mu in (noise(n, 64) for n in count()))
    mus = (mu for mu, first in firsts if [fault.vector for fault in first.faults] == [vector])
    for mu in islice(mus, cases):
        harness.reset()
        harness.wait_idle()
        harness.restore(loaded)
        core.start(sign_mu(PS, None, mu))
        harness.step(15_000)
        until(core, verdict)
        flip(core, verdict)
        assert (harness.finish().status, harness.output) == (Status.BAD_KEY, [])
        assert harness.alert


@slow
def test_a_status_that_waits_is_replaced(core):
    command = hash_of(1)
    cycles = core.run(command).cycles
    core.start(command)
    core.harness.step(cycles)
    core.harness.set("status__ready", 0)
    Model.step(core.harness, 5)  # Past the harness's driver, so the inputs stay as set.
    assert core.harness.get("status__valid") and core.harness.get("status__payload") == 10
    flip(core, "copy0.controller.commands.command", 20)
    Model.step(core.harness)
    assert core.harness.finish().status is Status.BAD_KEY


@slow
@pytest.mark.parametrize("ram", ["bank_k", "bank_u", "bank_t", "rows"])
def test_a_changed_part_of_the_held_key_gives_no_signature(core, ram):
    """A word of s1, of t, of t0 and of rho. The wrong s1 fails every attempt instead."""
    ps = ML_DSA[2]  # Its t0 alone has a bank to itself.
    core.run(commands.load(ps, commands.key_pair(ps)[2]))
    name = f"copy1.datapath.memory.{ram}.cells"
    first, *rest = core.harness.get(name)
    core.harness.restore({name: [first ^ 1, *rest]})
    core.start(secret_use(ps, None))
    core.harness.step(100)
    core.harness.restore({f"copy{n}.datapath.sequencer.rejected": 1022 for n in range(2)})
    assert (core.harness.finish().status, core.harness.output) == (Status.BAD_KEY, [])
    assert core.harness.alert == (ram != "bank_k")


@slow
@pytest.mark.nightly
def test_slots_hold_shares_that_change_with_each_use(bench_for):
    sets, operations, slots = CORES["hardened"]
    core = bench_for(sets, operations, "hardened", slots=slots)

    def shares():
        return [core.harness.get(f"copy{n}.vault.ram.cells")[:8] for n in range(2)]

    core.run(commands.store(SHAKE256, 0, bytes(32)))
    seen = [shares()]
    for label in b"", b"label" * 40:
        core.run(commands.derive(PS, 0, 1, label))
        core.run(commands.load(PS, 1))
        seen.append(shares())
    assert all(zero == one for zero, one in seen)
    assert len({word for zero, _ in seen for word in zero} - {0}) == 8 * len(seen)
