"""Keccak-f[1600], folded to eight slices a cycle."""

from functools import reduce
from operator import xor
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..codec.logic import choose, named
from ..hashing.keccak import LIMB_BITS, LIMB_BYTES, LIMBS, rho_offsets

#: Limbs of the widest rate.
OPEN_LIMBS = 21


class FoldedKeccak(wiring.Component):
    """The state, as 200 shift registers of eight bits: one *track* for each bit of a limb's bytes.

    A *pass* is eight steps, each of which takes one byte of every limb out at the head and puts
    one back at the tail. A round is cut after theta. A pass with `starts` applies theta, and the
    pass after it begins with the rest of that round. So a permutation is 25 passes, of which the
    first and the last are half empty, and serve for input and output too.

    Rho needs no cycle, and one multiplexer for each track. Rotating by r bits moves a track to
    another, which is wiring, and brings its last d bits forward. Those are tapped d places from
    the tail, while the rest of the track waits for d steps.

    Members
    -------
    clear: zero the state, and go to the start of a pass.
    step, column: move on by one byte; how many steps of this pass are done.
    starts: this pass applies theta. It must hold through the pass.
    finishes: this pass applies rho, pi and chi, and adds `constant` for iota.
    limb, o: a limb, and its byte in this step, before theta.
    adds, i: add this byte to it. Only `last_limbs` may take one in a pass with `starts`.
    """

    clear: In(1)
    step: In(1)
    column: Out(range(LIMB_BYTES))
    starts: In(1)
    finishes: Out(1)
    constant: In(8)
    limb: In(range(OPEN_LIMBS))
    o: Out(8)
    adds: In(1)
    i: In(8)

    def __init__(self, last_limbs: set[int]) -> None:
        self._last_limbs = last_limbs
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # Bit 0 of a track is its head.
        tracks = [
            [Signal(LIMB_BYTES, name=f"limb{n}_track{bit}") for bit in range(8)]
            for n in range(LIMBS)
        ]
        ending = named(m, self.column == LIMB_BYTES - 1, "ending")
        # Bit d: a track that brings d bits forward is still giving those.
        waiting = Signal(LIMB_BYTES)
        with m.If(self.step):
            m.d.sync += [self.column.eq(self.column + 1), waiting[2:].eq(waiting[1:])]
            m.d.sync += waiting[1].eq(0)
            with m.If(ending):
                m.d.sync += [self.finishes.eq(self.starts), waiting[1:].eq(-self.starts)]

        limbs = self._finish_round(m, tracks, waiting)
        open_limbs = max(self._last_limbs) + 1
        m.d.comb += self.o.eq(choose(self.limb, dict(enumerate(limbs[:open_limbs]))))

        def absorbing(n: int) -> Value:
            return Mux(named(m, self.adds & (self.limb == n), f"chosen{n}"), self.i, 0)

        # Elsewhere the byte is added beside theta's terms, where a LUT has inputs to spare.
        for n in self._last_limbs:
            limbs[n] = named(m, limbs[n] ^ absorbing(n), f"absorbed{n}")
        effects, wrapped = self._theta(m, limbs, ending)
        for n, limb in enumerate(limbs):
            byte = limb ^ effects[n % 5]
            if n < open_limbs and n not in self._last_limbs:
                byte ^= absorbing(n)
            byte = named(m, byte, f"tail{n}")
            for bit, track in enumerate(tracks[n]):
                ahead = _brought_forward(n, bit)
                shifted = Cat(track[1] ^ (wrapped[n % 5] if bit == 0 else 0), track[2:], byte[bit])
                with m.If(self.step):
                    m.d.sync += track[LIMB_BYTES - ahead :].eq(shifted[LIMB_BYTES - ahead :])
                with m.If(self.step & ~waiting[ahead] if ahead else self.step):
                    m.d.sync += track[: LIMB_BYTES - ahead].eq(shifted)

        with m.If(self.clear):
            m.d.sync += [self.column.eq(0), self.finishes.eq(0), waiting.eq(0)]
            m.d.sync += [track.eq(0) for limb in tracks for track in limb]
        return m

    def _finish_round(self, m: Module, tracks: list[list[Signal]], waiting: Signal) -> list[Any]:
        """This step's byte of each limb: after rho, pi, chi and iota, or as it is."""
        moved = {}
        for (x, y), offset in rho_offsets().items():
            bits = []
            for bit, track in enumerate(tracks[x + 5 * y]):
                ahead = _brought_forward(x + 5 * y, bit)
                bits.append(Mux(waiting[ahead], track[-ahead], track[0]) if ahead else track[0])
            moved[y, (2 * x + 3 * y) % 5] = named(m, Cat(bits).rotate_left(offset), f"rho{x}{y}")

        limbs: list[Any] = []
        for y, x in (divmod(n, 5) for n in range(LIMBS)):
            chi = moved[x, y] ^ (~moved[(x + 1) % 5, y] & moved[(x + 2) % 5, y])
            heads = Cat(track[0] for track in tracks[x + 5 * y])
            byte = Mux(self.finishes, chi if limbs else chi ^ self.constant, heads)
            limbs.append(named(m, byte, f"chi{x}{y}"))
        return limbs

    def _theta(self, m: Module, limbs: list[Any], ending: Value) -> tuple[list[Any], list[Any]]:
        """For each x, what theta adds to this step's bytes, and what it adds to slice 0.

        Slice 0 needs the parity of slice 63, so it gets that in the last step, at the head.
        """
        parity = [
            named(m, Mux(self.starts, reduce(xor, limbs[x::5]), 0), f"parity{x}") for x in range(5)
        ]
        carried = Signal(5)
        with m.If(self.step):
            m.d.sync += carried.eq(Mux(ending, 0, Cat(byte[-1] for byte in parity)))
        with m.If(self.clear):
            m.d.sync += carried.eq(0)
        right = [(x + 1) % 5 for x in range(5)]
        effects = [parity[x - 1] ^ Cat(carried[r], parity[r][:-1]) for x, r in enumerate(right)]
        return effects, [parity[r][-1] & ending for r in right]


def _brought_forward(limb: int, bit: int) -> int:
    """How many bits at the end of a track rho turns round to the start of the limb."""
    return (rho_offsets()[limb % 5, limb // 5] + bit) % LIMB_BITS // 8
