"""The tiny profile's RAMs, behind ports that are idle."""

from itertools import product

import pytest
from amaranth import Fragment, Module
from benches import in_domain, simulate

from dilithium_hw.isa.instructions import BANK_SLOTS, Bank
from dilithium_hw.narrow.memory import NarrowMemory
from dilithium_hw.parameters import N


class Watching:
    """A platform that keeps its one RAM, and puts nothing behind it."""

    def get_ram(self, ram):
        self.ram = ram
        return Module()


@pytest.mark.parametrize("sums", [4, 6, 8])
def test_no_slot_gives_an_address_past_the_depth(sums):
    """An idle unit shows whatever the bits of another unit's instruction would mean to it."""
    memory, platform, m = NarrowMemory({Bank.W: sums, Bank.V: 1}, blocks=0), Watching(), Module()
    m.submodules.memory = Fragment.get(memory, platform)
    ram = platform.ram

    async def bench(ctx):
        for bank, index in product(Bank, range(BANK_SLOTS)):
            for port in memory.arithmetic_read, memory.arithmetic_write:
                ctx.set(port.slot, {"bank": bank, "index": index})
                ctx.set(port.word, N - 1)
            assert max(ctx.get(ram.read_address), ctx.get(ram.write_address)) < ram.depth

    simulate(in_domain(m)[0], bench)
