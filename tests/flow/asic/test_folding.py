"""The tiny core never reads one address of a macro while it writes it, though words share one."""

import random
from itertools import pairwise

import commands
import pytest

from dilithium_hw.core import Configuration
from dilithium_hw.flow.asic.sram import MACROS
from dilithium_hw.host.simulation import Harness
from dilithium_hw.isa.instructions import BLOCK_BYTES
from dilithium_hw.parameters import ML_DSA, ROUND3
from dilithium_hw.protocol import Status

pytestmark = pytest.mark.slow

RAMS = "datapath.memory.bytes", "datapath.memory.coefficients"
PORTS = "write_en", "read_en", "write_address", "read_address"


def meetings(changes, ram):
    """For each stretch of cycles with a write and a read, whether a fold could join them."""
    values = {}
    for change, following in pairwise(changes):
        values[change.name] = change.value
        if following.cycle > change.cycle:
            writes, reads, written, read = (values[f"{ram}.{port}"] for port in PORTS)
            if writes and reads:
                yield (written - read) % MACROS[0].depth == 0


@pytest.mark.parametrize(
    "ps",
    [
        pytest.param(ps, id=ps.name, marks=[pytest.mark.nightly] * (ps is not ML_DSA[1]))
        for ps in (*ML_DSA, *ROUND3)
    ],
)
def test_no_read_meets_a_write(cxx, ps):
    """A hint is marked while the next is read. These lie at each distance from the next one that
    whole blocks can make up to a multiple of a macro's depth."""
    places = bytes(BLOCK_BYTES * n + n + 1 for n in range(8))
    hints = places.ljust(ps.omega, b"\0") + bytes([len(places)] * ps.k)
    signature = random.Random(1).randbytes(ps.signature_size - len(hints)) + hints
    command = commands.verify(ps, commands.key_pair(ps)[1], signature)
    with Harness(Configuration.parse([ps.name], profile="tiny")) as harness:
        for ram in RAMS:
            with harness.trace(f"{ram}.{port}" for port in PORTS) as changes:
                assert harness.execute(*command).status is Status.REJECTED
            assert set(meetings(changes, ram)) == {False}, ram
