"""Checking an expanded secret key, and getting its public key back."""

from collections.abc import Iterator
from itertools import islice

from ...isa.instructions import Condition
from ...language.coefficients import add, power2round_high, power2round_low, store
from ...language.ring import dot, intt, ntt
from ...language.strings import check_equal, receive, send
from ...machine.program import Bytes, Polynomial, Program
from ...parameters import D
from ...parameters import SignatureParameters as Parameters
from ...protocol import Status
from . import masked_key
from .auxiliary import bit_unpack, expand_a, h
from .key import check_s, parts_of_s, receive_s


def _receive_key(p: Program, ps: Parameters) -> tuple[Bytes, Bytes, Iterator[Polynomial]]:
    """A key as far as its t0: rho, tr, and the rows of t, each computed when it is asked for."""
    if p.profile.masked:
        key = masked_key.MaskedKey(p, ps)
        masked_key.receive_secrets(p, ps, key)
        return key.rho, key.tr, map(intt, masked_key.open_t_hat(ps, key))

    rho, _, tr = receive(p, 64 + ps.tr_size).split(32, 32, ps.tr_size)
    s = receive_s(p, ps)
    packed_s = parts_of_s(s, ps)
    s1_hat = [ntt(bit_unpack(s1, ps.eta)) for s1 in packed_s[: ps.l]]
    check_s(s, ps)

    def rows() -> Iterator[Polynomial]:
        a_hat = expand_a(rho, ps)
        for s2 in packed_s[ps.l :]:
            a_s1 = intt(dot(islice(a_hat, ps.l), s1_hat))
            yield store(add(a_s1, bit_unpack(s2, ps.eta)), into=a_s1)

    return rho, tr, rows()


def recover(p: Program, ps: Parameters) -> None:
    """Lines 3 to 9 of Algorithm 6, from a key's own rho, s1 and s2. Its t0 and tr must follow."""
    rho, tr, rows = _receive_key(p, ps)
    t = []
    for i, row in enumerate(rows):
        t.append(row)
        check_equal(power2round_low(row), receive(p, 32 * D, closes=i == ps.k - 1))
    public_key = h(rho)
    for row in t:
        public_key.absorb(power2round_high(row))
    check_equal(public_key.squeeze(ps.tr_size), tr)
    p.finish(Status.BAD_KEY, when=Condition.FAILED)

    # The byte memory has no room to keep t1, so it is packed again.
    send(rho)
    for row in t:
        send(power2round_high(row), closes=row is t[-1])
    p.finish()
