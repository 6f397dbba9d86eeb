"""One of a hardened core's two copies: a whole controller, datapath and vault."""

from dataclasses import replace
from typing import Any

from amaranth import Cat, Module, ResetInserter
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..features import Features
from ..isa.instructions import Outlet
from ..logic.boundary import keep_apart
from ..machine.assembler import Listing
from ..masking.generator import Seeder, Seeding
from ..masking.ports import ChiPort, GadgetPort
from ..protocol import BEAT_BYTES, CoreSignature, forward_ports
from .assembly import add_parts
from .controller import WITNESS_BITS, Controller, show_witness
from .datapath import Datapath

#: What the guard sees of a copy beside a core's ports.
WATCHED = {
    #: Registers that are the same in both copies, whatever the shares.
    "witness": Out(3 * WITNESS_BITS),
    #: A check that only a fault can fail has failed.
    "alarm": Out(1),
    #: How the beat on `o` is to leave.
    "outlet": Out(Outlet),
}

CopySignature = wiring.Signature({**CoreSignature(wiped_port=True).members, **WATCHED})

_SHARED = {
    "chi": Out(ChiPort),
    "gadgets": Out(GadgetPort),
    #: Fresh in every cycle, and the same in both copies.
    "mask": In(8 * BEAT_BYTES),
}


class ShareDatapath(Datapath):
    """A datapath of masked units, with their further ports."""

    def __init__(self, listing: Listing) -> None:
        super().__init__(
            listing, **_SHARED, **WATCHED | {"witness": Out(WITNESS_BITS)}, takes_shares=Out(1)
        )

    def elaborate(self, platform: Any) -> Module:
        m = super().elaborate(platform)
        sequencer, hashing = m.submodules.sequencer, m.submodules.hashing
        checkers = [hashing]
        connect(m, hashing.chi, flipped(self.chi))
        if self.has_polynomials:
            checkers.append(m.submodules.codec)
            connect(m, m.submodules.codec.gadgets, flipped(self.gadgets))
        state = sequencer.pc, sequencer.counter, sequencer.failed, sequencer.unfinished
        show_witness(m, self.witness, *state)
        m.d.comb += [
            hashing.mask.eq(self.mask),
            self.takes_shares.eq(hashing.takes_shares),
            self.outlet.eq(hashing.outlet),
            sequencer.fail.eq(Cat(unit.fail & ~unit.vital for unit in checkers).any()),
        ]
        m.d.sync += self.alarm.eq(Cat(unit.fail & unit.vital for unit in checkers).any())
        return m


class Copy(wiring.Component):
    """A core that computes on share `number` of each secret. It has no register in common with the
    other copy, so no one flipped bit can mislead both.

    `seeding` steers the generator, and `offered` says that a word of entropy is on offer.
    """

    def __init__(self, configuration: Features, listing: Listing, number: int) -> None:
        self._configuration, self._number = configuration, number
        self._listing = replace(listing, profile=replace(listing.profile, copy=number))
        masks = {"seeding": Out(Seeding), "offered": In(1)}
        super().__init__({"core": Out(CopySignature), **_SHARED, **masks})

    def elaborate(self, platform: Any) -> Module:
        m, core = keep_apart(Module()), self.core
        controller = Controller(self._configuration, self._listing)
        datapath = ResetInserter(core.zeroize)(ShareDatapath(self._listing))
        vault = add_parts(m, controller, datapath, self._configuration.slots, masked=True)
        m.submodules.seeder = seeder = Seeder()
        parts = controller.witness, datapath.witness, seeder.count, seeder.seeding
        show_witness(m, core.witness, *parts)
        forward_ports(m, core, controller)
        connect(m, datapath.chi, flipped(self.chi))
        connect(m, datapath.gadgets, flipped(self.gadgets))
        m.d.comb += [
            core.wiped.eq(controller.wiped),
            core.alarm.eq(datapath.alarm),
            core.outlet.eq(datapath.outlet),
            seeder.en.eq(controller.wants_masks),
            seeder.offered.eq(self.offered),
            controller.has_masks.eq(seeder.seeding.running),
            self.seeding.eq(seeder.seeding),
            self.seeding.clears.eq(controller.drops_masks),
            datapath.mask.eq(self.mask),
        ]
        if vault:
            m.d.comb += vault.mask.eq(self.mask)
        # The mask then makes (secret XOR mask, mask) of it. A vault gives its own share instead.
        if self._number:
            with m.If(datapath.takes_shares):
                m.d.comb += controller.i.payload.data.eq(0)
        return m
