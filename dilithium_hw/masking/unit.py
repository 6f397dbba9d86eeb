"""The gadgets as one pipeline between the two copies."""

from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from ..codec.rounding import count_levels
from ..isa.instructions import TALLY_BITS, Gadget
from ..parameters import ML_DSA_65, Q
from . import gadgets
from .circuit import Circuit, Place, Shares, Wire, time_of
from .ports import GADGET_LATENCY, gadget_port

#: Random bits a cycle: 76 for CONVERT, 36 for WITHIN, 6 more for ROUND, 5 for ETA, 1 for bits.
GADGET_MASKS = 124

_ETAS = (Gadget.ETA2, Gadget.ETA4)


class Sizes(NamedTuple):
    """ML-DSA's by default. Small ones let every input be tried with every mask."""

    q: int = Q
    #: Of what CONVERT takes.
    field_bits: int = ML_DSA_65.z_bits
    tally_bits: int = TALLY_BITS
    #: The values that HighBits takes, without `fine` and with it.
    levels: tuple[int, int] = (count_levels(False), count_levels(True))


class _Side:
    """One copy's part: its controls, its share, and the results that it chooses among."""

    def __init__(self, place: Place, port: Any, built: frozenset[Gadget], sizes: Sizes) -> None:
        self.place, self.port, self._built = place, port, built
        self.share, self.valid = Wire(place, port.share, 0), Wire(place, port.valid, 0)
        self.constant = place.steady(port.constant)
        self.levels = gadgets.Levels(*sizes.levels, place.steady(port.fine))
        self.results: list[tuple[Wire, Wire]] = []
        self.tally = Signal(sizes.tally_bits, name="tally", reset_less=True)

    def runs(self, *kinds: Gadget) -> Wire:
        """Whether the instruction is one of these, from a register."""
        flag = Cat(self.port.gadget == kind for kind in kinds if kind in self._built).any()
        return self.place.steady(self.place.register("runs", lambda: flag).at(1))

    def opens(self, *kinds: Gadget) -> Wire:
        return self.place.register("opens", lambda a, b: a & b, self.valid, self.runs(*kinds))

    def given_to(self, bits: int, *kinds: Gadget) -> Wire:
        """The share's low bits, or zero under another instruction."""
        return self.place.register(
            "given", lambda x, runs: Mux(runs, x[:bits], 0), self.share, self.runs(*kinds)
        )

    def gives(self, result: Wire, *kinds: Gadget) -> None:
        self.results.append((self.runs(*kinds), result))

    def late(self, cycles: int) -> Wire:
        """The share for a result that takes so many cycles. They all wait in one line."""
        time = GADGET_LATENCY - 1 - cycles
        return Wire(self.place, self.share.at(time), time)

    def show(self, port: Value, function: Any, *wires: Wire) -> None:
        """Drive an output from a register, at the unit's latency."""
        last = [Wire(w.place, w.at(GADGET_LATENCY - 1), GADGET_LATENCY - 1) for w in wires]
        shown = self.place.register("shown", function, *last)
        self.place.m.d.comb += port.eq(shown.at(GADGET_LATENCY))


class GadgetUnit(wiring.Component):
    """Runs each `Gadget` of `built` for the two copies' walkers, which must be in step.

    It has no reset and no stall: idle walkers feed it zeros, which flush it. Each side obeys its
    own copy alone, so one copy cannot open a door on the other's share.
    """

    def __init__(self, built: frozenset[Gadget], sizes: Sizes | None = None) -> None:
        self._built, self._sizes = built, sizes or Sizes()
        port = gadget_port(self._sizes.q.bit_length(), (self._sizes.levels[1] - 1).bit_length())
        super().__init__({"zero": In(port), "one": In(port), "masks": In(GADGET_MASKS)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        self._circuit = c = Circuit(m, self.masks)
        self._sides = (
            _Side(c.zero, self.zero, self._built, self._sizes),
            _Side(c.one, self.one, self._built, self._sizes),
        )
        self._convert_and_refresh()
        self._open()
        w1, failed = self._compare_and_round()
        kept = self._sample()

        def chosen(*values: Value) -> Value:
            pairs = zip(values[::2], values[1::2], strict=True)
            return reduce(or_, (Mux(runs, result, 0) for runs, result in pairs))

        for side in self._sides:
            port, samples = side.port, side.runs(*_ETAS)
            side.show(port.result, chosen, *(wire for pair in side.results for wire in pair))
            side.show(port.done, lambda eta, k, v: Mux(eta, k, v), samples, kept, side.valid)
            side.show(port.w1, lambda value: value, w1)
            side.show(port.fail, lambda value: value, failed)
        return m

    def _each(self, function: Any) -> Shares:
        return Shares(*map(function, self._sides))

    def _convert_and_refresh(self) -> None:
        c, (zero, one), (q, bits, *_) = self._circuit, self._sides, self._sizes
        x = self._each(lambda side: side.given_to(bits, Gadget.CONVERT))
        residue = gadgets.uniform(c, q, time_of(x) + gadgets.convert_time(bits))
        converted = gadgets.convert(c, q, x, zero.constant, residue)

        # REFRESH takes the residue of another cycle. CONVERT has only zeros then, and while it has
        # more, copy 1 does not see the residue.
        def refreshed(side: _Side, combine: Any) -> Wire:
            now = Wire(c.common, residue.at(time_of([residue])), GADGET_LATENCY - 4)
            runs = side.runs(Gadget.REFRESH)
            mask = side.place.register("refresh", lambda r, on: Mux(on, r, 0), now, runs)
            return combine("refreshed", q, side.late(2), mask)

        bit = c.draw(c.common, 1, GADGET_LATENCY - 2)
        for side, result, combine in zip(
            (zero, one), converted, (c.zero.add, c.one.subtract), strict=True
        ):
            side.gives(result, Gadget.CONVERT)
            # With a mask of zero, this passes the share on.
            passing = [Gadget.WITHIN, *[Gadget.ROUND] * (side is one)]
            side.gives(refreshed(side, combine), Gadget.REFRESH, *passing)
            flipped = side.place.register("flipped", lambda x, r: x[0] ^ r, side.late(1), bit)
            side.gives(flipped, Gadget.REFRESH_BITS)

    def _open(self) -> None:
        c, kinds = self._circuit, (Gadget.OPEN, Gadget.OPEN_BITS)
        opens = self._each(lambda side: side.opens(*kinds))
        shown = c.door("share", self._each(lambda side: side.late(3)), opens)
        # The sum of two bits ends in their XOR.
        total = c.doors.add("opened", self._sizes.q, *shown)
        for side in self._sides:
            side.gives(total, Gadget.OPEN)
            side.gives(Wire(c.doors, total.at(time_of([total]))[0], total.time), Gadget.OPEN_BITS)

    def _compare_and_round(self) -> tuple[Wire, Wire]:
        """WITHIN, VERDICT and ROUND, which share their comparisons. Returns w1 and the verdict."""
        c, (zero, one), q = self._circuit, self._sides, self._sizes.q
        bits = q.bit_length()
        w = self._each(lambda side: side.given_to(bits, Gadget.ROUND))
        ours = gadgets.divide(q, zero.levels, w.zero, (q - 1) // 2)
        theirs = gadgets.divide(q, one.levels, w.one, 0)
        low, high = gadgets.limits(c, q, zero.share, zero.constant)

        # VERDICT asks whether copy 1's tally is from L up to L + 1, where L is minus copy 0's.
        due = c.zero.register("due", lambda: (-zero.tally)[: len(zero.tally)])
        rounds = self._each(lambda side: side.runs(Gadget.ROUND))
        judges = self._each(lambda side: side.runs(Gadget.VERDICT))

        def lower(rounds: Value, judges: Value, rest: Value, due: Value, low: Value) -> Value:
            return ~Mux(rounds, q - rest, Mux(judges, due, low))[:bits]

        steady_due = c.zero.steady(due.at(1))
        not_low = c.zero.register(
            "not_low", lower, rounds.zero, judges.zero, ours.remainder, steady_due, low
        )
        not_high = c.zero.register(
            "not_high", lambda j, d, h: ~Mux(j, d + 1, h)[:bits], judges.zero, steady_due, high
        )
        b = c.one.register(
            "compared",
            lambda rounds, judges, rest, b: Mux(rounds, rest, Mux(judges, one.tally, b)),
            *(rounds.one, judges.one, theirs.remainder, one.share),
        )
        from_low = gadgets.reaches(c, "from_low", b, not_low)
        from_high = gadgets.reaches(c, "from_high", b, not_high)
        bad = gadgets.outside(c, from_low, from_high, not_low, not_high)
        self._add_to_tally(gadgets.count(c, bad, len(zero.tally)))
        verdict = c.door("verdict", bad, self._each(lambda side: side.opens(Gadget.VERDICT)))

        w1 = gadgets.high_bits(
            c,
            (zero.levels, one.levels),
            Shares(ours.quotient, theirs.quotient),
            from_low,
            self._each(lambda side: side.opens(Gadget.ROUND)),
        )
        start = c.zero.register("start", lambda w1: gadgets.level_start(q, zero.levels, w1), w1)
        zero.gives(c.zero.subtract("w0", q, zero.late(2), start), Gadget.ROUND)
        return w1, c.doors.register("failed", lambda x, y: x ^ y, *verdict)

    def _add_to_tally(self, counted: Shares) -> None:
        time = time_of(counted)
        for side, share in zip(self._sides, counted, strict=True):
            m, tally = side.place.m, side.tally
            value, counts = side.place.read([share, side.opens(Gadget.WITHIN)], time)
            with m.If(~side.port.tallying):
                m.d.sync += tally.eq(0)
            with m.Elif(counts):
                m.d.sync += tally.eq(tally + value)

    def _sample(self) -> Wire:
        """ETA. Returns whether each nibble is kept."""
        c = self._circuit
        nibble = self._each(lambda side: side.given_to(4, *_ETAS))
        sampled = gadgets.sample_eta(c, nibble, self._sides[0].runs(Gadget.ETA4))
        time = time_of(sampled)
        keep, field = (
            Shares(*(Wire(share.place, share.at(time)[part], time) for share in sampled))
            for part in (slice(1), slice(1, None))
        )
        for side, share in zip(self._sides, field, strict=True):
            side.gives(share, *_ETAS)
        shown = c.door("keep", keep, self._each(lambda side: side.opens(*_ETAS)))
        return c.doors.register("kept", lambda x, y: x ^ y, *shown)
