"""Kinds of fault that other implementations have shipped.

Under an all-zero public key anyone can make a signature that is valid but for the one thing under
test. Faults of wiping are in test_wiping.py, and that of OpenSSL's keys in tests/cli.
"""

import commands
import pytest
from oracle import SCHEMES

from dilithium_hw.parameters import (
    DILITHIUM2,
    KEM_Q,
    ML_DSA,
    ML_DSA_44,
    ML_DSA_65,
    ML_KEM,
    ROUND3,
    N,
)
from dilithium_hw.profiles import PROFILES
from dilithium_hw.protocol import Status

from .bench import on
from .crafting import extreme_t0, forgery, hint_bytes, out_of_range, signing_key, with_code
from .samples import ciphertext_for, mu_taking, noise, public_use, secret_use, sign_mu

CONTEXT_SIZES = (*range(9), 255)


@on(*ML_DSA, nightly=ROUND3, profiles=PROFILES)
def test_hints_at_their_edges_are_accepted(core, ps):
    """With z = 0 every r0 is 0, which is UseHint's edge."""
    last = N * ps.k - 1
    for hints in [], [0], [last], [N - 1, N], range(ps.omega), range(last + 1 - ps.omega, last + 1):
        core.run(forgery(ps, hints=list(hints)))


@on(*ML_DSA, nightly=ROUND3, profiles=PROFILES)
def test_malformed_hints_are_rejected(core, ps):
    """Each with the commitment hash that a careless decoder would accept."""
    k, omega = ps.k, ps.omega
    for hints, encoded in (
        ([5], hint_bytes(ps, [5, 5])),
        ([0], hint_bytes(ps, [0, 0])),
        ([5, 6], hint_bytes(ps, [6, 5])),
        ([5], hint_bytes(ps, [5], [1] * (k - 1) + [0])),
        ([5, 6], hint_bytes(ps, [5, 6], [2, 1] + [2] * (k - 2))),
        ([5], hint_bytes(ps, [5, 1], [1] * k)),
        ([], hint_bytes(ps, [0] * (omega - 1) + [1], [0] * k)),
        (range(omega), hint_bytes(ps, range(omega), [omega] * (k - 1) + [omega + 1])),
        (range(omega), hint_bytes(ps, range(omega), [omega] * (k - 1) + [255])),
        (range(omega), hint_bytes(ps, range(omega), [255] * k)),
    ):
        core.run(forgery(ps, hints=list(hints), encoded_hints=encoded), Status.REJECTED)
    core.run(forgery(ps, hints=[5]))


@on(ML_DSA_44, ML_DSA_65, nightly=(ML_DSA[2], *ROUND3), profiles=PROFILES)
def test_the_bound_on_z(core, ps):
    bound = ps.gamma1 - ps.beta
    for index in 0, N * ps.l - 1:
        for sign in 1, -1:
            core.run(forgery(ps, z={index: sign * (bound - 1)}))
            core.run(forgery(ps, z={index: sign * bound}), Status.REJECTED)


@on(*ML_DSA, DILITHIUM2, profiles=PROFILES)
def test_all_of_the_commitment_hash_is_compared(core, ps):
    word, (public_key, signature, *message) = forgery(ps)
    cleared = (
        bytes(ps.c_tilde_size)
        + forgery(ps, encoded_hints=hint_bytes(ps, [5, 5]))[1][1][ps.c_tilde_size :]
    )
    flips = [commands.flipped(signature, at, at // 8) for at in range(7, ps.c_tilde_size, 8)]
    for wrong in cleared, *flips:
        core.run((word, [public_key, wrong, *message]), Status.REJECTED)


@on(*ML_DSA, nightly=ROUND3)
def test_every_polynomial_of_s1_and_s2_is_checked_for_range(core, ps):
    for row in range(ps.l + ps.k):
        for index in N * row + row, N * row + N - 1:
            core.run(commands.load(ps, out_of_range(ps, index)), Status.BAD_KEY)
    core.run(secret_use(ps, commands.key_pair(ps)[2]))


@on(ML_DSA_44)
def test_a_corrupt_t0_or_tr_signs_and_does_not_verify(core, ps):
    _, public_key, secret_key = commands.key_pair(ps)
    for key in commands.flipped(secret_key, 64), secret_key[:-416] + noise(0, 416):
        (signature,) = core.run(commands.sign(ps, key)).fields
        core.run(commands.verify(ps, public_key, signature), Status.REJECTED)


@on(slow=(ML_DSA_44,))
def test_a_crafted_key_cannot_make_signing_loop_for_ever(core, ps):
    # Some such keys do get a signature within the limit. The oracle agrees that this one does not.
    core.run(commands.load(ps, signing_key(ps, 0, extreme_t0(ps, 1))))
    core.run(commands.sign(ps, None), Status.BAD_KEY, patience=2**26)
    assert core.harness.key_held
    core.run(public_use(ps))


@on(ML_DSA_44, profiles=["compact"])
@pytest.mark.parametrize(("before", "status"), [(1022, Status.OK), (1023, Status.BAD_KEY)])
def test_the_last_attempt_is_number_1024(core, ps, before, status):
    secret_key = commands.key_pair(ps)[2]
    core.start(sign_mu(ps, secret_key, mu_taking(ps, secret_key, "norms")))
    core.harness.step(100)
    core.harness.restore({"datapath.sequencer.rejected": before})
    assert core.harness.finish().status is status


@on(ML_DSA_65)
def test_a_sampler_that_needs_one_block_more(core, ps):
    core.run(commands.keygen(ps, bytes.fromhex("4f27") + bytes(30)))


def verifies(core, ps, size, context_size):
    command = forgery(ps, message=noise(size, size), context=noise(1000 + size, context_size))
    return core.run_alone(command).status is Status.OK


@on(ML_DSA_44)
def test_no_byte_is_lost_at_the_edge_of_a_word_or_block(core, ps):
    for size in range(301):
        assert verifies(core, ps, size, CONTEXT_SIZES[size % len(CONTEXT_SIZES)]), size


@on(nightly=(ML_DSA_44,), profiles=PROFILES)
def test_every_message_length_with_every_context(core, ps):
    cases = [(size, context_size) for size in range(301) for context_size in CONTEXT_SIZES]
    assert [case for case in cases if not verifies(core, ps, *case)] == []


@on(*ML_KEM)
def test_all_of_the_ciphertext_is_compared(core, ps):
    """A low bit does not change the decrypted message, so only the comparison can see it."""
    core.run(commands.load(ps, commands.key_pair(ps)[2]))
    ciphertext = ciphertext_for(ps)
    shared = core.run(commands.decaps(ps, None, ciphertext)).fields
    for row, bits in enumerate([ps.du] * ps.k + [ps.dv]):
        for index in 0, 100 + row, N - 1:
            changed = commands.flipped(ciphertext, *divmod(N * ps.du * row + bits * index, 8))
            assert core.run(commands.decaps(ps, None, changed)).fields != shared


@on(*ML_KEM)
def test_the_checks_on_ml_kem_keys(core, ps):
    _, public_key, secret_key = commands.key_pair(ps)
    for index in (N * row + n for row in range(ps.k) for n in (0, N - 1)):
        for code, status in (KEM_Q - 1, Status.OK), (KEM_Q, Status.BAD_KEY):
            core.run(commands.encaps(ps, with_code(public_key, 0, 12, index, code)), status)
    for byte in 384 * ps.k, -97, -96, -65, -64, -33:
        core.run(commands.load(ps, commands.flipped(secret_key, byte)), Status.BAD_KEY)
    # FIPS 203 checks nothing of s, and reduces it.
    unreduced = with_code(secret_key, 0, 12, 0, 4095)
    assert SCHEMES[ps.algorithm.value].accepts(unreduced)
    core.run(commands.decaps(ps, unreduced, ciphertext_for(ps)))
