"""Turns programs into one listing: values get places, steps an order, labels addresses."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any

from amaranth.lib import data

from ..isa.instructions import Action, Bank, Control, Slot, Usage
from ..isa.units import Unit
from ..profiles import Profile
from ..protocol import MessageForm
from .allocation import allocate
from .checker import check_paths, check_programs
from .program import (
    Bytes,
    Entry,
    Label,
    Polynomial,
    Program,
    Step,
    Value,
    entry_name,
    is_straight,
)
from .scheduling import Task, schedule

_MOST_WORDS = 1 << Control.as_shape()["operand"].width


@dataclass(frozen=True)
class Listing:
    """All of a core's instructions in ROM order, and where each command starts."""

    profile: Profile
    tasks: list[Task]
    entries: dict[Entry, int]
    banks: frozenset[Bank]
    #: How many input fields each command reads.
    fields: dict[tuple[Entry, MessageForm], int]

    @property
    def slots(self) -> dict[Bank, int]:
        """How many slots of each bank the programs reach."""
        return {bank: self._reach(bank) for bank in Bank if bank in self.banks}

    @property
    def blocks(self) -> int:
        """How many blocks of the byte memory they reach."""
        return self._reach(None)

    def _reach(self, memory: Bank | None) -> int:
        places = (place for task in self.tasks for place in task.reads | task.writes)
        cells = (place for place in places if isinstance(place, tuple))
        return max((index + 1 for bank, index in cells if bank is memory), default=0)

    @property
    def uses_bytes(self) -> bool:
        return self.blocks > 0

    @property
    def gives_up(self) -> bool:
        """Whether a jump can be taken while a calculation is under way."""
        jumps = (task for task in self.tasks if task.unit is Unit.SEQUENCER and task.writes)
        return any(task.instruction.action is Action.JUMP for task in jumps)

    def usage(self, unit: Unit) -> Usage:
        return Usage(task.instruction for task in self.tasks if task.unit is unit)

    def __str__(self) -> str:
        """Each instruction, with the cycles predicted for it within its straight run."""
        lines = []
        for address, task in enumerate(self.tasks):
            lines += [
                f"{entry_name(entry)}:" for entry, start in self.entries.items() if start == address
            ]
            waits = " ".join(f"{name}={value}" for name, value in task.waits.items())
            unit, span = task.unit.name.lower(), f"{task.start:6}{task.end:6}"
            lines.append(f"{address:5} {span}  {unit:11}{task.name:11}{waits}".rstrip())
        return "\n".join(lines)


@cache
def _field(layout: Any, name: str, value: Any) -> int:
    """The bits of an instruction with this field alone. `const` is too slow for every step."""
    shape = data.Layout.cast(layout)[name].shape
    if isinstance(value, tuple):
        bank, place = value
        value = (
            {"bank": bank, "index": place} if shape is Slot else bank if shape is Bank else place
        )
    return layout.const({name: value}).as_bits()


def _instruction(step: Step, addresses: dict[Label, int]) -> data.Const:
    bits = 0
    for name, value in step.fields.items():
        if isinstance(value, Label):
            value = addresses[value]
            step.require(value < _MOST_WORDS, f"a jump reaches only {_MOST_WORDS} words of ROM")
        elif isinstance(value, Polynomial | Bytes):
            value = value.cells[0]
        bits |= _field(step.layout, name, value)
    return step.layout.from_bits(bits)


def _places(things: Iterable[Value | str]) -> set[Hashable]:
    return {
        place for thing in things for place in ([thing] if isinstance(thing, str) else thing.cells)
    }


def _task(profile: Profile, step: Step, addresses: dict[Label, int]) -> Task:
    unit = profile.unit_for(step.layout, step.fields.get("sampling"))
    reads, writes = _places(step.reads), _places(step.writes)
    if unit is Unit.SAMPLING:
        writes.remove("sponge")  # it has its own
    instruction = _instruction(step, addresses)
    for what in profile.lacks(unit, instruction):
        step.require(False, f"the {profile.name} profile has no {what}")
    writes |= profile.occupies(unit, instruction)
    return Task(step.name, unit, instruction, reads, writes, step.where)


def _ordered(program: Program, addresses: dict[Label, int]) -> Iterator[Task]:
    """Nothing moves across the end of a straight run, and nothing is under way there."""
    for straight, lines in groupby(program.lines, is_straight):
        tasks = [
            _task(program.profile, line, addresses) for line in lines if isinstance(line, Step)
        ]
        if straight:
            tasks = schedule(program.profile, tasks)
        for task in tasks[:1] if straight else tasks:
            task.waits = {"hashing": 1, "codec": 1, "calculations": 1}
            task.waits |= {"sampling": 1} if Unit.SAMPLING in program.profile.units else {}
        yield from tasks


def assemble(programs: list[Program]) -> Listing:
    """Raises `ProgramError` for a program that does not fit the machine, or that on some path
    would hang, break the interface or compute something else than it says."""
    check_programs(programs)
    allocate(programs)
    fields: dict[tuple[Entry, MessageForm], int] = {}
    addresses: dict[Label, int] = {}
    steps: list[Step] = []
    for program in programs:
        fields |= check_paths(program)
        for line in program.lines:
            if isinstance(line, Label):
                addresses[line] = len(steps)
            else:
                steps.append(line)
    banks = {value.storage.bank for step in steps for value in step.values}
    return Listing(
        profile=programs[0].profile,
        tasks=[task for program in programs for task in _ordered(program, addresses)],
        entries={entry: addresses[label] for p in programs for entry, label in p.entries.items()},
        banks=frozenset(bank for bank in banks if bank is not None),
        fields=fields,
    )
