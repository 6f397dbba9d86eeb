"""How wide the memories' words are, and how much of one a unit moves in a cycle."""

from dataclasses import dataclass

from ..parameters import N
from .instructions import BLOCK_BYTES

#: No RAM that is wiped is deeper, so one counter wipes them all at once.
DEPTH = 512


@dataclass(frozen=True)
class Geometry:
    """The widths that a unit and a memory must agree on."""

    #: Lanes in a word of the polynomial memory. Each holds a coefficient, or two of ML-KEM.
    word_lanes: int
    #: Lanes that the arithmetic unit and the codec each move in a cycle.
    lanes: int
    #: Bytes in a row of the byte memory, as the codec sees it.
    row_bytes: int
    #: Parts of a word that a sampler can write apart.
    sample_parts: int
    #: The most words in a bank, and the most rows in the byte memory.
    bank_words: int = DEPTH
    rows: int = DEPTH

    @property
    def word_cycles(self) -> int:
        """Cycles that a unit takes over a word."""
        return self.word_lanes // self.lanes

    @property
    def slot_words(self) -> int:
        return N // self.word_lanes

    @property
    def slots(self) -> int:
        """Polynomials in a bank."""
        return self.bank_words // self.slot_words

    @property
    def blocks(self) -> int:
        """Blocks in the byte memory."""
        return self.rows * self.row_bytes // BLOCK_BYTES


TWO_LANES = Geometry(word_lanes=4, lanes=2, row_bytes=8, sample_parts=4)
EIGHT_LANES = Geometry(word_lanes=8, lanes=8, row_bytes=32, sample_parts=1)
