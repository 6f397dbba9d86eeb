"""The register map: the one source of the gateware's decoder, the C header and the manual."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from amaranth.lib import data

from ..protocol import Command

#: Bytes in a register.
WORD_BYTES = 4
WORD_BITS = 8 * WORD_BYTES

#: Bits of a byte address. A whole 4 KiB page is decoded, so no register has an alias in it.
ADDRESS_BITS = 12

IDENTITY = int.from_bytes(b"DILI", "big")

#: Software for one major version works with each of its minor versions.
MAJOR_VERSION, MINOR_VERSION = 1, 1


class Field(NamedTuple):
    name: str
    offset: int
    width: int
    meaning: str


@dataclass(frozen=True)
class Register:
    name: str
    #: In bytes.
    offset: int
    #: "R", "W" or "RW".
    access: str
    meaning: str
    fields: tuple[Field, ...] = ()

    @property
    def index(self) -> int:
        return self.offset // WORD_BYTES

    @property
    def layout(self) -> data.Layout:
        fields = {field.name: data.Field(field.width, field.offset) for field in self.fields}
        return data.FlexibleLayout(WORD_BITS, fields)


def bit_set(members: Iterable[Enum]) -> int:
    """Bit n is set for the member whose code is n."""
    return sum(1 << member.value for member in members)


def _command(name: str, meaning: str) -> Field:
    field = Command.as_shape()[name]
    return Field(name, field.offset, field.width, meaning)


_RESERVED = Command.as_shape()["reserved"].offset

#: The bits of STATUS that can interrupt. They have the same places in IRQ_ENABLE.
_EVENTS = (
    Field("done", 4, 1, "The command has ended, and `code` is its status"),
    Field("input_ready", 5, 1, "`busy`, and there is room for the rest of a beat, wanted or not"),
    Field("output_valid", 6, 1, "A beat of output is waiting"),
    Field("fault", 7, 1, "`overrun`, `underrun` or `bad_access` is set"),
)
_TAMPERED = Field("tampered", 27, 1, "The `zeroize` pin has been high; stays until `clear`")

ID = Register("ID", 0x00, "R", f"Always 0x{IDENTITY:08X}")
VERSION = Register(
    "VERSION",
    0x04,
    "R",
    "The version of this map",
    (
        Field("minor", 0, 16, f"{MINOR_VERSION}; rises when something is added"),
        Field("major", 16, 16, f"{MAJOR_VERSION}; rises when old software would break"),
    ),
)
BUILD = Register(
    "BUILD",
    0x08,
    "R",
    "What this core was built with",
    (
        Field("algorithms", 0, 16, "Bit n is set if it has the algorithm whose code is n"),
        Field("operations", 16, 8, "Bit n is set if it has the operation whose code is n, up to 7"),
        Field("streams", 24, 1, "The fields travel on AXI4-Stream"),
        Field("seed_port", 25, 1, "It has a seed port"),
        Field("entropy_port", 26, 1, "It has an entropy port"),
        Field("fast", 27, 1, "Its profile is `fast`"),
    ),
)
COMMAND = Register(
    "COMMAND",
    0x0C,
    "W",
    "Starts a command and clears the last status; refused while `busy`",
    (
        _command("operation", "As in the core's command"),
        _command("algorithm", "As in the core's command"),
        _command("key", "As in the core's command"),
        _command("message", "As in the core's command"),
        Field("seed_port", _RESERVED, 1, "LOAD of a SEED, STORE: the seed port gives the secret"),
        Field(
            "entropy_port",
            _RESERVED + 1,
            1,
            "SIGN, ENCAPS, STORE: the entropy port gives rnd, m or the secret",
        ),
        _command("length", "As in the core's command"),
    ),
)
STATUS = Register(
    "STATUS",
    0x10,
    "R",
    "The state of the command; reading it changes nothing",
    (
        Field("code", 0, 4, "How the command ended once `done`, and 0 before"),
        *_EVENTS,
        Field("output_size", 8, 4, "Bytes in the waiting beat, 0 to 8"),
        Field("output_last", 12, 1, "The waiting beat ends its field"),
        Field("busy", 16, 1, "A command has been written and has not ended"),
        Field("idle", 17, 1, "No command runs, and the core has finished wiping"),
        Field("flushing", 18, 1, "Input is being taken and thrown away"),
        Field("key_held", 19, 1, "A key from LOAD is inside"),
        Field("seed_locked", 20, 1, "The seed port is locked until reset"),
        Field("wiped", 21, 1, "The core's port of that name, or 0 if it has none"),
        Field("overrun", 24, 1, "A write of input was refused"),
        Field("underrun", 25, 1, "OUT was read with no output waiting"),
        Field("bad_access", 26, 1, "Any other access was refused"),
        _TAMPERED,
    ),
)
CONTROL = Register(
    "CONTROL",
    0x14,
    "W",
    "Each bit that is written as 1 acts once",
    (
        Field("zeroize", 0, 1, "Drop the command, clear the status and wipe every secret"),
        Field("abandon", 1, 1, "End the command early and drop its output; a held key stays"),
        Field(
            "clear",
            2,
            1,
            "Clear the faults, `tampered` and, unless `busy`, the status and `flushing`",
        ),
        Field("lock_seed", 3, 1, "Lock the seed port until reset"),
        Field("arm", 4, 1, "Until reset, the `zeroize` pin also locks the seed port"),
    ),
)
IRQ_ENABLE = Register(
    "IRQ_ENABLE",
    0x18,
    "RW",
    "`irq` is high while a bit is set both here and in STATUS",
    tuple(event._replace(meaning="As in STATUS") for event in (*_EVENTS, _TAMPERED)),
)
CYCLES = Register("CYCLES", 0x1C, "R", "Cycles of the running or last command, modulo 2^32")

#: By the number of bytes that count, which is also the low bits of the word address.
IN_LAST = tuple(
    Register(
        f"IN_LAST{size}",
        0x20 + WORD_BYTES * size,
        "W",
        f"Ends a field with the low {8 * size} bits" if size else "Sends an empty field",
    )
    for size in range(WORD_BYTES + 1)
)
IN = Register("IN", 0x34, "W", "Four bytes of a field that has more; the first is in bits 0-7")
OUT = Register("OUT", 0x38, "R", "Takes the next four bytes of the waiting beat")
FEATURES = Register(
    "FEATURES",
    0x40,
    "R",
    "What else this core was built with",
    (
        Field("operations", 0, 16, "Bit n is set if it has the operation whose code is n"),
        Field("slots", 16, 5, "How many key slots it has"),
        Field("tiny", 24, 1, "Its profile is `tiny`"),
        Field("hardened", 25, 1, "Its profile is `hardened`"),
    ),
)
HEALTH = Register(
    "HEALTH",
    0x44,
    "R",
    "What keeps a hardened core from working; 0 on any other",
    (
        Field("alert", 0, 1, "The core has detected a fault; stays until reset"),
        Field("starved", 1, 1, "The command wants a word of `entropy`, and none is offered"),
    ),
)

REGISTERS = (
    *(ID, VERSION, BUILD, COMMAND, STATUS, CONTROL, IRQ_ENABLE, CYCLES),
    *(*IN_LAST, IN, OUT, FEATURES, HEALTH),
)

#: What is left out where the fields travel on streams. IN_LAST0 stays: few DMA engines can send
#: an empty packet.
WORD_REGISTERS = (*IN_LAST[1:], IN, OUT)

#: The indices that read as zero, with no fault. Each shares 64 bits with a register that can be
#: read, and a bridge from a wider bus reads both.
NEIGHBOURS = (COMMAND.index, CONTROL.index, OUT.index + 1)
