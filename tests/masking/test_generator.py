"""The generator is three instances of Trivium, and keeps nothing between commands."""

import random
from itertools import islice

from amaranth import ClockDomain, Module, Signal
from amaranth.sim import Simulator

from dilithium_hw.masking.generator import STATE_BITS, WARM_UP, Generator, Masks, Seeder
from dilithium_hw.protocol import ENTROPY_WORDS

MASK_BITS = Masks.as_shape().size
STEPS = -(-MASK_BITS // 3)


def keystream(state):
    """Trivium's specification, a bit at a time. `state` is s1 to s288."""
    s = [None, *state]
    while True:
        t1, t2, t3 = s[66] ^ s[93], s[162] ^ s[177], s[243] ^ s[288]
        yield t1 ^ t2 ^ t3
        t1 ^= s[91] & s[92] ^ s[171]
        t2 ^= s[175] & s[176] ^ s[264]
        t3 ^= s[286] & s[287] ^ s[69]
        s = [None, t3, *s[1:93], t1, *s[94:177], t2, *s[178:288]]


def number(bits):
    return sum(bit << n for n, bit in enumerate(bits))


def test_the_model_gives_estreams_keystream_for_a_zero_key():
    bits = islice(keystream([0] * 285 + [1] * 3), 4 * 288, 4 * 288 + 64)
    assert number(bits).to_bytes(8, "little").hex() == "fbe0bf265859051b"
    assert WARM_UP * STEPS >= 4 * 288


def expected(words):
    seed = sum(word << 64 * n for n, word in enumerate(reversed(words)))
    streams = []
    for start in range(0, 3 * STATE_BITS, STATE_BITS):
        bits = [seed >> start + n & 1 for n in range(STATE_BITS)]
        state = [*bits[:93][::-1], *bits[93:177][::-1], *bits[177:][::-1]]
        streams.append(islice(keystream(state), WARM_UP * STEPS, None))
    while True:
        yield number(bit for stream in streams for bit in islice(stream, STEPS)) % 2**MASK_BITS


def test_masks_follow_the_words_of_their_own_command_until_they_are_cleared():
    m, chance = Module(), random.Random(1)
    m.submodules.generator, m.submodules.seeder = generator, seeder = Generator(), Seeder()
    m.domains.sync = sync = ClockDomain()
    clear = Signal()
    m.d.comb += [generator.seeding.eq(seeder.seeding), generator.seeding.clears.eq(clear)]
    m.d.comb += seeder.offered.eq(generator.entropy.valid)

    async def bench(ctx):
        for _ in range(2):
            ctx.set(seeder.en, 1)
            words = []
            while not ctx.get(seeder.seeding.running):
                assert ctx.get(generator.masks).as_bits() == 0
                ctx.set(generator.entropy.payload, word := chance.getrandbits(64))
                ctx.set(generator.entropy.valid, valid := chance.getrandbits(1))
                words += [word] * (valid & ctx.get(generator.entropy.ready))
                await ctx.tick()
            assert len(words) == ENTROPY_WORDS
            for cycle, masks in enumerate(islice(expected(words), 6)):
                await ctx.tick()
                assert ctx.get(generator.masks).as_bits() == masks
                assert not ctx.get(generator.entropy.ready)
                ctx.set(seeder.en, cycle < 1)
                ctx.set(sync.rst, cycle == 3)
            ctx.set(clear, 1)
            await ctx.tick()
            ctx.set(clear, 0)

    simulator = Simulator(m)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
