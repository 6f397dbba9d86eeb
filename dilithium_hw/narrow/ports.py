"""How the narrow units reach the memories and each other."""

from amaranth.lib import data, stream

from ..isa.geometry import Geometry
from ..isa.instructions import BANK_SLOTS, BLOCK_BYTES
from ..isa.ports import polynomial_read, polynomial_write, row_read, row_write
from ..parameters import N, Q

#: The sizes are limits. The RAMs are as deep as the programs need.
ONE_LANE = Geometry(
    word_lanes=1,
    lanes=1,
    row_bytes=1,
    sample_parts=1,
    bank_words=BANK_SLOTS * N,
    rows=128 * BLOCK_BYTES,
)

#: No two units use a RAM at once, so there are no turns, and `ready` is always high. Read data is
#: undefined in any cycle but its own.
CoefficientRead = polynomial_read(ONE_LANE)
CoefficientWrite = polynomial_write(ONE_LANE)
ByteRead = row_read(1)
ByteWrite = row_write(1)

#: Bank S is no memory here: a sampled coefficient goes straight to the product that uses it.
Samples = stream.Signature(range(Q))

ByteStream = stream.Signature(8)

#: The last eight bytes that a sink has kept, the latest in the last place.
History = data.ArrayLayout(8, 8)


class Access(data.Struct):
    """What a part of the hashing unit asks of the byte memory. Read data comes in the next cycle,
    and write data is taken then."""

    reads: 1
    writes: 1
    #: The offset counts from the instruction's `other`, not from its `target`.
    other: 1
    offset: 11
