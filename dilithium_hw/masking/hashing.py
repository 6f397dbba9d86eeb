"""One copy's hashing unit: the plain one, whose sponge and input can also work on shares."""

from collections.abc import Iterable
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out, connect, flipped

from ..hashing.sponge import Sponge
from ..hashing.unit import HashingUnit
from ..isa.instructions import Function, Outlet, Usage
from ..protocol import BEAT_BYTES
from .keccak import MaskedKeccak
from .ports import ChiPort


class MaskedSponge(Sponge):
    """What is public enters copy 0 alone: so copy 1 pads a masked hash with zeros."""

    def __init__(self, functions: Iterable[Function], copy: int, **options: bool) -> None:
        self._copy = copy
        super().__init__(functions, **options)

    def _state(self, rate: int, asic: bool) -> MaskedKeccak:
        return MaskedKeccak(rate, self._copy, asic=asic)

    def elaborate(self, platform: Any) -> Module:
        m = super().elaborate(platform)
        with m.If(self.start & self.keccak.masks):
            m.d.sync += self._paused.eq(1)
        return m

    def _first_padding(self) -> Value:
        byte = super()._first_padding()
        return Mux(self.keccak.masked, 0, byte) if self._copy else byte


class MaskedHashing(HashingUnit):
    """Executes `Transfer` with its modes.

    Members that `HashingUnit` lacks
    --------------------------------
    chi: to the gates between the copies.
    takes_shares: the input is a secret's. Copy 1 must then get zeros in the place of a clear one.
    mask: fresh bits, the same in both copies, which are added to such input.
    outlet, vital: those of the instruction that `o` and `fail` come from.
    """

    chi: Out(ChiPort)
    takes_shares: Out(1)
    mask: In(8 * BEAT_BYTES)
    outlet: Out(Outlet)
    vital: Out(1)

    def __init__(self, usage: Usage, copy: int, *, asic: bool = False) -> None:
        self._copy = copy
        super().__init__(usage, asic=asic)

    def elaborate(self, platform: Any) -> Module:
        m = super().elaborate(platform)
        phase, mover = m.submodules.phases.phase, m.submodules.mover
        t = phase.current
        m.d.comb += [
            self.takes_shares.eq(t.secret & phase.flags.from_input),
            mover.i.payload.data.eq(self.i.payload.data ^ Mux(t.secret, self.mask, 0)),
            self.outlet.eq(t.outlet),
            self.vital.eq(t.vital),
        ]
        if not self._usage.has(masked=1):
            return m

        sponge = m.submodules.sponge
        m.d.comb += sponge.keccak.masks.eq(t.masked)
        connect(m, sponge.keccak.chi, flipped(self.chi))
        if self._copy:
            is_public = Signal()
            with m.If(mover.loaded):
                is_share = Mux(phase.seeding, t.secret_seed, phase.moving & t.secret)
                m.d.sync += is_public.eq(t.masked & ~is_share)
            with m.If(is_public):
                m.d.comb += sponge.i.payload.data.eq(0)
        return m

    def _sponge(self, functions: Iterable[Function], **options: bool) -> Sponge:
        if self._usage.has(masked=1):
            return MaskedSponge(functions, self._copy, **options)
        return super()._sponge(functions, **options)
