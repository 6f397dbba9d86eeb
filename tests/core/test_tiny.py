"""The tiny profile, in what the tests that need a signer leave out."""

import random

import commands
import pytest
from oracle import SCHEMES

from dilithium_hw.cli.device import family
from dilithium_hw.core import listing_for
from dilithium_hw.machine.interpreter import Interpreter
from dilithium_hw.parameters import (
    DILITHIUM2,
    HASHES,
    ML_DSA,
    ML_DSA_44,
    ML_DSA_65,
    ROUND3,
    SHA3_256,
    SHAKE128,
    SHAKE256,
)
from dilithium_hw.protocol import MessageForm, Status

from .bench import configuration_of, on, sets_of
from .crafting import forgery
from .samples import noise, public_use
from .test_operations import run_in_amaranth
from .test_pitfalls import verifies
from .test_protocol import LENGTH, random_command, random_run, replaced, spoil_each_field, spoilt
from .test_wiping import hash_of


def on_tiny(*sets, **tiers):
    return on(*sets, **tiers, profiles=["tiny"])


def signed(ps, chance):
    """A good VERIFY with a new key, in any form of the message."""
    _, public_key, secret_key = commands.key_pair(ps, chance.randbytes(32))
    form = chance.choice(list(MessageForm)[ps.round3 :])
    message = chance.randbytes(64 if form is MessageForm.MU else chance.randrange(600))
    context = chance.randbytes(chance.randrange(256) if form is MessageForm.PURE else 0)
    prefix = bytes([0, len(context)]) + context if form is MessageForm.PURE else b""
    scheme, is_mu = SCHEMES[ps.algorithm.value], form is MessageForm.MU
    signature, _ = scheme.sign(secret_key, bytes(32), prefix + message, is_mu)
    return commands.verify(ps, public_key, signature, message, context, form)


def flipped_anywhere(command, chance):
    index = chance.choice([n for n, field in enumerate(command[1]) if field])
    field = command[1][index]
    return replaced(
        command, index, commands.flipped(field, *divmod(chance.randrange(8 * len(field)), 8))
    )


@on_tiny(*ML_DSA, *ROUND3)
def test_random_keys_and_messages(core, ps):
    chance = random.Random(ps.name)
    for _ in range(5):
        core.run(command := signed(ps, chance))
        core.run(flipped_anywhere(command, chance), Status.REJECTED)


@on_tiny(ML_DSA_65, nightly=(*ML_DSA[::2], *ROUND3))
def test_a_core_of_one_set_takes_the_cycles_that_were_predicted(bench_for, ps, profile):
    core = bench_for([ps], profile=profile)
    model = Interpreter(listing_for(core.configuration))
    assert model.execute(*public_use(ps)) == (Status.OK, ())
    assert core.run(public_use(ps)).cycles == pytest.approx(model.cycles, rel=0.005)
    assert {core.run(command, None).status for command in commands.tour(ps)} == {
        Status.OK,
        Status.REJECTED,
        Status.UNSUPPORTED,
    }


@on_tiny(nightly=(ML_DSA_44,))
def test_each_operation_stands_alone(bench_for, ps, profile):
    both = {"verify": public_use(ps), "hash": hash_of(1)}
    for built in both:
        core = bench_for([ps], [built], profile)
        for name, command in both.items():
            core.run(command, Status.OK if name == built else Status.UNSUPPORTED)


@on_tiny(ML_DSA_44, DILITHIUM2)
def test_each_field_is_checked_for_its_length_and_its_packet(core, ps):
    spoil_each_field(core, public_use(ps))
    spoil_each_field(core, hash_of(1))
    _, (public_key, signature, *_) = public_use(ps)
    mu = commands.verify(ps, public_key, signature, bytes(64), form=MessageForm.MU)
    for size in 0, 63, 65:
        core.run(replaced(mu, -1, bytes(size)), Status.BAD_LENGTH)


@on_tiny(ML_DSA_44)
def test_a_context_must_match_its_length_and_be_short(core, ps):
    word, fields = forgery(ps)
    for length, size in (0, 1), (1, 0), (8, 9), (9, 8), (256, 256), (256, 0), (257, 1):
        core.run(replaced((word | length * LENGTH, fields), -2, bytes(size)), Status.BAD_LENGTH)
    core.run(forgery(ps, context=bytes(255)))


@on_tiny(ML_DSA_44)
def test_a_message_that_ends_at_the_edge_of_a_limb_or_a_block(core, ps):
    """tr and the context's two bytes come first. Every length is in the nightly run."""
    for size in *range(9), *range(61, 72):
        assert verifies(core, ps, size, 0), size


@on_tiny(ML_DSA_44)
def test_the_longest_output_and_a_message_past_any_counter(core, ps):
    core.run(commands.digest(SHAKE128, b"", 2**16 - 1))
    core.run(commands.digest(SHAKE256, noise(0, 2**17 + 9)))
    core.run(forgery(ps, message=noise(0, 2**17 + 9)))


@on_tiny(ML_DSA_44)
@pytest.mark.parametrize("chances", [(0.3,) * 4, (0.95, 0.95, 0, 0), (0, 0, 0.95, 0.95)], ids=str)
def test_stalls_change_no_byte(core, ps, chances):
    core.harness.stall(chances, seed=5)
    core.run(public_use(ps))
    for function in HASHES:
        for size in 0, 8, function.rate - 1, function.rate, 300:
            core.run(commands.digest(function, noise(size, size), size))


def mostly_supported(chance, sets):
    """The protocol model's commands, less three in four of those that need a signer."""
    while True:
        word, fields = random_command(chance, sets)
        if word & 15 in (3, 6) or not chance.randrange(4):
            return word, fields


@on_tiny(slow=(ML_DSA_44, DILITHIUM2))
def test_random_commands(core, ps):
    statuses = random_run(core, family(ps)[:2], 100, mostly_supported)
    assert set(statuses) == set(Status) - {Status.BAD_KEY, Status.NO_KEY}


@on_tiny(nightly=(ML_DSA_44,))
def test_a_long_run_of_random_commands_on_every_set_at_once(bench_for, ps, profile):
    core = bench_for(sets_of(profile), profile=profile)
    assert len(random_run(core, sets_of(profile), 500, mostly_supported)) == 4


@on_tiny(slow=(ML_DSA_44,))
@pytest.mark.parametrize("line", ["zeroize", "reset"])
def test_a_verification_that_is_cut_short_spoils_no_other(core, ps, line):
    good = public_use(ps)
    for cycle in random.Random(line).sample(range(core.run(good).cycles), 10):
        core.start(spoilt(good))
        core.harness.step(cycle)
        core.interrupt(line)
        core.run(good)


@on_tiny(ML_DSA_44)
@pytest.mark.parametrize("line", [None, "zeroize", "reset"])
def test_nothing_is_left_of_what_was_hashed(core, line):
    """The RAMs are not wiped, so they must have had none of it."""
    cycles = core.run(hash_of(1)).cycles
    for cycle in range(5, cycles, 97) if line else [None]:
        states = []
        for secret in 1, 2:
            core.power_up()
            if line:
                core.start(hash_of(secret))
                core.harness.step(cycle)
                core.interrupt(line)
            else:
                core.run(hash_of(secret))
            states.append(core.harness.snapshot())
        assert states[0] == states[1]


@on_tiny(ML_DSA_44, ML_DSA_65)
def test_the_rams_are_asked_no_more_than_a_macro_gives(core, ps):
    """No address is past the end, and none is read while it is written."""
    ports = "read_en", "read_address", "write_en", "write_address"
    assert len(core.rams) == 2
    for ram in core.rams:
        depth, now = len(core.harness.get(f"{ram}.cells")), {}
        with core.harness.trace([f"{ram}.{port}" for port in ports]) as changes:
            core.run(public_use(ps))
        for change, following in zip(changes, [*changes[1:], None], strict=True):
            now[change.name] = change.value
            if following is None or following.cycle > change.cycle:
                reads, read, writes, written = (now[f"{ram}.{port}"] for port in ports)
                assert max(reads * read, writes * written) < depth
                assert not (reads and writes and read == written)


@pytest.mark.slow
def test_in_amaranth():
    configuration = configuration_of([ML_DSA_44], ["hash"], "tiny")
    run_in_amaranth(configuration, [commands.digest(SHA3_256, b"abc")])
