"""The sponge of FIPS 202, a byte at a time."""

from collections.abc import Collection
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..codec.logic import choose
from ..hashing.keccak import LIMB_BITS, LIMB_BYTES, ROUNDS, round_constants
from ..hashing.sponge import rate_limbs
from ..isa.instructions import Function
from .keccak import RATE_LIMBS, Column, FoldedKeccak
from .ports import ByteStream

#: Cycles of a permutation, which is the least that a block takes.
PERMUTATION = ROUNDS * LIMB_BYTES

#: Bytes of the block register. Every function's block goes all the way through it.
BLOCK = RATE_LIMBS * LIMB_BYTES


class BlockRegister(wiring.Component):
    """A block on its way in or out, while the state is permuted: one long shift register of bytes.

    With `exchanges` it is cut at each limb, whose bytes leave at `o` while those of `i` come in.
    """

    shifts: In(1)
    byte: In(8)
    exchanges: In(1)
    i: In(Column)
    o: Out(Column)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        shape = data.ArrayLayout(8, LIMB_BYTES)
        limbs = [Signal(shape, name=f"limb{n}") for n in range(RATE_LIMBS)]
        m.d.comb += self.o.eq(Cat(limb[0] for limb in limbs))
        with m.If(self.shifts | self.exchanges):
            for limb, made, behind in zip(limbs, self.i, [*self.o[1:], self.byte], strict=True):
                m.d.sync += limb.eq(Cat(limb[1:], Mux(self.exchanges, made, behind)))
        return m


class ByteSponge(wiring.Component):
    """Absorbs or gives one byte a cycle, and one block in each `PERMUTATION`.

    Members
    -------
    begin, function: empty the sponge, whatever it is doing, and start on one of `functions`.
    i: the message.
    end: pad. One cycle high, after the last byte has been taken.
    o: the digest. It never ends.
    """

    begin: In(1)
    function: In(Function)
    i: In(ByteStream)
    end: In(1)
    o: Out(ByteStream)

    def __init__(self, functions: Collection[Function]) -> None:
        self._rates = {function.value: LIMB_BYTES * rate_limbs(function) for function in functions}
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.keccak = keccak = FoldedKeccak()
        m.submodules.block = block = BlockRegister()
        function = Signal(2)
        count = Signal(range(BLOCK + 1))
        # The register waits for the state; it takes zeros, past the rate; it holds output.
        is_due = Signal()
        filling = Signal()
        squeezing = Signal()
        # After `end`: no byte of padding is in yet; one is.
        ending = Signal()
        padding = Signal()
        pads = ending | padding
        exchanged = self._permute(m, keccak, block, is_due)

        at_rate = choose(function, {key: count == rate - 1 for key, rate in self._rates.items()})
        pad = Mux(ending, Mux(function[1], 0x06, 0x1F), 0) | at_rate << 7
        m.d.comb += [
            keccak.absorbs.eq(block.exchanges & ~squeezing),
            block.shifts.eq(~is_due & Mux(squeezing, self.o.ready, pads | filling | self.i.valid)),
            block.byte.eq(Mux(filling, 0, Mux(pads, pad, self.i.payload))),
            self.i.ready.eq(~is_due & ~filling),
            self.o.valid.eq(squeezing & ~is_due),
            self.o.payload.eq(block.o[0]),
        ]
        with m.If(block.shifts):
            m.d.sync += [count.eq(count + 1), filling.eq(filling | at_rate)]
            m.d.sync += is_due.eq(Mux(squeezing, at_rate, count == BLOCK - 1))
            with m.If(ending & ~filling):
                m.d.sync += [ending.eq(0), padding.eq(1)]
        with m.If(self.end):
            m.d.sync += ending.eq(1)
        with m.If(exchanged):
            m.d.sync += [is_due.eq(padding), squeezing.eq(squeezing | padding)]
            m.d.sync += Cat(count, filling, padding).eq(0)
        with m.If(self.begin):
            m.d.sync += function.eq(self.function)
            m.d.sync += Cat(count, is_due, filling, squeezing, ending, padding).eq(0)
        return m

    def _permute(self, m: Module, keccak: FoldedKeccak, block: BlockRegister, is_due: Any) -> Any:
        """Each exchange is the first pass of a permutation. Gives the last cycle of that pass."""
        # The round that this pass finishes. Before the first exchange there is none.
        number = Signal(range(ROUNDS + 1), init=ROUNDS)
        at_rest = Signal(init=1)
        constants = {n: Const(c, LIMB_BITS) for n, c in enumerate([*round_constants(), 0])}
        pass_ends = keccak.step & (keccak.column == LIMB_BYTES - 1)
        m.d.comb += [
            keccak.clear.eq(self.begin),
            keccak.step.eq(~at_rest | is_due),
            keccak.constant.eq(choose(number, constants).word_select(keccak.column, 8)),
            keccak.i.eq(block.o),
            block.i.eq(keccak.o),
            block.exchanges.eq(at_rest & is_due),
        ]
        with m.If(pass_ends):
            m.d.sync += [number.eq(Mux(at_rest, 0, number + 1)), at_rest.eq(number == ROUNDS - 2)]
        with m.If(self.begin):
            m.d.sync += [number.eq(ROUNDS), at_rest.eq(1)]
        return pass_ends & at_rest
