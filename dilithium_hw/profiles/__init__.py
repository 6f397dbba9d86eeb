"""The machines that a core can be.

A new one is a file here, such as `novel.py` with a profile `NOVEL`, and its name in `_NAMES`.
"""

from collections.abc import Mapping
from importlib import import_module
from types import MappingProxyType

from ..isa.instructions import Arithmetic, Calculation
from .base import Profile
from .compact import COMPACT
from .fast import FAST

__all__ = ["COMPACT", "FAST", "Arithmetic", "Calculation", "Profile"]

_NAMES = ("compact", "fast", "tiny", "hardened")

#: By name. The first is the default. It is read-only, since the simulator's cache takes a profile
#: that is here to depend on this package's sources alone.
PROFILES: Mapping[str, Profile] = MappingProxyType(
    {name: getattr(import_module(f".{name}", __name__), name.upper()) for name in _NAMES}
)


def find_profile(given: object) -> Profile:
    """The profile that a user means. Raises `ValueError` if there is none."""
    if isinstance(given, Profile):
        return given
    if isinstance(given, str) and given in PROFILES:
        return PROFILES[given]
    advice = "" if isinstance(given, str) else ", or give one such as COMPACT.with_arithmetic(Unit)"
    raise ValueError(f"unknown profile {given!r}; choose from {', '.join(PROFILES)}{advice}")
