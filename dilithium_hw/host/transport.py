"""The way to a core, simulated or real: one command in, one response out."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from ..core import Configuration
from ..protocol import MAX_LENGTH, Algorithm, Command, KeyForm, MessageForm, Operation, Status

#: An input field: its bytes, or a stream of chunks of any sizes.
Field = bytes | Iterable[bytes]


class TransportError(Exception):
    """A command got no answer that can be trusted."""


class HangError(TransportError):
    """The core stopped moving its ports for longer than any command can take."""


class UnreachableError(TransportError):
    """No core is there, so trying other commands is no use."""


class UnknownOutcomeError(TransportError):
    """A command that changes a slot was sent whole, and its answer was lost. It may have run."""


class ProtocolError(TransportError):
    """The core broke a rule of its ports."""


class AlertError(TransportError):
    """A hardened core has detected a fault and wiped itself. It does nothing more until a reset."""


class NoEntropyError(TransportError):
    """A hardened board's entropy source gave too little, so the command was abandoned."""


@dataclass(frozen=True)
class Response:
    """What a core answers to one command."""

    status: Status
    #: The output fields, in order.
    fields: tuple[bytes, ...]
    #: From the cycle in which the command is accepted to the one in which its status is valid.
    cycles: int
    #: Cycles after the status with `cmd.ready` low, or None where a transport cannot see them.
    wipe_cycles: int | None = None
    #: A hardened core has detected a fault, so `status` says nothing about the command's input.
    alert: bool = False


class Transport(ABC):
    """Carries commands to one core, which keeps its state between them."""

    #: What the core was built with.
    configuration: Configuration

    @abstractmethod
    def execute(self, command: int, fields: Sequence[Field]) -> Response:
        """Run a command word on its input fields. A failure is a status, not an exception.

        If a field's stream raises, the command is abandoned and the exception is passed on. The
        held key stays as after any BAD_LENGTH, and the next command works.
        """

    def zeroize(self) -> None:
        """Wipe every secret in the core: the held key, the slots and their locks."""
        raise TransportError(f"{type(self).__name__} cannot zeroize its core")

    def close(self) -> None:  # noqa: B027
        """Let go of the core."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def command_word(
    operation: Operation,
    algorithm: Algorithm,
    *,
    key: KeyForm = KeyForm.EXPANDED,
    message: MessageForm = MessageForm.PURE,
    length: int = 0,
) -> int:
    """The 32 bits of a `Command`."""
    if not 0 <= length <= MAX_LENGTH:
        raise ValueError(f"a command's length is from 0 to {MAX_LENGTH}, not {length}")
    fields = {"operation": operation, "algorithm": algorithm, "key": key, "message": message}
    return Command.const({**fields, "length": length}).as_bits()


def hang_limit(command: int) -> int:
    """The cycles without a transfer after which a core that runs `command` has hung."""
    code = command % 2 ** Command.as_shape()["operation"].width
    retries = any(op.value == code and op.spec.retries for op in Operation)
    # Signing is silent through as many as 1,024 attempts, and each takes well under 2**16 cycles.
    return 1024 * 2**16 if retries else 2**18
