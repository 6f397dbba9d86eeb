"""The instruction set: one struct for each of the three units, and one for the sequencer.

Every control signal is spelled out here, so no unit knows of parameter sets. The ROM stays narrow
because the assembler keeps each distinct combination once (see `encoding`).
"""

from collections.abc import Iterable
from typing import Any

from amaranth.lib import data, enum

from ..protocol import MessageForm, Operation

#: The most polynomials in a bank. Where a profile has fewer, synthesis drops the spare bits.
BANK_SLOTS = 16

#: Instructions address the byte memory in blocks of this many bytes: one bit a coefficient.
BLOCK_BYTES = 32

#: The most blocks in the byte memory.
BLOCKS = 512

#: Blocks at the start of the byte memory that belong to the held key.
HELD_BLOCKS = 4

#: A *cell* is a byte that holds 1 - c for one coefficient c of -1, 0 or 1. This one holds zero.
EMPTY_CELL = 1


class Bank(enum.Enum, shape=3):
    """A RAM of polynomials."""

    #: Vectors that multiply the matrix, the challenge, temporaries.
    V = 0
    #: Accumulators.
    W = 1
    #: Sampled polynomials. The sampler alone writes here, and writes nowhere else.
    S = 2
    #: The secret key: s1 and s2, or ML-KEM's s.
    K = 3
    #: The secret key: t0, or ML-KEM's t.
    T = 4
    #: A masked key, whose K has s1 alone: s2, and minus the whole of t.
    L = 5
    U = 6


#: The banks that keep a held key.
HELD_BANKS = (Bank.K, Bank.T, Bank.L, Bank.U)

#: The banks that each read port reaches. One instruction's ports must reach different banks.
X_BANKS = (Bank.V, Bank.W, Bank.S)
Y_BANKS = (Bank.V, Bank.S, *HELD_BANKS)
Z_BANKS = (Bank.W,)


class Slot(data.Struct):
    """The place of one polynomial."""

    index: range(BANK_SLOTS)
    bank: Bank


class Condition(enum.Enum, shape=3):
    """What an instruction may depend on."""

    ALWAYS = 0
    #: The command's message is PURE; is PURE or RAW; is MU.
    PURE = 1
    NOT_MU = 2
    MU = 3
    #: The command is not KEYGEN; is LOAD; is KEYGEN or LOAD, and so gives out the public key.
    NOT_KEYGEN = 4
    LOAD = 5
    PUBLISH = 6
    #: A check has failed.
    FAILED = 7


def facts(operation: Operation, message: MessageForm) -> dict[Condition, bool]:
    """Whether each condition on the command holds."""
    return {
        Condition.ALWAYS: True,
        Condition.PURE: message is MessageForm.PURE,
        Condition.NOT_MU: message is not MessageForm.MU,
        Condition.MU: message is MessageForm.MU,
        Condition.NOT_KEYGEN: operation is not Operation.KEYGEN,
        Condition.LOAD: operation is Operation.LOAD,
        Condition.PUBLISH: operation in (Operation.KEYGEN, Operation.LOAD),
    }


# Hashing: everything that moves whole bytes.


class Function(enum.Enum, shape=2):
    """A function of FIPS 202, numbered as the low two bits of a command's `algorithm`."""

    SHAKE128 = 0
    SHAKE256 = 1
    SHA3_256 = 2
    SHA3_512 = 3


class Suffix(enum.Enum, shape=3):
    """Bytes that follow the seed into the sponge."""

    NONE = 0
    #: `nonce_low`.
    BYTE = 1
    #: `nonce_low`, then `nonce_high`.
    PAIR = 2
    #: The sequencer's counter plus `nonce_low`, in two bytes, the low one first.
    COUNTER = 3
    #: Zero, then the low byte of the command's `length`: how M' starts.
    CONTEXT = 4
    #: No bytes: `end` pads as cSHAKE does (SP 800-185). The same instruction must squeeze.
    CUSTOMIZED = 5


class Source(enum.Enum, shape=3):
    """Where a transfer's bytes come from."""

    NONE = 0
    #: The core's `i`.
    INPUT = 1
    #: The byte memory at `target`.
    MEMORY = 2
    SPONGE = 3
    #: `EMPTY_CELL`, over and over.
    EMPTY = 4
    #: No bytes: fails unless the memory at `target` and at `other` are equal.
    COMPARE = 5
    #: The memory at `target`, or at `other` if a check has failed. Both are always read.
    SELECT = 6
    #: The byte `target`, over and over, for the sponge alone.
    FILL = 7


class Extent(enum.Enum, shape=2):
    """How many bytes a transfer moves. A sampler on the sponge takes what it needs instead."""

    #: `size`.
    FIXED = 0
    #: The command's `length`, which may be zero.
    COMMAND = 1
    #: A whole input field of any length.
    FIELD = 2


class Sampling(enum.Enum, shape=3):
    """What is made of a transfer's bytes."""

    NONE = 0
    #: RejNTTPoly and RejBoundedPoly (FIPS 204), into slot `target` of bank S.
    UNIFORM = 1
    ETA2 = 2
    ETA4 = 3
    #: SampleInBall with tau = `weight`, over the 256 empty cells at `target`.
    BALL = 4
    #: One step of HintBitUnpack with omega = `weight`, reading the `size` bytes at `other`.
    #: Step `nonce_low` = 0 starts; step i, from 1 to k, sets the hints of row i - 1 in the 256
    #: empty cells at `target`. Steps run in order; one of them fails if the bytes are malformed.
    HINTS = 5
    #: SampleNTT (FIPS 203), into slot `target` of bank S.
    KEM_UNIFORM = 6
    #: ByteDecode12 of the 384 bytes at `other`, likewise. Fails on a coefficient of q or more.
    KEM_DECODE = 7


class Outlet(enum.Enum, shape=2):
    """What a hardened core does with the two copies' beats of output."""

    #: Gives them out if they are equal. In a command that writes a slot, each goes to its vault.
    PORT = 0
    #: Only requires them to be equal.
    NOWHERE = 1
    #: Gives out their XOR: the door for KEYGEN's secret key.
    KEY = 2


class Transfer(data.Struct):
    """An instruction of the hashing unit. Its five steps run in this order; each is optional."""

    #: The instruction is passed over unless this holds. Never FAILED.
    when: Condition

    #: 1. Empty the sponge and start on `function`.
    begin: 1
    function: Function
    #: 2. Absorb this many blocks from `other`.
    seed_blocks: range(3)
    other: range(BLOCKS)
    #: 3. Absorb a suffix.
    suffix: Suffix
    nonce_low: 4
    nonce_high: 3
    #: 4. Pad, so that the sponge can be squeezed.
    end: 1

    #: 5. Move bytes from one source to any number of sinks, eight at a time. So only the last bytes
    #: of a field or of a digest, and bytes for the sponge, may be other than a multiple of eight.
    source: Source
    extent: Extent
    size: 11
    #: The input or output field ends with these bytes.
    closes: 1
    target: range(BLOCKS)
    #: At `target`. Never from MEMORY, COMPARE or SELECT.
    to_memory: 1
    to_sponge: 1
    #: Never from INPUT.
    to_output: 1
    #: Never beside another sink.
    sampling: Sampling
    weight: 7

    #: The rest is for a masked profile. The sponge holds shares; so does the seed; so do the bytes
    #: that step 5 moves. The assembler works these out, but for `secret` on input.
    masked: 1
    secret_seed: 1
    secret: 1
    outlet: Outlet
    #: Only a fault can fail this check, so a failure raises `alert`, and not the flag.
    vital: 1


# Arithmetic.


class Arithmetic(enum.Enum, shape=3):
    """What the two butterflies compute."""

    #: The first of four passes reads `x`, the last writes `target`, and between them the
    #: polynomial is kept in `y`. All reads use port X. Any of the three may be the same slot.
    NTT = 0
    INTT = 1
    #: target = x * y, and target += x * y, in the NTT domain. Port Z reads `target`.
    MULTIPLY = 2
    ACCUMULATE = 3
    #: target += x, and target -= x.
    ADD = 4
    SUBTRACT = 5
    #: ML-KEM: fill the upper half of `target`, which is also `x`, with its lower half times X.
    #: The `x` of an ML-KEM product must have been through this.
    TWIST = 6


class Calculation(data.Struct):
    """An instruction of the arithmetic unit."""

    operation: Arithmetic
    #: Work modulo 3329, on two 12-bit coefficients in each lane.
    kem: 1
    x: Slot
    y: Slot
    target: Slot


# Codec: value = left + right or left - right, then a check and a result, for each coefficient.


class Left(enum.Enum, shape=2):
    CONSTANT = 0
    #: Slot `z` of bank W.
    Z = 1
    #: The field unpacked from `source`.
    FIELD = 2


class Right(enum.Enum, shape=3):
    #: Slot `x`.
    X = 0
    #: The signed parts of a centred x = low + 2**S2_SHIFT * high, where |x| < 2**17.
    X_LOW = 1
    X_HIGH = 2
    #: The field unpacked from `source`: as it is; times 2**S2_SHIFT; times 2**13.
    FIELD = 3
    FIELD_HIGH = 4
    FIELD_T1 = 5
    #: ML-KEM: the ones in the field's lower half less those in its upper half; Decompress.
    BINOMIAL = 6
    DECOMPRESSED = 7


#: s1 and s2 share a polynomial as s1 + 2**S2_SHIFT * s2, since |c * s1| <= beta < 256.
S2_SHIFT = 9


class Check(enum.Enum, shape=2):
    """What must lie within `low` to `high`, ends included, for every coefficient."""

    NONE = 0
    VALUE = 1
    #: LowBits(value) + gamma2. `low` must be positive, and `high` within 256 under 2 * gamma2.
    LOW_BITS = 2
    #: The opposite of VALUE: at least one coefficient must lie outside.
    BEYOND = 3


class Result(enum.Enum, shape=4):
    """What is kept. All but the first two are packed at block `target`, `out_bits` wide."""

    NONE = 0
    #: The value, in slot `target` of `bank`.
    STORE = 1
    VALUE = 2
    #: Power2Round(x): t1, and 2**12 - t0. They take CONSTANT 2**12 - 1 plus X, left unreduced.
    T1 = 3
    T0 = 4
    HIGH_BITS = 5
    #: UseHint(h, value), where the field is h's cell.
    USE_HINT = 6
    #: Whether HighBits(value) differs from the field, judged by their lowest bits. Fails once
    #: more than `high` hints have been made since the last instruction with `first`.
    MAKE_HINT = 7
    #: HintBitPack of the `low` polynomials of one-bit fields at `source`, with omega = `high`,
    #: in a time that does not depend on them.
    HINT_LIST = 8
    #: ML-KEM's Compress.
    COMPRESSED = 9


class Gadget(enum.Enum, shape=4):
    """What two copies do together with their shares of value = `z` + `x` or `z` - `x`, or of `x`.

    Shares are added modulo q, unless they are said to be XORed. The result is stored, if at all,
    as by `Result.STORE`. Here `x` may be in any bank but S.
    """

    NONE = 0
    #: `constant` - value, from XOR shares of 20 bits.
    CONVERT = 1
    #: The value. Adds the coefficients whose size is `constant` or more to a tally, in shares.
    WITHIN = 2
    #: A door: fails unless the tally is zero, and clears it. It reads nothing.
    VERDICT = 3
    #: A door: packs HighBits as `Result.HIGH_BITS` does, and leaves `x` less 2 * gamma2 times that.
    ROUND = 4
    #: RejBoundedPoly on XOR shares of `ETA_NIBBLES` nibbles a coefficient, as XOR shares of eta
    #: less each coefficient. A door shows which nibbles are dropped.
    ETA2 = 5
    ETA4 = 6
    #: Doors: the value, to both copies; the same from XOR shares of one bit.
    OPEN = 7
    OPEN_BITS = 8
    #: New shares of the value; of one XORed bit.
    REFRESH = 9
    REFRESH_BITS = 10


#: With so many nibbles for each coefficient, ETA4 runs short with a chance under 2**-280.
ETA_NIBBLES = 4

#: Bits of WITHIN's tally, which must not wrap round.
TALLY_BITS = 12


class Coding(data.Struct):
    """An instruction of the codec. It may write over the slot or the bytes that it reads."""

    #: Work modulo 3329, on polynomials of two 12-bit coefficients in each lane.
    kem: 1
    left: Left
    right: Right
    subtract: 1
    constant: 20
    x: Slot
    z: range(BANK_SLOTS)
    source: range(BLOCKS)
    #: Bits in each field at `source`; zero if none is read.
    in_bits: range(21)

    #: gamma2 is (q - 1) / 88, not (q - 1) / 32.
    fine: 1
    check: Check
    low: 8
    high: 20

    result: Result
    first: 1
    bank: Bank
    target: range(BLOCKS)
    out_bits: range(21)

    #: For a masked profile. `vital` is as in `Transfer`.
    gadget: Gadget
    vital: 1


# The sequencer.


class Action(enum.Enum, shape=2):
    #: Go forward to `operand`.
    JUMP = 0
    #: Forget the failed check, add `step` to the counter, and go back to `operand`; or, after
    #: `ATTEMPTS` attempts, finish with BAD_KEY.
    RETRY = 1
    #: End the command with the status `operand`.
    FINISH = 2


#: Signing attempts after which a key counts as bad.
ATTEMPTS = 1024

#: Bits of the counter that numbers the masks of all those attempts.
COUNTER_BITS = 13


class Control(data.Struct):
    """An instruction of the sequencer. It waits until every unit is idle."""

    when: Condition
    action: Action
    step: 3
    operand: 14


class Usage:
    """The instructions that a unit will ever get, so that it builds nothing else."""

    def __init__(self, instructions: Iterable[data.Const]) -> None:
        self.instructions = tuple(instructions)

    def values(self, field: str, **where: Any) -> frozenset[Any]:
        """The values that `field` takes in the instructions whose other fields are as given."""
        return frozenset(
            instruction[field]
            for instruction in self.instructions
            if all(instruction[name] == value for name, value in where.items())
        )

    def has(self, **where: Any) -> bool:
        """Whether any instruction has all these field values."""
        return bool(self.values(next(iter(where)), **where))

    @property
    def gadgets(self) -> frozenset[Gadget]:
        """Those that a codec's instructions run."""
        return self.values("gadget") - {Gadget.NONE}
