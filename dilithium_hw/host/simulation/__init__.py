"""Simulated cores, from a transport for users down to a compiled model of any design."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...core import Configuration
from ...parameters import Parameters
from ...protocol import Algorithm
from ...tools.cxx import find_compiler, why_no_compiler
from ..transport import Transport
from .compiler import Recipe
from .harness import Entropy, Harness
from .model import Change, Model
from .transports import AmaranthTransport, CxxrtlTransport

__all__ = [
    "SIMULATORS",
    "AmaranthTransport",
    "Change",
    "CxxrtlTransport",
    "Entropy",
    "Harness",
    "Model",
    "Recipe",
    "find_compiler",
    "simulate",
]

#: The transport of each name that `simulate` takes.
SIMULATORS = {"cxxrtl": CxxrtlTransport, "amaranth": AmaranthTransport}

_log = logging.getLogger(__name__)


def simulate(
    core: Any = None, *, simulator: str | None = None, waveform: str | Path | None = None
) -> Transport:
    """A transport to a simulated `Core`, given as itself, its `Configuration` or its algorithms.

    The default core is `Core()`, and the default simulator is CXXRTL where a C++ compiler is
    found. `waveform` names a VCD file, which is complete once the transport is closed.
    """
    if simulator is None:
        simulator = "cxxrtl" if find_compiler() else "amaranth"
        if simulator == "amaranth":
            _log.warning(
                f"No C++ compiler: {why_no_compiler()}. Using Amaranth's simulator, which is slow."
            )
    if simulator not in SIMULATORS:
        raise ValueError(f"unknown simulator {simulator!r}; choose from {', '.join(SIMULATORS)}")
    return SIMULATORS[simulator](_core(core), waveform=waveform)


def _core(given: Any) -> Any:
    if given is None:
        return Configuration.parse()
    if isinstance(given, str | Algorithm | Parameters):
        given = [given]
    if isinstance(given, Iterable):
        return Configuration.parse(ps.name if isinstance(ps, Parameters) else ps for ps in given)
    if not isinstance(getattr(given, "configuration", given), Configuration):
        raise ValueError(f"simulate takes a Core, a Configuration or algorithms, not {given!r}")
    return given
