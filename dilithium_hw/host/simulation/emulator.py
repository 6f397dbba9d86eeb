"""A board's design in simulation, bit by bit on its serial line."""

import os
import secrets
import select
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_char_p, c_uint32, c_uint64, create_string_buffer
from pathlib import Path
from typing import Any, Self

from ...bus.uart import UartDevice
from ...bus.uart.line import MIN_CYCLES_PER_BIT
from ...core import Configuration
from ...link.format import DEFAULT_BAUD, MAX_PAYLOAD
from ...protocol import WIPE_LIMIT
from ...tools.errors import ToolError
from .cores import core_recipe
from .model import Model

#: The slowest clock that the line allows, so that few cycles are spent on it.
CLOCK = MIN_CYCLES_PER_BIT * DEFAULT_BAUD

#: Cycles between two looks at the host.
_BURST = 256

#: With the line quiet for so long, the core and the bridge have finished wiping.
_SETTLED = WIPE_LIMIT + MAX_PAYLOAD


class Emulator:
    """A `UartDevice` around a core, given as itself or as its `Configuration`.

    A hardened core's entropy is seeded by the operating system.
    """

    def __init__(self, core: Any, *, waveform: str | Path | None = None) -> None:
        def device(core: Any) -> UartDevice:
            return UartDevice(core, clock=CLOCK, board="emulator")

        design = (
            core_recipe(core, device, f"emulator at {CLOCK}: ")
            if isinstance(core, Configuration)
            else device(core)
        )
        self.model = Model(design, Path(__file__).with_suffix(".cc"), waveform=waveform)
        self.model.function("emulator_start", None, c_uint64)(MIN_CYCLES_PER_BIT)
        self._write = self.model.function("emulator_write", None, c_char_p, c_uint64)
        self._run = self.model.function("emulator_run", c_uint64, c_uint64, c_char_p)
        self._quiet_cycles = self.model.function("emulator_quiet_cycles", c_uint64)
        if "entropy__valid" in self.model.names:
            self.model.function("emulator_seed_entropy", None, c_uint32)(secrets.randbits(32))
            self.model.set("entropy__valid", 1)
        self.reset()

    @property
    def settled(self) -> bool:
        """Nothing more is due until the host writes."""
        return self._quiet_cycles() > _SETTLED

    def reset(self) -> None:
        """Press the board's button."""
        self.model.set("rst", 1)
        self.write(b"")
        self.run()
        self.model.set("rst", 0)
        while not self.settled:
            self.run()

    def write(self, data: bytes) -> None:
        """Queue bytes for the device."""
        self._write(data, len(data))

    def run(self) -> bytes:
        """Let a little time pass, and return what the device sent in it."""
        buffer = create_string_buffer(_BURST)
        count = self._run(_BURST, buffer)
        return buffer.raw[:count]

    def serve(self, terminal: int) -> None:
        """Be the device on a pseudo-terminal, for ever. A settled one takes no processor time."""
        while True:
            if select.select([terminal], [], [], None if self.settled else 0)[0]:
                self.write(os.read(terminal, MAX_PAYLOAD))
            sent = self.run()
            # As on a real line, what nobody reads in time is lost.
            if sent and select.select([], [terminal], [], 0)[1]:
                os.write(terminal, sent)

    def close(self) -> None:
        self.model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


@contextmanager
def pseudo_terminal() -> Iterator[tuple[int, str]]:
    """The device's end of a new pseudo-terminal, and the name by which a host opens the other."""
    if not hasattr(os, "openpty"):
        raise ToolError("this system has no pseudo-terminals: leave out --port to simulate a core")
    import tty

    # The host's end stays open here too, or the terminal would hang up after each client.
    ours, theirs = os.openpty()
    try:
        tty.setraw(theirs)
        yield ours, os.ttyname(theirs)
    finally:
        os.close(ours)
        os.close(theirs)
