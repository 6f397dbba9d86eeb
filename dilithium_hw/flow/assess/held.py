"""A held key, as it lies in the RAMs of a simulated core."""

import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...isa.ports import LANE_BITS, ROW_BYTES, SLOT_WORDS, WORD_LANES
from ...parameters import D, N, Q
from ...protocol import Operation
from .bench import Bench, Request
from .bits import join, split
from .designs import SET

SEED_BYTES = 32
_T0_BYTES = SET.k * N * D // 8

#: K follows rho at the start of the byte memory.
_K_ROWS = slice(SEED_BYTES // ROW_BYTES, 2 * SEED_BYTES // ROW_BYTES)


class ExpandedKey(NamedTuple):
    """Any parts will do: a core does not ask whether tr and t0 fit the rest."""

    rho: bytes
    k: bytes
    tr: bytes
    s: bytes
    t0: bytes

    @classmethod
    def draw(cls, chance: random.Random) -> "ExpandedKey":
        count = N * (SET.k + SET.l)
        s = join(chance.choices(range(2 * SET.eta + 1), k=count), SET.eta_bits)
        rho, k, tr, t0 = map(chance.randbytes, (SEED_BYTES, SEED_BYTES, SET.tr_size, _T0_BYTES))
        return cls(rho, k, tr, s.to_bytes(count * SET.eta_bits // 8, "little"), t0)

    def load(self, bench: Bench) -> None:
        bench.ask(Request.of(Operation.LOAD, b"".join(self)))


def _ram(copy: str, name: str) -> str:
    return f"{copy}datapath.memory.{name}.cells"


def _banks(bench: Bench) -> list[tuple[str, int]]:
    """Those that start with s1 and s2, and with how many words. A plain core keeps both in one."""
    banks = [("bank_k", SET.l * SLOT_WORDS), ("bank_l", SET.k * SLOT_WORDS)]
    return banks[: len(bench.copies)]


def read_s(bench: Bench) -> list[list[int]]:
    """The transforms of s1 and s2, with their shares added."""

    def share(copy: str, bank: str, size: int) -> Iterable[int]:
        words = bench.get(_ram(copy, bank))[:size]
        return (lane for word in words for lane in split(word, LANE_BITS, WORD_LANES))

    banks = ([share(copy, *bank) for copy in bench.copies] for bank in _banks(bench))
    return [[sum(parts) % Q for parts in zip(*shares, strict=True)] for shares in banks]


def write_s(bench: Bench, s: Sequence[Sequence[int]], masks: random.Random | None) -> None:
    """Give a hardened core what `read_s` gave, in fresh shares. With no `masks`, one is zero."""
    for (bank, size), whole in zip(_banks(bench), s, strict=True):
        one = [masks.randrange(Q) if masks else 0 for _ in whole]
        zero = [(value - mask) % Q for value, mask in zip(whole, one, strict=True)]
        for copy, share in zip(bench.copies, (zero, one), strict=True):
            starts, words = range(0, len(share), WORD_LANES), list(bench.get(_ram(copy, bank)))
            words[:size] = [join(share[at : at + WORD_LANES], LANE_BITS) for at in starts]
            bench.restore({_ram(copy, bank): words})


def write_k(bench: Bench, k: bytes, masks: random.Random | None) -> None:
    """The same for K."""
    one = masks.getrandbits(8 * SEED_BYTES) if masks else 0
    for copy, share in zip(bench.copies, (int.from_bytes(k, "little") ^ one, one), strict=True):
        rows = list(bench.get(_ram(copy, "rows")))
        rows[_K_ROWS] = split(share, 8 * ROW_BYTES, SEED_BYTES // ROW_BYTES)
        bench.restore({_ram(copy, "rows"): rows})
