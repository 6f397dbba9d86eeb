"""What an observer of the ports and of the RAMs' addresses learns: only what security.md lists."""

from itertools import count, islice

import commands
import pytest
from oracle import SIGN, Word

from dilithium_hw.core import listing_for
from dilithium_hw.host.packets import to_beats
from dilithium_hw.isa.instructions import Result
from dilithium_hw.isa.units import Unit
from dilithium_hw.machine.sequencer import FETCH_AHEAD
from dilithium_hw.parameters import (
    DILITHIUM2,
    HASHES,
    ML_DSA,
    ML_DSA_44,
    ML_KEM,
    ML_KEM_512,
    D,
    N,
)
from dilithium_hw.profiles import PROFILES
from dilithium_hw.protocol import Operation, Status

from . import sabotage
from .bench import on, writes
from .crafting import attempts, decapsulation_key, extreme_t0, out_of_range, packed, signing_key
from .samples import ciphertext_for, mu_taking, noise, sign_mu

HANDSHAKES = ("cmd__ready", "i__ready", "o__valid", "status__valid", "key_held")
RAM_CONTROLS = ("read_en", "read_address", "write_en", "write_address")
PC = "copy0.datapath.sequencer.pc"

#: Under `signing_key` 1 and 2 of ML-DSA-44, the same attempts at this mu are rejected. One of them
#: fails in its first row under one key, and only in its last row under the other.
MU_FAILING_IN_OTHER_ROWS = noise(386, 64)

#: Here the first polynomial to fail is the same under both. In one attempt it fails in other
#: halves, and in one only one key has another polynomial that fails.
MU_FAILING_FIRST_ALIKE = noise(1306, 64)


def observed(bench, command, expect):
    """Each change of a handshake or of a RAM's controls, from the command to its wipe's end."""
    bench.interrupt("zeroize")
    controls = [f"{ram}.{port}" for ram in bench.rams for port in RAM_CONTROLS]
    assert controls
    masked = bench.configuration.machine.masked
    with bench.harness.trace([*HANDSHAKES, *controls, *[PC] * masked]) as changes:
        bench.run(command, expect)
    if Word(command[0]).operation != SIGN or expect is not Status.OK:
        return changes
    # A signature's hints are public, and decide in which cycles the rows of their list fill up.
    # So once it has begun to leave, the order of the writes counts, and not their cycles.
    leaving = next(c.cycle for c in changes if c.name == "o__valid" and c.value)
    if masked:  # It lists them sooner, to compare the copies' lists.
        lists = {
            address + FETCH_AHEAD
            for address, task in enumerate(listing_for(bench.configuration).tasks)
            if task.unit is Unit.CODEC and task.instruction.result is Result.HINT_LIST
        }
        leaving = max(c.cycle for c in changes if c.name == PC and c.value in lists)
    timed = [c for c in changes if c.cycle < leaving or ".write_" not in c.name]
    return timed + [write for ram in bench.rams for write in writes(changes, ram, leaving)]


def leaks(bench, variants, expect=Status.OK):
    """The first change that tells each command from the first one, if any does."""
    first, *others = (observed(bench, command, expect) for command in variants)
    assert others
    return [
        next(pair for pair in zip([*first, None], [*other, None], strict=False) if len({*pair}) > 1)
        for other in others
        if other != first
    ]


def first_to_fail(attempt):
    """All that may show of an attempt."""
    return [fault[:2] for fault in attempt.faults[:1]] or attempt.rejected_at


def fates(ps, key, mu):
    return list(islice(attempts(ps, key, mu), 4))


def mu_rejected_alike(ps, keys, check):
    for mu in (noise(number, 64) for number in count()):
        first = fates(ps, keys[0], mu)
        if {check, None} <= {attempt.rejected_at for attempt in first}:
            shown = [*map(first_to_fail, first)]
            if all([*map(first_to_fail, fates(ps, key, mu))] == shown for key in keys[1:]):
                return mu


def zero_key(ps):
    secret = packed([ps.eta] * N * (ps.l + ps.k), ps.eta_bits) + packed(
        [2 ** (D - 1)] * N * ps.k, D
    )
    return signing_key(ps, 0)[: -len(secret)] + secret


@on(ML_DSA_44, nightly=(*ML_DSA[1:], DILITHIUM2))
def test_signing_under_other_secrets(core, ps):
    keys = [signing_key(ps, 1), signing_key(ps, 2), zero_key(ps)]
    mu = mu_rejected_alike(ps, keys, "norms")
    assert leaks(core, [sign_mu(ps, key, mu) for key in keys]) == []


@on(ML_DSA_44)
@pytest.mark.slow
def test_which_hints_were_too_many_does_not_show(core, ps):
    keys = [signing_key(ps, secret, extreme_t0(ps, secret, 0.55)) for secret in (1, 2)]
    mu = mu_rejected_alike(ps, keys, "hints")
    assert leaks(core, [sign_mu(ps, key, mu) for key in keys]) == []


def signatures_and_faults(ps, mu):
    """A signature under each of two keys, and their faults in each attempt that has any."""
    keys = [signing_key(ps, 1), signing_key(ps, 2)]
    pairs = list(zip(*(attempts(ps, key, mu) for key in keys), strict=True))
    assert all(one.rejected_at == other.rejected_at for one, other in pairs)
    faults = [(one.faults, other.faults) for one, other in pairs if one.faults]
    return [sign_mu(ps, key, mu) for key in keys], faults


@on(ML_DSA_44)
def test_neither_the_coefficient_that_failed_nor_any_later_row_shows(core, ps):
    signatures, faults = signatures_and_faults(ps, MU_FAILING_FIRST_ALIKE)
    assert all(one[0][:2] == other[0][:2] for one, other in faults)
    assert any((one[0].index < N // 2) != (other[0].index < N // 2) for one, other in faults)
    assert any((len(one) == 1) != (len(other) == 1) for one, other in faults)
    assert leaks(core, signatures) == []


@on(ML_DSA_44)
def test_the_first_row_to_fail_shows_only_where_attempts_are_given_up(core, ps):
    signatures, faults = signatures_and_faults(ps, MU_FAILING_IN_OTHER_ROWS)
    assert any({one[0].row, other[0].row} == {0, ps.k - 1} for one, other in faults)
    assert bool(leaks(core, signatures)) == (core.configuration.profile == "compact")


@on(ML_DSA_44, nightly=(*ML_DSA[1:], DILITHIUM2))
def test_where_a_key_is_out_of_range_does_not_show(core, ps):
    keys = [out_of_range(ps, index, secret=index) for index in (0, N * ps.l, -1)]
    for make in commands.load, commands.sign:
        assert leaks(core, [make(ps, key) for key in keys], Status.BAD_KEY) == []


def decapsulations(ps):
    """A good ciphertext; one wrong in each polynomial; random ones; and other keys."""
    key, good = commands.key_pair(ps)[2], ciphertext_for(ps)
    wrong = [commands.flipped(good, 32 * ps.du * row) for row in range(ps.k + 1)]
    ciphertexts = [good, *wrong, commands.flipped(good, -1), noise(0, len(good)), bytes(len(good))]
    return [
        *(commands.decaps(ps, key, ciphertext) for ciphertext in ciphertexts),
        *(commands.decaps(ps, decapsulation_key(ps, secret), good) for secret in (1, 2)),
    ]


@on(ML_KEM_512, nightly=ML_KEM[1:])
def test_implicit_rejection_looks_like_success(core, ps):
    assert leaks(core, decapsulations(ps)) == []


@on(ML_KEM_512, profiles=["compact"])
def test_it_shows_if_a_wrong_ciphertext_ends_the_command(core, ps):
    """LOAD's test of the flag goes before the output."""
    end, check, *_ = sabotage.addresses(core, ps, Operation.DECAPS, "finish")
    core.run = lambda command, expect: core.run_alone(command)
    with sabotage.reordered(core, end - 1, [check, end - 1, end]):
        assert leaks(core, decapsulations(ps)[:2])


@on(ML_KEM_512, nightly=ML_KEM[1:])
def test_encapsulating_other_messages(core, ps):
    public_key = commands.key_pair(ps)[1]
    messages = [bytes(32), noise(1, 32), b"\xff" * 32]
    assert leaks(core, [commands.encaps(ps, public_key, m) for m in messages]) == []


@on(ML_DSA_44, profiles=PROFILES)
@pytest.mark.parametrize("function", HASHES, ids=lambda function: function.name)
def test_hashing_other_data(core, function):
    variants = [commands.digest(function, data, 200) for data in (bytes(333), noise(1, 333))]
    assert leaks(core, variants) == []


def rejected_at_both_checks(ps):
    key = signing_key(ps, 1, extreme_t0(ps, 1, 0.55))
    return sign_mu(ps, key, mu_taking(ps, key, "hints", "norms"))


def strays_on_o(bench, command):
    """What `o.payload` ever holds, valid or not, that is no beat of the right signature."""
    with bench.harness.trace(["o__payload"]) as changes:
        bench.run_alone(command)
    _, (signature,) = bench.oracle.execute(*command)
    shown, right = {change.value for change in changes}, {0, *to_beats(signature)}
    assert shown >= right
    return shown - right


@on(ML_DSA_44, nightly=(DILITHIUM2,))
def test_nothing_of_a_rejected_attempt_reaches_o(core, ps):
    core.harness.stall(0.2)
    assert strays_on_o(core, rejected_at_both_checks(ps)) == set()


@on(ML_DSA_44, profiles=["compact"])
def test_it_does_if_the_last_check_comes_after_the_first_output(core, ps):
    retry = sabotage.addresses(core, ps, Operation.SIGN, "retry")[1]
    first_output = sabotage.addresses(core, ps, Operation.SIGN, "send")[0]
    with sabotage.reordered(core, retry, [*range(retry + 1, first_output + 1), retry]):
        assert strays_on_o(core, rejected_at_both_checks(ps))
