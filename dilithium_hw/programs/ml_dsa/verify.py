"""Verifying."""

from itertools import islice

from ...isa.instructions import Condition, Function, Right
from ...isa.units import Unit
from ...language.coefficients import add, check, fields_of, store, subtract, use_hint
from ...language.ring import accumulate, dot, intt, multiply, ntt
from ...language.strings import Hash, HintReader, check_equal, receive
from ...machine.program import Bytes, Polynomial, Program
from ...parameters import D, Q
from ...parameters import SignatureParameters as Parameters
from ...protocol import Status
from .auxiliary import (
    bit_unpack,
    expand_a,
    h,
    matrix_entry,
    message_representative,
    sample_in_ball,
    short_response,
)

Vector = list[Polynomial]


def verify(p: Program, ps: Parameters) -> None:
    """Algorithm 8. It runs to the end whatever fails, and touches no part of a held key."""
    public_key = Hash(p, Function.SHAKE256)
    rho = public_key.receive(32)
    minus_t1_hat, size = [], 32 * (Q.bit_length() - D)
    for i in range(ps.k):
        if i or Unit.SAMPLING in p.profile.units:
            t1 = public_key.receive(size, closes=i == ps.k - 1)
        else:  # Here transforms take longest, so the first does not wait for the sponge.
            public_key.absorb(t1 := receive(p, size))
        minus_t1_hat.append(ntt(store(subtract(0, fields_of(t1, Right.FIELD_T1)))))
    tr = public_key.squeeze(ps.tr_size)

    c_tilde = receive(p, ps.c_tilde_size)
    commit = _by_columns if p.profile.frugal or p.lean else _by_rows
    commitment = commit(p, ps, rho, tr, minus_t1_hat, c_tilde)
    check_equal(commitment.squeeze(ps.c_tilde_size), c_tilde)
    p.finish(Status.REJECTED, when=Condition.FAILED)
    p.finish()


def _response(z: Bytes, ps: Parameters) -> Polynomial:
    """One polynomial of z in the NTT domain. It fails unless z is short."""
    z_hat = ntt(bit_unpack(z, ps.gamma1))
    check(short_response(add(0, fields_of(z)), ps))
    return z_hat


def _by_rows(
    p: Program, ps: Parameters, rho: Bytes, tr: Bytes, minus_t1_hat: Vector, c_tilde: Bytes
) -> Hash:
    """H(mu || w1). With all of z at hand, each row is finished while the next one is sampled."""
    z_hat = [_response(receive(p, 32 * ps.z_bits), ps) for _ in range(ps.l)]
    hints = HintReader(receive(p, ps.omega + ps.k, closes=True), ps.omega)
    c_hat = ntt(sample_in_ball(c_tilde, ps))
    mu = message_representative(tr, ps)

    a_hat, w1 = expand_a(rho, ps), []
    for i in range(ps.k):
        minus_ct1 = multiply(c_hat, minus_t1_hat[i], in_place=True)
        w_approx = intt(dot(islice(a_hat, ps.l), z_hat, plus=minus_ct1))
        w1.append(use_hint(hints.next_row(), w_approx, ps))
    return h(mu, *w1)


def _by_columns(
    p: Program, ps: Parameters, rho: Bytes, tr: Bytes, minus_t1_hat: Vector, c_tilde: Bytes
) -> Hash:
    """The same, with one polynomial beside the k sums: each of z is used up as it arrives.

    Input is asked for just after a transform has started, so that it comes in meanwhile.
    """
    c_hat = ntt(sample_in_ball(c_tilde, ps))
    z = receive(p, 32 * ps.z_bits)
    w_hat = [multiply(c_hat, minus_t1, in_place=True) for minus_t1 in minus_t1_hat]
    for j in range(ps.l):
        z_hat = _response(z, ps)
        if j < ps.l - 1:
            z = receive(p, 32 * ps.z_bits)
        else:
            hints = HintReader(receive(p, ps.omega + ps.k, closes=True), ps.omega)
            mu = message_representative(tr, ps)
        w_hat = [accumulate(w, matrix_entry(rho, i, j), z_hat) for i, w in enumerate(w_hat)]

    commitment = h(mu)
    for w_approx in map(intt, w_hat):
        commitment.absorb(use_hint(hints.next_row(), w_approx, ps))
    return commitment
