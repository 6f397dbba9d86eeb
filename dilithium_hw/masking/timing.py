"""How long the masked instructions take, for the assembler's schedule."""

from amaranth.lib import data

from ..hashing import timing as hashing
from ..hashing.keccak import ROUNDS
from ..isa.instructions import Gadget
from ..parameters import N
from .keccak import ROUND_CYCLES, SHARING_CYCLES
from .ports import GADGET_LATENCY
from .walker import DRAIN

#: Cycles of reading. ETA goes on until it has seen its last coefficient, here at the mean.
_STEPS = {
    Gadget.VERDICT: 1,
    Gadget.ETA2: N * 16 // 15 + GADGET_LATENCY,
    Gadget.ETA4: N * 16 // 9 + GADGET_LATENCY,
}


def gadget_cycles(instruction: data.Const) -> int:
    return 3 + _STEPS.get(instruction.gadget, N) + DRAIN


def transfer_cycles(instruction: data.Const) -> int:
    """Of a `Transfer` whose hash is masked."""
    sharing = SHARING_CYCLES * instruction.begin
    return sharing + hashing.cycles(instruction, permutation=ROUNDS * ROUND_CYCLES)
