"""What the units remember from one step to the next, as far as it is the same for all data.

Each record's `after` gives the record that a step leaves, or refuses the step.
"""

from enum import Enum, auto
from typing import Any, NamedTuple

from ...isa.instructions import (
    Check,
    Coding,
    Extent,
    Gadget,
    Outlet,
    Result,
    Sampling,
    Source,
    Suffix,
    Transfer,
)
from ...isa.ports import ROW_BYTES
from ...parameters import HASHES
from ..program import Step, Storage

#: When these fail, what they make is undefined.
_DECODERS = (Sampling.HINTS, Sampling.KEM_DECODE)


def uses_sponge(t: Any) -> bool:
    absorbs = t.seed_blocks or t.suffix is not Suffix.NONE or t.to_sponge
    return bool(t.begin or absorbs or t.end or t.source is Source.SPONGE)


def uses_ports(t: Any) -> bool:
    return bool(t.source is Source.INPUT or (t.to_output and t.outlet is not Outlet.NOWHERE))


def is_check(step: Step) -> bool:
    t = step.instruction
    if step.layout is Transfer:
        return t.source is Source.COMPARE or t.sampling in _DECODERS
    return step.layout is Coding and (
        t.check is not Check.NONE or t.result is Result.MAKE_HINT or t.gadget is Gadget.VERDICT
    )


def can_fail(step: Step) -> bool:
    """Whether it can set the flag."""
    return is_check(step) and not step.instruction.vital


class Phase(Enum):
    ABSORBING = auto()
    #: It has absorbed a field of any length, and the sponge may have no byte rotator.
    FULL = auto()
    SQUEEZING = auto()
    #: It has given out more than was used, so its place in the digest is lost.
    SPENT = auto()


class Sponge(NamedTuple):
    begun: Step | None = None
    phase: Phase = Phase.ABSORBING
    #: Bytes of the digest still to come, unless they have no end.
    left: int | None = None

    def after(self, step: Step) -> "Sponge":
        t, require = step.instruction, step.require
        begun, phase, left = self
        if t.begin:
            begun, phase, left = step, Phase.ABSORBING, HASHES[t.function.value].digest_size
        if begun is None or begun.owner is not step.owner:
            other = (
                f"the sponge is in another, since {begun.where}" if begun else "it has not begun"
            )
            require(False, f"this hash cannot go on: {other}")
        if t.source is Source.FILL and phase is Phase.FULL:
            phase = Phase.ABSORBING  # a sponge that takes constants has its rotator
        if t.suffix is Suffix.CUSTOMIZED:
            require(left is None, "only SHAKE can be customized")
        if t.seed_blocks or t.suffix not in (Suffix.NONE, Suffix.CUSTOMIZED) or t.to_sponge:
            require(
                phase is not Phase.FULL, "a field of any length is the last that a hash absorbs"
            )
            require(phase is Phase.ABSORBING, "a hash absorbs nothing once it has been squeezed")
            phase = Phase.FULL if t.extent is Extent.FIELD else phase
        if t.end:
            require(phase in (Phase.ABSORBING, Phase.FULL), "this hash has already been padded")
            phase = Phase.SQUEEZING
        if t.source is Source.SPONGE:
            require(
                phase is not Phase.SPENT,
                "a hash gives nothing after a sampler, or after bytes that are no multiple of 8",
            )
            require(phase is Phase.SQUEEZING, "this hash has not been padded")
            is_counted = t.sampling is Sampling.NONE and t.extent is Extent.FIXED
            if left is not None:
                require(is_counted and t.size <= left, f"this digest has only {left} more bytes")
                left -= t.size
            if not is_counted or t.size % ROW_BYTES:
                phase = Phase.SPENT
        return Sponge(begun, phase, left)


class Ports(NamedTuple):
    #: Fields that have been closed.
    inputs: int = 0
    outputs: int = 0
    #: The last step that moved bytes of a field that is still open.
    open: Step | None = None
    first_output: Step | None = None
    #: The first step after which the data decide which way the command goes.
    first_test: Step | None = None

    def after(self, step: Step) -> "Ports":
        t = step.instruction
        inputs, outputs, _, output, test = self
        if t.source is Source.INPUT:
            if earlier := output or test:
                what = "output" if output else "test of the flag"
                step.require(False, f"all input comes before the first {what}, {earlier.where}")
            inputs += t.closes
        else:
            if output is None:
                self.require_closed(step)
            output, outputs = output or step, outputs + t.closes
        if t.extent is Extent.COMMAND or (t.extent is Extent.FIXED and not t.size):
            step.require(not self.open, "a field with bytes in it cannot end with an empty beat")
        return Ports(inputs, outputs, None if t.closes else step, output, test)

    def require_closed(self, step: Step) -> None:
        if self.open:
            step.require(False, f"the field of {self.open.where} is never closed")


class Flag(NamedTuple):
    #: The first check that may have set it. With none, it is clear.
    cause: Step | None = None
    #: A check that nothing has looked at since.
    untested: Step | None = None
    is_set: bool = False
    #: A decoder that may have failed.
    decoder: Step | None = None

    def after(self, step: Step) -> "Flag":
        decodes = step.layout is Transfer and step.instruction.sampling in _DECODERS
        decoder = self.decoder or (step if decodes else None)
        untested = None if self.is_set else self.untested or step
        return Flag(self.cause or step, untested, self.is_set, decoder)


class Hints(NamedTuple):
    #: The last step of a `HintReader` that has rows to go.
    reading: Step | None = None
    #: The rows whose hints the codec is counting.
    counted: Storage | None = None

    def after(self, step: Step) -> "Hints":
        t = step.instruction
        if step.layout is Coding:
            is_counted = t.first or self.counted is t.target.storage
            step.require(is_counted, "the codec is not counting the hints of this HintWriter")
            return Hints(self.reading, t.target.storage)
        if t.nonce_low:
            last = self.reading and self.reading.instruction
            follows = last and (last.other, last.nonce_low + 1) == (t.other, t.nonce_low)
            step.require(follows, "the rows of a hint are read once each, in order")
        else:
            self.require_read(step)
        return Hints(step if t.nonce_low < t.size - t.weight else None, self.counted)

    def require_read(self, step: Step) -> None:
        """A hint is known to be well formed only after its last row."""
        if self.reading:
            step.require(False, f"the hint of {self.reading.where} has rows that are not yet read")


class State(NamedTuple):
    sponge: Sponge = Sponge()
    ports: Ports = Ports()
    flag: Flag = Flag()
    hints: Hints = Hints()

    def after(self, step: Step) -> "State":
        """After an instruction of the hashing unit or the codec."""
        t = step.instruction
        sponge, ports, flag, hints = self
        if step.layout is Transfer:
            if uses_sponge(t):
                sponge = sponge.after(step)
            if uses_ports(t):
                ports = ports.after(step)
            if t.to_output and flag.decoder:
                step.require(False, f"there is output though {flag.decoder.where} may have failed")
            if t.sampling is Sampling.HINTS:
                hints = hints.after(step)
            if t.source is Source.SELECT:
                flag = flag._replace(untested=None)
        elif t.result is Result.MAKE_HINT:
            hints = hints.after(step)
        elif t.result is Result.HINT_LIST:
            step.require(not flag.cause, "hints are listed only once every check has passed")
        return State(sponge, ports, flag.after(step) if can_fail(step) else flag, hints)

    def outcomes(self, step: Step) -> dict[bool, "State"]:
        """For each answer that a test of the flag can give, the state that goes with it."""
        flag = self.flag
        if not flag.cause or flag.is_set:
            return {flag.is_set: self}
        self.hints.require_read(step)
        tested = self._replace(ports=self.ports._replace(first_test=self.ports.first_test or step))
        return {
            False: tested._replace(flag=Flag()),
            True: tested._replace(flag=flag._replace(untested=None, is_set=True)),
        }
