"""Runs the known-answer tests. The core does the hashing; the host compares bytes."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from ...parameters import Parameters
from ...protocol import ROOT, Algorithm, Family, Operation, Status
from ..errors import UnsupportedError
from ..refusals import check_alert
from ..results import SelfTested
from ..slots import Slot, slot_field
from ..transport import Response, Transport, TransportError, command_word
from .answers import DIGEST
from .cases import SPARE, Case, Step
from .error_state import ErrorState, Trial
from .plan import Suite, plan


class _WrongAnswerError(Exception):
    """The core answered, but not as it should."""


def run_known_answers(
    transport: Transport,
    state: ErrorState,
    sets: Collection[Parameters] | None,
    slot: int | Slot | None,
) -> SelfTested:
    """Test these parameter sets, or all, and the hash functions."""
    suites = plan(transport.configuration)
    chosen = _choose(suites, sets)
    spare = None if slot is None else slot_field(slot)
    if spare and spare[0] >= (count := transport.configuration.slots):
        raise ValueError(f"this core has {count} slots, so no slot {spare[0]} to test with")
    if not state.is_ended_by(chosen, bool(spare)):
        state.check()
    if spare:
        with _guard(state, Trial(chosen[-1], "erase", needs_slot=True)):
            spare = spare if _erases(transport, spare) else None

    passed, untested = {}, []
    for suite in suites:
        runner = _Runner(transport, suite, spare)
        for case in suite.cases:
            trial = Trial(suite.algorithm, case.name, case.needs_slot)
            if suite.algorithm in chosen and (spare or not case.needs_slot):
                with _guard(state, trial):
                    passed[str(trial)] = runner.run(case)
            else:
                untested.append(str(trial))
    if state.is_ended_by(chosen, bool(spare)):
        state.failures.clear()
    state.check()
    return SelfTested(passed, tuple(untested))


def _choose(suites: list[Suite], sets: Collection[Parameters] | None) -> list[Algorithm]:
    built = [suite.algorithm for suite in suites]
    if sets is None:
        return built
    if not sets:
        raise ValueError("name at least one parameter set to test")
    for ps in sets:
        if ps.algorithm not in built:
            raise UnsupportedError(f"this core has no {ps.name} to test")
    named = {ps.algorithm for ps in sets}
    return [each for each in built if each in named or each.family is Family.SHA3]


@contextmanager
def _guard(state: ErrorState, trial: Trial) -> Iterator[None]:
    """A test that is cut short counts as failed too, since it may leave its key in the core."""
    try:
        yield
    except (_WrongAnswerError, TransportError) as error:
        raise state.enter(trial, error) from error
    except BaseException as error:
        state.enter(trial, error)
        raise


def _erases(transport: Transport, slot: bytes) -> bool:
    """False if the slot is locked."""
    status = check_alert(transport.execute(command_word(Operation.ERASE, ROOT), [slot])).status
    if status not in (Status.OK, Status.NO_KEY):
        raise _WrongAnswerError(f"ERASE gave {status.name}")
    return status is Status.OK


class _Runner:
    """Runs the cases of one suite, in order."""

    def __init__(self, transport: Transport, suite: Suite, slot: bytes | None) -> None:
        self.transport, self.suite = transport, suite
        self.known = {name: v.answer for name, v in suite.values.items() if not v.digested}
        self.known[SPARE] = slot or b""
        self.cycles = 0

    def run(self, case: Case) -> int:
        """Returns the cycles of its commands."""
        self.cycles = 0
        for step in case.steps:
            self._step(step)
        return self.cycles

    def _step(self, step: Step) -> None:
        operation, algorithm, key, message = step.variant
        fields = [self.known[name] for name in step.inputs]
        if step.spoiled:
            fields[-1] = fields[-1][:-1] + bytes([fields[-1][-1] ^ 1])
        forms: dict[str, Any] = {"key": key, "message": message}
        used = {name: form for name, form in forms.items() if form is not None}
        command = command_word(operation, algorithm, length=self.suite.length(step), **used)
        response = self._execute(command, fields)
        if response.status is not step.status:
            raise _WrongAnswerError(
                f"{operation.name} gave {response.status.name}, not {step.status.name}"
            )
        outputs = step.outputs if step.status is Status.OK else []
        if len(response.fields) != len(outputs):
            raise _WrongAnswerError(f"{operation.name} gave {len(response.fields)} fields")
        for name, field in zip(outputs, response.fields, strict=True):
            value = self.suite.values[name]
            if (self._digest(field) if value.digested else field) != value.answer:
                raise _WrongAnswerError(f"{operation.name} gave a wrong {name.replace('_', ' ')}")
            self.known[name] = field

    def _digest(self, field: bytes) -> bytes | None:
        response = self._execute(command_word(Operation.HASH, DIGEST), [field])
        return b"".join(response.fields) if response.status is Status.OK else None

    def _execute(self, command: int, fields: list[bytes]) -> Response:
        response = check_alert(self.transport.execute(command, fields))
        self.cycles += response.cycles
        return response
