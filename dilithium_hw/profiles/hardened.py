"""Two compact datapaths in lockstep. Each holds a share of a secret, and all of what is public."""

from typing import Any

from amaranth.lib import data

from ..arithmetic.unit import ArithmeticUnit
from ..isa.geometry import TWO_LANES
from ..isa.instructions import Gadget, Usage
from ..isa.units import Unit
from ..masking import timing
from ..masking.codec import MaskedCodec
from ..masking.hashing import MaskedHashing
from ..parameters import ML_DSA, ROUND3
from ..protocol import Operation
from .compact import Compact


class Hardened(Compact):
    def cycles(self, unit: Unit, instruction: data.Const) -> tuple[int, int]:
        if unit is Unit.CODEC and instruction.gadget is not Gadget.NONE:
            total = timing.gadget_cycles(instruction)
        elif unit is Unit.HASHING and instruction.masked:
            total = timing.transfer_cycles(instruction)
        else:
            return super().cycles(unit, instruction)
        return total, total

    def hashing_unit(self, usage: Usage, *, asic: bool) -> Any:
        return MaskedHashing(usage, self.copy, asic=asic)

    def codec_unit(self, usage: Usage) -> Any:
        return MaskedCodec(usage)


#: The masked and fault-detecting profile, `"hardened"`.
HARDENED = Hardened(
    "hardened",
    TWO_LANES,
    ArithmeticUnit,
    sets=(*ML_DSA, *ROUND3),
    operations=tuple(op for op in Operation if op not in (Operation.ENCAPS, Operation.DECAPS)),
    masked=True,
)
