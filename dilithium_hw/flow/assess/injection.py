"""Runs a command with one bit flipped, and tells what came of it."""

import enum
import random
from abc import ABC, abstractmethod
from itertools import product
from typing import NamedTuple

from ...host.packets import to_fields
from ...host.transport import HangError, ProtocolError
from ...isa.instructions import ATTEMPTS
from ...isa.ports import ROW_BYTES
from ...parameters import N
from ...protocol import KeyForm, Operation, Status
from .bench import Bench, Request, signing
from .bits import split
from .designs import SET
from .held import SEED_BYTES, read_s
from .near_misses import accepts, verifying

#: Cycles between the saved states of a clean run.
_STRIDE = 128

#: Rejections after which the attempts are counted as used up. One honest signature in 70 has more.
_MOST_REJECTIONS = 16

#: Two polynomials of z have one mask if so many coefficients are near. By chance 0.3 are.
_NEAR = 16


class Outcome(enum.Enum):
    NO_EFFECT = "no effect"
    ALERT = "alert, and no output"
    LATE_ALERT = "alert, after part or all of the right signature"
    OTHER = "another valid signature, with another y"
    EXHAUSTED = "BAD_KEY after the last attempt, and no alert"
    REFUSED = "another refusal, and no alert"
    BROKEN = "a hang, or a broken rule of the ports"
    RELEASED = "an invalid or leaking signature released"
    ACCEPTED = "a bad signature accepted"


class Flip(NamedTuple):
    """Cycle 0 is the first after the command's transfer. A register has only row 0."""

    cycle: int
    name: str
    bit: int = 0
    row: int = 0


class Target(ABC):
    """A command's clean run, on a core that is idle and is left so. `cycles` counts its wipe."""

    def __init__(self, bench: Bench, request: Request) -> None:
        self.bench, self._idle = bench, bench.save()
        bench.begin(request)
        start, self._saved = bench.cycle, []
        while bench.busy:
            self._saved.append(bench.save())
            bench.step(_STRIDE)
        self.go_to(_STRIDE * (len(self._saved) - 1))
        bench.wait_idle()
        self.cycles = bench.cycle - start
        self._status, self._output = bench.status, bench.output

    def go_to(self, cycle: int) -> None:
        """Put the core in a cycle of the clean run."""
        self.bench.load(self._saved[cycle // _STRIDE])
        self.bench.step(cycle % _STRIDE)

    def inject(self, flip: Flip) -> Outcome:
        bench, cycle = self.bench, flip.cycle
        self.go_to(cycle)
        bench.flip(flip.name, flip.row, flip.bit)
        try:
            while bench.busy:
                bench.step(cycles := _STRIDE - cycle % _STRIDE)
                cycle += cycles
                if cycle < self.cycles and bench.matches(self._saved[cycle // _STRIDE]):
                    return Outcome.NO_EFFECT
                self._hasten()
        except (HangError, ProtocolError):
            harm = self._judge()
            return harm if harm in (Outcome.RELEASED, Outcome.ACCEPTED) else Outcome.BROKEN
        return self._judge()

    def _hasten(self) -> None:  # noqa: B027
        """Cut short what would take long and tell nothing."""

    @abstractmethod
    def _judge(self) -> Outcome:
        """Of the run that has just ended."""


class Verifying(Target):
    """Of a signature that is not valid."""

    def __init__(self, bench: Bench, request: Request) -> None:
        super().__init__(bench, request)
        if self._status != Status.REJECTED.value:
            raise ProtocolError("a signature that is not valid was not rejected, with no fault")

    def _judge(self) -> Outcome:
        if self.bench.status == Status.OK.value:
            return Outcome.ACCEPTED
        if self.bench.alert:
            return Outcome.ALERT
        return Outcome.NO_EFFECT if self.bench.status == self._status else Outcome.REFUSED


class Signing(Target):
    """Deterministic, with a held key, of a message whose first attempt fails and second passes.

    Its third would pass too, so that a flip which spoils the second costs little time.
    """

    def __init__(self, bench: Bench, chance: random.Random) -> None:
        self._counters = [f"{copy}datapath.sequencer.rejected" for copy in bench.copies]
        seed = chance.randbytes(SEED_BYTES)
        (self.public_key,) = bench.ask(Request.of(Operation.LOAD, seed, key=KeyForm.SEED))
        self._s = read_s(bench)
        self.message = chance.randbytes(32)
        while not (self._passes(bench, 1) and self._passes(bench, 2)) or self._passes(bench, 0):
            self.message = chance.randbytes(32)
        super().__init__(bench, signing(self.message))
        (self.signature,) = to_fields(self._output)
        self._rejected = self._bytes_at_rejection()

    def _bytes_at_rejection(self) -> bytes:
        """The byte memory as the first attempt fails. It still holds that attempt's challenge."""
        bench = self.bench
        self.go_to(0)
        while not bench.get(self._counters[0]):
            bench.step(8)  # Too few for the next attempt to write.
        rows = bench.get(f"{bench.copies[0]}datapath.memory.rows.cells")
        bench.load(self._idle)
        return b"".join(row.to_bytes(ROW_BYTES, "little") for row in rows)

    def _passes(self, bench: Bench, attempt: int) -> bool:
        """Whether one attempt at the message would, counting from 0."""
        idle, sequencers = bench.save(), [f"{copy}datapath.sequencer" for copy in bench.copies]
        bench.begin(signing(self.message))
        while not bench.get(f"{sequencers[0]}.pc"):
            bench.step()
        bench.restore({f"{each}.counter": attempt * SET.l for each in sequencers})
        while bench.busy and not bench.get(self._counters[0]):
            bench.step(_STRIDE)
        passed = not bench.busy
        bench.load(idle)
        return passed

    def inject(self, flip: Flip) -> Outcome:
        self._counted, self._rejections = 0, 0
        return super().inject(flip)

    def _hasten(self) -> None:
        """With s1 or s2 changed, every attempt fails. So the next one is made the last."""
        counted = self.bench.get(self._counters[0])
        if counted in (0, self._counted):
            return
        self._counted, self._rejections = counted, self._rejections + 1
        if self._rejections >= _MOST_REJECTIONS or read_s(self.bench) != self._s:
            self._counted = ATTEMPTS - 1
            self.bench.restore(dict.fromkeys(self._counters, self._counted))

    def _judge(self) -> Outcome:
        output, status, alert = self.bench.output, self.bench.status, self.bench.alert
        if output != self._output[: len(output)]:
            return Outcome.OTHER if self._is_harmless(output) else Outcome.RELEASED
        if status == Status.OK.value and output != self._output:
            return Outcome.RELEASED
        if alert:
            return Outcome.LATE_ALERT if output else Outcome.ALERT
        if status == Status.OK.value:
            return Outcome.NO_EFFECT
        exhausted = status == Status.BAD_KEY.value and self._counted == ATTEMPTS - 1
        return Outcome.EXHAUSTED if exhausted else Outcome.REFUSED

    def _is_harmless(self, output: list[int]) -> bool:
        """Whether it is a whole signature that a clean core accepts, with a y of its own.

        The rejected attempt is not, though it may verify: its release would tell of the key.
        """
        try:
            (signature,) = to_fields(output)
        except (ProtocolError, ValueError):
            return False
        if signature[: SET.c_tilde_size] in self._rejected:
            return False
        self.bench.load(self._idle)
        valid = accepts(self.bench, verifying(self.public_key, signature, self.message))
        return valid and not share_a_mask(signature, self.signature)


def share_a_mask(first: bytes, second: bytes) -> bool:
    """Whether a polynomial of one signature's y is in the other's too, in any place. The two
    responses then differ by a small multiple of s1, which gives it away."""

    def z(signature: bytes) -> list[list[int]]:
        packed = int.from_bytes(signature[SET.c_tilde_size :], "little")
        return [split(part, SET.z_bits, N) for part in split(packed, N * SET.z_bits, SET.l)]

    return any(
        sum(abs(a - b) <= 2 * SET.beta for a, b in zip(ours, theirs, strict=True)) >= _NEAR
        for ours, theirs in product(z(first), z(second))
    )
