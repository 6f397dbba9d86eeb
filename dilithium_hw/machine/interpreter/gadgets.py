"""A model of each `Gadget`, on the value that its shares stand for."""

from collections.abc import Callable
from typing import Any

from ...isa.instructions import ETA_NIBBLES, Bank, Gadget, Left, Result
from ...parameters import N, Q
from .machine import Machine, decompose, pack, pick, unpack


def _sample(values: list[int], limit: int, modulus: int) -> list[int]:
    """FIPS 204, Algorithm 31, as eta less each coefficient."""
    nibbles = unpack(pack(values, 4 * ETA_NIBBLES), 4)
    return [b % modulus for b in nibbles if b < limit][:N]


class Gadgets:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._tally = 0

    def execute(self, t: Any) -> None:
        machine = self._machine
        if t.gadget is Gadget.VERDICT:
            machine.check(t, not self._tally)
            self._tally = 0
            return
        unchanged = Gadget.OPEN, Gadget.OPEN_BITS, Gadget.REFRESH, Gadget.REFRESH_BITS
        gadgets: dict[Gadget, Callable[[list[int]], list[int]]] = {
            Gadget.CONVERT: lambda values: [(t.constant - value) % Q for value in values],
            Gadget.WITHIN: lambda values: self._count(t, values),
            Gadget.ROUND: lambda values: self._round(t, values),
            Gadget.ETA2: lambda values: _sample(values, 15, 5),
            Gadget.ETA4: lambda values: _sample(values, 9, 9),
            **dict.fromkeys(unchanged, list),
        }
        result = pick(gadgets, t.gadget)(self._operand(t))
        if t.result is not Result.NONE:
            machine.slots[t.x if t.gadget is Gadget.ROUND else (t.bank, t.target)] = result

    def _operand(self, t: Any) -> list[int]:
        values = self._machine.polynomial(t.x)
        if t.left is not Left.Z:
            return values
        pairs = zip(self._machine.polynomial((Bank.W, t.z)), values, strict=True)
        return [(z - x if t.subtract else z + x) % Q for z, x in pairs]

    def _count(self, t: Any, values: list[int]) -> list[int]:
        self._tally += sum(min(value, Q - value) >= t.constant for value in values)
        return values

    def _round(self, t: Any, values: list[int]) -> list[int]:
        parts = [decompose(r, (Q - 1) // (88 if t.fine else 32)) for r in values]
        self._machine.write(t.target, pack([r1 for r1, _ in parts], t.out_bits))
        return [r0 % Q for _, r0 in parts]
