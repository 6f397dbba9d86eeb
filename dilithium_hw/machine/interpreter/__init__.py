"""The instruction set in software: an author's model, which runs a listing in milliseconds.

It is written from the definitions in `isa.instructions` and the standards, and shares no arithmetic
with the gateware. It guards no secret, so nothing that handles a user's keys may call it.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from ...isa.instructions import ATTEMPTS, Action, Bank, Condition, facts
from ...isa.units import Unit
from ...protocol import Command, Status
from ..assembler import Listing
from ..program import ProgramError
from . import arithmetic, codec, hashing
from .machine import BadLength, Machine, Undefined, fields_in, pick

__all__ = ["Interpreter"]

#: The fields that each unit's model knows. An instruction that sets another is refused.
_FIELDS = {
    Unit.HASHING: hashing.FIELDS,
    Unit.SAMPLING: hashing.FIELDS,
    Unit.ARITHMETIC: arithmetic.FIELDS,
    Unit.CODEC: codec.FIELDS,
    Unit.SEQUENCER: "when action step operand",
}


class Interpreter:
    """Runs the commands of a listing. It keeps its memories between them, and wipes nothing.

    With `lazy`, that unit does nothing until something waits for it, which is the worst that the
    scoreboard allows: a missing wait then gives a wrong answer.

    What it does not implement raises `NotImplementedError`. Data for which the gateware's result
    is undefined raise `ProgramError`.
    """

    def __init__(self, listing: Listing, lazy: Unit | None = None) -> None:
        self._listing, self._lazy = listing, lazy
        self._instructions = [
            fields_in(task.instruction, pick(_FIELDS, task.unit)) for task in listing.tasks
        ]
        self._machine = machine = Machine(listing.profile.geometry)
        self._units: dict[Unit, Callable[[Any], None]] = {
            Unit.HASHING: hashing.Hashing(machine).execute,
            Unit.SAMPLING: hashing.Hashing(machine).execute,
            Unit.ARITHMETIC: arithmetic.Calculator(machine).execute,
            Unit.CODEC: codec.Coder(machine).execute,
        }
        #: For each unit, the addresses that have been issued to it and are not complete.
        self._queues: dict[Unit, deque[int]] = {}
        #: What the scheduler predicted for the path that the last command took.
        self.cycles = 0

    def execute(self, command: int, fields: Sequence[bytes]) -> tuple[Status, tuple[bytes, ...]]:
        """The status and the output fields of a command word."""
        word, listing = Command.from_bits(command), self._listing
        name = word.operation, word.algorithm
        entry = (*name, None) if (*name, None) in listing.entries else (*name, word.key)
        if entry not in listing.entries:
            return Status.UNSUPPORTED, ()
        if len(fields) != (count := listing.fields[entry, word.message]):
            raise ValueError(f"this command reads {count} fields, not {len(fields)}")
        self._machine.start(fields, word.length)
        self._queues = {unit: deque() for unit in self._units}
        try:
            status = self._run(listing.entries[entry], facts(word.operation, word.message))
        except BadLength:
            status = Status.BAD_LENGTH
        return status, tuple(self._machine.outputs)

    def _run(self, pc: int, holds: dict[Condition, bool]) -> Status:
        machine = self._machine
        self.cycles, attempts = 0, 1
        run_start = 0
        while True:
            task, t = self._listing.tasks[pc], self._instructions[pc]
            for name, limit in task.waits.items():
                unit = Unit.ARITHMETIC if name == "calculations" else Unit[name.upper()]
                self._complete(unit, leaving=limit - 1)
            run_start = run_start if task.start else self.cycles
            self.cycles = max(self.cycles, run_start + task.end)
            holds[Condition.FAILED] = machine.failed
            is_due = pick(holds, getattr(t, "when", Condition.ALWAYS))
            pc += 1
            if task.unit is not Unit.SEQUENCER:
                self._issue(task.unit, pc - 1, is_due)
            elif is_due:
                match t.action:
                    case Action.FINISH:
                        return Status(t.operand)
                    case Action.JUMP:
                        pc, self.cycles = t.operand, run_start + task.end
                    case Action.RETRY if attempts == ATTEMPTS:
                        return Status.BAD_KEY
                    case Action.RETRY:
                        machine.failed, machine.counter = False, machine.counter + t.step
                        pc, attempts = t.operand, attempts + 1
                    case _:
                        raise NotImplementedError(f"the interpreter has no {t.action}")

    def _issue(self, unit: Unit, address: int, is_due: bool) -> None:
        most = self._listing.profile.arithmetic.timing.MOST_PENDING
        self._complete(unit, leaving=most - 1 if unit is Unit.ARITHMETIC else 0)
        if is_due:
            self._queues[unit].append(address)
        if unit is not self._lazy:
            self._complete(unit)

    def _complete(self, unit: Unit, leaving: int = 0) -> None:
        queue = self._queues[unit]
        while len(queue) > leaving:
            address = queue.popleft()
            if self._listing.profile.streams_samples:
                self._join_stream(address)
            try:
                self._units[unit](self._instructions[address])
            except Undefined as error:
                raise ProgramError(str(error), self._listing.tasks[address].where) from None

    def _join_stream(self, address: int) -> None:
        """A product gets the sample just before it, which waits until the last one is used up."""
        task = self._listing.tasks[address]
        if (Bank.S, 0) in task.reads:
            self._complete(Unit.HASHING)
        elif (Bank.S, 0) in task.writes:
            calculations = self._queues[Unit.ARITHMETIC]
            self._complete(Unit.ARITHMETIC, leaving=calculations.count(address + 1))
