"""Status codes, packets, the held key, and a long run of random commands."""

import random
from collections import Counter
from itertools import combinations

import commands
import pytest

from dilithium_hw.cli.device import family
from dilithium_hw.host.packets import beat, to_beats
from dilithium_hw.parameters import (
    DILITHIUM2,
    HASHES,
    ML_DSA_44,
    ML_KEM_512,
    SHA3_256,
    SHA3_512,
    SHAKE128,
)
from dilithium_hw.profiles import PROFILES
from dilithium_hw.protocol import ABANDON, MessageForm, Status

from .bench import beats_of, is_kem, on, sets_of
from .samples import KINDS, bad_key, noise, prepared, public_use, secret_use, truncated

SMALLEST = (ML_DSA_44, DILITHIUM2, ML_KEM_512)
CLOSED = [beat(size=ABANDON, last=True)]
RESERVED, KEY_FORM, MESSAGE_FORM, LENGTH = 1 << 12, 1 << 8, 1 << 10, 1 << 16


def replaced(command, index, field):
    word, fields = command
    return word, [field if n == index % len(fields) else old for n, old in enumerate(fields)]


def resized(bits, size):
    return bits & ~beat(size=15) | beat(size=size)


def malformations(field):
    """Packets near `field` that break the packet rule."""
    *body, last = to_beats(field)
    yield CLOSED
    yield [*body, resized(last, 9)]
    yield [*body, resized(last, ABANDON)]
    yield [*body, resized(last, 8) & ~beat(last=True), beat(last=True)]
    yield [beat(), *body, last]
    if body:
        yield [resized(body[0], 7), *body[1:], last]
        yield [*body[:-1], resized(body[-1], 12), last]


def spoilt(command):
    """A VERIFY that is rejected, or an ENCAPS that fails the modulus check."""
    first, second, *_ = command[1]
    if len(command[1]) == 2:
        return replaced(command, 0, b"\xff\xff" + first[2:])
    return replaced(command, 1, commands.flipped(second, 0))


def test_no_failure_is_near_ok():
    codes = {status.name: status.value for status in Status}
    assert codes == {
        **{"OK": 10, "REJECTED": 1, "BAD_LENGTH": 7},
        **{"BAD_KEY": 13, "NO_KEY": 4, "UNSUPPORTED": 5},
    }
    assert min((code ^ 10).bit_count() for code in codes.values() if code != 10) >= 3


@on(*SMALLEST)
def test_each_status_and_their_order(core, ps):
    """Each fault alone and with each other one, then a good command with no reset between."""
    good_key = commands.key_pair(ps)[2]
    order = [Status.UNSUPPORTED, Status.NO_KEY, Status.BAD_LENGTH, Status.BAD_KEY]
    for faults in [*combinations(order, 1), *combinations(order, 2)]:
        if faults == (Status.NO_KEY, Status.BAD_KEY):
            continue  # A command that asks for the held key brings none.
        key = bad_key(ps) if Status.BAD_KEY in faults else good_key
        word, fields = secret_use(ps, None if Status.NO_KEY in faults else key)
        word |= RESERVED * (Status.UNSUPPORTED in faults)
        command = truncated((word, fields)) if Status.BAD_LENGTH in faults else (word, fields)
        core.run(command, faults[0])
        core.run(secret_use(ps, good_key) if len(faults) == 1 else public_use(ps))

    wrong = spoilt(public_use(ps))
    for command, status in (
        (wrong, Status.BAD_KEY if is_kem(ps) else Status.REJECTED),
        (replaced(wrong, -1, CLOSED), Status.BAD_LENGTH),
    ):
        core.run(command, status)
        core.run(public_use(ps))


@on(*SMALLEST, profiles=PROFILES)
def test_every_command_word_is_supported_or_refused_at_once(core):
    """All operations and algorithms; all forms of those that exist; each reserved bit."""
    known = [word for word in range(256) if core.oracle.layout(word | MESSAGE_FORM) is not None]
    forms = [word | form * KEY_FORM for word in known for form in range(1, 16)]
    reserved = [word | MESSAGE_FORM | RESERVED << bit for word in known for bit in range(4)]
    for word in (*range(256), *forms, *reserved):
        layout = core.oracle.layout(word)
        response = core.run((word, [CLOSED] * (1 if layout is None else len(layout))), None)
        assert response.status is not Status.OK
        if layout is None:
            assert response.cycles <= 4 and response.wipe_cycles == 0


@on(ML_DSA_44, ML_KEM_512, nightly=(DILITHIUM2,))
def test_fields_that_an_operation_does_not_use_are_ignored(core, ps):
    key, message, length = 3 * KEY_FORM, 3 * MESSAGE_FORM, 0xFFFF * LENGTH
    kem_message = message | length if is_kem(ps) else 0
    unused = {
        "keygen": key | message | length,
        "load expanded": message | length,
        "use held": kem_message | length,
        "use public": kem_message | key,
        "hash": key | message,
    }
    for kind, bits in unused.items():
        word, fields = prepared(core, ps, kind)
        core.run((word | bits, fields))
    for function in SHA3_256, SHA3_512:
        core.run(commands.digest(function, b"abc", 0xFFFF))


@on(ML_DSA_44, ML_KEM_512, nightly=(DILITHIUM2,))
@pytest.mark.parametrize("kind", KINDS)
def test_each_field_is_checked_for_its_length_and_its_packet(core, ps, kind):
    spoil_each_field(core, prepared(core, ps, kind))


def spoil_each_field(core, command):
    word, fields = command
    sizes = core.oracle.layout(word).values()
    for index, (field, size) in enumerate(zip(fields, sizes, strict=True)):
        wrong = list(malformations(field))
        if size is not None:
            wrong += [b"", field[:-1], field + b"\0", field + bytes(8), field + bytes(2048)]
            wrong += [field[:-8], field[:32]] * (size > 32)
        for packet in wrong:
            core.run(replaced(command, index, packet), Status.BAD_LENGTH)
    core.run(command)


@on(ML_DSA_44)
def test_a_context_must_match_its_length_and_be_short(core, ps):
    _, public_key, secret_key = commands.key_pair(ps)
    for word, fields in (
        commands.sign(ps, secret_key),
        commands.verify(ps, public_key, bytes(ps.signature_size)),
    ):
        for length, size in (0, 1), (1, 0), (8, 9), (256, 256), (256, 0), (257, 1), (0x8000, 0):
            command = replaced((word | length * LENGTH, fields), -2, bytes(size))
            core.run(command, Status.BAD_LENGTH)
    core.run(commands.sign(ps, None, context=bytes(256)), Status.NO_KEY)
    core.run(commands.sign(ps, secret_key, context=bytes(255)))


@on(ML_DSA_44)
def test_bytes_past_size_are_ignored(core, ps):
    def dirty(field):
        *body, last = to_beats(field)
        size = last >> 64 & 15
        return [*body, last | 2**64 - 2 ** (8 * size)]

    seed = commands.key_pair(ps)[0]
    hashes = [commands.digest(SHAKE128, noise(0, size)) for size in range(17)]
    signs = [commands.sign(ps, seed), commands.sign(ps, seed, b"", b"odd")]
    for word, fields in (*hashes, *signs, public_use(ps)):
        core.run((word, [dirty(field) for field in fields]))


@on(*SMALLEST)
def test_what_a_held_key_survives(core, ps):
    held = prepared(core, ps, "use held")
    other = family(ps)[2]
    for command, status in (
        (held, Status.OK),
        (public_use(other, 2), Status.OK),
        (spoilt(public_use(ps, 2)), None),
        (commands.digest(SHA3_512, b"abc"), Status.OK),
        ((commands.keygen(ps, b"")[0] | RESERVED, []), Status.UNSUPPORTED),
        (commands.load(ps, None), Status.UNSUPPORTED),
        ((held[0] + (other.algorithm.value - ps.algorithm.value << 4), held[1]), Status.NO_KEY),
        (truncated(held), Status.BAD_LENGTH),
        ((held[0], [CLOSED] * len(held[1])), Status.BAD_LENGTH),
        (held, Status.OK),
    ):
        core.run(command, status)
        assert core.harness.key_held


@on(*SMALLEST)
def test_what_ends_a_held_key(core, ps):
    seed, _, secret_key = commands.key_pair(ps, 2)
    for end in (
        "reset",
        "zeroize",
        commands.keygen(ps, seed),
        commands.keygen(family(ps)[1], b""),
        secret_use(ps, secret_key, 2),
        truncated(secret_use(ps, seed, 2), 0),
        commands.load(ps, bad_key(ps)),
        truncated(commands.load(ps, seed)),
    ):
        held = prepared(core, ps, "use held")
        core.interrupt(end) if isinstance(end, str) else core.run(end, None)
        assert not core.harness.key_held
        core.run(held, Status.NO_KEY)

    # The next key takes its place, and the first is gone before any of the next has come.
    prepared(core, ps, "use held")
    core.start(commands.load(ps, seed))
    core.harness.step(4)
    assert not core.harness.key_held
    assert core.harness.finish().status is Status.OK
    core.oracle.execute(*commands.load(ps, seed))
    core.run(secret_use(ps, None, 2))


@on(ML_DSA_44, ML_KEM_512)
def test_a_transfer_in_the_cycle_of_zeroize_is_void(core, ps):
    """At a command's acceptance, first beats, last beats and status. The harness sees any beat
    or status that comes afterwards."""
    good = commands.digest(SHA3_256, b"abc")
    for command in good, commands.load(ps, commands.key_pair(ps)[0]):
        cycles = core.run(command).cycles
        for cycle in (*range(8), *range(cycles - 8, cycles + 3)):
            core.interrupt("zeroize")
            core.start(command)
            core.harness.step(cycle)
            core.interrupt("zeroize")
            core.harness.step(50)
            core.run(good)


def random_command(chance, sets):
    ps, secret = chance.choice(sets), chance.choice([1, 2])
    weights = {"use held": 3, "use public": 2, "load expanded": 3}
    (kind,) = chance.choices(list(KINDS), [weights.get(kind, 0.5) for kind in KINDS])
    command = KINDS[kind][1](ps, secret)
    match chance.randrange(12):
        case 0:
            data = chance.randbytes(chance.randrange(400))
            return commands.digest(chance.choice(HASHES), data, chance.randrange(400))
        case 1:
            return command[0] ^ 1 << chance.randrange(32), command[1]
        case 2:
            return chance.getrandbits(12) | chance.getrandbits(9) * LENGTH, []
        case 3:
            return spoilt(public_use(ps, secret))
        case 4:
            return commands.load(ps, bad_key(ps, secret))
        case 5 if not is_kem(ps):
            message = chance.randbytes(chance.randrange(300))
            return commands.sign(ps, None, message, form=MessageForm.RAW, rnd=message[:32])
        case 9 if not is_kem(ps):
            key = commands.key_pair(ps, secret)[2]
            flipped = commands.flipped(key, chance.randrange(len(key)))
            return commands.recover(ps, chance.choice([key, flipped]))
        case 6 | 7 | 8:
            index = chance.randrange(len(command[1]))
            field = command[1][index]
            cut = (field * 2)[: chance.randrange(2 * len(field) + 1)]
            flipped = commands.flipped(field, chance.randrange(len(field))) if field else b""
            malformed = chance.choice(list(malformations(field)))
            return replaced(command, index, chance.choice([cut, flipped, malformed]))
    return command


def random_run(bench, sets, count, make=random_command):
    chance, statuses = random.Random(count), Counter()
    for number in range(count):
        if number % 20 == 0:
            # A few sets at a time, so that a held key is often the one asked for.
            favourites = chance.sample(sets, min(2, len(sets)))
        stalls = [chance.choice([0, 0, 0.1, 0.6]) for _ in range(4)]
        bench.harness.stall(stalls, seed=number)
        word, fields = make(chance, favourites)
        layout = bench.oracle.layout(word)
        if layout is not None and len(layout) != len(fields):
            fields = [chance.randbytes(size or 0) for size in layout.values()]
        if chance.randrange(15):
            statuses[bench.run((word, fields), None).status] += 1
        else:
            bench.start((word, fields))
            bench.harness.step(chance.randrange(5 + 4 * len(beats_of(fields))))
            bench.interrupt(chance.choice(["reset", "zeroize"]))
    return statuses


@on(*SMALLEST)
def test_random_commands(core, ps):
    statuses = random_run(core, family(ps)[:2], 150)
    assert set(statuses) == set(Status) - ({Status.REJECTED} if is_kem(ps) else set())


@on(nightly=(ML_DSA_44,))
def test_a_long_run_of_random_commands_on_every_algorithm_at_once(bench_for, ps, profile):
    sets = sets_of(profile)
    assert set(random_run(bench_for(sets, profile=profile), sets, 1200)) == set(Status)
