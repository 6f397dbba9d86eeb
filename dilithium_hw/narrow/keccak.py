"""Keccak-f[1600], folded to eight slices a cycle."""

from functools import reduce
from operator import xor
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..codec.logic import named
from ..hashing.keccak import LIMB_BITS, LIMB_BYTES, LIMBS, RING_ENDS, rho_offsets

#: Limbs of the widest rate, and one byte of each.
RATE_LIMBS = RING_ENDS[-1]
Column = data.ArrayLayout(8, RATE_LIMBS)


class FoldedKeccak(wiring.Component):
    """The state, as 200 shift registers of eight bits: one *track* for each bit of a limb's bytes.

    A *pass* is eight steps, each of which takes one byte of every limb out at the head and puts
    one back at the tail. Rho needs whole limbs, so the state is kept just before it: a pass does
    rho, pi, chi and iota of one round, and theta of the next. Blocks go in and out between the two.

    Rho takes no cycle, and one multiplexer for each track. Rotating by r bits moves a track to
    another, which is wiring, and brings its last d bits forward. Those are tapped d places from
    the tail, while the rest of the track waits for d steps.

    Members
    -------
    clear: zero the state, and go to the start of a pass.
    step, column: move on by one byte; how many steps of this pass are done.
    constant: this step's byte of what iota adds.
    absorbs, i: add these bytes after iota.
    o: the bytes that then go to theta.
    """

    clear: In(1)
    step: In(1)
    column: Out(range(LIMB_BYTES))
    constant: In(8)
    absorbs: In(1)
    i: In(Column)
    o: Out(Column)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # Bit 0 of a track is its head.
        tracks = [
            [Signal(LIMB_BYTES, name=f"limb{n}_track{bit}") for bit in range(8)]
            for n in range(LIMBS)
        ]
        # Bit d: a track that brings d bits forward is still giving those.
        waiting = Signal(LIMB_BYTES, init=0b1111_1110)
        ending = ~waiting[-1]
        with m.If(self.step):
            m.d.sync += self.column.eq(self.column + 1)
            m.d.sync += waiting.eq(Mux(ending, waiting.init, waiting << 1))

        limbs = self._finish_round(m, tracks, waiting)
        m.d.comb += self.o.eq(Cat(limbs[:RATE_LIMBS]))
        effects, wrapped = self._theta(m, limbs, ending)
        for n, limb in enumerate(limbs):
            byte = named(m, limb ^ effects[n % 5], f"tail{n}")
            for bit, track in enumerate(tracks[n]):
                ahead = _brought_forward(n, bit)
                shifted = Cat(track[1] ^ (wrapped[n % 5] if bit == 0 else 0), track[2:], byte[bit])
                with m.If(self.step):
                    m.d.sync += track[LIMB_BYTES - ahead :].eq(shifted[LIMB_BYTES - ahead :])
                with m.If(self.step & ~waiting[ahead] if ahead else self.step):
                    m.d.sync += track[: LIMB_BYTES - ahead].eq(shifted)

        with m.If(self.clear):
            m.d.sync += [self.column.eq(0), waiting.eq(waiting.init)]
            m.d.sync += [track.eq(0) for limb in tracks for track in limb]
        return m

    def _finish_round(self, m: Module, tracks: list[list[Signal]], waiting: Signal) -> list[Any]:
        """This step's byte of each limb after rho, pi, chi and iota, with the block's added."""
        moved = {}
        for (x, y), offset in rho_offsets().items():
            bits = []
            for bit, track in enumerate(tracks[x + 5 * y]):
                ahead = _brought_forward(x + 5 * y, bit)
                bits.append(Mux(waiting[ahead], track[-ahead], track[0]) if ahead else track[0])
            moved[y, (2 * x + 3 * y) % 5] = named(m, Cat(bits).rotate_left(offset), f"rho{x}{y}")

        limbs = []
        for n in range(LIMBS):
            y, x = divmod(n, 5)
            byte = moved[x, y] ^ (~moved[(x + 1) % 5, y] & moved[(x + 2) % 5, y])
            if n == 0:
                byte ^= self.constant
            if n < RATE_LIMBS:
                byte ^= Mux(self.absorbs, self.i[n], 0)
            limbs.append(named(m, byte, f"chi{x}{y}"))
        return limbs

    def _theta(self, m: Module, limbs: list[Any], ending: Value) -> tuple[list[Any], list[Any]]:
        """For each x, what theta adds to this step's bytes, and what it adds to slice 0.

        Slice 0 needs the parity of slice 63, so it gets that in the last step, at the head.
        """
        parity = [named(m, reduce(xor, limbs[x::5]), f"parity{x}") for x in range(5)]
        carried = Signal(5)
        with m.If(self.clear | (self.step & ending)):
            m.d.sync += carried.eq(0)
        with m.Elif(self.step):
            m.d.sync += carried.eq(Cat(byte[-1] for byte in parity))
        right = [(x + 1) % 5 for x in range(5)]
        effects = [parity[x - 1] ^ Cat(carried[r], parity[r][:-1]) for x, r in enumerate(right)]
        return effects, [parity[r][-1] & ending for r in right]


def _brought_forward(limb: int, bit: int) -> int:
    """How many bits at the end of a track rho turns round to the start of the limb."""
    return (rho_offsets()[limb % 5, limb // 5] + bit) % LIMB_BITS // 8
