"""A verifier of the least area: a folded Keccak, one butterfly, and two RAMs with one user each."""

from collections.abc import Iterable
from typing import Any

from amaranth.lib import data
from amaranth.lib.wiring import Member, connect

from ..isa.instructions import Condition, Result, Usage
from ..isa.units import LAYOUTS, Unit
from ..narrow import repertoire, timing
from ..narrow.arithmetic import NarrowArithmetic
from ..narrow.codec import NarrowCodec
from ..narrow.hashing import NarrowHashing
from ..narrow.memory import NarrowMemory
from ..narrow.ports import ONE_LANE
from ..parameters import ML_DSA, ROUND3
from ..protocol import Operation
from .base import PolynomialUnits, Profile, Site


class Tiny(Profile):
    @property
    def arithmetic_ports(self) -> dict[str, Member]:
        return dict(NarrowArithmetic.__annotations__)

    def lacks(self, unit: Unit, instruction: data.Const) -> Iterable[str]:
        return repertoire.lacks(LAYOUTS[unit], instruction)

    def occupies(self, unit: Unit, instruction: data.Const) -> set[str]:
        if unit is Unit.CODEC:
            return {"bytes"} if instruction.result is Result.NONE else {"bytes", "coefficients"}
        return {Unit.HASHING: {"bytes"}, Unit.ARITHMETIC: {"coefficients"}}.get(unit, set())

    def cycles(self, unit: Unit, instruction: data.Const) -> tuple[int, int]:
        if unit is Unit.CODEC:
            total = timing.coding_cycles(instruction)
        elif unit is Unit.HASHING and instruction.when is not Condition.MU:
            total = timing.transfer_cycles(instruction)
        else:
            return super().cycles(unit, instruction)
        return total, total

    def hashing_unit(self, usage: Usage, *, asic: bool) -> Any:
        return NarrowHashing(usage)

    def polynomial_units(self, site: Site) -> PolynomialUnits:
        arithmetic = self.arithmetic_unit(site.usage(Unit.ARITHMETIC))
        connect(site.m, site.hashing.sample, arithmetic.sample)
        memory = NarrowMemory(site.slots, site.blocks)
        return PolynomialUnits(arithmetic, NarrowCodec(site.usage(Unit.CODEC)), memory)


#: The profile for secure boot, `"tiny"`.
TINY = Tiny(
    "tiny",
    ONE_LANE,
    NarrowArithmetic,
    sets=(*ML_DSA, *ROUND3),
    operations=(Operation.VERIFY, Operation.HASH),
    tiny=True,
    frugal=True,
    streams_samples=True,
)
