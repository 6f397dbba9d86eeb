"""What the two groups of each t-test are given. Public values are alike in both."""

import random
from abc import ABC, abstractmethod

from ...host.simulation.harness import Entropy
from ...parameters import SHAKE256
from ...protocol import ROOT_SIZE, Operation
from .bench import Bench, Request, signing
from .held import SEED_BYTES, ExpandedKey, read_s, write_k, write_s

#: A LOAD takes as long as a short trace, so the random s1 and s2 of those come from so many keys.
_KEYS = 16

#: More cycles than an attempt takes to reach its verdict.
_ATTEMPT = 20_000


class Experiment(ABC):
    """Sets a core up for one trace after another. Unless `masked`, its entropy is all zeros."""

    subject: str

    #: Of a trace, or None for a whole command and its wipe.
    cycles: int | None = None

    def __init__(self, bench: Bench, chance: random.Random, masked: bool) -> None:
        self._bench, self._chance = bench, chance
        self._masks = chance if masked else None
        bench.reset()
        bench.wait_idle()
        self._renew_entropy()
        self._prepare()
        self._start = bench.save()

    def begin(self, *, fixed: bool) -> None:
        self._bench.load(self._start)
        self._renew_entropy()
        self._bench.begin(self._request(fixed))

    def _renew_entropy(self) -> None:
        kind = Entropy.RANDOM if self._masks else Entropy.ZEROS
        self._bench.offer_entropy(kind, seed=self._chance.getrandbits(32))

    @abstractmethod
    def _prepare(self) -> None:
        """Choose the fixed values, and leave the core as every trace is to find it."""

    @abstractmethod
    def _request(self, fixed: bool) -> Request:
        """Put a trace's secret into the core, and return its command."""


class _UpToADoor(Experiment):
    """One key but for a secret, and one message. So every public value is equal, until a door
    opens on one that the secret decides."""

    #: How the names of that door's registers start.
    door: str

    def _prepare(self) -> None:
        self._key = ExpandedKey.draw(self._chance)
        self._key.load(self._bench)
        self._s = read_s(self._bench)
        # An attempt that passes may leave zeros in the verdict's door.
        while self.cycles is None:
            self._signing = signing(self._chance.randbytes(32))
            self.cycles = self._cycles_to_door()

    def _cycles_to_door(self) -> int | None:
        bench, idle = self._bench, self._bench.save()
        bench.begin(self._signing)
        names = (name for name in bench.stores if name.startswith(self.door))
        registers = [part for name in names for part in bench.parts(name)]
        if not registers:
            raise LookupError(f"the core has no register {self.door}")
        with bench.trace(registers) as changes:
            bench.step(_ATTEMPT)
        bench.load(idle)
        return next((change.cycle - 1 for change in changes if change.value), None)


class SecretVectors(_UpToADoor):
    subject = "s1 and s2, up to the first verdict"
    door = "gadgets.doors.verdict"

    def _prepare(self) -> None:
        self._others = []
        for _ in range(_KEYS):
            ExpandedKey.draw(self._chance).load(self._bench)
            self._others.append(read_s(self._bench))
        super()._prepare()

    def _request(self, fixed: bool) -> Request:
        write_s(self._bench, self._s if fixed else self._chance.choice(self._others), self._masks)
        write_k(self._bench, self._key.k, self._masks)
        return self._signing


class SigningSeed(_UpToADoor):
    """The fixed K is zero, which is as far from the mean as any."""

    subject = "K, up to the first w1"
    door = "gadgets.doors.level"

    def _request(self, fixed: bool) -> Request:
        k = bytes(SEED_BYTES) if fixed else self._chance.randbytes(SEED_BYTES)
        write_k(self._bench, k, self._masks)
        return self._signing


class WholeSignatures(Experiment):
    """No two keys give equal public values to the end. So rho (and with it t), rnd and the message
    are random in both groups, which gives those values one distribution."""

    subject = "s1, s2 and K, whole signatures"

    def _prepare(self) -> None:
        self._key = ExpandedKey.draw(self._chance)._replace(k=bytes(SEED_BYTES))

    def _request(self, fixed: bool) -> Request:
        drawn = ExpandedKey.draw(self._chance)
        key = self._key if fixed else self._key._replace(k=drawn.k, s=drawn.s)
        key._replace(rho=drawn.rho).load(self._bench)
        return signing(self._chance.randbytes(32), rnd=self._chance.randbytes(32))


class Derivation(Experiment):
    """The fixed root is zero."""

    subject = "a slot's root, whole DERIVE"

    def _prepare(self) -> None:
        self._label = self._chance.randbytes(16)

    def _request(self, fixed: bool) -> Request:
        root = bytes(ROOT_SIZE) if fixed else self._chance.randbytes(ROOT_SIZE)
        self._bench.ask(Request.of(Operation.STORE, b"\0", root, algorithm=SHAKE256.algorithm))
        return Request.of(Operation.DERIVE, b"\0", b"\1", self._label)
