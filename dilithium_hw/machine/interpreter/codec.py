"""A model of `Coding`."""

from collections.abc import Callable
from typing import Any

from ...isa.instructions import (
    BLOCK_BYTES,
    EMPTY_CELL,
    S2_SHIFT,
    Bank,
    Check,
    Gadget,
    Left,
    Result,
    Right,
)
from ...parameters import KEM_Q, D, N, Q
from .gadgets import Gadgets
from .machine import Machine, Undefined, decompose, pack, pick, unpack

FIELDS = (
    "kem left right subtract constant x z source in_bits fine check low high"
    " result first bank target out_bits gadget vital"
)

#: Computes a list of 256 numbers, if it is picked.
Numbers = Callable[[], list[int]]


def _use_hint(cell: int, r: int, gamma2: int) -> int:
    """FIPS 204, Algorithm 40."""
    r1, r0 = decompose(r, gamma2)
    move = (cell % 2 != EMPTY_CELL) * (1 if r0 > 0 else -1)
    return (r1 + move) % ((Q - 1) // (2 * gamma2))


def _split(c: int) -> tuple[int, int]:
    """The signed high and low parts of a coefficient."""
    half = 1 << S2_SHIFT - 1
    centred = c - Q if c > Q // 2 else c
    if abs(centred) >= half << S2_SHIFT:
        raise Undefined(f"the coefficient {centred} is too large to be split")
    high, low = divmod(centred + half, 2 * half)
    return high, low - half


class Coder:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._hints = 0
        self._gadgets = Gadgets(machine)

    def execute(self, t: Any) -> None:
        machine = self._machine
        if t.result is Result.HINT_LIST:
            self._list_hints(t)
            return
        if t.gadget is not Gadget.NONE:
            self._gadgets.execute(t)
            return
        packed = machine.read(t.source, BLOCK_BYTES * t.in_bits)
        fields = unpack(packed, t.in_bits) if t.in_bits else []
        left, right = self._left(t, fields), self._right(t, fields)
        sums = [left[n] - right[n] if t.subtract else left[n] + right[n] for n in range(N)]
        values = [value % (KEM_Q if t.kem else Q) for value in sums]
        gamma2 = (Q - 1) // (88 if t.fine else 32)

        checks: dict[Check, Numbers] = {
            Check.NONE: list,
            Check.VALUE: lambda: values,
            Check.BEYOND: lambda: values,
            Check.LOW_BITS: lambda: [decompose(r, gamma2)[1] + gamma2 for r in values],
        }
        inside = all(t.low <= c <= t.high for c in pick(checks, t.check)())
        machine.check(t, inside != (t.check is Check.BEYOND))

        results: dict[Result, Numbers] = {
            Result.VALUE: lambda: values,
            Result.T1: lambda: [value >> D for value in sums],
            Result.T0: lambda: [~value % 2**D for value in sums],
            Result.HIGH_BITS: lambda: [decompose(r, gamma2)[0] for r in values],
            Result.USE_HINT: lambda: [_use_hint(fields[n], values[n], gamma2) for n in range(N)],
            Result.MAKE_HINT: lambda: self._make_hints(t, values, fields, gamma2),
            Result.COMPRESSED: lambda: [((c << t.out_bits) + KEM_Q // 2) // KEM_Q for c in values],
        }
        if t.result is Result.STORE:
            machine.slots[t.bank, t.target] = values
        elif t.result is not Result.NONE:
            machine.write(t.target, pack(pick(results, t.result)(), t.out_bits))

    def _left(self, t: Any, fields: list[int]) -> list[int]:
        operands: dict[Left, Numbers] = {
            Left.CONSTANT: lambda: [t.constant] * N,
            Left.Z: lambda: self._machine.polynomial((Bank.W, t.z)),
            Left.FIELD: lambda: fields,
        }
        return pick(operands, t.left)()

    def _right(self, t: Any, fields: list[int]) -> list[int]:
        bits, eta = t.in_bits, t.in_bits // 2
        operands: dict[Right, Numbers] = {
            Right.X: lambda: self._machine.polynomial(t.x),
            Right.X_LOW: lambda: [_split(c)[1] for c in self._machine.polynomial(t.x)],
            Right.X_HIGH: lambda: [_split(c)[0] for c in self._machine.polynomial(t.x)],
            Right.FIELD: lambda: fields,
            Right.FIELD_HIGH: lambda: [f << S2_SHIFT for f in fields],
            Right.FIELD_T1: lambda: [f << D for f in fields],
            Right.BINOMIAL: lambda: [
                (f % (1 << eta)).bit_count() - (f >> eta).bit_count() for f in fields
            ],
            Right.DECOMPRESSED: lambda: [f * KEM_Q + (1 << bits - 1) >> bits for f in fields],
        }
        return pick(operands, t.right)()

    def _make_hints(self, t: Any, values: list[int], w1: list[int], gamma2: int) -> list[int]:
        hints = [(decompose(values[n], gamma2)[0] ^ w1[n]) & 1 for n in range(N)]
        self._hints = sum(hints) + (0 if t.first else self._hints)
        self._machine.failed |= self._hints > t.high
        return hints

    def _list_hints(self, t: Any) -> None:
        """FIPS 204, Algorithm 20."""
        rows = [unpack(self._machine.read(t.source + i, BLOCK_BYTES), 1) for i in range(t.low)]
        indices = bytes(n for row in rows for n in range(N) if row[n])
        if len(indices) > t.high:
            raise Undefined(f"{len(indices)} hints do not fit in a list of {t.high}")
        counts = bytes(sum(map(sum, rows[: i + 1])) for i in range(t.low))
        self._machine.write(t.target, indices.ljust(t.high, b"\0") + counts)
