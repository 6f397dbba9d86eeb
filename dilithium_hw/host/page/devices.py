"""The cores that the page may use: the simulator, and boards on serial ports."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from serial.tools.list_ports import comports

from ...features import OPERATIONS
from ...link.format import DEFAULT_BAUD
from ...parameters import Parameters
from ...profiles import COMPACT, Profile
from ..client import Client
from ..uart import SerialTransport, require_masks

SIMULATOR = "simulator"

#: Tells the page what a request is waiting for (`stage`), or how far it has come (`done`).
Report = Callable[[dict[str, Any]], None]

_COMPILING = (
    "Starting the simulator. Its first use for a family of sets compiles it, "
    "which takes a minute or two."
)


class Devices:
    """`simulate(ps, name)` opens a simulated core of the named profile that has the set `ps`. The
    page's simulator is of `profile`. If that is masked, so must every board be.

    Without `ports`, the USB serial ports that are plugged in are offered. The page can name no
    other, and a port is open only during a request, so that other programs can have it in between.
    """

    def __init__(
        self,
        simulate: Callable[[Parameters, str], Client],
        ports: Sequence[str],
        baud: int = DEFAULT_BAUD,
        profile: Profile = COMPACT,
    ) -> None:
        self._simulate, self._ports, self._baud = simulate, list(ports), baud
        self._profile = profile
        self._board_lock = threading.Lock()
        self._compiler_lock = threading.Lock()  # Amaranth does not elaborate in several threads.

    def choices(self) -> dict[str, str]:
        """A label for each name. The first is the default."""
        simulator = {SIMULATOR: "Simulator"}
        if self._ports:
            return {port: port for port in self._ports} | simulator
        found = sorted(port for port in comports() if port.vid is not None)
        return simulator | {port.device: f"{port.device} ({port.description})" for port in found}

    def describe(self, name: str, report: Report) -> dict[str, Any]:
        """What a device was built with."""
        if name == SIMULATOR:
            offered = self._profile.operations
            return {
                "summary": "The gateware, cycle by cycle. A family's first use compiles it.",
                "algorithms": [ps.name for ps in self._profile.sets],
                "operations": [each for each, op in OPERATIONS.items() if op in offered],
                "clock": None,
            }
        with self._board(name, report) as board:
            return {
                "summary": str(board.identity),
                "algorithms": board.configuration.algorithm_names,
                "operations": board.configuration.operation_names,
                "clock": board.identity.clock,
            }

    @contextmanager
    def client(self, name: str, ps: Parameters, report: Report) -> Iterator[Client]:
        if name == SIMULATOR:
            with self.simulated(self._profile, ps, report) as client:
                yield client
        else:
            with self._board(name, report) as board:
                yield Client(board)

    @contextmanager
    def simulated(self, profile: Profile, ps: Parameters, report: Report) -> Iterator[Client]:
        report({"stage": _COMPILING})
        with self._compiler_lock:
            client = self._simulate(ps, profile.name)
        with client:
            report({"stage": "The simulator is running."})
            yield client

    @contextmanager
    def _board(self, name: str, report: Report) -> Iterator[SerialTransport]:
        if name not in self.choices():
            raise ValueError(f"there is no device {name!r}; is it plugged in?")
        report({"stage": f"Waiting for {name}."})
        with self._board_lock, SerialTransport(name, self._baud) as board:
            require_masks(self._profile, board.configuration, name)
            report({"stage": f"{name} is at work."})
            yield board
