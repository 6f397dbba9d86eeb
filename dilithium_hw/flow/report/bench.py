"""A simulated core, and the fixed inputs that all of its figures are measured on."""

from itertools import count
from typing import Self

from ...core import Configuration
from ...host import Client, ProtocolError
from ...host.client import Key
from ...host.results import Encapsulated, KeyPair, Signed
from ...host.simulation import CxxrtlTransport
from ...parameters import ML_DSA, ML_KEM, ROUND3, KemParameters, Parameters, SignatureParameters
from ...protocol import Operation


def counter(number: int, size: int = 32) -> bytes:
    """Seeds and messages are numbers, the lowest byte first."""
    return number.to_bytes(size, "little")


class CycleBench:
    """Runs commands with no stalls. An input that this core cannot make, such as a signature for
    a core that only verifies, comes from a second core that has every operation."""

    def __init__(self, configuration: Configuration) -> None:
        self.configuration = configuration
        self._others: dict[tuple[Parameters, ...], CycleBench] = {}
        self._keys: dict[tuple[Parameters, int], KeyPair] = {}
        self._signed: dict[tuple[Parameters, bytes], tuple[Signed, int]] = {}
        transport = CxxrtlTransport(configuration)
        self.client, self.harness = Client(transport), transport.harness

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for bench in self, *self._others.values():
            bench.client.close()

    def sequencer_signal(self, name: str) -> str:
        """Its path. A hardened core has two sequencers, which keep in step."""
        copy = "copy0." if self.configuration.machine.masked else ""
        return f"{copy}datapath.sequencer.{name}"

    def has(self, operation: Operation, ps: Parameters) -> bool:
        return self.configuration.supports(operation, ps.algorithm)

    def able_to(self, operation: Operation, ps: Parameters) -> "CycleBench":
        """This bench, or else one with the core that the other commands simulate for `ps`."""
        if self.has(operation, ps):
            return self
        family = next(sets for sets in (ML_DSA, ROUND3, ML_KEM) if ps in sets)
        if family not in self._others:
            configuration = Configuration.parse(member.name for member in family)
            self._others[family] = CycleBench(configuration.with_recover())
        return self._others[family]

    def key(self, ps: Parameters, number: int = 0) -> KeyPair:
        if (ps, number) not in self._keys:
            client = self.able_to(Operation.KEYGEN, ps).client
            self._keys[ps, number] = client.keygen(ps, counter(number, ps.seed_size))
        return self._keys[ps, number]

    def encapsulated(self, ps: KemParameters, number: int = 0) -> Encapsulated:
        client = self.able_to(Operation.ENCAPS, ps).client
        return client.encaps(ps, self.key(ps, number).public_key, counter(number))

    def sign(self, ps: SignatureParameters, key: Key, message: bytes) -> Signed:
        client = self.able_to(Operation.SIGN, ps).client
        return client.sign(ps, key, message, deterministic=True)

    def sign_counting(self, ps: SignatureParameters, message: bytes) -> tuple[Signed, int]:
        """A signature under the first key, and how many attempts were rejected before it."""
        if (ps, message) not in self._signed:
            key = self.key(ps).secret_key
            # It steps up at each rejected attempt. Nothing at the ports tells of those.
            with self.harness.trace([self.sequencer_signal("counter")]) as changes:
                signed = self.sign(ps, key, message)
            self._signed[ps, message] = signed, sum(change.value != 0 for change in changes)
        return self._signed[ps, message]

    def first_attempt(self, ps: SignatureParameters, size: int = 32) -> tuple[bytes, Signed]:
        """The first counter message that the first key signs with no rejection."""
        tries = ((m, *self.sign_counting(ps, m)) for m in (counter(n, size) for n in count()))
        return next((message, signed) for message, signed, rejected in tries if not rejected)


def expect(holds: object, what: str) -> None:
    """A wrong answer has no cycle count."""
    if not holds:
        raise ProtocolError(f"the core is faulty: {what}")
