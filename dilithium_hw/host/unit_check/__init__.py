"""Checks an arithmetic unit of your own, before a whole core depends on it."""

from ...core import Configuration, listing_for
from ...features import Names
from ...isa.units import Unit
from ...profiles import Profile
from .bench import UnitBench
from .rig import PORTS
from .trials import try_all

__all__ = ["check_arithmetic"]


def check_arithmetic(
    profile: Profile | str, algorithms: Names | None = None, operations: Names | None = None
) -> int:
    """Simulate a profile's arithmetic unit alone, as `Core(algorithms, operations, profile)` would
    drive it. It needs a C++ compiler.

    The unit gets each of that core's calculations, in order, as early as its `timing` allows. Some
    then come late, and some are cut short by a reset. Its results, its timing, its use of the
    memory and what a wipe leaves in it are all checked.

    Returns the number of the core's calculations. Raises `AssertionError` that says what the unit
    did wrong first, or `ValueError` if there is no such core, it calculates nothing, or its unit
    has other ports than the banks', as the tiny profile's has.
    """
    configuration = Configuration.parse(algorithms, operations, profile)
    if not set(PORTS) <= configuration.machine.arithmetic_ports.keys():
        raise ValueError(
            f"the {configuration.profile} profile's arithmetic unit has no ports to the banks, "
            "so this check cannot drive it; it takes units for compact and fast"
        )
    usage = listing_for(configuration).usage(Unit.ARITHMETIC)
    if not usage.instructions:
        raise ValueError("this core has no arithmetic unit: name an operation other than hash")
    bench = UnitBench(configuration.machine, usage)
    with bench.model:
        try_all(bench, usage.instructions)
    return len(usage.instructions)
