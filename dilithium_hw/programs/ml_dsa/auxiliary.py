"""The auxiliary functions of FIPS 204, section 7."""

from collections.abc import Iterator

from ...isa.instructions import (
    EMPTY_CELL,
    Condition,
    Function,
    Sampling,
)
from ...language.coefficients import (
    Sum,
    fields_of,
    store,
    subtract,
)
from ...language.strings import Hash, receive
from ...machine.program import Bytes, Polynomial
from ...parameters import SignatureParameters as Parameters


def h(*strings: Bytes) -> Hash:
    """H of FIPS 204, with these strings absorbed."""
    return Hash(strings[0].program, Function.SHAKE256).absorb(*strings)


def matrix_entry(rho: Bytes, row: int, column: int) -> Polynomial:
    """Algorithm 32, for one entry."""
    g = Hash(rho.program, Function.SHAKE128)
    return g.absorb(rho).absorb_numbers(column, row).sample(Sampling.UNIFORM)


def expand_a(rho: Bytes, ps: Parameters, first: int = 0) -> Iterator[Polynomial]:
    """Algorithm 32, row by row. Each entry is sampled when it is asked for, and used once."""
    return (matrix_entry(rho, *divmod(n, ps.l)) for n in range(first, ps.k * ps.l))


def expand_s(rho: Bytes, r: int, ps: Parameters) -> Polynomial:
    """Algorithm 33, for one polynomial."""
    return h(rho).absorb_numbers(r, 0).sample(Sampling.ETA2 if ps.eta == 2 else Sampling.ETA4)


def expand_mask(rho: Bytes, r: int, ps: Parameters) -> Bytes:
    """Algorithm 34, for one polynomial y, left packed as gamma1 - y."""
    return h(rho).absorb_counter(r).squeeze(32 * ps.z_bits)


def bit_unpack(packed: Bytes, b: int) -> Polynomial:
    """Algorithm 19."""
    return store(subtract(b, fields_of(packed)))


def sample_in_ball(c_tilde: Bytes, ps: Parameters) -> Polynomial:
    """Algorithm 29."""
    return bit_unpack(h(c_tilde).sample_in_ball(ps.tau), EMPTY_CELL)


def short_response(packed_z: Sum, ps: Parameters) -> Sum:
    """Fail unless ||z|| < gamma1 - beta, given gamma1 - z."""
    return packed_z.within(ps.beta + 1, 2 * ps.gamma1 - ps.beta - 1)


def message_representative(tr: Bytes, ps: Parameters) -> Bytes:
    """mu = H(tr || M'), from whichever form of the message the command brings."""
    p = tr.program
    mu = Hash(p, Function.SHAKE256, when=Condition.NOT_MU).absorb(tr)
    if not ps.round3:
        mu.absorb_context()
    return receive(p, mu.absorb_field().squeeze(64), closes=True, when=Condition.MU)
