"""A core under CXXRTL at the level of its ports, for tests that need more than a transport."""

import ctypes
import enum
from collections.abc import Iterable, Iterator, Sequence
from ctypes import POINTER, byref, c_char_p, c_uint32, c_uint64, c_void_p
from itertools import islice
from pathlib import Path

from amaranth.lib import wiring

from ...core import Configuration
from ...protocol import WIPE_LIMIT, Status
from ..packets import sending, to_fields
from ..transport import Field, HangError, ProtocolError, Response, hang_limit
from .compiler import Recipe
from .cores import core_recipe
from .model import BURST, Model

#: Bytes that a beat takes in C++, and how many beats are queued there at a time.
_BEAT_STRIDE = 12
_BATCH = 4096

DRIVER = Path(__file__).with_suffix(".cc")


class _Event(enum.IntEnum):
    PAUSED = 0
    NEEDS_INPUT = 1
    READY = 2
    HUNG = 3
    BROKE_RULE = 4


class _Phase(enum.IntEnum):
    IDLE = 0
    OFFERING = 1
    WORKING = 2
    ANSWERING = 3
    WIPING = 4


class Entropy(enum.IntEnum):
    """What a hardened core is offered on `entropy`."""

    #: Pseudorandom words, which are no secret: they serve a simulation alone.
    RANDOM = 0
    #: This turns the masks off.
    ZEROS = 1
    #: The source has stopped.
    NOTHING = 2


class _Shared(ctypes.Structure):
    """`Shared` in harness.cc."""

    _fields_ = [
        ("phase", c_uint32),
        ("command", c_uint32),
        ("status", c_uint32),
        ("stall", c_uint32 * 4),
        ("patience", c_uint64),
        ("wipe_limit", c_uint64),
        ("cycles", c_uint64),
        ("wipe_cycles", c_uint64),
        ("broken_rule", c_char_p),
        ("entropy", c_uint32),
        ("entropy_words", c_uint64),
    ]


class Harness(Model):
    """Drives a component with the ports of a `Core`, and checks their rules on every cycle.

    A broken rule raises `ProtocolError`, and a hang `HangError`. The state then stays as it is,
    to be looked at, until `reset`. An address past a memory's depth is a `ProtocolError` too.

    A `Configuration` stands for the `Core` built with it, and is found in the cache with no
    elaboration; a component is always elaborated. `noise` seeds what the RAMs hold at power-up.
    The core is idle when this returns. `driver` is for the assessment, and is no public argument.
    """

    def __init__(
        self,
        core: wiring.Component | Configuration | Recipe,
        *,
        noise: int | None = None,
        waveform: str | Path | None = None,
        driver: Path = DRIVER,
    ) -> None:
        design = core_recipe(core) if isinstance(core, Configuration) else core
        super().__init__(design, driver, waveform=waveform)
        self._shared = self.function("harness_attach", POINTER(_Shared))().contents
        self._shared.wipe_limit = WIPE_LIMIT
        self._beats: Iterator[int] = iter(())
        self._started = False
        if noise is not None:
            self.fill_rams(noise)
        self.offer_entropy()
        self.reset()
        self.wait_idle()

    @property
    def key_held(self) -> bool:
        return bool(self.get("key_held"))

    @property
    def alert(self) -> bool:
        """Whether a hardened core has detected a fault."""
        return "alert" in self._index and bool(self.get("alert"))

    @property
    def entropy_words(self) -> int:
        """How many a hardened core has taken so far."""
        self._check_open()
        return self._shared.entropy_words

    def offer_entropy(self, kind: Entropy = Entropy.RANDOM, *, seed: int = 0) -> None:
        """From now on. Until this is called, a hardened core gets the words of seed 0."""
        self.function("harness_seed_entropy", None, c_uint32)(seed)
        self._shared.entropy = kind

    @property
    def output(self) -> list[int]:
        """The beats that the last command has given, even if a fault has ended it."""
        count = c_uint64()
        address = self.function("harness_output", c_void_p, POINTER(c_uint64))(byref(count))
        data = ctypes.string_at(address, count.value * _BEAT_STRIDE)
        starts = range(0, len(data), _BEAT_STRIDE)
        return [int.from_bytes(data[at : at + _BEAT_STRIDE], "little") for at in starts]

    @property
    def busy(self) -> bool:
        """Whether a command, or the wipe after one, a reset or a zeroize, is still under way."""
        self._check_open()
        return self._shared.phase != _Phase.IDLE

    def stall(self, chance: float | Sequence[float], *, seed: int = 0) -> None:
        """Stall at random from now on, and put noise on payloads that are not valid.

        `chance` is how often a stall starts, from 0 (never) to 0.99: one number, or one each for
        `cmd`, `i`, `o` and `status`. Most stalls last one cycle, and some up to 256.
        """
        chances = list(chance) if isinstance(chance, Sequence) else [chance] * 4
        if len(chances) != 4 or not all(0 <= each <= 0.99 for each in chances):
            raise ValueError("give one chance or four, each from 0 to 0.99")
        self.function("harness_seed", None, c_uint32)(seed)
        self._shared.stall[:] = [round(each * 2**16) for each in chances]

    def execute(
        self, command: int, fields: Sequence[Field], *, patience: int | None = None
    ) -> Response:
        """Run a command on well-formed packets."""
        with sending(fields) as beats:
            return self.run(command, beats, patience=patience)

    def run(self, command: int, beats: Iterable[int], *, patience: int | None = None) -> Response:
        """Run any 32-bit word on any beats, up to the end of the wipe that follows."""
        self.start(command, beats, patience=patience)
        return self.finish()

    def start(self, command: int, beats: Iterable[int], *, patience: int | None = None) -> None:
        """Offer a command from the next cycle on. `step` and `finish` move it along.

        It has hung after `patience` cycles with no transfer; the default allows any legal command.
        """
        if self.busy and self._shared.phase != _Phase.WIPING:
            raise ValueError("a command is under way: finish it, or reset")
        self._shared.patience = hang_limit(command) if patience is None else patience
        self._beats = iter(beats)
        self._started = True
        self.function("harness_start", None, c_uint32)(command)

    def step(self, cycles: int = 1) -> None:
        """Run exactly so many cycles, whether or not a command is under way."""
        end = self.cycle + cycles
        while left := end - self.cycle:
            self._advance(min(left, BURST))

    def finish(self) -> Response:
        """Run until the command that was started is answered and the core is idle."""
        if not self._started:
            raise ValueError("no command was started, or it was dropped")
        wipe_cycles = self.wait_idle()
        self._started = False
        # Only a fault can fail a command that has given output, which is then discarded.
        fields = to_fields(self.output if self._shared.status == Status.OK.value else [])
        if self._shared.status not in (status.value for status in Status):
            raise ProtocolError(f"{self._shared.status} is not a status code")
        status = Status(self._shared.status)
        return Response(status, fields, self._shared.cycles, wipe_cycles, self.alert)

    def wait_idle(self) -> int:
        """Run until the core is idle, and return the cycles that its last wipe took."""
        while self.busy:
            self._advance(BURST)
        return self._shared.wipe_cycles

    def reset(self) -> None:
        """Run one cycle with reset high, dropping any command. The wipe is still to come."""
        self._started = False
        self.function("harness_reset", None)()

    def zeroize(self) -> None:
        """Run one cycle with `zeroize` high, dropping any command. The wipe is still to come."""
        self._started = False
        self.function("harness_zeroize", None)()

    def _report(self, fault: str) -> None:
        raise ProtocolError(fault)

    def _advance(self, limit: int) -> None:
        match self.function("harness_run", c_uint32, c_uint64)(limit):
            case _Event.NEEDS_INPUT:
                batch = [
                    bits.to_bytes(_BEAT_STRIDE, "little") for bits in islice(self._beats, _BATCH)
                ]
                self.function("harness_feed", None, c_char_p, c_uint64)(b"".join(batch), len(batch))
            case _Event.BROKE_RULE:
                raise ProtocolError(
                    f"in cycle {self.cycle - 1}, {self._shared.broken_rule.decode()}"
                )
            case _Event.HUNG if self._shared.phase == _Phase.WIPING:
                raise HangError(f"the core hung: not idle after {WIPE_LIMIT:,} cycles")
            case _Event.HUNG:
                raise HangError(f"the core hung: no transfer in {self._shared.patience:,} cycles")
