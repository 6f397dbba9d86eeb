"""RAMs as deep as the programs need: what each core gets, and a wipe of any depth."""

import pytest
from amaranth import Fragment, Module, Signal
from benches import in_domain, simulate

from dilithium_hw.core import Configuration, listing_for
from dilithium_hw.isa.geometry import DEPTH, EIGHT_LANES, TWO_LANES
from dilithium_hw.isa.instructions import BLOCK_BYTES, HELD_BLOCKS, Bank
from dilithium_hw.isa.ports import sample_write
from dilithium_hw.logic.ram import RAM
from dilithium_hw.memory.banks import Rams, Wipe, within


@pytest.mark.parametrize(
    ("algorithm", "operation", "profile", "slots", "blocks"),
    [
        ("ML-DSA-65", "verify", "compact", {"V": 2, "W": 6, "S": 4}, 64),
        ("ML-DSA-65", "sign", "compact", {"V": 5, "W": 6, "S": 4, "K": 8, "T": 4}, 128),
        ("ML-DSA-44", "sign", "compact", {"V": 4, "W": 4, "S": 4, "K": 8}, 128),
        ("ML-DSA-44", "sign", "fast", {"V": 8, "W": 8, "S": 16, "K": 8}, 256),
    ],
)
def test_a_core_with_one_job_reaches_little(algorithm, operation, profile, slots, blocks):
    listing = listing_for(Configuration.parse([algorithm], [operation], profile))
    assert {bank.name: count for bank, count in listing.slots.items()} == slots
    assert listing.blocks <= blocks


@pytest.mark.parametrize("depth", [2, 32, 96, 320, 480, 512])
def test_any_address_is_brought_within_a_ram_and_its_own_stay(depth):
    ram, address = RAM(width=1, depth=depth), Signal(10)
    Fragment.get(ram, None)

    async def bench(ctx):
        for given in range(2 * DEPTH):
            ctx.set(address, given)
            found = ctx.get(within(ram, address))
            assert found == given if given < depth else found < depth

    simulate(Module(), bench, clocked=False)


@pytest.mark.parametrize("keep_key", [0, 1])
@pytest.mark.parametrize(("geometry", "blocks"), [(TWO_LANES, 40), (EIGHT_LANES, 1)])
def test_a_wipe_writes_each_word_once_and_reads_a_wiped_one_last(geometry, blocks, keep_key):
    m, wipe = Module(), Signal(Wipe)
    slots = {Bank.V: 1, Bank.W: 7, Bank.S: 3, Bank.K: 8, Bank.T: 5}
    rams = Rams(m, None, geometry, slots, blocks, sample_write(geometry).create())
    rams.wipe(wipe)
    assert [ram.depth // geometry.slot_words for ram in rams.banks.values()] == [*slots.values()]
    written = {ram: [] for ram in (rams.rows, *rams.banks.values())}
    cleared = set()

    async def bench(ctx):
        for address in range(DEPTH):
            ctx.set(wipe, {"en": 1, "address": address, "keep_key": keep_key})
            for ram, addresses in written.items():
                assert max(ctx.get(ram.read_address), ctx.get(ram.write_address)) < ram.depth
                if ctx.get(ram.read_en):
                    assert ctx.get(ram.read_address) in addresses
                    cleared.add(ram)
                if ctx.get(ram.write_en):
                    addresses.append(ctx.get(ram.write_address))

    simulate(in_domain(m)[0], bench)
    spared = {rams.rows: HELD_BLOCKS * BLOCK_BYTES // geometry.row_bytes}
    spared |= {rams.banks[Bank.K]: DEPTH, rams.banks[Bank.T]: DEPTH}
    for ram, addresses in written.items():
        assert addresses == list(range(keep_key * spared.get(ram, 0), ram.depth))
        assert (ram in cleared) == bool(addresses)
