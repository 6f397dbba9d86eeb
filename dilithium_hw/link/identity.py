"""What a device says of itself."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from ..features import OPERATIONS, Features
from .format import VERSION

#: The names that the first client knows. It is told that any other profile is the first of them.
_FIRST_PROFILES = ("compact", "fast")


class Health(NamedTuple):
    """The part of a hardened device's identity that changes as it runs."""

    #: The core has detected a fault.
    alert: bool = False
    #: The last command was abandoned, since its entropy did not come.
    starved: bool = False


@dataclass(frozen=True)
class Identity:
    """What a device was built with, and how a hardened one is."""

    configuration: Features
    board: str
    #: In hertz.
    clock: int
    health: Health | None = None

    def encode(self) -> bytes:
        # The first client refuses a name that it does not know, but not a member.
        names, profile = self.configuration.operation_names, self.configuration.profile
        more = [name for name in names if not OPERATIONS[name].is_original]
        flags = self.health._asdict() if self.health else {}
        members = {
            "link": VERSION,
            "board": self.board,
            "clock": self.clock,
            "profile": profile if profile in _FIRST_PROFILES else _FIRST_PROFILES[0],
            "algorithms": self.configuration.algorithm_names,
            "operations": [name for name in names if name not in more],
            **({"more_operations": more} if more else {}),
            **({} if profile in _FIRST_PROFILES else {"profile_name": profile}),
            **({"slots": self.configuration.slots} if self.configuration.slots else {}),
            **{name: int(flag) for name, flag in flags.items()},
        }
        return json.dumps(members, separators=(",", ":")).encode()

    def place_of(self, flag: str) -> int:
        """Where the encoding has the digit, 0 or 1, of a member of `Health`."""
        name = f'"{flag}":'.encode()
        return self.encode().rindex(name) + len(name)

    @classmethod
    def decode(cls, payload: bytes) -> "Identity":
        """Raises `ValueError` for a device that this version cannot use."""
        try:
            said = json.loads(payload)
            if said["link"] != VERSION:
                raise ValueError(f"it speaks version {said['link']} of the link, not {VERSION}")
            profile = str(said.get("profile_name", said["profile"]))
            if not (f"{said['board']}{profile}".isprintable() and said["clock"] > 0):
                raise ValueError("its board, its profile or its clock makes no sense")
            more = [name for name in said.get("more_operations", ()) if name in OPERATIONS]
            operations = [*said["operations"], *more]
            built = Features.named(said["algorithms"], operations, profile, said.get("slots", 0))
            flags = [bool(said.get(name)) for name in Health._fields]
            health = Health(*flags) if "alert" in said else None
            return cls(built, str(said["board"]), int(said["clock"]), health)
        except (KeyError, TypeError, OverflowError, RecursionError):
            raise ValueError("its description is incomplete") from None

    def __str__(self) -> str:
        built = self.configuration
        return (
            f"{self.board} at {self.clock / 1e6:.4g} MHz, {built.profile}: "
            f"{', '.join(built.operation_names)} for {', '.join(built.algorithm_names)}"
            + (f"; key slots: {built.slots}" if built.slots else "")
            + ("; ALERT: it needs a reset" if self.health and self.health.alert else "")
        )
