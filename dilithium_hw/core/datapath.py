"""The units and their memories, under the sequencer."""

from typing import Any

from amaranth import Module, ResetInserter
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Member, Out, connect, flipped

from ..isa.units import Unit
from ..machine.assembler import Listing
from ..machine.sequencer import Facts, Sequencer
from ..memory.banks import Wipe
from ..memory.plain import PlainMemory
from ..profiles.base import Site
from ..protocol import Beat, Status


def datapath_signature(addresses: int) -> wiring.Signature:
    """What the controller sees of a datapath whose ROM has so many words."""
    return wiring.Signature(
        {
            #: High between commands: everything but the RAMs is held in reset.
            "halt": In(1),
            "wipe": In(Wipe),
            #: One cycle high to run from `entry`. `facts` and `length` must then hold still.
            "start": In(1),
            "entry": In(range(addresses)),
            "facts": In(Facts),
            "length": In(16),
            "i": In(stream.Signature(Beat)),
            "o": Out(stream.Signature(Beat)),
            #: The last beat taken from `i` was not the one expected. No more will be taken.
            "bad_length": Out(1),
            #: The program has ended, with `status`.
            "finish": Out(1),
            "status": Out(Status),
        }
    )


class Datapath(wiring.Component):
    """Runs the programs of a listing. A memory that they never use is not built."""

    def __init__(self, listing: Listing, **ports: Member) -> None:
        self._listing = listing
        self.has_polynomials = bool(listing.banks or listing.usage(Unit.CODEC).instructions)
        super().__init__({**datapath_signature(len(listing.tasks)).members, **ports})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        halted = ResetInserter(self.halt)
        listing, profile = self._listing, self._listing.profile
        # A platform says so if gates count, not LUTs.
        asic = getattr(platform, "asic", False)

        m.submodules.sequencer = sequencer = halted(Sequencer(listing))
        hashing = halted(profile.hashing_unit(listing.usage(Unit.HASHING), asic=asic))
        m.submodules.hashing = hashing
        connect(m, sequencer.hashing, hashing.instruction)
        connect(m, flipped(self.i), hashing.i)
        connect(m, hashing.o, flipped(self.o))
        m.d.comb += [
            sequencer.start.eq(self.start),
            sequencer.entry.eq(self.entry),
            sequencer.facts.eq(self.facts),
            sequencer.unfinished.hashing.eq(~hashing.idle),
            hashing.length.eq(self.length),
            hashing.counter.eq(sequencer.counter),
            hashing.failed.eq(sequencer.failed),
            self.bad_length.eq(hashing.bad_length),
            self.finish.eq(sequencer.finish),
            self.status.eq(sequencer.status),
        ]
        if self.has_polynomials:
            self._add_polynomial_units(m, sequencer, hashing)
        elif listing.uses_bytes:
            m.submodules.memory = memory = PlainMemory(profile.geometry, listing.blocks)
            connect(m, hashing.read, memory.hashing_read)
            connect(m, hashing.write, memory.hashing_write)
            m.d.comb += [memory.wipe.eq(self.wipe), sequencer.fail.eq(hashing.fail)]
        return m

    def _add_polynomial_units(self, m: Module, sequencer: Any, hashing: Any) -> None:
        halted, listing = ResetInserter(self.halt), self._listing
        site = Site(m, listing.usage, listing.slots, listing.blocks, self.halt, sequencer, hashing)
        arithmetic, codec, memory = listing.profile.polynomial_units(site)
        stopped = ResetInserter(self.halt | sequencer.jumped) if listing.gives_up else halted
        m.submodules.arithmetic, m.submodules.codec = stopped(arithmetic), halted(codec)
        m.submodules.memory = memory
        connect(m, sequencer.arithmetic, arithmetic.instruction)
        connect(m, sequencer.codec, codec.instruction)
        for name, unit in ("arithmetic", arithmetic), ("codec", codec), ("hashing", hashing):
            for port in unit.signature.members:
                if f"{name}_{port}" in memory.signature.members:
                    connect(m, getattr(unit, port), getattr(memory, f"{name}_{port}"))
        if "wipe" in memory.signature.members:
            m.d.comb += memory.wipe.eq(self.wipe)
        m.d.comb += [
            sequencer.fail.eq(hashing.fail | codec.fail),
            sequencer.unfinished.codec.eq(~codec.idle),
            sequencer.unfinished.calculations.eq(arithmetic.pending),
        ]
