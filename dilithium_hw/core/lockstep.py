"""The parts of a hardened core."""

from typing import Any

from amaranth import Module, ResetInserter
from amaranth.lib.wiring import connect, flipped

from ..features import Features
from ..isa.units import Unit
from ..machine.assembler import Listing
from ..masking.generator import Generator
from ..masking.keccak import ChiGates
from ..masking.unit import GadgetUnit
from .copy import Copy
from .guard import Guard


def add_copies(m: Module, core: Any, configuration: Features, listing: Listing) -> Guard:
    """Add two copies and all that lies between them to `m`, and drive `core`'s own two ports.
    The guard that is returned has the others."""
    m.submodules.guard = guard = Guard(configuration, listing)
    m.submodules.generator = generator = Generator()
    masks = generator.masks
    zero, one = copies = [
        ResetInserter(guard.restart)(Copy(configuration, listing, n)) for n in range(2)
    ]
    for n, copy in enumerate(copies):
        m.submodules[f"copy{n}"] = copy
        connect(m, guard.copies[n], copy.core)
        m.d.comb += [copy.mask.eq(masks.beat), copy.offered.eq(core.entropy.valid)]
    connect(m, flipped(core.entropy), generator.entropy)
    m.d.comb += generator.seeding.eq(zero.seeding.as_value() & one.seeding.as_value())
    m.d.comb += core.alert.eq(guard.alert)

    if listing.usage(Unit.HASHING).has(masked=1):
        m.submodules.chi = chi = ChiGates()
        connect(m, zero.chi, chi.zero)
        connect(m, one.chi, chi.one)
        m.d.comb += chi.masks.eq(masks.chi)
    if built := listing.usage(Unit.CODEC).gadgets:
        m.submodules.gadgets = gadgets = GadgetUnit(built)
        connect(m, zero.gadgets, gadgets.zero)
        connect(m, one.gadgets, gadgets.one)
        m.d.comb += gadgets.masks.eq(masks.gadgets)
    return guard
