"""The sponge of FIPS 202, a byte at a time."""

from collections.abc import Collection
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..codec.logic import choose
from ..hashing.keccak import LIMB_BYTES, ROUNDS, round_constants
from ..hashing.sponge import rate_limbs
from ..isa.instructions import Function
from .keccak import FoldedKeccak
from .ports import ByteStream

#: Cycles between one block's last byte and the next one's first. The passes of those two bytes'
#: limbs hold the other round between them.
PAUSE = (ROUNDS - 1) * LIMB_BYTES

#: The number of the first pass of that pause. Its last is followed by limb 0.
_FIRST_ROUND = 32 - (ROUNDS - 1)


class ByteSponge(wiring.Component):
    """Absorbs or gives one byte a cycle, with a `PAUSE` after each block.

    Members
    -------
    begin, function: empty the sponge, whatever it is doing, and start on one of `functions`.
    i: the message.
    end: pad. One cycle high, after the last byte has been taken.
    o: the digest, straight from the state's logic. It never ends.
    """

    begin: In(1)
    function: In(Function)
    i: In(ByteStream)
    end: In(1)
    o: Out(ByteStream)

    def __init__(self, functions: Collection[Function]) -> None:
        self._last_limbs = {function.value: rate_limbs(function) - 1 for function in functions}
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.keccak = keccak = FoldedKeccak(set(self._last_limbs.values()))
        function = Signal(Function)
        last_limb = choose(function.as_value(), self._last_limbs)
        # With `is_open` the pass's limb, and otherwise its round.
        number, is_open = Signal(5), Signal(init=1)
        # After `end`: no byte of padding is in yet; one is; the block is complete.
        ending, padding, squeezing = Signal(), Signal(), Signal()
        last_column = keccak.column == LIMB_BYTES - 1
        pads = ending | padding

        domain = Mux(function.as_value()[1], 0x06, 0x1F)
        pad = Mux(ending, domain, 0) | (keccak.starts & last_column) << 7
        m.d.comb += [
            keccak.clear.eq(self.begin),
            keccak.step.eq(~is_open | pads | Mux(squeezing, self.o.ready, self.i.valid)),
            keccak.constant.eq(self._iota(number, keccak.column)),
            keccak.limb.eq(number),
            keccak.adds.eq(is_open & ~squeezing),
            keccak.i.eq(Mux(pads, pad, self.i.payload)),
            self.i.ready.eq(is_open),
            self.o.valid.eq(is_open & squeezing),
            self.o.payload.eq(keccak.o),
        ]

        with m.If(ending & is_open):
            m.d.sync += [ending.eq(0), padding.eq(1)]
        with m.If(keccak.step & last_column):
            with m.If(is_open & keccak.starts):
                m.d.sync += [number.eq(_FIRST_ROUND), is_open.eq(0), padding.eq(0)]
                m.d.sync += squeezing.eq(squeezing | pads)
            with m.Elif(is_open & pads):  # Zeros would change nothing in the limbs between.
                m.d.sync += [number.eq(last_limb), keccak.starts.eq(1)]
            with m.Else():
                m.d.sync += Cat(number, is_open).eq(Cat(number, is_open) + 1)
                m.d.sync += keccak.starts.eq(Mux(is_open, number == last_limb - 1, ~number.all()))
        with m.If(self.end):
            m.d.sync += ending.eq(1)
        with m.If(self.begin):
            m.d.sync += [function.eq(self.function), number.eq(0), is_open.eq(1)]
            m.d.sync += Cat(keccak.starts, ending, padding, squeezing).eq(0)
        return m

    @staticmethod
    def _iota(number: Signal, column: Signal) -> Any:
        """This column's byte of the constant of the round that this pass finishes, if any."""
        constants = {(_FIRST_ROUND + n) % 32: c for n, c in enumerate(round_constants())}
        constant = choose(number, {n: Const(c, 8 * LIMB_BYTES) for n, c in constants.items()})
        used = sum(1 << 2**j - 1 for j in range(7))
        return (constant & used).word_select(column, 8)
