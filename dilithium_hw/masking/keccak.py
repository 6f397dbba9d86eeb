"""Keccak-f[1600] on two shares, with the domain-oriented chi of Gross, Schaffenrath and Mangard,
"Higher-Order Side-Channel Protected Implementations of Keccak" (2017), a plane at a time."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..hashing.keccak import LIMB_BITS, ROUNDS, Keccak, chi, linear_layer
from ..logic.boundary import keep_apart
from .ports import PLANE_BITS, ChiPort

_PLANES = 5

#: A masked round has a cycle for theta, rho and pi, and one for the chi of each plane.
ROUND_CYCLES = 1 + _PLANES

#: Before a masked hash absorbs, each plane takes its share of zero.
SHARING_CYCLES = _PLANES


class MaskedKeccak(Keccak):
    """One copy's Keccak. Unmasked it is the plain one; masked it holds a share of the state.

    In each of chi's cycles the planes move down, and the lowest comes back on top through the plain
    chi of its own share. The products with the other share follow in `chi.cross`, so the top plane
    is always read with that added. No ring of SHAKE256's rate reaches it.

    Members that `Keccak` lacks
    ---------------------------
    masks: with `clear`, the state is to be masked. `busy` then rises for `SHARING_CYCLES`.
    masked: it is.
    """

    def __init__(self, rate: int, copy: int, *, asic: bool = False) -> None:
        self._copy = copy
        self._shifting, self._iota = Signal(name="shifting"), Signal(name="iota")
        self._loads_plane = Signal(name="loads_plane")
        super().__init__(rate, asic=asic, masks=In(1), masked=Out(1), chi=Out(ChiPort))

    def elaborate(self, platform: Any) -> Module:
        m = super().elaborate(platform)
        with m.If(self.clear):
            m.d.sync += [self.masked.eq(self.masks), self.busy.eq(self.masks)]
        return m

    def _count(self, m: Module, number: Signal) -> None:
        shifting = self._shifting
        sharing = Signal()
        phase = Signal(range(ROUND_CYCLES))
        steps = self.busy & self.masked
        last = phase == ROUND_CYCLES - 1
        m.d.comb += [
            self._loads_plane.eq(steps & ~last & ~self.clear),
            self.chi.load.eq(shifting & ~self.clear),
            self.chi.hold.eq(self.masked & ~self.busy & ~self.clear),
        ]
        next_is_last = steps & (phase == ROUND_CYCLES - 2) & ~self.clear
        ends = Mux(self.masked, next_is_last & (sharing | (number == ROUNDS - 1)), 0)
        ends |= self.busy & ~self.masked & (number == ROUNDS - 2) & ~self.clear
        m.d.sync += [
            self.ending.eq(ends),
            shifting.eq(self._loads_plane),
            phase.eq(Mux(self._loads_plane, phase + 1, 0)),
            # The first plane is finished, and back at the bottom, in a round's last cycle.
            self._iota.eq(~self.masked | (next_is_last & ~sharing & (self._copy == 0))),
        ]
        with m.If(~self.busy):
            m.d.sync += [number.eq(0), self.busy.eq(self.start), sharing.eq(0)]
        with m.Elif(~self.masked | last):
            m.d.sync += [number.eq(number + 1), self.busy.eq(~self.ending)]
        with m.If(self.clear):
            m.d.sync += [part.eq(self.masks) for part in (sharing, shifting, phase)]
            m.d.sync += self._iota.eq(0)

    def _round(self, m: Module, limbs: list[Signal], constant: Value) -> list[Value]:
        top = [Signal(LIMB_BITS, name=f"top{x}") for x in range(5)]
        for x, limb in enumerate(top):
            m.d.comb += limb.eq(limbs[x - 5] ^ self.chi.cross.word_select(x, LIMB_BITS))
        state = [*limbs[:-5], *top]

        # The planes move before chi, where each LUT has inputs to spare.
        moved = [Signal(LIMB_BITS, name=f"moved{n}") for n in range(len(state))]
        linear, lowered = linear_layer(m, state, asic=self._asic), [*state[5:], *state[:5]]
        for wire, *choices in zip(moved, lowered, linear, strict=True):
            m.d.comb += wire.eq(Mux(self._shifting, *choices))
        # The other copy's gates read this and never the state: a ring that turns would show one of
        # them both shares of a limb, in successive cycles.
        m.d.sync += self.chi.plane.eq(Mux(self._loads_plane, Cat(moved[:5]), 0))

        through = [~self.masked] * (len(state) - 5) + [~self.masked | self._shifting] * 5
        result = [Mux(*choices) for choices in zip(through, chi(moved), moved, strict=True)]
        return [result[0] ^ Mux(self._iota, constant, 0), *result[1:]]

    def _flips(self) -> Value:
        return Mux(self.masked, 0, self.flip) if self._copy else self.flip


class ChiGates(wiring.Component):
    """Where the two Keccaks meet. Each product of two shares gets a mask before its register."""

    zero: In(ChiPort)
    one: In(ChiPort)
    masks: In(PLANE_BITS)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for n, (own, other) in enumerate([(self.zero, self.one), (self.one, self.zero)]):
            m.submodules[f"gates{n}"] = gates = keep_apart(Module())
            product = Signal(PLANE_BITS)
            cross = Signal(PLANE_BITS, reset_less=True)
            near, far = own.plane.rotate_right(LIMB_BITS), other.plane.rotate_right(2 * LIMB_BITS)
            gates.d.comb += [product.eq(near & far), own.cross.eq(cross)]
            with gates.If(own.load):
                gates.d.sync += cross.eq(product ^ self.masks)
            with gates.Elif(~own.hold):
                gates.d.sync += cross.eq(0)
        return m
