"""The gadgets: what cannot be computed share by share. Each takes a coefficient a cycle.

Copy 0's share is `a` and copy 1's is `b`. All are made of PICK, which follows Knichel, Sasdrich
and Moradi, "Generic Hardware Private Circuits" (2022). docs/masking.md derives each.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from amaranth import Cat, Const, Mux, Value

from ..logic.compare import at_least
from ..logic.table import lookup
from .circuit import Circuit, Shares, Wire, time_of

#: Bits that one PICK of an adder takes of each operand.
_DIGIT = 2

_NIBBLES = 16


def _selector_bit(bit: int, bits: int) -> Const:
    """That bit of each entry's own number, in a table of `bits` selector bits."""
    return Const(sum((j >> bit & 1) << j for j in range(1 << bits)), 1 << bits)


def _add(c: Circuit, name: str, x: Shares, u: Wire, carry_in: int, sums: bool) -> Any:
    """(x.zero XOR x.one) + u, where copy 0 knows u, by a chain of PICKs.

    Returns the carry's shares and, with `sums`, copy 1's wires of each carry and digit of the sum.
    Only u hides those digits.
    """
    carry = Shares(c.zero.steady(Const(carry_in, 1)), c.one.steady(Const(0, 1)))
    digits = []
    for low in range(0, len(u), _DIGIT):
        span = range(low, min(low + _DIGIT, len(u)))

        def columns(a: Value, addend: Value, c0: Value, span: range = span) -> list[Value]:
            bits, total = len(span) + 1, []
            rest = _selector_bit(len(span), bits) ^ c0.replicate(1 << bits)
            for n, place in enumerate(span):
                left = _selector_bit(n, bits) ^ a[place].replicate(1 << bits)
                right = addend[place].replicate(1 << bits)
                total.append(left ^ right ^ rest)
                rest = (left & right) | (rest & (left ^ right))
            return [rest, *total * sums]

        def selector(b: Value, c1: Value, span: range = span) -> Value:
            return Cat(b[span.start : span.stop], c1[0])

        carry = c.look_up(
            name, columns, x.zero, u, carry.zero, by=selector, of=[x.one, carry.one], masked=1
        )
        digits.append(carry.one)
    return carry, digits


def reaches(c: Circuit, name: str, b: Wire, not_limit: Wire) -> Shares:
    """GE: XOR shares of whether b is at least a limit. Copy 0 knows the limit's complement."""
    nothing = c.zero.steady(Const(0, len(not_limit)))
    return _add(c, name, Shares(nothing, b), not_limit, carry_in=1, sums=False)[0]


def uniform(c: Circuit, q: int, time: int) -> Wire:
    """A residue that both copies may read in cycle `time`: the first of two draws if it is below
    q, or else the second modulo q. For ML-DSA's q, that is within 2**-20 of uniform."""
    first, second = (c.draw(c.common, q.bit_length(), time - 2) for _ in range(2))
    chosen = c.common.register("draw", lambda x, y: Mux(at_least(x, q), y, x), first, second)
    return c.common.reduce("uniform", q, chosen)


def convert_time(bits: int) -> int:
    """Cycles from CONVERT's input to when it needs its uniform residue."""
    return max(-(-bits // _DIGIT) - 2, 1)


def convert(c: Circuit, q: int, x: Shares, minuend: Wire, residue: Wire) -> Shares:
    """CONVERT: from XOR shares of x to additive shares of minuend - x. The minuend is public, and
    no more than q - 2**len(x)."""
    bits, start = len(x.zero), time_of(x)
    u = c.draw(c.zero, bits, start)
    carry, digits = _add(c, "convert", x, u, carry_in=0, sums=True)
    # Copy 1 has v = x + u - 2**bits * carry.
    v = c.one.register("v", lambda *parts: Cat(part[1:] for part in parts), *digits)
    offset = c.zero.register("offset", lambda k, u: (k + u)[: q.bit_length()], minuend, u)
    plain = c.zero.subtract("plain", q, offset, residue)
    wrapped = c.zero.subtract("wrapped", q, plain, c.zero.steady(1 << bits))

    def entries(c0: Value, plain: Value, wrapped: Value) -> tuple[Value, Value]:
        return Mux(c0, wrapped, plain), Mux(c0, plain, wrapped)

    c1 = c.one.register("carry", lambda picked: picked[0], carry.one)
    rest = c.pick("unwrap", entries, carry.zero, plain, wrapped, by=c1)
    kept = c.zero.register("residue", lambda r: r, residue)
    return Shares(kept, c.one.subtract("converted", q, rest, v))


def limits(c: Circuit, q: int, a: Wire, bound: Wire) -> tuple[Wire, Wire]:
    """L and H: |a + b| < bound just if b lies from L up to H, going round modulo q."""
    least = c.zero.register("least", lambda k: (q + 1 - k)[: q.bit_length()], bound)
    return c.zero.subtract("low", q, least, a), c.zero.subtract("high", q, bound, a)


def outside(c: Circuit, from_low: Shares, from_high: Shares, not_low: Wire, not_high: Wire) -> Any:
    """XOR shares of whether b is not from L up to H, given GE of each."""
    in_order = c.zero.register("in_order", lambda low, high: low > high, not_low, not_high)
    return Shares(
        c.zero.register("bad", lambda x, y, z: x ^ y ^ z, from_low.zero, from_high.zero, in_order),
        c.one.register("bad", lambda x, y: x ^ y, from_low.one, from_high.one),
    )


def count(c: Circuit, bad: Shares, bits: int) -> Shares:
    """From XOR shares of a bit to additive shares of it, modulo 2**bits."""
    r = c.draw(c.zero, bits, c.table_time([bad.zero], [bad.one]))

    def entries(bad0: Value, r: Value) -> list[Value]:
        return [((bad0 ^ j) - r)[:bits] for j in range(2)]

    return Shares(r, c.pick("count", entries, bad.zero, r, by=bad.one))


def _times(value: Value, factor: int) -> Value:
    """By shifts, with a run of ones as one subtraction, so that it takes no multiplier."""
    if factor & (factor + 1) == 0:
        return (value << factor.bit_length()) - value
    return sum(value.shift_left(n) for n in range(factor.bit_length()) if factor >> n & 1)


class Levels(NamedTuple):
    """How many values HighBits takes: `many` if the steady wire `fine` is high, else `few`."""

    few: int
    many: int
    fine: Wire

    def choose(self, function: Callable[[int], Any]) -> Value:
        return Mux(self.fine.at(0), function(self.many), function(self.few))

    def wrap(self, number: Value) -> Value:
        """The residue of a number under twice the levels."""
        over = self.choose(lambda levels: Mux(at_least(number, levels), levels, 0))
        return (number - over)[: (self.many - 1).bit_length()]


class Division(NamedTuple):
    quotient: Wire
    remainder: Wire


def divide(q: int, levels: Levels, share: Wire, plus: int) -> Division:
    """(levels * share + plus) divided by q, in the share's own copy. `plus` is under q."""
    side, bits = share.place, q.bit_length()
    size = bits + levels.many.bit_length()
    scaled = side.register("scaled", lambda x: levels.choose(lambda n: _times(x, n))[:size], share)
    total = side.register("dividend", lambda x: (x + plus)[:size], scaled)
    # q is so near 2**bits that the top bits are the quotient, or one less.
    rest = side.register(
        "rest", lambda x: (x[:bits] + _times(x[bits:], (1 << bits) - q))[: bits + 1], total
    )
    quotient = side.register(
        "quotient", lambda x, r: (x[bits:] + at_least(r, q))[: size - bits], total, rest
    )
    return Division(quotient, side.reduce("remainder", q, rest))


def high_bits(
    c: Circuit, levels: tuple[Levels, Levels], quotients: Shares, carry: Shares, opens: Shares
) -> Wire:
    """The end of ROUND: opens the sum of the quotients and the remainders' carry."""
    ours, theirs = levels
    choices = [
        c.zero.register("level", lambda h, j=j: ours.wrap(h + j), quotients.zero) for j in range(2)
    ]
    r = c.draw(c.zero, len(choices[0]), c.table_time([carry.zero, *choices], [carry.one]))

    def entries(c0: Value, same: Value, above: Value, r: Value) -> tuple[Value, Value]:
        return Mux(c0, above, same) ^ r, Mux(c0, same, above) ^ r

    picked = c.pick("level", entries, carry.zero, *choices, r, by=carry.one)
    # What this door shows is w1 less copy 1's quotient, so it is for copy 1 alone.
    shown = c.door("level", Shares(r, picked), opens, to=c.one)
    total = c.one.register("levels", lambda x, y, h: (x ^ y) + h, *shown, quotients.one)
    w1 = c.one.register("w1", theirs.wrap, total)
    return c.admit("w1", c.one, w1, opens.one, time_of([w1]))


def level_start(q: int, levels: Levels, w1: Value) -> Value:
    """2 * gamma2 * w1."""
    numbers = range(1 << len(w1))
    return levels.choose(lambda n: lookup([(q - 1) // n * (w % n) for w in numbers], w1))


def sample_eta(c: Circuit, nibble: Shares, eta4: Wire) -> Shares:
    """ETA: XOR shares of whether a nibble is kept, and above that bit of eta less its coefficient
    (FIPS 204, Algorithm 15)."""

    def column(a: Value, values: int, bit: int) -> Value:
        def entry(n: int) -> int:
            return (n < _NIBBLES - _NIBBLES % values) | n % values << 1

        rows = ((entry(x ^ j) >> bit & 1 for j in range(_NIBBLES)) for x in range(_NIBBLES))
        number = sum(one << n for n, one in enumerate(one for row in rows for one in row))
        return Const(number, _NIBBLES**2).word_select(a, _NIBBLES)

    def columns(a: Value, eta4: Value) -> list[Value]:
        return [Mux(eta4, column(a, 9, bit), column(a, 5, bit)) for bit in range(5)]

    return c.look_up("eta", columns, nibble.zero, eta4, by=lambda b: b, of=[nibble.one], masked=5)
