"""One request from the page: what it brings, its way to a core, and its way to tell of progress."""

import base64
import binascii
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from ...parameters import Parameters, parameter_set
from ...profiles import COMPACT
from ...protocol import Operation
from ..client import Client
from ..results import Result
from .devices import Devices, Report

#: The most bytes of a file to sign or verify. The page and the server both hold it whole.
FILE_LIMIT = 16 * 2**20

#: The most bytes of any other file, as for the commands.
SMALL_LIMIT = 2**20

#: Bytes of a message between two reports: a third of a second on the slowest serial line.
_CHUNK = 2**12

Reply = dict[str, Any]
T = TypeVar("T")


class Request:
    """A JSON object from the page, in which bytes are base64. What is amiss raises `ValueError`.

    `report` raises once the page has stopped listening, which ends the work.
    """

    def __init__(self, members: object, devices: Devices, report: Report) -> None:
        if not isinstance(members, dict):
            raise ValueError("the request is not a JSON object")
        self._members, self.devices, self.report = members, devices, report
        self._started = time.perf_counter()

    def get(self, name: str, kind: type[T]) -> T:
        value = self._members.get(name)
        if not isinstance(value, kind):
            raise ValueError(f"the request has no {name}")
        return value

    def choice(self, name: str, choices: Collection[str]) -> str:
        value = self.get(name, str)
        if value not in choices:
            raise ValueError(f"the {name} is {' or '.join(choices)}, not {value!r}")
        return value

    def file(self, name: str, limit: int = SMALL_LIMIT) -> bytes:
        try:
            data = base64.b64decode(self.get(name, str), validate=True)
        except binascii.Error:
            raise ValueError(f"the {name} is not base64") from None
        if len(data) > limit:
            raise ValueError(f"the {name} is over the limit of {limit // 2**20} MiB")
        return data

    @property
    def parameters(self) -> Parameters:
        return parameter_set(self.get("algorithm", str))

    def message(self) -> Iterator[bytes]:
        """The file to sign or verify, as chunks that tell the page how far the core has come."""
        data = self.file("message", FILE_LIMIT)

        def chunks() -> Iterator[bytes]:
            for start in range(0, len(data), _CHUNK):
                if start:
                    self.report({"done": start / len(data)})
                yield data[start : start + _CHUNK]

        return chunks()

    @contextmanager
    def client(self) -> Iterator[Client]:
        """The chosen device."""
        with self.devices.client(self.get("device", str), self.parameters, self.report) as client:
            self._started = time.perf_counter()  # Compiling a simulator is not the core's time.
            yield client

    @contextmanager
    def client_with(self, operations: Collection[Operation]) -> Iterator[Client]:
        """The chosen device if it has the set and `operations`, and else a core that has all."""
        ps = self.parameters
        with self.client() as client:
            built = client.transport.configuration
            if ps in built.algorithms and set(operations) <= set(built.operations):
                yield client
                return
        with self.devices.simulated(COMPACT, ps, self.report) as client:
            yield client

    def cost(self, result: Result) -> Reply:
        return {"cycles": result.cycles, "seconds": time.perf_counter() - self._started}


def to_text(data: bytes) -> str:
    return base64.b64encode(data).decode()
