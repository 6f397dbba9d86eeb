"""The key slots: a RAM that no program can address, on the streams between ports and datapath."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, ResetInserter, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..isa.geometry import DEPTH
from ..logic.pipeline import delay_flag
from ..logic.ram import RAM
from ..memory.banks import Wipe, depth_for, wipe_ram, within
from ..protocol import BEAT_BYTES, MAX_SLOTS, ROOT, ROOT_SIZE, Algorithm, Beat, Status

#: Half a beat, which makes the RAM half a block RAM, or one SRAM macro.
_WORD_BITS = 4 * BEAT_BYTES

#: A slot's words: its secret, in the first 8 or 16; its `Tag`; and others that stay zero.
_SHORT_WORDS = 8 * ROOT_SIZE // _WORD_BITS
_TAG_WORD = 2 * _SHORT_WORDS
_SLOT_WORDS = DEPTH // MAX_SLOTS
_Word = range(_SLOT_WORDS)


class Tag(data.Struct):
    """What a slot holds. The wipe leaves zeros, which say that it is empty and unlocked."""

    algorithm: Algorithm
    filled: 1
    locked: 1


class Request(data.Struct):
    """What a command asks of the slots that its first fields name."""

    #: One slot's secret goes to the program. It is a root, or else a seed of `algorithm`.
    reads: 1
    of_root: 1
    #: One slot is changed: it takes the program's output, or else is emptied.
    changes: 1
    writes: 1
    algorithm: Algorithm
    #: A secret of `algorithm` is twice as long as a root.
    long: 1


#: From the controller's side.
VaultSignature = wiring.Signature(
    {
        #: High from the command's start to its end. `request` holds from before it rises until the
        #: datapath has no more output.
        "active": Out(1),
        "request": Out(Request),
        #: The slot fields have all been taken, and may be used; one of them gives `refusal`.
        "admitted": In(1),
        "refused": In(1),
        "refusal": In(Status),
        #: A slot is part written, so `active` must stay high.
        "changing": In(1),
        "wipe": Out(Wipe),
        #: The wipe is that of a command, and passes over the slots.
        "keep_slots": Out(1),
    }
)


class Vault(wiring.Component):
    """Stands between a core's streams, `i` and `o`, and its datapath's, `given` and `made`.

    A slot's secret leaves only on `given`, in the place of the field that named it. A slot takes
    only `made`, which is then cut off from `o`. A program gives its output once nothing can fail,
    so a command that fails changes no slot.

    A `masked` one holds a share of each secret, and adds `mask` to every word that it reads. The
    other share's vault does the same, so the secret stays and its shares never serve twice.
    """

    control: In(VaultSignature)
    i: In(stream.Signature(Beat))
    o: Out(stream.Signature(Beat))
    given: Out(stream.Signature(Beat))
    made: In(stream.Signature(Beat))
    mask: In(_WORD_BITS)

    def __init__(self, slots: int, *, masked: bool = False) -> None:
        self._slots, self._masked = slots, masked
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        control, request = self.control, self.control.request
        between_commands = ResetInserter(~control.active)
        depth = depth_for(platform, self._slots * _SLOT_WORDS)
        m.submodules.ram = ram = RAM(width=_WORD_BITS, depth=depth)
        m.submodules.keeper = keeper = between_commands(Gatekeeper(self._slots))
        m.submodules.reader = reader = between_commands(Reader())
        m.submodules.writer = writer = between_commands(Writer())

        m.d.comb += [
            keeper.request.eq(request),
            keeper.name.eq(self.i.payload),
            keeper.named.eq(self.i.valid),
            keeper.tag.eq(ram.read_data),
            control.admitted.eq(keeper.admitted),
            control.refused.eq(keeper.refused),
            control.refusal.eq(keeper.refusal),
            reader.en.eq(keeper.admitted & request.reads),
            reader.long.eq(request.long & ~request.of_root),
            reader.data.eq(ram.read_data),
            writer.en.eq(keeper.admitted & request.changes),
            writer.request.eq(request),
            writer.lock.eq(keeper.lock),
            control.changing.eq(writer.busy),
        ]
        self._pass_input(m, keeper, reader)
        self._pass_output(m, writer)

        m.d.comb += [
            ram.read_en.eq(keeper.looking | reader.reading),
            ram.read_address.eq(within(ram, Cat(reader.word, keeper.source))),
            ram.write_en.eq(writer.writing),
            ram.write_address.eq(within(ram, Cat(writer.word, keeper.number))),
            # A halted datapath gives zeros, which serve the wipe.
            ram.write_data.eq(writer.data),
        ]
        if self._masked:
            with m.If(reader.arriving):
                m.d.comb += [
                    reader.data.eq(ram.read_data ^ self.mask),
                    ram.write_en.eq(1),
                    ram.write_address.eq(ram.read_address),
                    ram.write_data.eq(reader.data),
                ]
        with m.If(keeper.looking):
            tag = Cat(Const(_TAG_WORD, _Word), keeper.number)
            m.d.comb += ram.read_address.eq(within(ram, tag))
        with m.If(control.wipe.en & ~control.keep_slots):
            wipe_ram(m, ram, control.wipe, spared=Const(0))
        with m.Elif(control.wipe.en):  # The RAM's output register may still hold a secret.
            m.d.comb += [ram.read_en.eq(1), ram.read_address.eq(_TAG_WORD + 1)]
        return m

    def _pass_input(self, m: Module, keeper: "Gatekeeper", reader: "Reader") -> None:
        with m.If(reader.busy):
            connect(m, reader.o, flipped(self.given))
        with m.Else():
            connect(m, flipped(self.i), flipped(self.given))
        with m.If(keeper.ready):
            m.d.comb += self.i.ready.eq(1)

    def _pass_output(self, m: Module, writer: "Writer") -> None:
        # This hangs on the command alone, and a reset shuts it.
        shown = delay_flag(m, ~self.control.request.writes, name="shown")
        m.d.comb += [
            writer.i.payload.eq(self.made.payload),
            writer.i.valid.eq(self.made.valid),
            self.o.payload.eq(Mux(shown, self.made.payload, 0)),
            self.o.valid.eq(shown & self.made.valid),
            self.made.ready.eq(Mux(shown, self.o.ready, writer.i.ready)),
        ]


class Gatekeeper(wiring.Component):
    """Takes a command's slot fields, once it leaves reset, and judges each by its slot's tag.

    Members
    -------
    name, named, ready : the input stream
    looking, tag : read the tag of slot `number`; that tag, a cycle later
    source : the slot that is read
    number, lock : the last slot that was named, and its field's bit 7
    admitted, refused, refusal : as in `VaultSignature`; they stay
    """

    request: In(Request)
    name: In(Beat)
    named: In(1)
    ready: Out(1)
    looking: Out(1)
    tag: In(Tag)
    source: Out(range(MAX_SLOTS))
    number: Out(range(MAX_SLOTS))
    lock: Out(1)
    admitted: Out(1)
    refused: Out(1)
    refusal: Out(Status, init=Status.NO_KEY)

    def __init__(self, slots: int) -> None:
        self._slots = slots
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        request, tag = self.request, Signal(Tag, name="read_tag")
        field = data.View(data.StructLayout({"number": 7, "lock": 1}), self.name.data[:8])
        is_source = Signal()
        exists = Signal()

        with m.FSM():
            with m.State("Start"):
                m.d.sync += is_source.eq(request.reads)
                m.next = "Name"

            with m.State("Name"):
                m.d.comb += self.ready.eq(1)
                with m.If(self.named & self.name.last & (self.name.size == 1)):
                    m.d.sync += [self.number.eq(field.number), self.lock.eq(field.lock)]
                    m.d.sync += exists.eq(field.number < self._slots)
                    m.next = "Look"
                with m.Elif(self.named):
                    m.d.sync += [self.refused.eq(1), self.refusal.eq(Status.BAD_LENGTH)]
                    m.next = "Done"

            with m.State("Look"):
                m.d.comb += self.looking.eq(1)
                with m.If(is_source):
                    m.d.sync += self.source.eq(self.number)
                m.next = "Read"

            with m.State("Read"):  # A RAM's output comes too late in its cycle to be judged.
                m.d.sync += tag.eq(self.tag)
                m.next = "Judge"

            with m.State("Judge"):
                wanted = Mux(request.of_root, ROOT, request.algorithm)
                fits = tag.filled & (tag.algorithm.as_value() == wanted)
                m.next = "Done"
                with m.If(~exists | Mux(is_source, ~fits, tag.locked)):
                    m.d.sync += self.refused.eq(1)
                with m.Elif(is_source & request.changes):
                    m.d.sync += is_source.eq(0)
                    m.next = "Name"
                with m.Else():
                    m.d.sync += self.admitted.eq(1)

            with m.State("Done"):
                pass
        return m


class Reader(wiring.Component):
    """Gives one slot's secret as a field, from when `en` rises. It is `busy` until that has ended.

    `data` is the slot's word `word`, a cycle after `reading`, when `arriving` is high.
    """

    en: In(1)
    long: In(1)
    busy: Out(1)
    reading: Out(1)
    arriving: Out(1)
    word: Out(_Word)
    data: In(_WORD_BITS)
    o: Out(stream.Signature(Beat))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        beat = self.o.payload
        gathered = Signal.like(beat.data)
        arriving = self.arriving
        m.d.sync += arriving.eq(self.reading)
        started = delay_flag(m, self.en, name="started")
        m.d.comb += [
            self.reading.eq(self.busy & ~arriving & ~self.o.valid),
            beat.data.eq(gathered),
            beat.size.eq(BEAT_BYTES),
            beat.last.eq(self.word == Mux(self.long, _TAG_WORD, _SHORT_WORDS)),
        ]
        with m.If(self.en & ~started):
            m.d.sync += self.busy.eq(1)
        with m.If(arriving):
            m.d.sync += gathered.eq(Cat(gathered[_WORD_BITS:], self.data))
            m.d.sync += [self.word.eq(self.word + 1), self.o.valid.eq(self.word[0])]
        with m.If(self.o.valid & self.o.ready):
            m.d.sync += [self.o.valid.eq(0), self.busy.eq(~beat.last)]
        return m


class Writer(wiring.Component):
    """Writes one whole slot, from when `en` rises: the secret on `i`, if the request has one; zeros
    over the rest of an earlier one; and the tag. The zeros are `i`'s payload while it is not valid.

    It is `busy` from its first word to its last, and throughout if it waits for no secret.
    """

    en: In(1)
    request: In(Request)
    lock: In(1)
    i: In(stream.Signature(Beat))
    busy: Out(1)
    writing: Out(1)
    word: Out(_Word)
    data: Out(_WORD_BITS)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        request, word = self.request, self.word
        taken = Signal()
        done = Signal()
        waits = request.writes & ~taken
        tagging = word == _TAG_WORD

        tag = Signal(Tag)
        with m.If(tagging & request.writes):
            m.d.comb += [tag.algorithm.eq(request.algorithm), tag.filled.eq(1)]
            m.d.comb += tag.locked.eq(self.lock)
        m.d.comb += [
            self.writing.eq(self.en & ~done & (self.i.valid | ~waits)),
            self.data.eq(self.i.payload.data.word_select(word[0], _WORD_BITS) | tag.as_value()),
            self.i.ready.eq(word[0]),
            self.busy.eq(self.en & ~done & (word.any() | ~waits)),
        ]
        with m.If(self.writing):
            m.d.sync += [word.eq(word + 1), done.eq(tagging)]
        with m.If(self.i.valid & self.i.ready & self.i.payload.last):
            m.d.sync += taken.eq(1)
        return m
