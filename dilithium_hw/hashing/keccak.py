"""Keccak-f[1600] (FIPS 202): its round, and a state that runs one round a cycle."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from operator import xor

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Member, Out

#: A *limb* is what FIPS 202 calls a lane: here that word means a part of a memory's word.
LIMB_BYTES = 8
LIMB_BITS = 8 * LIMB_BYTES
LIMBS = 25
ROUNDS = 24

#: Where each ring of limbs ends. The last three are the rates of FIPS 202; the first two are just
#: past a seed of 32 and of 64 bytes, so that padding one takes no further cycle.
RING_ENDS = (5, 9, 17, 21)


def round_constants() -> list[int]:
    """What iota adds in each round: Algorithms 5 and 6."""
    constants, lfsr = [], 1
    for _ in range(ROUNDS):
        constant = 0
        for j in range(7):
            constant |= (lfsr & 1) << (2**j - 1)
            lfsr = (lfsr << 1) ^ (0x171 if lfsr & 0x80 else 0)
        constants.append(constant)
    return constants


def rho_offsets() -> dict[tuple[int, int], int]:
    """Algorithm 2."""
    offsets, (x, y) = {(0, 0): 0}, (1, 0)
    for t in range(LIMBS - 1):
        offsets[x, y] = (t + 1) * (t + 2) // 2 % LIMB_BITS
        x, y = y, (2 * x + 3 * y) % 5
    return offsets


def linear_layer(m: Module, limbs: Sequence[Value], *, asic: bool = False) -> list[Value]:
    """The 25 limbs after theta, rho and pi, as logic in `m`. Limb (x, y) is at x + 5y.

    Theta adds two parities to each bit. With `asic` a column shares their sum, which saves gates;
    otherwise each bit adds both, which one LUT does at no cost, and the sums need no LUTs.
    """

    def wire(name: str, value: Value) -> Signal:
        signal = Signal(LIMB_BITS, name=name)
        m.d.comb += signal.eq(value)
        return signal

    parity = [wire(f"parity{x}", reduce(xor, limbs[x::5])) for x in range(5)]
    addends = [[parity[x - 1], parity[(x + 1) % 5].rotate_left(1)] for x in range(5)]
    if asic:
        addends = [[wire(f"effect{x}", left ^ right)] for x, (left, right) in enumerate(addends)]
    moved = {}
    for (x, y), offset in rho_offsets().items():
        theta = wire(f"theta{x}{y}", reduce(xor, addends[x], limbs[x + 5 * y]))
        moved[y, (2 * x + 3 * y) % 5] = theta.rotate_left(offset)
    return [moved[x, y] for y in range(5) for x in range(5)]


def chi(limbs: Sequence[Value]) -> list[Value]:
    planes = [limbs[y : y + 5] for y in range(0, LIMBS, 5)]
    return [plane[x] ^ (~plane[x - 4] & plane[x - 3]) for plane in planes for x in range(5)]


def keccak_round(
    m: Module, limbs: Sequence[Value], constant: Value, *, asic: bool = False
) -> list[Value]:
    """The 25 limbs after one round. `asic` is as for `linear_layer`."""
    first, *others = chi(linear_layer(m, limbs, asic=asic))
    return [first ^ constant, *others]


class Keccak(wiring.Component):
    """One 1,600-bit state, permuted in `ROUNDS` cycles, and reached through rotating rings.

    The first `rate` limbs form rings that end at `RING_ENDS`. When a ring turns, each limb takes
    the next one's value, and the last takes the first's plus `data`. A full turn therefore absorbs
    or reveals all of the ring's limbs and leaves them in place, with no wide multiplexer. Each of
    a ring's eight byte columns turns by itself, so input need not be aligned with the limbs.
    `asic` is as for `linear_layer`.

    Members
    -------
    clear: zero the state and abandon any permutation.
    start: run the rounds, from the next cycle on.
    busy: a round runs in this cycle; `turn` and `flip` are ignored.
    ending: that round is the last.
    turn: for each ring, the byte columns that turn.
    data: what they absorb.
    flip: for each ring, invert its last bit, after any turn. This ends a block's padding.
    heads: each ring's first limb.
    """

    def __init__(self, rate: int = RING_ENDS[-1], *, asic: bool = False, **ports: Member) -> None:
        if rate not in RING_ENDS:
            raise ValueError(f"the rate must be one of {RING_ENDS} limbs, not {rate!r}")
        self.rings = [range(*ends) for ends in pairwise((0, *RING_ENDS)) if ends[1] <= rate]
        self._asic = asic
        count = len(self.rings)
        super().__init__(
            {
                "clear": In(1),
                "start": In(1),
                "busy": Out(1),
                "ending": Out(1),
                "turn": In(data.ArrayLayout(LIMB_BYTES, count)),
                "data": In(LIMB_BITS),
                "flip": In(count),
                "heads": Out(data.ArrayLayout(LIMB_BITS, count)),
                **ports,
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        limbs = [Signal(LIMB_BITS, name=f"limb{n}") for n in range(LIMBS)]
        number = Signal(range(ROUNDS))
        constant = Signal(LIMB_BITS)
        m.d.comb += constant.eq(Array(Const(c, LIMB_BITS) for c in round_constants())[number])
        permuted, flips = self._round(m, limbs, constant), self._flips()
        self._count(m, number)

        for r, ring in enumerate(self.rings):
            members = [limbs[n] for n in ring]
            m.d.comb += self.heads[r].eq(members[0])
            turned = [*members[1:], members[0] ^ self.data]
            following = [Signal(LIMB_BITS, name=f"following{n}") for n in ring]
            for n, value, source in zip(ring, following, turned, strict=True):
                m.d.comb += value.eq(Mux(self.busy, permuted[n], source))
            for column in range(LIMB_BYTES):
                with m.If(self.busy | self.turn[r][column]):
                    for limb, value in zip(members, following, strict=True):
                        m.d.sync += limb.word_select(column, 8).eq(value.word_select(column, 8))
            with m.If(flips[r] & ~self.busy):
                m.d.sync += members[-1][-1].eq(~Mux(self.turn[r][-1], turned[-1], members[-1])[-1])

        capacity = self.rings[-1].stop
        with m.If(self.busy):
            m.d.sync += Cat(limbs[capacity:]).eq(Cat(permuted[capacity:]))
        with m.If(self.clear):
            m.d.sync += [self.busy.eq(0), *(limb.eq(0) for limb in limbs)]
        return m

    def _count(self, m: Module, number: Signal) -> None:
        """Drive `busy`, `ending` and the round's number."""
        m.d.sync += self.ending.eq(self.busy & (number == ROUNDS - 2) & ~self.clear)
        with m.If(self.busy):
            m.d.sync += [number.eq(number + 1), self.busy.eq(~self.ending)]
        with m.Else():
            m.d.sync += [number.eq(0), self.busy.eq(self.start)]

    def _round(self, m: Module, limbs: list[Signal], constant: Value) -> list[Value]:
        """What the limbs become in a cycle with `busy` high."""
        return keccak_round(m, limbs, constant, asic=self._asic)

    def _flips(self) -> Value:
        return self.flip
