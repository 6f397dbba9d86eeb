"""A known-answer case, whatever file it came from, and how it is run."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from ...parameters import HashParameters, Parameters
from ..client import Client
from ..errors import CoreError, UnsupportedError
from ..transport import AlertError, TransportError, UnreachableError

#: What a case tests.
Subject = Parameters | HashParameters


class Grade(enum.Enum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


class Outcome(NamedTuple):
    grade: Grade
    #: Why it did not pass, or why it passed with steps left out.
    reason: str = ""


class Check(Protocol):
    def fault(self, client: Client, ps: Subject) -> str | None:
        """What the core gets wrong, if anything."""


@dataclass(frozen=True)
class Step:
    """One call of the client, and what must come of it."""

    #: The name of a method of `Client`.
    operation: str
    arguments: dict[str, Any]
    #: Attributes of the result. None stands for one that the file does not give.
    expected: dict[str, bytes | None] = field(default_factory=dict)
    #: Whether the core must accept the input or refuse it; None if it may do either.
    valid: bool | None = True

    def fault(self, client: Client, ps: Subject) -> str | None:
        try:
            result = getattr(client, self.operation)(ps, **self.arguments)
        except UnsupportedError:
            raise
        except CoreError as error:
            return f"{self.operation} gave {error.status.name}: {error}" if self.valid else None
        if not result:
            return f"{self.operation} rejected a valid signature" if self.valid else None
        if self.valid is False:
            return f"{self.operation} accepted what it must refuse"
        for name, value in self.expected.items():
            if value is not None and getattr(result, name) != value:
                return f"{self.operation} gave the wrong {name.replace('_', ' ')}"
        return None


@dataclass(frozen=True)
class Case:
    """Steps that must all come out right. Each brings its own inputs, so a core that lacks one
    still takes the others."""

    name: str
    parameters: Subject
    steps: Sequence[Check]

    def run(self, client: Client) -> Outcome:
        refusals = []
        for step in self.steps:
            try:
                if fault := step.fault(client, self.parameters):
                    return Outcome(Grade.FAILED, fault)
            except UnsupportedError as error:
                refusals.append(str(error))
            except (UnreachableError, AlertError):
                raise
            except (CoreError, TransportError) as error:
                return Outcome(Grade.FAILED, str(error))
        if not refusals:
            return Outcome(Grade.PASSED)
        some_ran = len(refusals) < len(self.steps)
        return Outcome(Grade.PASSED if some_ran else Grade.SKIPPED, refusals[0])


class Skipped(NamedTuple):
    """A case that no core can run."""

    name: str
    reason: str
