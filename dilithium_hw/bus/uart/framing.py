"""Frames out of bytes, and bytes out of frames."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...link.format import ESCAPE, FLAG, FLIP, MAX_PAYLOAD, TRAILER_BYTES, Kind
from ...logic.ram import RAM
from .crc import Crc


class Item(data.Struct):
    """A byte of a payload, or the mark that follows its last byte."""

    byte: 8
    end: 1


class Label(data.Struct):
    """What stands between a frame's payload and its CRC."""

    kind: Kind
    number: 8


class Deframer(wiring.Component):
    """Stores a frame until its CRC is known, then hands it over. Meanwhile it is deaf.

    Members
    -------
    o : Out(stream of Item)
        The payload, of damaged frames too. It may be a secret, so each byte is wiped as it leaves.
    label, length, intact
        Hold from the first item to the last.
    """

    i: In(stream.Signature(8, always_ready=True))
    o: Out(stream.Signature(Item))
    label: Out(Label)
    length: Out(range(MAX_PAYLOAD + 1))
    intact: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.buffer = buffer = RAM(width=8, depth=MAX_PAYLOAD)
        m.submodules.crc = crc = Crc()
        # The newest bytes wait here, since only a FLAG tells that they were not payload.
        newest = Signal(data.ArrayLayout(8, TRAILER_BYTES))
        waiting = Signal(range(TRAILER_BYTES + 1))
        address = Signal.like(self.length)
        escaped = Signal()
        spoiled = Signal()
        m.d.comb += [
            crc.data.eq(self.i.payload ^ Mux(escaped, FLIP, 0)),
            self.label.eq(newest),
            buffer.write_address.eq(address),
            buffer.read_address.eq(address),
            buffer.read_en.eq(1),
        ]

        def write(value: Any) -> None:
            m.d.comb += [buffer.write_en.eq(1), buffer.write_data.eq(value)]
            m.d.sync += address.eq(address + 1)

        with m.FSM():
            with m.State("Wipe"):  # a reset may have cut a frame short
                write(0)
                with m.If(address == MAX_PAYLOAD - 1):
                    m.next = "Forget"
            with m.State("Forget"):
                m.d.comb += crc.start.eq(1)
                m.d.sync += Cat(newest, waiting, address, spoiled).eq(0)
                m.next = "Listen"
            with m.State("Listen"), m.If(self.i.valid):
                m.d.sync += escaped.eq(self.i.payload == ESCAPE)
                with m.If(self.i.payload == FLAG):
                    whole = (waiting == TRAILER_BYTES) & ~escaped & ~spoiled
                    m.d.sync += self.intact.eq(whole & crc.match_detected)
                    m.d.sync += [self.length.eq(address), address.eq(0)]
                    m.next = "Read"
                    with m.If(waiting == 0):  # an empty frame is no fault
                        m.next = "Forget"
                with m.Elif(self.i.payload == ESCAPE):
                    m.d.sync += spoiled.eq(spoiled | escaped)
                with m.Else():
                    m.d.comb += crc.valid.eq(1)
                    m.d.sync += newest.eq(Cat(newest[1:], crc.data))
                    with m.If(waiting != TRAILER_BYTES):
                        m.d.sync += waiting.eq(waiting + 1)
                    with m.Elif(address != MAX_PAYLOAD):
                        write(newest[0])
                    with m.Else():
                        m.d.sync += spoiled.eq(1)
            with m.State("Read"):
                m.d.sync += self.o.payload.end.eq(address == self.length)
                m.next = "Erase"
            with m.State("Erase"):
                m.d.sync += self.o.payload.byte.eq(buffer.read_data)
                write(0)
                m.next = "Offer"
            with m.State("Offer"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.next = "Read"
                    with m.If(self.o.payload.end):
                        m.next = "Forget"
        return m


class Framer(wiring.Component):
    """Sends a payload as it comes, and so needs no buffer. `label` is read with the end mark."""

    i: In(stream.Signature(Item))
    label: In(Label)
    o: Out(stream.Signature(8))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.crc = crc = Crc()
        label = Signal(Label)
        trailer = Cat(label, crc.crc)
        sent = Signal(range(TRAILER_BYTES + 1))
        byte = Signal(8)
        literal = Signal()

        # The CRC takes a byte in the first cycle of its offer, and so sits behind no multiplexer.
        m.d.comb += crc.data.eq(byte)
        m.d.sync += crc.valid.eq(0)

        escaping = ((byte == FLAG) | (byte == ESCAPE)) & ~literal
        m.d.comb += self.o.payload.eq(Mux(escaping, ESCAPE, byte))
        with m.If(self.o.valid & self.o.ready):
            m.d.sync += [self.o.valid.eq(escaping), byte.eq(byte ^ FLIP)]

        def send(value: Any, *, escape: bool = True) -> None:
            m.d.sync += [byte.eq(value), literal.eq(not escape), self.o.valid.eq(1)]

        with m.FSM():
            with m.State("Payload"):
                m.d.comb += self.i.ready.eq(~self.o.valid)
                with m.If(self.i.valid & self.i.ready):
                    with m.If(self.i.payload.end):
                        m.d.sync += [label.eq(self.label), sent.eq(0)]
                        m.next = "Trailer"
                    with m.Else():
                        send(self.i.payload.byte)
                        m.d.sync += crc.valid.eq(1)
            with m.State("Trailer"), m.If(~self.o.valid):
                with m.If(sent != TRAILER_BYTES):
                    send(trailer.word_select(sent, 8))
                    m.d.sync += crc.valid.eq(sent < Label.as_shape().size // 8)
                    m.d.sync += sent.eq(sent + 1)
                with m.Else():
                    send(FLAG, escape=False)
                    m.d.comb += crc.start.eq(1)
                    m.next = "Payload"
        return m
