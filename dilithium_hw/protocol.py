"""What crosses the core's ports: commands, their fields, beats of data and status codes.

`Operation` is the one table of commands. The decoder, the buses, the link, the client, the C
header and the manual all read it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

from amaranth import Module
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

#: Bytes in a full beat.
BEAT_BYTES = 8

#: A `size` that breaks the packet rule. Closing each field with it abandons a command.
ABANDON = 15

#: The most cycles for which a wipe keeps `cmd.ready` low.
WIPE_LIMIT = 1100

#: The largest value of a command's 16-bit `length`.
MAX_LENGTH = 2**16 - 1

#: The most bytes of a context, and the bytes of an external mu.
MAX_CONTEXT = 255
MU_SIZE = 64

#: Bytes of rnd and of m.
RANDOM_SIZE = 32

#: The most key slots of a core, and the bit of a destination that locks its slot.
MAX_SLOTS = 16
SLOT_LOCK = 0x80

#: Bytes of a root: a slot's secret that only derives others.
ROOT_SIZE = 32

#: A word on `entropy`, and the words that a hardened core takes for each supported command.
ENTROPY_BITS = 64
ENTROPY_WORDS = 14


class Family(enum.Enum):
    """Algorithms that have the same commands, by the top two bits of their codes."""

    ML_DSA = 0
    ROUND3 = 1
    ML_KEM = 2
    SHA3 = 3


class Algorithm(enum.Enum, shape=4):
    """The parameter set or hash function."""

    ML_DSA_44 = 0
    ML_DSA_65 = 1
    ML_DSA_87 = 2
    DILITHIUM2 = 4
    DILITHIUM3 = 5
    DILITHIUM5 = 6
    ML_KEM_512 = 8
    ML_KEM_768 = 9
    ML_KEM_1024 = 10
    SHAKE128 = 12
    SHAKE256 = 13
    SHA3_256 = 14
    SHA3_512 = 15

    @property
    def family(self) -> Family:
        return Family(self.value >> 2)


#: The `algorithm` with which STORE and DERIVE make a root.
ROOT = Algorithm.SHAKE256


class KeyForm(enum.Enum, shape=2):
    """How SIGN, DECAPS and LOAD get their secret key."""

    EXPANDED = 0
    SEED = 1
    HELD = 2
    SLOT = 3


class MessageForm(enum.Enum, shape=2):
    """How SIGN and VERIFY get their message."""

    PURE = 0
    RAW = 1
    MU = 2


class Port(enum.Enum):
    """A port of a bus that can give a field in software's place."""

    SEED = "seed_port"
    ENTROPY = "entropy_port"


class SlotUse(enum.Enum):
    """What is done with the slot that a field names."""

    #: Its secret reaches the program in the field's place. It must be a seed of the command's
    #: algorithm; it must be a root.
    SEED = "seed"
    ROOT = "root"
    #: It takes the program's output, so the command has none; it is emptied. It must be unlocked.
    WRITE = "write"
    ERASE = "erase"


@dataclass(frozen=True)
class FieldSpec:
    """A field as the table knows it."""

    name: str
    #: In bytes: a number, an attribute of the algorithm's parameters, a range from which the
    #: command's `length` chooses, or None for any.
    size: int | str | range | None = None
    #: It is a seed, a secret key or a slot. A command that brings one drops the held key.
    is_key: bool = False
    #: Those that may give it.
    ports: tuple[Port, ...] = ()
    #: It names a slot. Such fields come before all others, and one that is read comes first.
    slot: SlotUse | None = None

    def size_in(self, parameters: Any) -> int | range | None:
        """`size` for one algorithm. Where its parameters leave that open, `length` chooses."""
        if isinstance(self.size, str):
            return getattr(parameters, self.size) or range(MAX_LENGTH + 1)
        return self.size


#: Fields in order. A mapping is a choice, by the command's `key`, its `message` or its family.
Fields = Sequence[FieldSpec | Mapping[Any, Sequence[FieldSpec]]]


def _every_field(fields: Fields) -> Iterator[FieldSpec]:
    for part in fields:
        for choice in [[part]] if isinstance(part, FieldSpec) else part.values():
            yield from choice


@dataclass(frozen=True)
class CommandSpec:
    """A row of the table. A command takes the forms that the choices in its inputs name."""

    #: Whole families, or single algorithms.
    families: Sequence[Family | Algorithm]
    inputs: Fields
    outputs: Fields
    #: It is built only when it is named.
    optional: bool = False
    #: It touches no secret, so no wipe follows it.
    public: bool = False
    #: It may answer REJECTED.
    rejects: bool = False
    #: It may go through many attempts with no transfer.
    retries: bool = False
    #: It changes what the core holds, so a bus cannot take it back once its last field has ended.
    commits: bool = False
    #: Every code of `algorithm` stands for the one in `families`.
    ignores_algorithm: bool = False

    def __post_init__(self) -> None:
        fields = (part for part in self.inputs if isinstance(part, FieldSpec))
        if self.public and (self.forms(KeyForm) or any(f.is_key or f.ports for f in fields)):
            raise ValueError("a command that takes a secret cannot be public: it needs its wipe")
        inputs, outputs = _every_field(self.inputs), _every_field(self.outputs)
        if any(field.slot for field in inputs) and any(field.is_key for field in outputs):
            raise ValueError("a command that gives out a key cannot name a slot")

    @property
    def needs_slots(self) -> bool:
        """Whether it comes with a core's `slots`, and so cannot be named among its `operations`."""
        return any(isinstance(part, FieldSpec) and part.slot for part in self.inputs)

    def has(self, algorithm: Algorithm) -> bool:
        return algorithm.family in self.families or algorithm in self.families

    def forms(self, kind: Any) -> list[Any]:
        """The members of `KeyForm`, or of `MessageForm`, that it takes."""
        choices = [part for part in self.inputs if isinstance(part, Mapping)]
        return [form for form in kind if any(form in choice for choice in choices)]


SIGNATURES = (Family.ML_DSA, Family.ROUND3)
LATTICES = (*SIGNATURES, Family.ML_KEM)

SEED = FieldSpec("seed", "seed_size", is_key=True)
SECRET_KEY = FieldSpec("secret_key", "secret_key_size", is_key=True)
PUBLIC_KEY = FieldSpec("public_key", "public_key_size")
SIGNATURE = FieldSpec("signature", "signature_size")
CIPHERTEXT = FieldSpec("ciphertext", "ciphertext_size")
SHARED_KEY = FieldSpec("shared_key", 32)
RND = FieldSpec("rnd", RANDOM_SIZE, ports=(Port.ENTROPY,))
M = FieldSpec("m", RANDOM_SIZE, ports=(Port.ENTROPY,))
CONTEXT = FieldSpec("context", range(MAX_CONTEXT + 1))
MU = FieldSpec("mu", MU_SIZE)
DATA = FieldSpec("data")
DIGEST = FieldSpec("digest", "digest_size")
SLOT = FieldSpec("slot", 1, is_key=True, slot=SlotUse.SEED)
SOURCE = replace(SLOT, name="source", slot=SlotUse.ROOT)
DESTINATION = replace(SLOT, name="destination", slot=SlotUse.WRITE)
ERASED = replace(SLOT, slot=SlotUse.ERASE)
SECRET = FieldSpec("secret", "slot_size", is_key=True, ports=(Port.SEED, Port.ENTROPY))
LABEL = FieldSpec("label")

KEY = {KeyForm.EXPANDED: [SECRET_KEY], KeyForm.SEED: [SEED], KeyForm.HELD: [], KeyForm.SLOT: [SLOT]}
#: Only here may the seed port give the seed: KEYGEN would give its secret key out.
KEY_TO_HOLD = {
    KeyForm.EXPANDED: [SECRET_KEY],
    KeyForm.SEED: [replace(SEED, ports=(Port.SEED,))],
    KeyForm.SLOT: [SLOT],
}
ITS_PUBLIC_KEY = {KeyForm.SEED: [PUBLIC_KEY], KeyForm.SLOT: [PUBLIC_KEY]}
MESSAGE = {
    MessageForm.PURE: [CONTEXT, FieldSpec("message")],
    MessageForm.RAW: [FieldSpec("m_prime")],
    MessageForm.MU: [MU],
}

_SPECS: dict[int, CommandSpec] = {}


def _row(
    code: int, families: Sequence[Family | Algorithm], inputs: Fields, outputs: Fields, **how: bool
) -> int:
    """Amaranth's enums hold only numbers, so a member's row is kept aside, under its code."""
    if code in _SPECS or code not in range(16):
        raise ValueError(f"an operation needs a free code from 1 to 15, not {code}")
    _SPECS[code] = CommandSpec(families, inputs, outputs, **how)
    return code


class Operation(enum.Enum, shape=4):
    """What a command does: its code, the families that have it, its inputs and its outputs."""

    NONE = _row(0, [], [], [])
    KEYGEN = _row(1, LATTICES, [SEED], [PUBLIC_KEY, SECRET_KEY])
    SIGN = _row(2, SIGNATURES, [KEY, {Family.ML_DSA: [RND]}, MESSAGE], [SIGNATURE], retries=True)
    VERIFY = _row(3, SIGNATURES, [PUBLIC_KEY, SIGNATURE, MESSAGE], [], public=True, rejects=True)
    ENCAPS = _row(4, [Family.ML_KEM], [PUBLIC_KEY, M], [CIPHERTEXT, SHARED_KEY])
    DECAPS = _row(5, [Family.ML_KEM], [KEY, CIPHERTEXT], [SHARED_KEY])
    HASH = _row(6, [Family.SHA3], [DATA], [DIGEST])
    LOAD = _row(7, LATTICES, [KEY_TO_HOLD], [ITS_PUBLIC_KEY], commits=True)
    STORE = _row(8, [*LATTICES, ROOT], [DESTINATION, SECRET], [], commits=True)
    DERIVE = _row(9, [*LATTICES, ROOT], [SOURCE, DESTINATION, LABEL], [], commits=True)
    ERASE = _row(10, [ROOT], [ERASED], [], commits=True, ignores_algorithm=True)
    RECOVER = _row(11, SIGNATURES, [SECRET_KEY], [PUBLIC_KEY], optional=True)

    @property
    def spec(self) -> CommandSpec:
        return _SPECS[self.value]

    @property
    def is_original(self) -> bool:
        """Whether version 1.0 of the register map, and the first client of the link, know it."""
        return self.value <= Operation.LOAD.value

    def variants(self, algorithm: Algorithm) -> Iterator["Variant"]:
        """Each way to give this command with this algorithm; none if its family lacks it."""
        spec = self.spec
        keys, messages = (spec.forms(kind) or [None] for kind in (KeyForm, MessageForm))
        if spec.has(algorithm):
            for key, message in product(keys, messages):
                # Round 3.1 has no context.
                if (algorithm.family, message) != (Family.ROUND3, MessageForm.PURE):
                    yield Variant(self, algorithm, key, message)


class Variant(NamedTuple):
    """A command that is defined, but for its `length`. A form that it does not use is None."""

    operation: Operation
    algorithm: Algorithm
    key: KeyForm | None
    message: MessageForm | None

    @property
    def inputs(self) -> list[FieldSpec]:
        return list(self._chosen(self.operation.spec.inputs))

    @property
    def outputs(self) -> list[FieldSpec]:
        return list(self._chosen(self.operation.spec.outputs))

    def port_field(self, port: Port) -> FieldSpec | None:
        """The input that this port may give."""
        return next((field for field in self.inputs if port in field.ports), None)

    @property
    def slots(self) -> list[SlotUse]:
        """What it does with each slot that it names."""
        return [field.slot for field in self.inputs if field.slot]

    @property
    def program_fields(self) -> tuple[int, int]:
        """How many fields its program reads and gives: the slots take some, and give others."""
        writes, erases = (self.slots.count(use) for use in (SlotUse.WRITE, SlotUse.ERASE))
        return len(self.inputs) - writes - erases, len(self.outputs) + writes

    def _chosen(self, fields: Fields) -> Iterator[FieldSpec]:
        for part in fields:
            if isinstance(part, FieldSpec):
                yield part
            else:
                for form in self.key, self.message, self.algorithm.family:
                    yield from part.get(form, ())


class Command(data.Struct):
    """One transfer of this on `cmd` starts one operation."""

    operation: Operation
    algorithm: Algorithm
    key: KeyForm
    message: MessageForm
    #: Must be zero.
    reserved: 4
    #: PURE: bytes of context. HASH with SHAKE: bytes of output.
    length: 16


class Beat(data.Struct):
    """Up to eight bytes of a field. Only a field's last beat may be short."""

    #: The first byte is in bits 0 to 7.
    data: 8 * BEAT_BYTES
    #: How many bytes count.
    size: 4
    #: The field ends here.
    last: 1


class _StatusType(enum.EnumType):
    def const(cls, init: Any) -> Any:
        # No status is zero, which is where Amaranth would have a signal start.
        return super().const(cls["UNSUPPORTED"] if init is None else init)


class Status(enum.Enum, shape=4, metaclass=_StatusType):
    """How a command ended. Every failure is at least three bits from OK."""

    OK = 10
    REJECTED = 1
    BAD_LENGTH = 7
    BAD_KEY = 13
    NO_KEY = 4
    UNSUPPORTED = 5


#: What a hardened core adds to its ports, and so does everything that wraps one.
HARDENED_PORTS = {"entropy": In(stream.Signature(ENTROPY_BITS)), "alert": Out(1)}


class CoreSignature(wiring.Signature):
    """The ports of a `Core`, and of anything that stands in for one."""

    def __init__(self, *, wiped_port: bool = False, hardened: bool = False) -> None:
        super().__init__(
            {
                "cmd": In(stream.Signature(Command)),
                "i": In(stream.Signature(Beat)),
                "o": Out(stream.Signature(Beat)),
                "status": Out(stream.Signature(Status)),
                "zeroize": In(1),
                "key_held": Out(1),
                **({"wiped": Out(1)} if wiped_port else {}),
                **(HARDENED_PORTS if hardened else {}),
            }
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CoreSignature) and self.members == other.members


def forward_ports(m: Module, outer: Any, inner: Any) -> None:
    """Make the ports that every core has on `outer` those of `inner`."""
    for name in "cmd", "i", "o", "status":
        connect(m, flipped(getattr(outer, name)), getattr(inner, name))
    m.d.comb += [inner.zeroize.eq(outer.zeroize), outer.key_held.eq(inner.key_held)]
