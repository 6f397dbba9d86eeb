"""A core on a board, over a serial port."""

import errno
import os
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import serial

from ..core import Configuration
from ..link.format import COMMAND_BYTES, CYCLES_BYTES, DEFAULT_BAUD, MAX_PAYLOAD, Kind, check_baud
from ..link.frames import DELIMITER, LONGEST, Frame
from ..link.identity import Health, Identity
from ..profiles import Profile
from ..protocol import Command, Operation, Status
from .packets import chunks_of
from .transport import (
    Field,
    NoEntropyError,
    Response,
    Transport,
    TransportError,
    UnknownOutcomeError,
    UnreachableError,
    hang_limit,
)

#: Seconds to wait for each answer to a greeting. A device is deaf while it empties its buffer,
#: and may still owe a dead host a frame, so one greeting is not always enough.
_GREETINGS = (0.2, 0.4, 0.8, 1.6, 3.2)

#: Seconds allowed for an answer, beyond what the line and the core can need.
_MARGIN = 10

#: Seconds that one read may block. Changing a port's timeout reprograms some adapters.
_POLL = 0.05

_BITS_PER_BYTE = 10

_FAULTS = {
    Kind.DAMAGED: "a frame was damaged on its way to the device",
    Kind.UNEXPECTED: "the device got a frame out of turn: one was lost, or the board was reset",
}


class LinkError(TransportError):
    """The line lost or changed something. The next command starts afresh."""


class SerialTransport(Transport):
    """A `UartDevice` on `port`: a name such as /dev/ttyUSB1 or COM4, or an open pyserial port.

    A response's `cycles` leave out those in which the core waited for the line. No command is ever
    sent twice, and only `zeroize` wipes the core: connecting, closing and errors do not.
    """

    #: What the device says that it was built with.
    identity: Identity

    def __init__(self, port: Any, baud: int = DEFAULT_BAUD) -> None:
        self._frame_time = LONGEST * _BITS_PER_BYTE / check_baud(baud)
        self._port = _open(os.fspath(port), baud) if isinstance(port, str | os.PathLike) else port
        self._baud = baud
        self._received = bytearray()
        self._number = secrets.randbelow(256)
        self._in_step = False
        #: How many of the command's fields the device may have got whole.
        self._fields_sent = 0
        try:
            self._greet()
        except BaseException:
            self.close()
            raise

    def execute(self, command: int, fields: Sequence[Field]) -> Response:
        streams = [chunks_of(field) for field in fields]
        if not self._in_step:
            self._greet()
        self._fields_sent = 0
        try:
            response = self._run_or_abandon(command, streams)
        except BaseException as error:
            if doubt := self._doubt(command):
                if isinstance(error, TransportError):
                    # Not a `LinkError`, which callers take as leave to send the command again.
                    raise UnknownOutcomeError(f"{error}; {doubt}") from error
                error.add_note(doubt)
            raise
        return response if response.status is Status.OK else self._explained(response)

    def zeroize(self) -> None:
        """Wipe every secret in the core, the held key and locked slots too."""
        self._greet(Kind.ZEROIZE)

    def close(self) -> None:
        self._port.close()

    def _explained(self, failure: Response) -> Response:
        """A status has no room for a hardened device's health, but its identity has."""
        if self.identity.health is None:
            return failure
        self._greet()
        health = self.identity.health or Health()
        # Entropy that came late, but before the command was abandoned, leaves a true verdict.
        if health.starved and not health.alert and failure.status is Status.BAD_LENGTH:
            raise NoEntropyError(
                f"{self._port.name}: the board's entropy source has stopped, or is too slow; "
                "the command was abandoned"
            )
        return replace(failure, fields=(), alert=health.alert)

    def _run_or_abandon(self, command: int, fields: Sequence[Field]) -> Response:
        try:
            return self._run(command, fields)
        except BaseException:
            # Do not leave half a command, and perhaps a secret key, in the core.
            with suppress(TransportError):
                self._greet(patience=_GREETINGS[:2])
            raise

    def _run(self, command: int, fields: Sequence[Field]) -> Response:
        patience = _MARGIN + 2 * self._frame_time + hang_limit(command) / self.identity.clock
        for kind, payload in _requests(command, fields):
            self._fields_sent += kind is Kind.LAST
            answer = self._ask(kind, payload, patience)
            if answer.kind is not Kind.READY:
                break
        outputs, field = [], b""
        while answer.kind in (Kind.DATA, Kind.LAST):
            field += answer.payload
            if answer.kind is Kind.LAST:
                outputs.append(field)
                field = b""
            answer = self._ask(Kind.FETCH, b"", patience)
        # Only a fault in a hardened core leaves a field unfinished.
        faulted = self.identity.health and answer.payload[:1] != bytes([Status.OK.value])
        whole = len(answer.payload) == 1 + CYCLES_BYTES and (faulted or not field)
        if answer.kind is not Kind.STATUS or not whole:
            raise self._error(f"the device answered out of turn, with {answer.kind.name}")
        code, cycles = answer.payload[0], int.from_bytes(answer.payload[1:], "little")
        if code not in [status.value for status in Status]:
            raise self._error(f"the device gave the unknown status {code}")
        return Response(Status(code), tuple(outputs), cycles)

    def _doubt(self, command: int) -> str | None:
        """What to tell of a command that broke off, if it may have changed a slot even so."""
        code = command % 2 ** Command.as_shape()["operation"].width
        for operation in Operation:
            spec = operation.spec
            changes_slot = operation.value == code and spec.needs_slots and self.configuration.slots
            if changes_slot and self._fields_sent >= len(spec.inputs):
                doubt = f"it is not known whether the {operation.name.lower()} was carried out"
                if operation is Operation.DERIVE:
                    doubt += "; if its destination is its source, repeating it may step that twice"
                return doubt
        return None

    def _ask(self, kind: Kind, payload: bytes, patience: float) -> Frame:
        self._send(kind, payload)
        for answer in self._frames(patience):
            if answer is None:
                raise self._error("a frame was damaged on its way from the device")
            if answer.kind in _FAULTS:
                raise self._error(_FAULTS[answer.kind])
            if answer.number != self._number:
                raise self._error("the device answered another frame than ours")
            return answer
        raise self._error("the device stopped answering")

    def _greet(self, kind: Kind = Kind.HELLO, patience: Sequence[float] = _GREETINGS) -> None:
        """Get in step. All that comes before the answer to the latest greeting is stale."""
        self._in_step = False
        for seconds in patience:
            # The delimiter ends whatever half frame the device may have.
            self._send(kind, before=DELIMITER)
            for answer in self._frames(seconds * max(1, DEFAULT_BAUD / self._baud)):
                if answer and answer.kind is Kind.IDENTITY and answer.number == self._number:
                    try:
                        said = Identity.decode(answer.payload)
                    except ValueError as error:
                        raise self._unreachable(f"cannot use this device: {error}") from None
                    self.configuration = Configuration.of(said.configuration)
                    self.identity = replace(said, configuration=self.configuration)
                    self._in_step = True
                    return
            self._received.clear()
        raise self._unreachable(
            f"no device answers at {self._baud:,} baud; "
            "is the board programmed, and was it built for this rate?"
        )

    def _send(self, kind: Kind, payload: bytes = b"", *, before: bytes = b"") -> None:
        self._number = (self._number + 1) % 256
        with self._using_port():
            self._port.write(before + Frame(kind, self._number, payload).encode())

    def _frames(self, seconds: float) -> Iterator[Frame | None]:
        """What arrives within `seconds`, with None for each damaged frame."""
        deadline = self._now() + seconds
        while True:
            data, delimiter, rest = self._received.partition(DELIMITER)
            if delimiter or len(data) > LONGEST:
                self._received = rest
                if data:
                    yield Frame.decode(bytes(data))
            elif self._now() < deadline:
                with self._using_port():
                    self._received += self._port.read(max(self._port.in_waiting, 1))
            else:
                return

    def _now(self) -> float:
        """The time by which answers are awaited. A simulated port may keep its own."""
        return getattr(self._port, "monotonic", time.monotonic)()

    @contextmanager
    def _using_port(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._unreachable(f"the port failed; is it unplugged? ({error})") from None

    def _error(self, message: str) -> LinkError:
        return LinkError(f"{self._port.name}: {message}")

    def _unreachable(self, message: str) -> UnreachableError:
        return UnreachableError(f"{self._port.name}: {message}")


def _requests(command: int, fields: Sequence[Field]) -> Iterator[tuple[Kind, bytes]]:
    """A command's frames, up to the first FETCH. A stream is read only as they are sent."""
    yield Kind.COMMAND, command.to_bytes(COMMAND_BYTES, "little")
    for field in fields:
        rest = bytearray()
        for chunk in chunks_of(field):
            rest += chunk
            while len(rest) > MAX_PAYLOAD:
                yield Kind.DATA, bytes(rest[:MAX_PAYLOAD])
                del rest[:MAX_PAYLOAD]
        yield Kind.LAST, bytes(rest)
    yield Kind.FETCH, b""


def _open(name: str, baud: int) -> serial.Serial:
    try:
        port = serial.Serial(name, baud, timeout=_POLL, write_timeout=_MARGIN, exclusive=True)
    except serial.SerialException as error:
        reasons = {
            errno.ENOENT: "there is no such port; `python -m serial.tools.list_ports` lists them",
            errno.EACCES: "permission denied; on Linux, join the group that owns the port",
            errno.EAGAIN: "another program is using it",
            errno.EBUSY: "another program is using it",
        }
        reason = reasons.get(error.errno or 0, f"cannot use it as a serial port ({error})")
        raise UnreachableError(f"{name}: {reason}") from None
    # An FTDI adapter otherwise holds each short answer back for 16 ms. Only Linux has the switch.
    with suppress(AttributeError, NotImplementedError, ValueError):
        port.set_low_latency_mode(True)
    return port


def require_masks(wanted: Profile, built: Configuration, port: str) -> None:
    """Raise `ValueError` if a masked core is wanted, and the one on the port is not. Every profile
    gives the same bytes, so nothing else would show that a key went unmasked."""
    if wanted.masked and not built.machine.masked:
        raise ValueError(f"{port} has a {built.profile} core, not a {wanted.name} one")
