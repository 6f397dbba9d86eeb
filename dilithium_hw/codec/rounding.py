"""Decompose and UseHint of FIPS 204, with a small table and no multiplier.

All of it follows from g = ceil(r / gamma2): HighBits is g >> 1, wrapped, and LowBits is positive
exactly when g is odd. HighBits rises just past each odd multiple of gamma2, called an *edge* here,
and LowBits is large only near one.
"""

from collections.abc import Callable, Iterable
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..logic.compare import at_least
from ..logic.pipeline import delay
from ..parameters import ML_DSA_44, ML_DSA_65, Q
from .logic import choose, named, table

#: gamma2, by the instruction's `fine`.
GAMMA2 = (ML_DSA_65.gamma2, ML_DSA_44.gamma2)

#: Values that agree above this many bits are a *page*. Every multiple of gamma2 starts one.
PAGE_BITS = 8

#: Values that agree above this many bits are a *bucket*: it has one multiple of gamma2 at most.
_BUCKET_BITS = min(GAMMA2).bit_length() - 1


def count_levels(fine: int) -> int:
    """How many values HighBits takes."""
    return (Q - 1) // (2 * GAMMA2[fine])


class _Bucket(data.Struct):
    #: g at the bucket's start.
    g: range(2 * count_levels(True) + 1)
    #: The page of g * gamma2, and whether that is in this bucket.
    page: _BUCKET_BITS - PAGE_BITS
    rises: 1


def _buckets(fine: int) -> list[int]:
    entries = []
    for start in range(0, Q, 1 << _BUCKET_BITS):
        g = -(-start // GAMMA2[fine])
        beyond, offset = divmod(g * GAMMA2[fine] - start, 1 << _BUCKET_BITS)
        entries.append(_Bucket.const({"g": g, "page": offset >> PAGE_BITS, "rises": not beyond}))
    return [entry.as_bits() for entry in entries]


class Rounder(wiring.Component):
    """Rounds one value a cycle, for the given values of `fine`.

    Each output is logic, and should go straight to a register.
    """

    fine: In(1)
    value: In(range(Q))
    #: The value is in the bucket of the last edge, past which Decompose takes one from LowBits.
    wraps: Out(1)

    #: A cycle later: the value is in the page that starts at an edge, or in the one before.
    after_edge: Out(1)
    before_edge: Out(1)
    hint: In(1)

    #: Two cycles later: UseHint(hint, value), or without a hint HighBits. Junk past w1's width.
    high: Out(range(count_levels(True)))

    def __init__(self, fine: Iterable[int]) -> None:
        self._fine = sorted(fine)
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()

        def either(function: Callable[[int], Any]) -> Any:
            return choose(self.fine, {fine: function(fine) for fine in self._fine})

        index = self.value[_BUCKET_BITS:]
        m.d.comb += self.wraps.eq(either(lambda fine: index == Q - GAMMA2[fine] >> _BUCKET_BITS))
        bucket = Signal(_Bucket, reset_less=True)
        m.d.sync += bucket.eq(either(lambda fine: table(index, _buckets(fine))))
        page = delay(m, self.value[PAGE_BITS:_BUCKET_BITS], name="page")
        starts_page = delay(m, self.value[:PAGE_BITS] == 0, name="starts_page")

        # No edge is the first page of a bucket, so the page before it is in the same one.
        distance = named(m, page - bucket.page, "distance")
        has_edge = bucket.rises & bucket.g[0]
        m.d.comb += [
            self.after_edge.eq(has_edge & (distance == 0)),
            self.before_edge.eq(has_edge & (distance == -1)),
        ]

        past = bucket.rises & ~distance[-1] & ~(starts_page & (distance == 0))
        carry, positive = bucket.g[0] & past, bucket.g[0] ^ past
        move = Signal(range(-1, 2), reset_less=True)
        m.d.sync += move.eq(Mux(self.hint, Mux(positive, 1, Mux(carry, 0, -1)), carry))
        moved = named(m, (delay(m, bucket.g[1:], name="r1") + move)[: len(self.high)], "moved")

        # The coarse levels are a power of two, and so wrap by themselves.
        m.d.comb += self.high.eq(moved)
        if True in self._fine:
            levels = count_levels(True)
            with m.If(self.fine & at_least(moved, levels)):
                m.d.comb += self.high.eq(Mux(moved[-2], levels - 1, 0))
        return m
