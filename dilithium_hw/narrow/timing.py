"""How long the narrow units take, for the assembler's schedule."""

from amaranth.lib import data

from ..hashing.keccak import LIMB_BYTES
from ..hashing.sponge import rate_limbs
from ..isa.instructions import BLOCK_BYTES, Arithmetic, Extent, Function, Sampling, Source, Suffix
from ..parameters import N, Q
from .phases import SUFFIX_BYTES
from .sponge import BLOCK, PERMUTATION
from .walk import STAGES

#: Cycles from a beat of the arithmetic unit to its write.
WRITE_DELAY = 15

#: Cycles from the codec's last read until its last write.
CODEC_DRAIN = 6

#: The most calculations that can be under way at once.
MOST_PENDING = 1

#: Mean bytes that an entry of A takes, and the cycles from the first of them to the last.
_UNIFORM_BYTES = round(3 * N * 2 ** Q.bit_length() / Q)
_UNIFORM_CYCLES = _UNIFORM_BYTES // BLOCK * PERMUTATION + _UNIFORM_BYTES % BLOCK


def latency(calculation: data.Const) -> int:
    """Cycles from its acceptance until `pending` falls, if its first sample is waiting."""
    beats = {
        Arithmetic.NTT: N * STAGES,
        Arithmetic.INTT: N * STAGES + 4 * N,
        Arithmetic.MULTIPLY: 2 * N,
        Arithmetic.ACCUMULATE: _UNIFORM_CYCLES,
    }
    return 2 + beats[calculation.operation] + WRITE_DELAY


#: The unit takes no instruction while another is under way.
occupancy = latency


def gap(previous: data.Const, following: data.Const) -> int:
    return 0


def may_follow(previous: data.Const, following: data.Const) -> bool:
    return True


def coding_cycles(coding: data.Const) -> int:
    """Cycles from its acceptance until the codec is idle."""
    return 1 + BLOCK_BYTES * coding.in_bits + CODEC_DRAIN


def transfer_cycles(t: data.Const, length: int = 0, field_size: int = 32) -> int:
    """Mean cycles from a `Transfer`'s acceptance until the unit is idle, if nothing stalls it.

    The arguments and the guesses are those of `hashing.timing.cycles`.
    """
    rate = LIMB_BYTES * rate_limbs(t.function if t.begin else Function.SHAKE256)
    size = {Extent.FIXED: t.size, Extent.COMMAND: length, Extent.FIELD: field_size}[t.extent]
    prelude = BLOCK_BYTES * t.seed_blocks + SUFFIX_BYTES * (t.suffix != Suffix.NONE)
    # A cycle to accept, and two for each phase.
    total = 7 + 2 * prelude
    if t.end:  # The block is filled up, goes in, and comes out again.
        total += BLOCK - (prelude if t.begin else rate // 2) + PERMUTATION + LIMB_BYTES

    if t.sampling == Sampling.UNIFORM:
        return total + _UNIFORM_CYCLES
    if t.sampling == Sampling.BALL:
        rejections = sum(N / (i + 1) - 1 for i in range(N - t.weight, N))
        return total + 8 + round(4 * t.weight + 2 * rejections)
    if t.sampling == Sampling.HINTS:
        return total + (3 + 3 * t.weight // (t.size - t.weight) if t.nonce_low else 0)

    pace = 1 if t.extent == Extent.FIELD else 4 if t.source == Source.COMPARE else 2
    if t.to_sponge or t.source == Source.SPONGE:
        least = pace * rate + LIMB_BYTES + (BLOCK - rate) * t.to_sponge
        pause = max(least, PERMUTATION) - pace * rate
        total += size // rate * pause if t.end else (prelude + size) * pause // rate
    return total + pace * size
