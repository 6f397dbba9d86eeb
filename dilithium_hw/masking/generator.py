"""The masks: three instances of Trivium (De Cannière and Preneel), many steps a cycle.

Cassiers et al., "Randomness Generation for Secure Hardware Masking: Unrolled Trivium to the
Rescue" (2024), propose this use.
"""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..logic.boundary import keep_apart
from ..protocol import BEAT_BYTES, ENTROPY_BITS, ENTROPY_WORDS
from .ports import PLANE_BITS
from .unit import GADGET_MASKS

#: Trivium's three shift registers. For each: its length; the tap that is added to its last bit;
#: and the tap that is added to what comes in from the register before.
_REGISTERS = ((93, 66, 69), (84, 69, 78), (111, 66, 87))

STATE_BITS = sum(length for length, _, _ in _REGISTERS)

#: No tap is nearer to a register's input, so this many steps need nothing of each other.
_STRIDE = 64

_INSTANCES = 3

#: Cycles whose output is dropped: more than the 4 * 288 steps of Trivium's own set-up.
WARM_UP = 9


class Masks(data.Struct):
    """One cycle's random bits. Each user has its own, so none can serve twice."""

    chi: PLANE_BITS
    gadgets: GADGET_MASKS
    #: For a secret beat of input, or for the word of a slot that is being read.
    beat: 8 * BEAT_BYTES


def trivium(m: Module, state: Value, steps: int) -> tuple[Value, Value]:
    """The state after so many steps, and their output. A register's oldest bit is its lowest."""
    registers, output, start = [], [], 0
    for length, _, _ in _REGISTERS:
        registers.append(state[start : start + length])
        start += length
    for done in range(0, steps, _STRIDE):
        width = min(_STRIDE, steps - done)

        def tap(register: Value, number: int, width: int = width) -> Value:
            return register[len(register) - number :][:width]

        pairs = list(zip(registers, _REGISTERS, strict=True))
        ends = [tap(r, length) ^ tap(r, added) for r, (length, added, _) in pairs]
        output.append(ends[0] ^ ends[1] ^ ends[2])
        following = []
        for n, (register, (_, _, own)) in enumerate(pairs):
            before = registers[n - 1]
            product = tap(before, len(before) - 1) & tap(before, len(before) - 2)
            following.append(Signal(len(register), name=f"register{n}"))
            fresh = ends[n - 1] ^ product ^ tap(register, own)
            m.d.comb += following[n].eq(Cat(register[width:], fresh))
        registers = following
    return Cat(registers), Cat(output)


class Seeding(data.Struct):
    """What one copy asks of the generator."""

    #: Take a word of entropy, if one is on offer.
    takes: 1
    #: The seed is in. And its first output has been dropped.
    seeded: 1
    running: 1
    #: Forget the seed.
    clears: 1


class Seeder(wiring.Component):
    """Counts `ENTROPY_WORDS` words each time that `en` rises, and then the warm-up. Each copy has
    one, so that no flipped bit can skip the seeding unseen. It leaves `seeding.clears` low."""

    en: In(1)
    offered: In(1)
    seeding: Out(Seeding)
    count: Out(range(ENTROPY_WORDS + WARM_UP))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        seeded = Signal()
        running = Signal()
        count = self.count
        m.d.comb += [
            self.seeding.takes.eq(self.en & ~seeded),
            self.seeding.seeded.eq(seeded),
            self.seeding.running.eq(running),
        ]
        with m.If(~self.en):
            m.d.sync += Cat(count, seeded, running).eq(0)
        with m.Elif(count == ENTROPY_WORDS + WARM_UP - 1):
            m.d.sync += running.eq(1)
        with m.Elif(seeded | self.offered):
            m.d.sync += [count.eq(count + 1), seeded.eq(seeded | (count == ENTROPY_WORDS - 1))]
        return m


class Generator(wiring.Component):
    """Gives fresh `masks` in every cycle from the one after `seeding.running` rises until
    `seeding.clears`, and zeros otherwise. So do zero words, with no other sign.

    It has no reset. A command that is cut short, by whatever means, leaves shares in the gadgets,
    which must have masks until they have drained. The wipe clears it after that.
    """

    seeding: In(Seeding)
    entropy: In(stream.Signature(ENTROPY_BITS))
    masks: Out(Masks)

    def __init__(self) -> None:
        super().__init__()
        self.masks = Signal(Masks, name="masks", reset_less=True)

    def elaborate(self, platform: Any) -> Module:
        m, seeding = keep_apart(Module()), self.seeding
        states = [Signal(STATE_BITS, name=f"state{n}", reset_less=True) for n in range(_INSTANCES)]
        masks, flowing = self.masks, Signal(name="flowing", reset_less=True)
        steps = -(-Masks.as_shape().size // _INSTANCES)
        following, output = zip(*(trivium(m, state, steps) for state in states), strict=True)

        m.d.comb += self.entropy.ready.eq(seeding.takes)
        with m.If(seeding.takes):
            with m.If(self.entropy.valid):
                m.d.sync += Cat(states).eq(Cat(self.entropy.payload, *states))
        with m.Elif(seeding.seeded | flowing):
            m.d.sync += [state.eq(value) for state, value in zip(states, following, strict=True)]
        with m.If(seeding.running | flowing):
            m.d.sync += [masks.eq(Cat(output)), flowing.eq(1)]
        with m.If(seeding.clears):
            m.d.sync += [part.eq(0) for part in (*states, masks, flowing)]
        return m
