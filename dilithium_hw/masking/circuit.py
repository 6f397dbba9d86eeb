"""Pipelines over two shares, in which no logic sees both but a PICK's gates and a door.

A `Circuit` has a module for each place where logic can lie. Its wires know their place and their
cycle, so operands are lined up for the caller, and one that strays into the other share is refused.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value

from ..logic.boundary import keep_apart
from ..logic.compare import at_least
from ..logic.pipeline import delay


class Wire:
    """A value that is on `value` in cycle `time` of a pipeline. One of no time holds still."""

    def __init__(self, place: "Place", value: Any, time: int | None) -> None:
        self.place, self.time = place, time
        self._stages = [Value.cast(value)]

    def __len__(self) -> int:
        return len(self._stages[0])

    def at(self, time: int) -> Value:
        """The same value in a later cycle. Its registers lie in its own place."""
        late = 0 if self.time is None else time - self.time
        if late < 0:
            raise ValueError(f"a value of cycle {self.time} is wanted in cycle {time}")
        while len(self._stages) <= late:
            self._stages.append(delay(self.place.m, self._stages[-1], name="late"))
        return self._stages[late]


def time_of(wires: Sequence[Wire]) -> int:
    """The first cycle in which all of them are there."""
    return max((wire.time or 0 for wire in wires), default=0)


class Place:
    """A module. Any place may read a `neutral` one, which holds masks or what doors have opened."""

    def __init__(self, m: Module, *, neutral: bool = False) -> None:
        self.m, self.neutral = m, neutral

    def read(self, wires: Sequence[Wire], time: int) -> list[Value]:
        if any(wire.place is not self and not wire.place.neutral for wire in wires):
            raise ValueError("shares meet only in a PICK or a door")
        return [wire.at(time) for wire in wires]

    def steady(self, value: Any) -> Wire:
        return Wire(self, value, None)

    def register(self, name: str, function: Callable[..., Any], *wires: Wire) -> Wire:
        """`function` of the wires' values, a cycle after the last of them."""
        time = time_of(wires)
        return Wire(self, delay(self.m, function(*self.read(wires, time)), name=name), time + 1)

    def add(self, name: str, modulus: int, left: Wire, right: Wire) -> Wire:
        """The sum of two residues, in two cycles."""
        total = self.register(f"{name}_raw", lambda a, b: a + b, left, right)
        return self.reduce(name, modulus, total)

    def reduce(self, name: str, modulus: int, wire: Wire) -> Wire:
        """The residue of a number under twice the modulus."""
        bits = modulus.bit_length()
        return self.register(
            name, lambda x: (x - Mux(at_least(x, modulus), modulus, 0))[:bits], wire
        )

    def subtract(self, name: str, modulus: int, left: Wire, right: Wire) -> Wire:
        """The difference of two residues, in two cycles."""
        bits = modulus.bit_length()
        raw = self.register(f"{name}_raw", lambda a, b: a - b, left, right)
        return self.register(name, lambda x: (x + Mux(x[-1], modulus, 0))[:bits], raw)


class Shares(NamedTuple):
    """A wire in each copy."""

    zero: Wire
    one: Wire


class Circuit:
    """Adds its places to `m`. Every bit of `masks` must be fresh in every cycle, and serves once.

    `share0` and `share1` are each copy's; `gates` holds PICK's second registers; `doors` what is
    opened; and `common` the masks that both copies get.
    """

    def __init__(self, m: Module, masks: Value) -> None:
        def place(name: str, neutral: bool = False) -> Place:
            m.submodules[name] = part = keep_apart(Module())
            return Place(part, neutral=neutral)

        self.zero, self.one, self._gates = place("share0"), place("share1"), place("gates")
        self.doors, self.common = place("doors", True), place("common", True)
        self._masks, self.drawn = masks, 0

    def draw(self, place: Place, bits: int, time: int) -> Wire:
        """Random bits that only `place` sees, unless that is `common`."""
        start, self.drawn = self.drawn, self.drawn + bits
        if self.drawn > len(self._masks):
            raise ValueError(f"the gadgets need more than {len(self._masks)} random bits a cycle")
        return Wire(place, self._masks[start : self.drawn], time)

    @staticmethod
    def table_time(known: Sequence[Wire], selector: Sequence[Wire]) -> int:
        """When a PICK makes its table: a cycle before it needs the selector."""
        return max(time_of(known), time_of(selector) - 1)

    def pick(self, name: str, entries: Callable[..., Any], *known: Wire, by: Wire) -> Wire:
        """PICK of one of two words. Copy 0 makes them of what it knows, and must mask them; copy 1
        has the bit `by`, and gets that word."""
        time = self.table_time(known, [by])
        first, second = entries(*self.zero.read(known, time))
        (choice,) = self.one.read([by], time + 1)
        words = self._gate(name, [first, second], [Mux(choice, 0, -1), Mux(choice, -1, 0)])
        return self._picked(name, words[0] | words[1], time)

    def look_up(
        self,
        name: str,
        columns: Callable[..., list[Value]],
        *known: Wire,
        by: Callable[..., Value],
        of: Sequence[Wire],
        masked: int,
    ) -> Shares:
        """PICK from a longer table, with the selector `by(*of)`.

        `columns` gives, for each bit of the result, that bit of every entry. The first `masked` of
        them get a fresh mask, which is copy 0's share; the others must have one of their own.
        """
        time = self.table_time(known, of)
        mask = self.draw(self.zero, masked, time)
        table = columns(*self.zero.read(known, time))
        for n, bit in enumerate(mask.at(time)):
            table[n] ^= bit.replicate(len(table[n]))
        chosen = 1 << by(*self.one.read(of, time + 1))
        gated = self._gate(name, table, [chosen] * len(table))
        return Shares(mask, self._picked(name, Cat(column.any() for column in gated), time))

    def _gate(self, name: str, table: list[Value], enables: list[Value]) -> list[Value]:
        """Two registers for each bit. With a multiplexer in the place of the second, a glitch
        would show two entries under one mask."""
        held = [delay(self.zero.m, part, name=f"{name}_table") for part in table]
        return [
            delay(self._gates.m, (part & enable)[: len(part)], name=name)
            for part, enable in zip(held, enables, strict=True)
        ]

    def _picked(self, name: str, value: Value, time: int) -> Wire:
        picked = Signal(len(value), name=name)
        self.one.m.d.comb += picked.eq(value)
        return Wire(self.one, picked, time + 2)

    def door(self, name: str, shares: Shares, opens: Shares, to: Place | None = None) -> Shares:
        """A register for each share, which is zero unless its own copy opens it. Every place may
        read them, or else the place `to` alone."""
        time = time_of([*shares, *opens])
        sides = zip((self.zero, self.one), shares, opens, strict=True)
        shown = (self.admit(name, side, share, on, time).at(time + 1) for side, share, on in sides)
        return Shares(*(Wire(to or self.doors, value, time + 1) for value in shown))

    def admit(self, name: str, side: Place, value: Wire, opens: Wire, time: int) -> Wire:
        """One register of a door, for a value of cycle `time`."""
        share, is_open = side.read([value, opens], time)
        register = delay(self.doors.m, Mux(is_open, share, Const(0, len(share))), name=name)
        return Wire(self.doors, register, time + 1)
