"""The byte sponge against hashlib. Whole cores try every length, in tests/core."""

import hashlib
import random

import pytest
from benches import drive, pulse, simulate

from dilithium_hw.isa.instructions import Function
from dilithium_hw.narrow.sponge import BLOCK, PERMUTATION, ByteSponge


async def transfer(ctx, ours, theirs, watched):
    """Gives `watched` in the cycle of the transfer, and how many cycles it had to wait."""
    ctx.set(ours, 1)
    waited = 0
    while not ctx.get(theirs):
        await ctx.tick()
        waited += 1
    value = ctx.get(watched)
    await ctx.tick()
    ctx.set(ours, 0)
    return value, waited


@pytest.mark.parametrize(
    ("function", "size", "digest"),
    [
        (Function.SHAKE128, 34, lambda data: hashlib.shake_128(data).digest(170)),
        (Function.SHA3_512, 71, lambda data: hashlib.sha3_512(data).digest()),
        (Function.SHA3_512, 145, lambda data: hashlib.sha3_512(data).digest()),
    ],
)
def test_a_byte_a_cycle_and_a_block_a_permutation(function, size, digest):
    sponge, message = ByteSponge(list(Function)), random.Random(size).randbytes(size)
    rate = 168 if function is Function.SHAKE128 else 72

    async def bench(ctx):
        drive(ctx, sponge.i, valid=1, payload=0x5A)  # What came before `begin` is forgotten.
        await ctx.tick().repeat(11)
        drive(ctx, sponge, function=function)
        await pulse(ctx, sponge.begin)
        for n, byte in enumerate(message):
            ctx.set(sponge.i.payload, byte)
            _, waited = await transfer(ctx, sponge.i.valid, sponge.i.ready, sponge.i.payload)
            assert waited == {rate: BLOCK - rate + 8, 2 * rate: PERMUTATION - rate}.get(n, 0)
        await pulse(ctx, sponge.end)
        for n, byte in enumerate(digest(message)):
            value, waited = await transfer(ctx, sponge.o.ready, sponge.o.valid, sponge.o.payload)
            assert value == byte
            assert n == 0 or waited == (PERMUTATION - rate if n == rate else 0)

    simulate(sponge, bench)
