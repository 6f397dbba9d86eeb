"""Making and loading a key whose K, s1 and s2 are never whole."""

from collections.abc import Iterator
from itertools import islice

from ...isa.instructions import Bank
from ...language.coefficients import add, store, subtract
from ...language.ring import dot, intt, ntt
from ...language.shares import (
    convert,
    open_block,
    open_key,
    open_polynomial,
    open_verdict,
    sample_eta,
    tally_large,
)
from ...language.strings import receive, send
from ...machine.program import Polynomial, Program
from ...parameters import SignatureParameters as Parameters
from .auxiliary import expand_a, h
from .key import DerivedKey, Key, expand_seed, parts_of_s, publish, receive_s, receive_t0, send_t0


class MaskedKey(Key):
    """Shares fill the whole ring, so s1 and s2 cannot have one transform. t, which is public, is
    what a signature is checked against before it leaves."""

    def __init__(self, p: Program, ps: Parameters) -> None:
        super().__init__(p, ps)
        self.s1_hat = p.held_polynomials(Bank.K, ps.l)
        self.s2_hat = p.held_polynomials(Bank.L, ps.k)
        self.minus_t_hat = p.held_polynomials(Bank.U, ps.k)


def open_t_hat(ps: Parameters, key: MaskedKey) -> Iterator[Polynomial]:
    """Line 5 of Algorithm 6, row by row and in the NTT domain. The key keeps it too."""
    a_hat = expand_a(key.rho, ps)
    for s2_hat, minus_t_hat in zip(key.s2_hat, key.minus_t_hat, strict=True):
        a_s1 = dot(key.s1_hat, islice(a_hat, ps.l))
        t_hat = open_polynomial(add(a_s1, s2_hat), into=a_s1)
        store(subtract(0, t_hat), into=minus_t_hat)
        yield t_hat


def derive(p: Program, ps: Parameters, key: MaskedKey) -> DerivedKey:
    """Algorithm 6, as far as the public key and tr."""
    rho = p.buffer(32)
    rho_prime = expand_seed(p, ps, rho, key.k)
    open_block(rho, into=key.rho)

    s = p.buffer(32 * ps.eta_bits * (ps.l + ps.k))
    parts = zip(parts_of_s(s, ps), key.s1_hat + key.s2_hat, strict=True)
    for r, (packed, s_hat) in enumerate(parts):
        sample_eta(h(rho_prime).absorb_numbers(r, 0), ps, into=packed)
        ntt(convert(packed, ps.eta), into=s_hat)
    t = [intt(t_hat) for t_hat in open_t_hat(ps, key)]
    publish(key, t)
    return DerivedKey(s, t)


def send_secret_key(key: MaskedKey, derived: DerivedKey) -> None:
    """skEncode, Algorithm 24."""
    send(key.rho)
    open_key(key.k)
    send(key.tr)
    open_key(derived.s)
    send_t0(derived.t)


def receive_secrets(p: Program, ps: Parameters, key: MaskedKey) -> None:
    """An expanded key, as far as its t0. It fails unless s1 and s2 are in range."""
    for seed in key.rho, key.k, key.tr:
        receive(p, seed, secret=seed is key.k)
    parts = zip(parts_of_s(receive_s(p, ps), ps), key.s1_hat + key.s2_hat, strict=True)
    for packed, s_hat in parts:
        s = convert(packed, ps.eta)
        tally_large(s, ps.eta + 1)
        ntt(s, into=s_hat)
    open_verdict(p)


def load_expanded(p: Program, ps: Parameters, key: MaskedKey) -> None:
    """Lines 1 to 4 of Algorithm 7, and t."""
    receive_secrets(p, ps, key)
    receive_t0(p, key)
    list(open_t_hat(ps, key))
