"""The narrow codec, on the instructions of all six sets, against the interpreter's model."""

import random

import pytest
from amaranth import Module
from amaranth.lib.wiring import connect
from benches import drive, simulate

from dilithium_hw.core import Configuration, listing_for
from dilithium_hw.isa.instructions import Bank, Coding, Result, Usage
from dilithium_hw.isa.units import Unit
from dilithium_hw.machine.interpreter.codec import FIELDS, Coder
from dilithium_hw.machine.interpreter.machine import Machine, fields_in, pack
from dilithium_hw.narrow import timing
from dilithium_hw.narrow.codec import NarrowCodec
from dilithium_hw.narrow.memory import NarrowMemory
from dilithium_hw.narrow.ports import ONE_LANE
from dilithium_hw.parameters import ML_DSA, N, Q

from .bench import Rams

W = {"bank": Bank.W, "index": 0}


@pytest.fixture(scope="module")
def forms():
    """Each distinct instruction, from block 1, and to slot 0 of W or to block 21."""
    listing = listing_for(Configuration.parse([ps.name for ps in ML_DSA], profile="tiny"))
    found = {}
    for t in listing.usage(Unit.CODEC).instructions:
        target = 21 if t.result is Result.USE_HINT else 0
        places = {"source": 1, "x": W, "bank": Bank.W, "target": target}
        form = Coding.const({name: t[name] for name in FIELDS.split()} | places)
        found[form.as_bits()] = form
    return list(found.values())


def trials(t, chance):
    """Fields and a polynomial, at every edge that the instruction has."""
    most = 2**t.in_bits - 1
    if t.result is Result.NONE:
        inside = [chance.choice([t.low, t.high, chance.randint(t.low, t.high)]) for _ in range(N)]
        yield inside, [0] * N
        yield [t.low - 1, *inside[1:]], [0] * N
        yield [*inside[1:], t.high + 1], [0] * N
    elif t.result is Result.STORE:
        edges = [0, 1, most, t.constant, t.constant + 1]
        yield [*edges, *chance.choices(range(most), k=N - len(edges))], [0] * N
    else:
        gamma2 = (Q - 1) // (88 if t.fine else 32)
        edges = [(r + step) % Q for r in range(0, Q, gamma2) for step in (0, 1)]
        polynomial = [*edges, *chance.choices(range(Q), k=N - len(edges))]
        cells = chance.choices([0, 1], k=N)
        yield cells, polynomial
        yield [1 - cell for cell in cells], polynomial


def modelled(t, string, polynomial):
    machine = Machine(ONE_LANE)
    machine.write(0, string)
    machine.slots[Bank.W, 0] = polynomial
    Coder(machine).execute(fields_in(t, FIELDS))
    return list(machine.read(0, len(string))), machine.slots[Bank.W, 0], machine.failed


@pytest.mark.parametrize("result", [Result.STORE, Result.NONE, Result.USE_HINT], ids=str)
def test_each_instruction_at_its_edges(forms, result):
    m, rams, chance = Module(), Rams(), random.Random(1)
    m.submodules.codec = codec = NarrowCodec(Usage(forms))
    m.submodules.memory = memory = NarrowMemory({Bank.W: 1}, blocks=32)
    for port in "x", "write", "read", "pack":
        connect(m, getattr(codec, port), getattr(memory, f"codec_{port}"))
    design = rams.elaborate(m)
    cases = [(t, *trial) for t in forms if t.result is result for trial in trials(t, chance)]
    assert len(cases) >= 4

    async def bench(ctx):
        for t, fields, polynomial in cases:
            string = chance.randbytes(32) + pack(fields, t.in_bits)
            string += chance.randbytes(1024 - len(string))
            rams.write(ctx, "bytes", string)
            rams.write(ctx, "coefficients", polynomial)
            drive(ctx, codec.instruction, valid=1, payload=t)
            await ctx.tick()
            drive(ctx, codec.instruction, valid=0, payload=chance.choice(forms))
            cycles, failed = 1, False
            while not ctx.get(codec.idle):
                failed |= bool(ctx.get(codec.fail))
                await ctx.tick()
                cycles += 1
            found = rams.read(ctx, "bytes"), rams.read(ctx, "coefficients"), failed
            assert found == modelled(t, string, polynomial)
            assert cycles == timing.coding_cycles(t)

    simulate(design, bench)
