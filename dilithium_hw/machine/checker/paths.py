"""Follows each command through its program, both ways at every test that data could decide."""

from collections.abc import Iterator
from functools import reduce
from itertools import takewhile

from ...isa.instructions import Action, Calculation, Condition, Control, Outlet, Transfer, facts
from ...protocol import SECRET_KEY, Algorithm, KeyForm, MessageForm, Operation, SlotUse, Status
from ..program import Entry, Label, Program, ProgramError, Step, entry_name, is_straight
from .contents import Access, Cell, Contents, common
from .states import Flag, State, uses_ports

_ON_THE_MESSAGE = (Condition.PURE, Condition.NOT_MU, Condition.MU)

#: A line to go on from, and all that is known there.
Branch = tuple[int, State, Contents]


def check_paths(program: Program) -> dict[tuple[Entry, MessageForm], int]:
    """How many input fields each command reads. Values must have their places."""
    accesses = {step: Access(step) for step in program.steps}
    unreached = set(accesses)
    fields = {}
    loaded: list[Contents] = []
    # Last come the commands that use what LOAD leaves.
    for entry in sorted(program.entries, key=lambda entry: entry[2] is KeyForm.HELD):
        key = reduce(common, loaded) if entry[2] is KeyForm.HELD and loaded else {}
        walk = None
        for message in MessageForm:
            if walk is None or walk.asked_for_message:
                walk = _Walk(program, accesses, entry, message)
                walk.run({cell: content for cell, content in key.items() if content.storage.held})
                unreached -= walk.reached
                loaded += walk.successes if entry[0] is Operation.LOAD else []
            fields[entry, message] = walk.fields
    for step in accesses:
        step.require(step not in unreached, "no command reaches this step")
    return fields


def _brings_key(operation: Operation) -> bool:
    variants = (v for algorithm in Algorithm for v in operation.variants(algorithm))
    return any(field.is_key for variant in variants for field in variant.inputs)


class _Walk:
    """Every path of one command."""

    def __init__(
        self, program: Program, accesses: dict[Step, Access], entry: Entry, message: MessageForm
    ) -> None:
        self._lines, self._accesses = program.lines, accesses
        self._masked = program.profile.masked
        self._start, self._name = program.entries[entry], entry_name(entry)
        operation, algorithm, key = entry
        self._facts = facts(operation, message)
        self._keeps_key = key is KeyForm.HELD or not _brings_key(operation)
        #: What the table of commands says of it. A command that is not there may have any fields.
        self._variants = [
            variant
            for variant in operation.variants(algorithm)
            if (key is None or variant.key in (key, None)) and variant.message in (message, None)
        ]
        self._seen: dict[tuple[int, State], Contents] = {}
        self.asked_for_message = bool(operation.spec.forms(MessageForm))
        self.reached: set[Step] = set()
        #: What the memories hold at each OK.
        self.successes: list[Contents] = []
        self.fields = 0

    def run(self, key: Contents) -> None:
        branches = [(self._lines.index(self._start), State(), key)]
        while branches:
            branches += self._follow(*branches.pop())

    def _holds(self, condition: Condition) -> bool:
        self.asked_for_message |= condition in _ON_THE_MESSAGE
        return self._facts[condition]

    def _follow(self, start: int, state: State, contents: Contents) -> list[Branch]:
        """Go as far as the next instruction of the sequencer."""
        for number, line in enumerate(self._lines[start:], start):
            if isinstance(line, Label):
                # Each new visit knows less than the one before, so a loop's visits come to an end.
                if (known := self._seen.get((number, state))) is not None:
                    contents = common(known, contents)
                    if len(contents) == len(known):
                        return []
                self._seen[number, state] = dict(contents)
                continue
            self.reached.add(line)
            if line.layout is Control:
                return list(self._branch(number, line, state, contents))
            when = line.fields.get("when", Condition.ALWAYS)
            if when is Condition.ALWAYS or self._holds(when):
                access = self._accesses[line]
                if self._masked and line.layout is Transfer and uses_ports(line.instruction):
                    self._check_port(line, state)
                if line.layout is not Calculation:
                    state = state.after(line)
                access.check(contents, self._name)
                if self._keeps_key and access.changes_key:
                    line.require(False, f"{self._name} must leave the held key as it is")
                contents.update(access.leaves)
        raise ProgramError(f"{self._name} runs on past this, with no finish", self._lines[-1].where)

    def _check_port(self, step: Step, state: State) -> None:
        """Shares leave only into a slot, or by the door for a key. A seed comes in as shares."""
        t, ports = step.instruction, state.ports
        uses = {use for variant in self._variants for use in variant.slots}
        if not t.to_output:
            for variant in self._variants:
                seen = [f for f in variant.inputs if f.slot not in (SlotUse.WRITE, SlotUse.ERASE)]
                for field in seen[ports.inputs :][:1]:
                    # An expanded key has public parts too, and only its program knows which.
                    is_secret = field.is_key and field is not SECRET_KEY
                    step.require(
                        t.secret or not is_secret, f"a {field.name} must be declared secret"
                    )
        elif SlotUse.WRITE in uses:
            step.require(t.secret and t.outlet is Outlet.PORT, "a slot takes a secret's shares")
        elif t.outlet is Outlet.KEY:
            fields = [variant.outputs[ports.outputs :][:1] for variant in self._variants]
            is_key = fields and all(rest and rest[0].is_key for rest in fields)
            step.require(is_key, f"this field of {self._name} is no secret key, and has no door")
        else:
            step.require(not t.secret, f"a secret leaves {self._name} by no door")

    def _branch(
        self, number: int, step: Step, state: State, contents: Contents
    ) -> Iterator[Branch]:
        t = step.instruction
        is_test = t.when is Condition.FAILED
        outcomes = state.outcomes(step) if is_test else {self._holds(t.when): state}
        if False in outcomes:
            yield number + 1, outcomes[False], dict(contents)
        if True not in outcomes:
            return
        state = outcomes[True]
        if step.gives_up:
            state, contents = self._given_up(number, step, state, contents)
        if t.action is Action.FINISH:
            self._finish(step, state, contents, t.operand == Status.OK.value)
            return
        target = self._lines.index(t.operand)
        if t.action is Action.RETRY:
            self._finish(step, state, contents, ok=False)  # as the last attempt does
            cause = state.flag.cause
            if cause and self._lines.index(cause) < target:
                step.require(False, f"a retry would forget that {cause.where} has failed")
            state = state._replace(flag=Flag())
        access = self._accesses[step]
        access.check(contents, self._name)
        yield target, state, access.carried(contents)

    def _given_up(
        self, number: int, step: Step, state: State, contents: Contents
    ) -> tuple[State, Contents]:
        """What is still certain when any part of the straight run around a step has been done."""
        before = [*takewhile(is_straight, reversed(self._lines[:number]))]
        after = [*takewhile(is_straight, self._lines[number:])]
        step.require(
            self._lines[number + len(after)] is step.instruction.operand,
            "no label or jump may come between this and its retry",
        )
        unsure: set[Cell] = set()
        for other in before + after:
            assert isinstance(other, Step)
            if other.layout is Transfer and uses_ports(other.instruction):
                step.require(False, f"this could skip the input or output of {other.where}")
            unsure |= self._accesses[other].leaves.keys()
        sure = {cell: content for cell, content in contents.items() if cell not in unsure}
        return State(ports=state.ports, flag=state.flag), sure

    def _finish(self, step: Step, state: State, contents: Contents, ok: bool) -> None:
        ports = state.ports
        ports.require_closed(step)
        self.fields = ports.inputs
        # The controller counts input fields by the table, and would wait for ever on another count.
        for variant in self._variants:
            inputs, outputs = variant.program_fields
            if (ports.inputs, ports.outputs * ok) != (inputs, outputs * ok):
                step.require(
                    False,
                    f"{self._name} has {inputs} fields in and {outputs} out, "
                    f"not {ports.inputs} and {ports.outputs}",
                )
        if not ok:
            if output := ports.first_output:
                step.require(False, f"this can refuse the command after its output, {output.where}")
            return
        if check := state.flag.untested:
            check.require(False, f"nothing tests this check before {step.where}")
        self.successes.append(contents)
