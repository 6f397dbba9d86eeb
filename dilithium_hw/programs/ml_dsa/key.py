"""Making a key pair, and getting a secret key ready to sign with."""

from dataclasses import dataclass
from itertools import islice

from ...isa.instructions import S2_SHIFT, Bank, Condition, Right
from ...language.coefficients import (
    add,
    check,
    fields_of,
    pack,
    power2round_high,
    power2round_low,
    store,
    subtract,
)
from ...language.ring import dot, intt, ntt
from ...language.strings import receive, send
from ...machine.program import Bytes, Polynomial, Program
from ...parameters import D
from ...parameters import SignatureParameters as Parameters
from .auxiliary import bit_unpack, expand_a, expand_s, h


class Key:
    """Where a secret key lives while it is used or held, but for s1 and s2."""

    def __init__(self, p: Program, ps: Parameters) -> None:
        self.seeds = p.held_bytes(64 + ps.tr_size)
        self.rho, self.k, self.tr = self.seeds.split(32, 32, ps.tr_size)
        self.t0_hat = p.held_polynomials(Bank.T, ps.k)


class SigningKey(Key):
    def __init__(self, p: Program, ps: Parameters) -> None:
        super().__init__(p, ps)
        #: NTT(s1 + 2**S2_SHIFT * s2): one product with c then gives both c*s1 and c*s2.
        self.s_hat = p.held_polynomials(Bank.K, ps.k)


@dataclass
class DerivedKey:
    """What key generation leaves beside the seeds: s1 and s2 packed, and t."""

    s: Bytes
    t: list[Polynomial]


def parts_of_s(s: Bytes, ps: Parameters) -> list[Bytes]:
    """The polynomials of s1, then those of s2, as a secret key packs them."""
    return s.split(*[32 * ps.eta_bits] * (ps.l + ps.k))


def receive_s(p: Program, ps: Parameters) -> Bytes:
    s = p.buffer(32 * ps.eta_bits * (ps.l + ps.k))
    for vector in s.split(32 * ps.eta_bits * ps.l, 32 * ps.eta_bits * ps.k):
        receive(p, vector, secret=True)
    return s


def check_s(s: Bytes, ps: Parameters) -> None:
    """Fail unless each coefficient of s1 and s2 is from -eta to eta."""
    for packed in parts_of_s(s, ps):
        check(add(0, fields_of(packed)).within(0, 2 * ps.eta))


def expand_seed(p: Program, ps: Parameters, rho: Bytes, k: Bytes) -> Bytes:
    """Line 1 of Algorithm 6. Returns rho'."""
    seeds = h(receive(p, 32, closes=True, secret=True))
    if not ps.round3:
        seeds.absorb_numbers(ps.k, ps.l)
    _, rho_prime, _ = seeds.squeeze(rho), seeds.squeeze(64), seeds.squeeze(k)
    return rho_prime


def derive(p: Program, ps: Parameters, key: SigningKey) -> DerivedKey:
    """Algorithm 6, as far as the public key and tr."""
    rho, rho_prime = key.rho, expand_seed(p, ps, key.rho, key.k)

    derived = DerivedKey(p.buffer(32 * ps.eta_bits * (ps.l + ps.k)), [])
    packed_s, s1_hat = parts_of_s(derived.s, ps), []
    for j in range(ps.l):
        s1 = expand_s(rho_prime, j, ps)
        s1_hat.append(ntt(s1))
        pack(subtract(ps.eta, s1), into=packed_s[j])
    a_hat = expand_a(rho, ps)
    for i in range(ps.k):
        a_s1 = intt(dot(islice(a_hat, ps.l), s1_hat))
        s2 = expand_s(rho_prime, ps.l + i, ps)
        derived.t.append(store(add(a_s1, s2), into=a_s1))
        pack(subtract(ps.eta, s2), into=packed_s[ps.l + i])
    publish(key, derived.t)
    return derived


def publish(key: Key, t: list[Polynomial]) -> None:
    """Lines 6 to 9 of Algorithm 6: the public key, if the command gives it, and tr."""
    tr = h(key.rho)
    send(key.rho, when=Condition.PUBLISH)
    for row in t:
        t1 = power2round_high(row)
        send(t1, closes=row is t[-1], when=Condition.PUBLISH)
        tr.absorb(t1)
    tr.squeeze(key.tr)


def send_t0(t: list[Polynomial]) -> None:
    for row in t:
        send(power2round_low(row), closes=row is t[-1])


def send_secret_key(key: SigningKey, derived: DerivedKey) -> None:
    """skEncode, Algorithm 24."""
    send(key.seeds, derived.s)
    send_t0(derived.t)


def keep_s(ps: Parameters, s: Bytes, key: SigningKey) -> None:
    """Unpack s1 and s2 into their shared transforms. s2 is the longer vector."""
    bias, packed = ps.eta << S2_SHIFT, parts_of_s(s, ps)
    for i, s_hat in enumerate(key.s_hat):
        high = fields_of(packed[ps.l + i], Right.FIELD_HIGH)
        if i < ps.l:
            low = bit_unpack(packed[i], bias + ps.eta)
            ntt(store(subtract(low, high), into=low), into=s_hat)
        else:
            ntt(store(subtract(bias, high)), into=s_hat)


def keep_t0(t0: Bytes, t0_hat: Polynomial) -> None:
    ntt(bit_unpack(t0, 2 ** (D - 1)), into=t0_hat)


def keep_derived_t0(key: Key, derived: DerivedKey) -> None:
    for t, t0_hat in zip(derived.t, key.t0_hat, strict=True):
        keep_t0(power2round_low(t), t0_hat)


def receive_t0(p: Program, key: Key) -> None:
    for t0_hat in key.t0_hat:
        keep_t0(receive(p, 32 * D, closes=t0_hat is key.t0_hat[-1]), t0_hat)


def load_derived(ps: Parameters, key: SigningKey, derived: DerivedKey) -> None:
    """Lines 2 to 4 of Algorithm 7, for a key that was just made."""
    keep_derived_t0(key, derived)
    keep_s(ps, derived.s, key)


def load_expanded(p: Program, ps: Parameters, key: SigningKey) -> None:
    """Lines 1 to 4 of Algorithm 7. Sharing a transform is only right for s1 and s2 in range."""
    receive(p, key.seeds)
    s = receive_s(p, ps)
    keep_s(ps, s, key)
    check_s(s, ps)
    receive_t0(p, key)
