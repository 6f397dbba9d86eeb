"""How long the hashing unit takes, for the assembler's schedule."""

from amaranth.lib import data

from ..isa.instructions import Extent, Function, Sampling, Source, Suffix
from ..isa.ports import BLOCK_ROWS, ROW_BYTES
from ..parameters import N
from .keccak import RING_ENDS, ROUNDS
from .sponge import DIRECT_LIMBS, rate_limbs

#: Mean cycles from a sampler's first limb to its last write, later permutations included.
_SAMPLER_CYCLES = {
    Sampling.UNIFORM: 157,
    Sampling.ETA2: 141,
    Sampling.ETA4: 231,
    Sampling.KEM_UNIFORM: 161,
}


def cycles(
    instruction: data.Const, length: int = 0, field_size: int = 32, permutation: int = ROUNDS
) -> int:
    """Cycles from a `Transfer`'s acceptance until the unit is idle, if nothing stalls it.

    `length` is the command's, and `field_size` the bytes of an `Extent.FIELD`. A sampler counts at
    its mean. A hash begun by an earlier instruction counts as SHAKE256, with its permutations
    shared out evenly over its bytes. Each takes `permutation` cycles.
    """
    t = instruction
    rate = rate_limbs(t.function if t.begin else Function.SHAKE256)
    size = {Extent.FIXED: t.size, Extent.COMMAND: length, Extent.FIELD: field_size}[t.extent]
    beats = max(1, -(-size // ROW_BYTES))
    seed = t.seed_blocks * BLOCK_ROWS

    # One cycle to accept and one to drain; a memory read takes one more to start.
    total = 2 + (seed + 1 if seed else 0) + bool(t.end or t.suffix != Suffix.NONE)

    if t.sampling == Sampling.HINTS:
        return total + size + beats + 2
    if t.sampling == Sampling.KEM_DECODE:
        return total + N // 2 + 2
    if t.source == Source.NONE:
        return total

    if t.source == Source.SPONGE:
        if t.end:
            fill = min(end for end in RING_ENDS if end > seed) - seed - 1 if t.begin else 2
            total += 2 + fill + permutation
        if t.sampling == Sampling.BALL:
            rejections = sum(N / (i + 1) - 1 for i in range(N - t.weight, N))
            moves = t.weight * (t.weight - 1) / (2 * N)
            return total + 11 + round(2 * (t.weight + rejections) + moves)
        if t.sampling != Sampling.NONE:
            return total + _SAMPLER_CYCLES[t.sampling]
        blocks = (beats - 1) // rate if t.end else beats / rate
        pace = 1 + t.to_output
        pause = max(permutation - t.to_output - pace * (rate - DIRECT_LIMBS), 0)
        return total + pace * beats + round(blocks * pause)

    reads = t.source in (Source.MEMORY, Source.COMPARE, Source.SELECT)
    total += reads + beats * (2 if t.source in (Source.COMPARE, Source.SELECT) else 1) + t.to_output
    if t.to_sponge:
        blocks = (seed + beats - 1) // rate if t.begin else beats / rate
        total += round(blocks * (permutation + 1 + reads))
    return total


#: Of the sampling unit's Keccak.
ROUNDS_A_CYCLE = 2

#: Blocks of SHAKE128 that an entry of A takes, unless 25 of their 280 candidates are rejected.
UNIFORM_BLOCKS = 5

#: What an entry of A saves in that unit, if it is offered before the one before is done.
OVERLAP = 9


def sampling_cycles(instruction: data.Const) -> int:
    """Mean cycles from a `Transfer`'s acceptance by the sampling unit until that is idle."""
    block = ROUNDS // ROUNDS_A_CYCLE
    # UNIFORM waits for five blocks and ends in the fourth cycle of the last. The others wait for
    # one, and then take as long as their candidates do.
    sampling = {
        Sampling.UNIFORM: UNIFORM_BLOCKS * block + 4,
        Sampling.ETA2: block + 35,
        Sampling.ETA4: block + 57,
    }
    return instruction.seed_blocks + 7 + sampling[instruction.sampling]
