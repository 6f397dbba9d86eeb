"""The checked arguments of `Core`."""

from dataclasses import dataclass, field
from typing import Self

from ..features import Features, Names, lacking_in
from ..profiles import COMPACT, PROFILES, Profile, find_profile
from ..protocol import Operation


@dataclass(frozen=True)
class Configuration(Features):
    """The checked arguments of a `Core`, as its `configuration`. Equal ones give the same gateware.

    `algorithms` holds its parameter sets, `operations` its operations, `profile` a name, and
    `slots` a number.
    """

    #: The profile itself; `profile` is its name. Under a name that is unknown here, as a device's
    #: may be, the compact machine stands in: it gives the same bytes.
    machine: Profile = field(default=COMPACT, repr=False)

    def __post_init__(self) -> None:
        if self.machine.name != self.profile:
            object.__setattr__(self, "machine", PROFILES.get(self.profile, COMPACT))

    @classmethod
    def parse(
        cls,
        algorithms: Names | None = None,
        operations: Names | None = None,
        profile: str | Profile = "compact",
        slots: int = 0,
    ) -> "Configuration":
        """Check the arguments as users write them. A wrong one raises `ValueError`."""
        machine = find_profile(profile)
        asked = Features.named(algorithms, operations, machine.name, slots, machine.operations)
        if lacking := [ps.name for ps in asked.algorithms if ps not in machine.sets]:
            raise lacking_in(machine.name, lacking)
        return cls(asked.algorithms, asked.operations, machine.name, machine, slots=slots)

    def with_recover(self) -> Self:
        """This, and RECOVER if it has a signature set and its profile offers that operation."""
        return super().with_recover() if Operation.RECOVER in self.machine.operations else self

    @classmethod
    def of(cls, features: Features) -> "Configuration":
        """Of a device that was built elsewhere."""
        return cls(features.algorithms, features.operations, features.profile, slots=features.slots)
