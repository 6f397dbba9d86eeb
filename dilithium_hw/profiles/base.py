"""What the programs, the assembler and the datapath ask of a profile."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from amaranth import Module, Shape
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..codec import timing as codec
from ..hashing import timing as hashing
from ..hashing.unit import HashingUnit
from ..isa.geometry import Geometry
from ..isa.instructions import Bank, Calculation, Condition, Sampling, Usage
from ..isa.ports import polynomial_read, polynomial_write
from ..isa.units import LAYOUTS, Unit, Waits
from ..parameters import PARAMETER_SETS, Parameters
from ..protocol import Operation

#: What an arithmetic unit's `timing` declares.
_TIMING = ("occupancy", "latency", "gap", "may_follow", "MOST_PENDING")

#: The most calculations under way that the sequencer can count.
_COUNTABLE = 2 ** Waits.as_shape()["calculations"].width - 1


class Site(NamedTuple):
    """A datapath under construction, as a profile finds it."""

    m: Module
    #: The instructions that each unit will ever get.
    usage: Callable[[Unit], Usage]
    #: The slots that they reach in each bank, and the blocks in the byte memory.
    slots: Mapping[Bank, int]
    blocks: int
    #: High between commands. A unit that the profile adds to `m` itself must be reset by it.
    halt: Any
    sequencer: Any
    hashing: Any


class PolynomialUnits(NamedTuple):
    """The datapath adds these to itself, and joins the ports that every profile has."""

    arithmetic: Any
    codec: Any
    memory: Any


def _wires(signature: wiring.Signature) -> dict[str, Any]:
    """The direction and the width of each port, but for the width of `pending`."""
    return {
        ".".join(path): (member.flow, path == ("pending",) or Shape.cast(member.shape).width)
        for path, member in signature.members.flatten()
        if member.is_port
    }


@dataclass(frozen=True)
class Profile(ABC):
    """A machine: its units and memories, their timing, and what it can be asked to do."""

    name: str
    geometry: Geometry
    #: The arithmetic unit's class. It is called with a `Usage`, and declares its `timing`.
    arithmetic: Any
    sets: tuple[Parameters, ...] = PARAMETER_SETS
    operations: tuple[Operation, ...] = tuple(Operation)
    units: tuple[Unit, ...] = (Unit.HASHING, Unit.ARITHMETIC, Unit.CODEC, Unit.SEQUENCER)
    #: The codec stops while the arithmetic unit reads a bank that it reads, or writes one that it
    #: writes.
    codec_gives_way: bool = False
    #: Bank S is no memory: a sampler's coefficients go straight to the next instruction, which runs
    #: beside it. Instructions then issue in the program's order.
    streams_samples: bool = False
    #: The bit `fast` of the buses' BUILD register.
    fast: bool = False
    #: The bit `tiny` of their FEATURES register.
    tiny: bool = False
    #: Memory counts for more than cycles: programs keep few values at once, and the assembler
    #: packs them as low as they fit.
    frugal: bool = False
    #: Cycles count for more than memory: values are spread over twice the room that they need.
    roomy: bool = False
    #: The core is two copies of this machine, which hold every secret as two shares. It has the
    #: ports `entropy` and `alert`, and the assembler keeps track of what is secret.
    masked: bool = False
    #: Which of the two is being built.
    copy: int = 0

    def __post_init__(self) -> None:
        unit = self.arithmetic
        if not (isinstance(unit, type) and issubclass(unit, wiring.Component)):
            raise ValueError(f"an arithmetic unit is a subclass of wiring.Component, not {unit!r}")
        timing = getattr(unit, "timing", None)
        if lacking := [f"timing.{name}" for name in _TIMING if not hasattr(timing, name)]:
            raise ValueError(f"{unit.__name__} must declare {', '.join(lacking)}")
        if self.arithmetic.timing.MOST_PENDING not in range(1, _COUNTABLE + 1):
            raise ValueError(f"{unit.__name__}.timing.MOST_PENDING must be from 1 to {_COUNTABLE}")
        if not (isinstance(self.name, str) and self.name and self.name.isprintable()):
            raise ValueError(f"a profile's name is one line of text, not {self.name!r}")

    def with_arithmetic(self, unit: Any, name: str | None = None) -> Self:
        """This machine with another class of arithmetic unit, by default under a name that says so.

        `host.unit_check.check_arithmetic` tests that the unit is fit for it.
        """
        if name is None:
            name = f"{self.name} with {getattr(unit, '__name__', unit)}"
        return replace(self, name=name, arithmetic=unit)

    @property
    def arithmetic_ports(self) -> dict[str, wiring.Member]:
        """The members of an arithmetic unit for this machine. `pending` may be narrower."""
        return {
            "instruction": In(stream.Signature(Calculation)),
            **{name: Out(polynomial_read(self.geometry)) for name in "xyz"},
            "write": Out(polynomial_write(self.geometry)),
            "pending": Out(range(_COUNTABLE + 1)),
        }

    def arithmetic_unit(self, usage: Usage) -> Any:
        """Raises `ValueError` if its ports are not this machine's."""
        unit = self.arithmetic(usage)
        has, needs = _wires(unit.signature), _wires(wiring.Signature(self.arithmetic_ports))
        wrong = {path.partition(".")[0] for path, _ in has.items() ^ needs.items()}
        if wrong:
            raise ValueError(
                f"{self.arithmetic.__name__} differs from its profile's `arithmetic_ports` in "
                + ", ".join(sorted(wrong))
            )
        return unit

    def unit_for(self, layout: Any, sampling: Sampling | None) -> Unit:
        """Which unit runs an instruction."""
        return next(unit for unit in self.units if LAYOUTS[unit] is layout)

    def lacks(self, unit: Unit, instruction: data.Const) -> Iterable[str]:
        """What an instruction asks for that this machine's units do not have."""
        return ()

    def occupies(self, unit: Unit, instruction: data.Const) -> set[str]:
        """Names for the RAMs that an instruction must have to itself until it is complete."""
        return set()

    def cycles(self, unit: Unit, instruction: data.Const) -> tuple[int, int]:
        """Cycles until the unit takes another instruction, and until this one is complete."""
        if unit is Unit.ARITHMETIC:
            timing = self.arithmetic.timing
            return timing.occupancy(instruction), timing.latency(instruction)
        if unit is Unit.SEQUENCER:
            total = 1
        elif unit is Unit.CODEC:
            total = codec.cycles(instruction, self.geometry)
        else:
            total = 1 if instruction.when is Condition.MU else hashing.cycles(instruction)
        return total, total

    def hashing_unit(self, usage: Usage, *, asic: bool) -> Any:
        return HashingUnit(usage, asic=asic)

    @abstractmethod
    def polynomial_units(self, site: Site) -> PolynomialUnits:
        """All that a core needs beyond hashing, joined by what this profile alone has."""
