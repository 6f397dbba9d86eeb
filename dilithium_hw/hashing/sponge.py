"""The sponge of FIPS 202: bytes in, padding, limbs out."""

from collections.abc import Iterable
from functools import reduce
from operator import or_

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..isa.instructions import Function
from ..logic.pipeline import delay
from ..parameters import HASHES
from ..protocol import Beat
from .keccak import LIMB_BITS, LIMB_BYTES, RING_ENDS, Keccak

#: Output from the first rings comes straight from the state. The others are copied out meanwhile,
#: so the next permutation starts after so many limbs.
_DIRECT_RINGS = 2
DIRECT_LIMBS = RING_ENDS[_DIRECT_RINGS - 1]


def rate_limbs(function: Function) -> int:
    """Limbs in a block of `function`."""
    return HASHES[function.value].rate // LIMB_BYTES


def _first_padding_byte(function: Function) -> int:
    """The domain bits, 1111 or 01, and the first one of pad10*1."""
    return 0b11111 if HASHES[function.value].digest_size is None else 0b110


#: cSHAKE's domain bits are 00.
_CUSTOMIZED_PADDING_BYTE = 0b100


def _columns_below(count: Value, first: int = 0) -> Value:
    return Cat(count > first + column for column in range(LIMB_BYTES))


class Sponge(wiring.Component):
    """SHAKE128, SHAKE256, SHA3-256 and SHA3-512, at eight bytes and at one round a cycle.

    Only `functions` are built. With `aligned`, no byte may follow a short beat in the same
    message, which saves the byte rotator. `asic` shapes the logic for gates, not for LUTs.

    Members
    -------
    start: forget everything and begin a message for `function`. It may come in any cycle, and
        makes a transfer in that cycle void. After reset the sponge waits for it.
    function: read while `start` is high.
    i: the message, in beats of 0 to 8 bytes in any order. `last` ends it.
    o: the output, eight bytes at a time and without end. A digest is its first 32 or 64 bytes.
    """

    start: In(1)
    function: In(Function)
    i: In(stream.Signature(Beat))
    o: Out(stream.Signature(LIMB_BITS))

    def __init__(
        self, functions: Iterable[Function] = Function, *, aligned: bool = False, asic: bool = False
    ) -> None:
        self._functions = sorted({Function(f) for f in functions}, key=lambda f: f.value)
        if not self._functions:
            raise ValueError("a sponge needs at least one function")
        self._aligned = aligned
        self.keccak = self._state(max(map(rate_limbs, self._functions)), asic)
        super().__init__()

        # The phases, in order: the message; the first byte of padding, if it did not fit beside
        # the last beat; zeros up to the end of the ring; the output.
        self._absorbing, self._padding, self._filling, self._squeezing = (
            Signal(name=name) for name in ("absorbing", "padding", "filling", "squeezing")
        )
        # The staged bytes complete a block, so the rounds start in the next cycle.
        self._closing = Signal(name="closing")
        # `closing` or a round. Keccak's `busy` drives the whole state, too slowly for a handshake.
        self._paused = Signal(name="paused")
        # Where the next byte goes. `ring` is one-hot, and zero while `closing`.
        self._ring = Signal(len(self.keccak.rings), name="ring")
        self._limb = Signal(range(self.keccak.rings[-1].stop), name="limb")
        self._offset = Signal(range(LIMB_BYTES), name="offset")
        # The columns of the staged bytes: in the limb that they were taken at, and in the next.
        self._here, self._wrapped = (Signal(LIMB_BYTES, name=name) for name in ("here", "wrapped"))
        # Output comes straight from the state; and, by ring, it is being copied out meanwhile.
        self._from_state = Signal(name="from_state")
        self._beside = {r: Signal(name=f"beside{r}") for r in range(_DIRECT_RINGS, len(self._ring))}
        # The function: the ring that ends its block, and how its padding starts.
        self._last_ring = Signal.like(self._ring, name="last_ring")
        self._padding_byte = Signal(8, name="padding_byte")
        #: The hashing unit may set this, before elaboration, to a value that is high while a
        #: message is to be padded as cSHAKE's.
        self.customized: Value | None = None

    def _state(self, rate: int, asic: bool) -> Keccak:
        return Keccak(rate, asic=asic)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.keccak = keccak = self.keccak
        ring, limb, closing, squeezing = self._ring, self._limb, self._closing, self._squeezing

        running = ~self._paused
        m.d.comb += [
            self.i.ready.eq(self._absorbing & running),
            self.o.valid.eq(squeezing & (running | ring[_DIRECT_RINGS:].any())),
        ]
        taken = self.i.valid & self.i.ready
        given = self.o.valid & self.o.ready
        copied = given & (limb == DIRECT_LIMBS - 1)
        shown = self._show(m, given, copied)

        # This cycle's bytes span the columns from `offset` up to `reach`, which may wrap around
        # into the next limb. Padding joins them if its first byte lies in this limb.
        reach = Signal(range(2 * LIMB_BYTES))
        m.d.comb += reach.eq(Mux(taken, self._offset + self.i.payload.size, self._offset))
        wraps = reach[-1]
        pads = (taken & self.i.payload.last & ~wraps) | (self._padding & running)
        completes = pads | self._filling
        self._stage(m, reach, running, pads, shown)

        ring_ends = limb.matches(*(r[-1] for r in keccak.rings))
        rate_ends = ring_ends & (ring & self._last_ring).any()
        m.d.sync += [closing.eq(0), self._offset.eq(reach)]
        with m.If(taken & self.i.payload.last):
            m.d.sync += [self._absorbing.eq(0), self._padding.eq(1)]
        with m.If(completes):
            m.d.sync += [self._offset.eq(0), self._padding.eq(0)]
            m.d.sync += [self._filling.eq(~ring_ends), squeezing.eq(ring_ends)]
        with m.If(keccak.ending):
            m.d.sync += self._paused.eq(0)
        with m.If(wraps | completes | given):
            m.d.sync += limb.eq(limb + 1)
            with m.If(rate_ends | (ring_ends & completes)):
                m.d.sync += [limb.eq(0), ring.eq(squeezing), closing.eq(~squeezing)]
                with m.If(~squeezing):
                    m.d.sync += self._paused.eq(1)
            with m.Elif(ring_ends):
                m.d.sync += ring.eq(ring << 1)
        with m.If(copied):
            m.d.sync += self._paused.eq(1)
        with m.If(closing):
            m.d.sync += ring.eq(1)
        m.d.comb += [
            keccak.clear.eq(self.start),
            keccak.start.eq(closing | copied),
            keccak.flip.eq(Mux(closing & squeezing, self._last_ring, 0)),
        ]

        with m.If(self.start):
            stale = Cat(self._padding, self._filling, squeezing, closing, limb, self._offset)
            m.d.sync += [self._absorbing.eq(1), ring.eq(1), stale.eq(0), self._paused.eq(0)]
            # The first function stands in for those that are not built.
            for n, function in enumerate(self._functions):
                with m.If((self.function == function) | (n == 0)):
                    ends = Cat(Const(r.stop == rate_limbs(function)) for r in keccak.rings)
                    m.d.sync += self._last_ring.eq(ends)
                    m.d.sync += self._padding_byte.eq(_first_padding_byte(function))
        return m

    def _stage(self, m: Module, reach: Value, running: Value, pads: Value, shown: Value) -> None:
        """Turn the rings: one cycle later for input, so that it comes straight from registers."""
        keccak = self.keccak
        here, wrapped = self._here, self._wrapped
        staged_ring = delay(m, self._ring, name="staged_ring")
        free = ~_columns_below(self._offset)
        own = free & _columns_below(reach)
        spilled = _columns_below(reach, LIMB_BYTES)
        m.d.sync += here.eq(Mux(pads | self._filling, free, own))

        # Bytes that wrap into the next block wait here until the permutation is over.
        rotated = self._rotate(m, self._offset)
        padding = self._first_padding()
        with m.If(running | self._squeezing):
            m.d.sync += wrapped.eq(spilled)
            for column in range(LIMB_BYTES):
                other = Mux(pads & (reach[:-1] == column), padding, 0)
                byte = Mux((own | spilled)[column], rotated.word_select(column, 8), other)
                m.d.sync += keccak.data.word_select(column, 8).eq(byte)
        with m.If(self.start):
            m.d.sync += [here.eq(0), wrapped.eq(0)]

        for r, turn in enumerate(keccak.turn):
            current = Mux(self._ring[r], wrapped, 0) | shown[r].replicate(LIMB_BYTES)
            m.d.comb += turn.eq(current | Mux(staged_ring[r], here, 0))

    def _first_padding(self) -> Value:
        if self.customized is None:
            return self._padding_byte
        return Mux(self.customized, _CUSTOMIZED_PADDING_BYTE, self._padding_byte)

    def _rotate(self, m: Module, offset: Value) -> Value:
        """The beat, with its first byte in column `offset`."""
        value = self.i.payload.data
        if not self._aligned:
            for bit in range(len(offset)):
                rotated = Signal(LIMB_BITS, name=f"rotated{bit}")
                m.d.comb += rotated.eq(Mux(offset[bit], value.rotate_left(8 << bit), value))
                value = rotated
        return value

    def _show(self, m: Module, given: Value, copied: Value) -> Value:
        """Drive the output's payload. Returns the rings that turn for its sake.

        `o.ready` reaches every enable of those rings, so all else that they hang on is a register.
        """
        keccak, ring, ready, from_state = self.keccak, self._ring, self.o.ready, self._from_state
        with m.If(self.start | copied):
            m.d.sync += from_state.eq(0)
        with m.Elif(keccak.ending):
            m.d.sync += from_state.eq(self._squeezing)

        heads, shown = list(keccak.heads), Signal.like(ring, name="shown")
        for r, members in enumerate(keccak.rings):
            if r < _DIRECT_RINGS:
                m.d.comb += shown[r].eq(from_state & ring[r] & ready)
                continue
            # The ring is copied beside the last of the direct limbs.
            beside = self._beside[r]
            before = range(DIRECT_LIMBS - len(members) - 1, DIRECT_LIMBS - 1)
            with m.If(self.start | given):
                m.d.sync += beside.eq(~self.start & self._limb.matches(*before))
            m.d.comb += shown[r].eq(beside & ready)
            # With no reset, a copy is a shift-register LUT. A cleared state flushes it.
            with m.If(~self._squeezing | ((beside | ring[r]) & ready)):
                heads[r] = delay(m, heads[r], len(members), name=f"copy{r}")
        number = Signal(range(len(heads)))
        m.d.comb += number.eq(reduce(or_, (Mux(ring[r], r, 0) for r in range(len(heads)))))
        m.d.comb += self.o.payload.eq(Array(heads)[number])
        return shown
