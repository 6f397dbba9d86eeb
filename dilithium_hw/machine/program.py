"""A program before assembly: steps in source order, over values that have no place yet."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from types import SimpleNamespace
from typing import Any

from amaranth.lib import data

from ..isa.instructions import (
    BLOCK_BYTES,
    HELD_BANKS,
    HELD_BLOCKS,
    Action,
    Bank,
    Condition,
    Control,
)
from ..profiles import COMPACT, Profile
from ..protocol import Algorithm, KeyForm, Operation, Status

#: The modules that a program calls, as opposed to those that it is written in.
_CALLED = tuple(f"{__name__.partition('.')[0]}.{name}" for name in ("language", "machine"))


def origin(name: str | None = None) -> str:
    """The word that a program is calling now, or `name`, and the line that calls it."""
    frame = word = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_CALLED):
        word, frame = frame, frame.f_back
    name = name or word.f_code.co_qualname.removesuffix(".__init__")
    return f"{name} at {os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"


class ProgramError(Exception):
    """A program that the machine cannot run. The message starts with the step at fault."""

    def __init__(self, reason: str, where: str | None = None) -> None:
        super().__init__(f"{where or origin()}: {reason}")


@dataclass(eq=False)
class Storage:
    """A slot in `bank`, or with no bank a run of blocks in the byte memory."""

    bank: Bank | None
    units: int = 1
    #: Chosen by the assembler, except for the parts of the held key.
    place: int | None = None
    held: bool = False
    #: How often it was computed on in place. A `Polynomial` from before then is gone.
    version: int = 0
    #: Another storage that must get the same place: see `tie`.
    twin: "Storage | None" = None
    #: The version of `twin` that this one stands for.
    twin_version: int = 0


@dataclass(frozen=True)
class Polynomial:
    """One element of the ring, in either domain."""

    program: "Program"
    storage: Storage
    version: int = 0

    def overwritten(self) -> "Polynomial":
        """The polynomial that a step leaves in the place of this one."""
        self.storage.version += 1
        return Polynomial(self.program, self.storage, self.storage.version)

    @property
    def cells(self) -> list[tuple[Bank | None, int]]:
        assert self.storage.place is not None
        return [(self.storage.bank, self.storage.place)]


@dataclass(frozen=True)
class Bytes:
    """A byte string that starts at a block boundary."""

    program: "Program"
    storage: Storage
    size: int
    first_block: int = 0
    #: A string is written over only where a program says `into`, so it has no other.
    version = 0

    def split(self, *sizes: int) -> list["Bytes"]:
        """Consecutive parts of these sizes."""
        ragged = any(size % BLOCK_BYTES for size in sizes[:-1])
        if ragged or sum(sizes) > self.size or min(sizes, default=0) < 1:
            raise ProgramError(f"cannot split {self.size} bytes into {sizes} at block boundaries")
        starts = (self.first_block + sum(sizes[:n]) // BLOCK_BYTES for n in range(len(sizes)))
        return [
            Bytes(self.program, self.storage, *part) for part in zip(sizes, starts, strict=True)
        ]

    def overlaps(self, other: "Bytes") -> bool:
        return self.storage is other.storage and all(
            a.first_block < b.first_block + blocks_for(b.size)
            for a, b in ((self, other), (other, self))
        )

    @property
    def cells(self) -> list[tuple[Bank | None, int]]:
        assert self.storage.place is not None
        start = self.storage.place + self.first_block
        return [(None, start + block) for block in range(blocks_for(self.size))]


Value = Polynomial | Bytes


def tie(arriving: Iterable[Value], expected: Iterable[Value]) -> None:
    """Have values that a jump carries stand where the code at its target looks for others."""
    for value, counterpart in zip(arriving, expected, strict=True):
        ours, theirs = value.storage, counterpart.storage
        if (ours.bank, ours.units) != (theirs.bank, theirs.units):
            raise ProgramError("only values of one size, in one memory, can share a place")
        ours.twin, ours.twin_version = theirs, counterpart.version


def blocks_for(size: int) -> int:
    return -(-size // BLOCK_BYTES)


@dataclass(eq=False)
class Label:
    """A place to jump to."""

    where: str = field(default_factory=origin)
    #: A later step that also does what a `Hash` was asked for before this place.
    splits_hash: str | None = None


@cache
def _zeros(layout: Any) -> dict[str, Any]:
    zero = layout.const({})
    return {name: zero[name] for name in data.Layout.cast(layout).members}


@dataclass(eq=False)
class Step:
    """One instruction. Its fields may hold values and labels, which assembly turns to numbers."""

    #: What a timeline calls it.
    name: str
    layout: Any
    fields: dict[str, Any]
    #: Values, and by name any other state that puts steps in order, such as "sponge".
    reads: list[Value | str]
    writes: list[Value | str]
    #: What an error calls it: its name, and the line that wrote it.
    where: str
    #: The `Hash` that it is part of.
    owner: object = None

    @cached_property
    def instruction(self) -> Any:
        """Every field as an attribute. Those that were not given are zero."""
        return SimpleNamespace(**_zeros(self.layout) | self.fields)

    def set(self, **fields: Any) -> None:
        self.fields |= fields
        vars(self).pop("instruction", None)

    def require(self, rule: object, reason: str) -> None:
        if not rule:
            raise ProgramError(reason, self.where)

    @property
    def gives_up(self) -> bool:
        return is_straight(self) and self.fields.get("action") is Action.JUMP

    @property
    def values_read(self) -> list[Value]:
        return [value for value in self.reads if not isinstance(value, str)]

    @property
    def values(self) -> list[Value]:
        return [value for value in self.reads + self.writes if not isinstance(value, str)]


def is_straight(line: Step | Label) -> bool:
    """Whether it is part of a straight run: a unit's step, or a test that awaits checks alone."""
    return isinstance(line, Step) and (line.layout is not Control or "verdict" in line.writes)


#: The command fields that choose where a program starts. `KeyForm` is None where it is unused.
Entry = tuple[Operation, Algorithm, KeyForm | None]


def overlap(a: Entry, b: Entry) -> bool:
    """Whether one command could start at both."""
    return a[:2] == b[:2] and (a[2] is b[2] or None in (a[2], b[2]))


def entry_name(entry: Entry) -> str:
    return " ".join(part.name for part in entry if part is not None)


@dataclass(eq=False)
class Program:
    """The steps of one algorithm. The functions of `language` add to it."""

    algorithm: Algorithm
    profile: Profile = COMPACT
    #: Polynomials are ML-KEM's.
    kem: bool = False
    #: The core has one job, and gives a few cycles for smaller RAMs.
    lean: bool = False
    lines: list[Step | Label] = field(default_factory=list)
    entries: dict[Entry, Label] = field(default_factory=dict)
    #: What has been described but is in no step yet: why that would be wrong, and where it was.
    loose_ends: dict[object, tuple[str, str]] = field(default_factory=dict)
    #: Where `give_up_if_failed` goes, until it has a place.
    _given_up: Label | None = field(default=None, init=False)

    def emit(
        self,
        name: str,
        layout: Any,
        reads: list[Value | str],
        writes: list[Value | str],
        owner: object = None,
        **fields: Any,
    ) -> None:
        self.lines.append(Step(name, layout, fields, reads, writes, origin(name), owner))

    @property
    def steps(self) -> list[Step]:
        return [line for line in self.lines if isinstance(line, Step)]

    def polynomial(self, bank: Bank = Bank.V) -> Polynomial:
        if bank in HELD_BANKS:
            raise ProgramError(f"{bank} is the held key's; see held_polynomials")
        return Polynomial(self, Storage(bank))

    def buffer(self, size: int) -> Bytes:
        if not isinstance(size, int) or size < 1:
            raise ProgramError(f"a string has at least one byte, not {size!r}")
        return Bytes(self, Storage(None, blocks_for(size)), size)

    def held_polynomials(self, bank: Bank, count: int) -> list[Polynomial]:
        """Slots that keep their contents from one command to the next while a key is held."""
        slots = self.profile.geometry.slots
        if bank not in HELD_BANKS or count > slots:
            raise ProgramError(f"a held key has up to {slots} polynomials in each of its own banks")
        return [Polynomial(self, Storage(bank, place=index, held=True)) for index in range(count)]

    def held_bytes(self, size: int) -> Bytes:
        """Bytes that are kept likewise."""
        if not 0 < blocks_for(size) <= HELD_BLOCKS:
            raise ProgramError(f"a held key has from 1 to {HELD_BLOCKS * BLOCK_BYTES} bytes")
        return Bytes(self, Storage(None, blocks_for(size), place=0, held=True), size)

    def label(self, label: Label | None = None) -> Label:
        """Put a label here: a new one, or one that was already jumped to."""
        if label is not None and label in self.lines:
            raise ProgramError("this label already has a place")
        label = label or Label()
        self.lines.append(label)
        return label

    def entry(self, operation: Operation, key: KeyForm | None = None) -> None:
        """Commands with these fields start here."""
        if any(overlap((operation, self.algorithm, key), other) for other in self.entries):
            raise ProgramError(f"{operation.name} already has an entry")
        self.entries[operation, self.algorithm, key] = self.label()

    def jump(
        self, target: Label, when: Condition = Condition.ALWAYS, carrying: Iterable[Value] = ()
    ) -> None:
        self.emit("jump", Control, [*carrying], [], action=Action.JUMP, operand=target, when=when)

    def give_up_if_failed(self) -> None:
        """If a check so far has failed, skip to the next `retry_if_failed`. It waits for those
        checks alone, and cuts short any calculation: no other step of its run is sure to be done.
        """
        if self._given_up is None:
            self._given_up = Label()
            self.loose_ends[self._given_up] = "no retry_if_failed follows this", origin()
        fields = {"action": Action.JUMP, "operand": self._given_up, "when": Condition.FAILED}
        self.emit("give_up", Control, [], ["verdict"], **fields)

    def retry_if_failed(self, attempt: Label, step: int, carrying: Iterable[Value] = ()) -> None:
        """If a check has failed, add `step` to the counter and go back to `attempt`."""
        if self._given_up:
            del self.loose_ends[self.label(self._given_up)]
            self._given_up = None
        fields = {"action": Action.RETRY, "operand": attempt, "step": step}
        self.emit("retry", Control, [*carrying], [], when=Condition.FAILED, **fields)

    def refuse_if_failed(self, status: Status) -> None:
        """A `finish` on failure that waits for the checks and the input alone, so that output
        can begin while other work goes on."""
        fields = {"action": Action.FINISH, "operand": status.value, "when": Condition.FAILED}
        self.emit("refuse", Control, [], ["verdict", "ports"], **fields)

    def finish(self, status: Status = Status.OK, when: Condition = Condition.ALWAYS) -> None:
        self.emit("finish", Control, [], [], action=Action.FINISH, operand=status.value, when=when)
