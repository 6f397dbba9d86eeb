"""Signing on shares, with a check for faults before anything leaves: Algorithm 7, from line 5.

rho'' is computed twice, and y expanded once from each. So a fault in either gives a z that does not
fit w, which the final check finds.
"""

from collections.abc import Iterator
from itertools import chain, islice

from ...isa.instructions import Condition
from ...language.coefficients import add, check, high_bits, pack, store, subtract
from ...language.ring import accumulate, dot, intt, multiply, ntt
from ...language.shares import (
    checking_for_faults,
    compare_copies,
    convert,
    decompose,
    open_polynomial,
    open_verdict,
    refresh,
    tally_large,
)
from ...language.strings import check_equal, send
from ...machine.program import Bytes, Polynomial, Program
from ...parameters import SignatureParameters as Parameters
from ...protocol import Status
from .auxiliary import expand_a, expand_mask, h, sample_in_ball, short_response
from .masked_key import MaskedKey
from .sign import PACKED_EARLY, Commitment, make_hint, take_message


def mask(rho_2prime: Bytes, j: int, ps: Parameters) -> Polynomial:
    return convert(expand_mask(rho_2prime, j, ps), ps.gamma1)


def commit(ps: Parameters, key: MaskedKey, mu: Bytes, rho_2prime: Bytes) -> Commitment:
    """Lines 11 to 17. Of w it keeps the low bits."""
    y_hat = [ntt(mask(rho_2prime, j, ps)) for j in range(ps.l)]
    a_hat = expand_a(key.rho, ps)
    w = [intt(dot(islice(a_hat, ps.l), y_hat)) for _ in range(ps.k)]
    w1, w0 = zip(*(decompose(w_i, ps) for w_i in w), strict=True)
    c_tilde = h(mu, *w1).squeeze(ps.c_tilde_size)
    c_hat = ntt(sample_in_ball(c_tilde, ps))
    compare_copies(c_tilde)
    return Commitment([], [*w0], [*w1], c_tilde, c_hat)


def respond(
    ps: Parameters, key: MaskedKey, rho_2prime: Bytes, commitment: Commitment
) -> list[Polynomial]:
    """Lines 18 to 23: z, still masked. One verdict stands for all of z and r0."""

    def times_c(s_hat: Polynomial) -> Polynomial:
        refresh(s_hat)
        return intt(multiply(s_hat, commitment.c_hat))

    z = []
    for i, w0 in enumerate(commitment.w):
        tally_large(subtract(w0, times_c(key.s2_hat[i])), ps.gamma2 - ps.beta)
        if i < ps.l:
            y = mask(rho_2prime, i, ps)
            z.append(tally_large(add(y, times_c(key.s1_hat[i])), ps.gamma1 - ps.beta, into=y))
    open_verdict(rho_2prime.program)
    return z


def open_response(
    ps: Parameters, masked_z: list[Polynomial]
) -> tuple[list[Bytes | Polynomial], list[Polynomial]]:
    """gamma1 - z, which is what a signature holds, and the transform of z.

    z must be short, but not so short as it would be with no mask: an honest polynomial stays within
    gamma1 / 2 once in 2**256.
    """
    p = masked_z[0].program
    kept: list[Bytes | Polynomial] = []
    z_hat = []
    for j, masked in enumerate(masked_z):
        # The first stays in its bank, which leaves the other one a slot for c * t0.
        z = open_polynomial(masked, into=p.polynomial() if j else masked)
        with checking_for_faults(p):
            short = short_response(subtract(ps.gamma1, z), ps)
            kept.append(pack(short, ps.z_bits) if j < PACKED_EARLY else store(short, into=masked))
            check(add(ps.gamma1 // 2, z).beyond(0, ps.gamma1))
        z_hat.append(ntt(z))
    return kept, z_hat


def checked_rows(
    ps: Parameters, key: MaskedKey, commitment: Commitment, z_hat: list[Polynomial]
) -> Iterator[Polynomial]:
    """The final check: r = A*z - c*t must be the w - c*s2 of an attempt that passed."""
    p, a_hat = key.rho.program, expand_a(key.rho, ps)
    for minus_t_hat, w1 in zip(key.minus_t_hat, commitment.w1, strict=True):
        r = intt(accumulate(dot(islice(a_hat, ps.l), z_hat), minus_t_hat, commitment.c_hat))
        with checking_for_faults(p):
            check_equal(high_bits(add(0, r).with_low_bits_below(ps.gamma2 - ps.beta, ps), ps), w1)
        yield r


def sign(p: Program, ps: Parameters, key: MaskedKey) -> None:
    refresh(key.k)
    mu, first_rho, second_rho = take_message(p, ps, key, times=2)
    # Only now, because a bad length in a later field outranks a bad key.
    p.finish(Status.BAD_KEY, when=Condition.FAILED)

    attempt = p.label()
    commitment = commit(ps, key, mu, first_rho)
    masked_z = respond(ps, key, second_rho, commitment)
    p.retry_if_failed(attempt, ps.l)
    z, z_hat = open_response(ps, masked_z)
    hints = make_hint(ps, key, commitment, checked_rows(ps, key, commitment, z_hat))
    p.retry_if_failed(attempt, ps.l)

    def packed_z() -> Iterator[Bytes]:
        return (z_j if isinstance(z_j, Bytes) else pack(z_j, ps.z_bits) for z_j in z)

    # The byte memory cannot hold a whole signature, so z is packed once for each pass.
    encoded = hints.encode()
    for string in chain([commitment.c_tilde], packed_z(), [encoded]):
        compare_copies(string)
    for string in chain([commitment.c_tilde], packed_z(), [encoded]):
        send(string, closes=string is encoded)
    p.finish()
