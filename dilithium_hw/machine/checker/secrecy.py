"""Follows the secrets of a masked program, gives each step its mode, and refuses any that would
compute wrongly on shares, or show one other than by a door.

A polynomial, or a block of a string, is shared in one way throughout its program. So the order of
the source is enough, whatever the jumps. The ports depend on the command, so `paths` has them.
"""

from collections import defaultdict
from collections.abc import Hashable
from enum import Enum
from typing import Any

from ...isa.instructions import (
    TALLY_BITS,
    Arithmetic,
    Calculation,
    Check,
    Coding,
    Condition,
    Control,
    Function,
    Gadget,
    Left,
    Outlet,
    Result,
    Right,
    Sampling,
    Source,
    Transfer,
)
from ...parameters import N
from ..program import Bytes, Program, Step, Value, blocks_for
from .states import uses_sponge


class Sharing(Enum):
    PUBLIC = "public"
    XOR = "in XOR shares"
    SUM = "in additive shares"


PUBLIC, XOR, SUM = Sharing

#: What each gadget takes, and what it stores.
_GADGETS = {
    Gadget.CONVERT: (XOR, SUM),
    Gadget.WITHIN: (SUM, SUM),
    Gadget.ROUND: (SUM, SUM),
    Gadget.ETA2: (XOR, XOR),
    Gadget.ETA4: (XOR, XOR),
    Gadget.OPEN: (SUM, PUBLIC),
    Gadget.OPEN_BITS: (XOR, PUBLIC),
    Gadget.REFRESH: (SUM, SUM),
    Gadget.REFRESH_BITS: (XOR, XOR),
}

#: Polynomials whose every coefficient one tally can count.
_MOST_TALLIED = (2**TALLY_BITS - 1) // N


def _parts(value: Value) -> list[Hashable]:
    if isinstance(value, Bytes):
        blocks = range(value.first_block, value.first_block + blocks_for(value.size))
        return [(value.storage, block) for block in blocks]
    return [(value.storage, value.version)]


class _Follower:
    def __init__(self) -> None:
        self._sharings: dict[Hashable, Sharing] = {}
        #: The steps of each `Hash`, and those hashes that have absorbed a secret.
        self.hashes: dict[object, list[Step]] = defaultdict(list)
        self.masked: set[object] = set()
        self._tallied = 0
        #: What WITHIN has stored since the last test of the flag.
        self._unjudged: set[Hashable] = set()

    def of(self, step: Step, value: Value) -> Sharing:
        found = {self._sharings.get(part) for part in _parts(value)}
        step.require(None not in found, "this reads a value that no earlier line has written")
        step.require(len(found) == 1, "this takes secret bytes and public ones as one string")
        return Sharing(found.pop())

    def leave(self, step: Step, sharing: Sharing, *values: Any) -> None:
        for value in values or step.writes:
            for part in [] if isinstance(value, str) else _parts(value):
                earlier = self._sharings.setdefault(part, sharing)
                reason = f"this leaves a value {sharing.value} where another is {earlier.value}"
                step.require(earlier is sharing, reason)

    def transfer(self, step: Step, t: Any) -> None:
        secret_seed = bool(t.seed_blocks) and self.of(step, t.other) is XOR
        if secret_seed:
            self.masked.add(step.owner)
        if t.source is Source.SPONGE:
            secret = step.owner in self.masked
        elif t.source is Source.INPUT:
            secret = t.secret
        else:
            moved = [v for v in step.values_read if not (t.seed_blocks and v is t.other)]
            moved += [t.target] * (t.source is Source.MEMORY and t.sampling is Sampling.NONE)
            secret = any(self.of(step, value) is XOR for value in moved)
        if secret and t.to_sponge:
            self.masked.add(step.owner)
        if uses_sponge(t):
            self.hashes[step.owner].append(step)

        decides = t.sampling is not Sampling.NONE or t.source in (Source.COMPARE, Source.SELECT)
        step.require(not (secret and decides), "a secret would steer this, and leave by no door")
        if t.outlet is not Outlet.PORT:
            wanted = XOR if t.outlet is Outlet.KEY else PUBLIC
            step.require(secret == (wanted is XOR), f"this takes bytes that are {wanted.value}")
        step.set(secret_seed=int(secret_seed), secret=int(secret))
        self.leave(step, XOR if secret else PUBLIC)

    def calculation(self, step: Step, t: Any) -> None:
        is_product = t.operation in (Arithmetic.MULTIPLY, Arithmetic.ACCUMULATE)
        factors = [self.of(step, value) for value in [t.x] + [t.y] * is_product]
        step.require(XOR not in factors, "XOR shares are no ring elements: see convert")
        step.require(factors.count(SUM) < 2, "two secrets cannot be multiplied share by share")
        term = SUM if SUM in factors else PUBLIC
        for total in (v for v in step.values_read if v is not t.x and v is not t.y):
            step.require(self.of(step, total) is term, "this adds a secret and a public value")
        self.leave(step, term)

    def coding(self, step: Step, t: Any) -> None:
        if t.gadget is not Gadget.NONE:
            self._gadget(step, t)
            return
        sharings = {self.of(step, value) for value in step.values_read}
        if sharings != {PUBLIC}:
            keeps = t.result is Result.STORE or (t.result is Result.VALUE and SUM not in sharings)
            step.require(keeps and t.check is Check.NONE, "a secret would leave this by no door")
            step.require(len(sharings) == 1 and not t.constant, "this mixes a secret with a value")
            if XOR in sharings:
                alone = t.left is Left.CONSTANT and not t.subtract
                moves = alone and t.right in (Right.X, Right.FIELD)
                step.require(moves, "XOR shares can only be packed and unpacked: see convert")
            else:
                step.require(t.right is Right.X, "additive shares cannot be split in parts")
        self.leave(step, sharings.pop())

    def control(self, step: Step, t: Any) -> None:
        step.require(not self._tallied, "this comes between a tally and its verdict")
        if t.when is Condition.FAILED:
            self._unjudged.clear()

    def _gadget(self, step: Step, t: Any) -> None:
        if t.gadget is Gadget.VERDICT:
            self._tallied = 0
            return
        takes, gives = _GADGETS[t.gadget]
        for value in step.values_read:
            step.require(self.of(step, value) is takes, f"this takes a secret {takes.value}")
        step.require(takes is SUM or t.left is not Left.Z, "XOR shares cannot be added")
        if t.gadget is Gadget.WITHIN:
            self._tallied += 1
            self._unjudged.update(_parts(t.target) if t.result is Result.STORE else ())
        if t.gadget is Gadget.OPEN:
            parts = (part for value in step.values_read for part in _parts(value))
            step.require(self._unjudged.isdisjoint(parts), "this opens what may yet be rejected")
        step.require(self._tallied <= _MOST_TALLIED, f"a tally has {_MOST_TALLIED} polynomials")
        if t.gadget is Gadget.ROUND:
            self.leave(step, PUBLIC, t.target)
            self.leave(step, gives, *(value for value in step.writes if value is not t.target))
        else:
            self.leave(step, gives)


def follow_secrets(p: Program) -> None:
    follower = _Follower()
    rules = {
        Transfer: follower.transfer,
        Calculation: follower.calculation,
        Coding: follower.coding,
        Control: follower.control,
    }
    for step in p.steps:
        rules[step.layout](step, step.instruction)
    for owner in follower.masked:
        for step in follower.hashes[owner]:
            t = step.instruction
            step.require(not t.begin or t.function is Function.SHAKE256, "only SHAKE256 is masked")
            step.require(t.secret or t.source is not Source.SPONGE, "a later line masks this hash")
            step.set(masked=1)
