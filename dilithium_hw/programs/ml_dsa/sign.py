"""Signing: Algorithm 7, from line 5.

An attempt commits to w, then responds to the challenge and checks its response. A machine with the
room and a second sponge overlaps attempts: the next one's masks and matrix entries are sampled
while this one's checks run.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice

from ...isa.instructions import Condition, Right
from ...isa.units import Unit
from ...language.coefficients import (
    HintWriter,
    Term,
    add,
    check,
    fields_of,
    high_bits,
    pack,
    store,
    subtract,
)
from ...language.ring import dot, intt, multiply, ntt
from ...language.strings import receive, send
from ...machine.program import Bytes, Polynomial, Program, Value, tie
from ...parameters import ML_DSA_87, D
from ...parameters import SignatureParameters as Parameters
from ...protocol import Status
from ..keys import Join
from .auxiliary import (
    bit_unpack,
    expand_a,
    expand_mask,
    h,
    message_representative,
    sample_in_ball,
    short_response,
)
from .key import Key, SigningKey, load_expanded

#: Where the masks are not kept: polynomials of z that wait for acceptance packed. The rest wait in
#: slots. With level 5's seven and the challenge in one bank, that leaves two for later products.
PACKED_EARLY = 2

#: Blocks of the byte memory that two attempts' masks take at level 5.
ROOM_FOR_MASKS = 2 * ML_DSA_87.l * ML_DSA_87.z_bits


def keeps_masks(p: Program) -> bool:
    """Whether y can wait for the challenge. If not, it is sampled again."""
    return p.profile.geometry.blocks >= ROOM_FOR_MASKS


def works_ahead(p: Program) -> bool:
    """Whether there is a sponge to spare during an attempt's checks, and room for what it makes."""
    return Unit.SAMPLING in p.profile.units and keeps_masks(p)


@dataclass
class HeadStart:
    """The first masks and the first entries of A, sampled before their attempt begins."""

    masks: list[Bytes] = field(default_factory=list)
    entries: list[Polynomial] = field(default_factory=list)

    @property
    def values(self) -> list[Value]:
        return [*self.masks, *self.entries]


@dataclass
class Commitment:
    """What the first half of an attempt leaves for the second."""

    #: Empty where there is no room to keep them.
    masks: list[Bytes]
    w: list[Polynomial]
    w1: list[Bytes]
    c_tilde: Bytes
    c_hat: Polynomial

    @property
    def values(self) -> list[Value]:
        return [*self.masks, *self.w, *self.w1, self.c_tilde, self.c_hat]


def take_message(p: Program, ps: Parameters, key: Key, times: int = 1) -> list[Bytes]:
    """Lines 6 and 7: mu, and then rho'', computed so many times."""
    rnd = [] if ps.round3 else [receive(p, 32, closes=True)]
    mu = message_representative(key.tr, ps)
    return [mu, *(h(key.k, *rnd, mu).squeeze(64) for _ in range(times))]


def head_start(ps: Parameters, key: SigningKey, rho_2prime: Bytes, ahead: int) -> HeadStart:
    """For this attempt or the next: as much as the two sponges make while the checks run."""
    if not works_ahead(rho_2prime.program):
        return HeadStart()
    return HeadStart(
        [expand_mask(rho_2prime, ahead * ps.l + j, ps) for j in range(ps.k // 2)],
        list(islice(expand_a(key.rho, ps), 2 * ps.k)),
    )


def commit(
    ps: Parameters, key: SigningKey, mu: Bytes, rho_2prime: Bytes, start: HeadStart
) -> Commitment:
    """Lines 11 to 17."""
    masks, y_hat = [], []
    for j in range(ps.l):
        masks.append(start.masks[j] if j < len(start.masks) else expand_mask(rho_2prime, j, ps))
        y_hat.append(ntt(bit_unpack(masks[j], ps.gamma1)))
    for j, y in enumerate(start.masks):  # out of the next head start's way
        masks[j] = pack(fields_of(y), ps.z_bits)
    a_hat = chain(start.entries, expand_a(key.rho, ps, first=len(start.entries)))
    w = [intt(dot(islice(a_hat, ps.l), y_hat)) for _ in range(ps.k)]
    w1 = [high_bits(w_i, ps) for w_i in w]
    c_tilde = h(mu, *w1).squeeze(ps.c_tilde_size)
    c_hat = ntt(sample_in_ball(c_tilde, ps))
    return Commitment(masks if keeps_masks(mu.program) else [], w, w1, c_tilde, c_hat)


def respond(
    ps: Parameters, key: SigningKey, rho_2prime: Bytes, commitment: Commitment
) -> tuple[list[Bytes | Polynomial], list[Polynomial]]:
    """Lines 18 to 23: gamma1 - z, which is what a signature holds, and r = w - c*s2.

    A check that fails ends the attempt, unless the next one's head start takes as long anyway.
    """
    p = rho_2prime.program
    give_up_if_failed = (lambda: None) if works_ahead(p) else p.give_up_if_failed
    z: list[Bytes | Polynomial] = []
    r = []
    for i, w_i in enumerate(commitment.w):
        cs = intt(multiply(key.s_hat[i], commitment.c_hat))
        cs1, cs2 = Term(cs, Right.X_LOW), Term(cs, Right.X_HIGH)
        r.append(store(subtract(w_i, cs2).with_low_bits_below(ps.gamma2 - ps.beta, ps), into=w_i))
        if i < ps.l:
            give_up_if_failed()
            y = commitment.masks[i] if commitment.masks else expand_mask(rho_2prime, i, ps)
            z_i = short_response(subtract(fields_of(y), cs1), ps)
            has_room = commitment.masks or i < PACKED_EARLY
            z.append(pack(z_i, into=y) if has_room else store(z_i, into=cs))
        if i < ps.k - 1:
            give_up_if_failed()
    return z, r


def make_hint(
    ps: Parameters, key: Key, commitment: Commitment, r: Iterable[Polynomial]
) -> HintWriter:
    """Lines 25 to 28. Since r has passed its check, its high bits are w1."""
    hints = HintWriter(commitment.c_hat.program, ps)
    for t0_hat, r_i, w1_i in zip(key.t0_hat, r, commitment.w1, strict=True):
        ct0 = intt(multiply(t0_hat, commitment.c_hat))
        hints.add_row(add(r_i, ct0), w1_i)
        if ps.tau << (D - 1) >= ps.gamma2:  # otherwise ||c*t0|| < gamma2 for every key
            check(subtract(ps.gamma2 - 1, ct0).within(0, 2 * ps.gamma2 - 2))
    return hints


def first_commitment(p: Program, ps: Parameters, key: SigningKey) -> list[Value]:
    """An expanded key's load, and `sign` as far as its `join`, with no jump on the way."""
    load_expanded(p, ps, key)
    mu, rho_2prime = take_message(p, ps, key)
    commitment = commit(ps, key, mu, rho_2prime, HeadStart())
    p.finish(Status.BAD_KEY, when=Condition.FAILED)
    return [mu, rho_2prime, *commitment.values]


def sign(p: Program, ps: Parameters, key: SigningKey, join: Join) -> None:
    mu, rho_2prime = take_message(p, ps, key)
    start = head_start(ps, key, rho_2prime, ahead=0)
    # Only now, because a bad length in a later field outranks a bad key.
    p.finish(Status.BAD_KEY, when=Condition.FAILED)

    attempt = p.label()
    commitment = commit(ps, key, mu, rho_2prime, start)
    join([mu, rho_2prime, *commitment.values])

    next_start = head_start(ps, key, rho_2prime, ahead=1)
    tie(next_start.values, start.values)
    z, r = respond(ps, key, rho_2prime, commitment)
    p.retry_if_failed(attempt, ps.l, carrying=next_start.values)
    hints = make_hint(ps, key, commitment, r)
    p.retry_if_failed(attempt, ps.l, carrying=next_start.values)

    send(commitment.c_tilde)
    for z_j in z:
        send(z_j if isinstance(z_j, Bytes) else pack(z_j, ps.z_bits))
    send(hints.encode(), closes=True)
    p.finish()
