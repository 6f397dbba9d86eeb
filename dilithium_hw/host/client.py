"""The core's operations as Python calls. The client lays out fields; the core does the work."""

import secrets
from collections.abc import Iterable
from typing import Any, Literal, Self

from ..protocol import RANDOM_SIZE, ROOT, KeyForm, MessageForm, Operation, Status
from .arguments import (
    HashFunction,
    Key,
    ParameterSet,
    any_parameters,
    hash_parameters,
    inputs_of,
    kem_parameters,
    key_fields,
    length_of,
    message_fields,
    operation_of,
    parameters_of,
    signature_parameters,
    slot_parameters,
    variant_of,
)
from .errors import UnsupportedError
from .refusals import check_alert, check_status
from .results import (
    Answer,
    Decapsulated,
    Encapsulated,
    Hashed,
    KeyPair,
    Loaded,
    Recovered,
    Result,
    SelfTested,
    Signed,
    Verdict,
)
from .self_test.error_state import ErrorState
from .self_test.known import run_known_answers
from .self_test.pairwise import run_pairwise
from .slots import Slot, slot_field
from .transport import Field, ProtocolError, Response, Transport, command_word

#: In place of a secret key: the one that `Client.load` left in the core.
HELD: Literal[KeyForm.HELD] = KeyForm.HELD


class Client:
    """Runs operations on the core behind a transport.

    An algorithm or a hash function is a name, in any letter case, a member of `Algorithm`, or a
    parameter set. A message is bytes or an iterable of chunks, which is read as the core takes it.
    A secret key is a seed or an expanded key, told apart by length unless `key_form` says which,
    or `HELD`, or a `Slot`. Randomness that is not given comes from the operating system. A refusal
    raises a `CoreError`, and a fault that a hardened core detects an `AlertError`.
    """

    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self._error_state = ErrorState()

    def close(self) -> None:
        self.transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def run(
        self,
        operation: str | Operation,
        algorithm: ParameterSet | HashFunction,
        /,
        *,
        length: int | None = None,
        **fields: Field | Slot,
    ) -> Answer:
        """Run any command, on input fields named as in the manual's table. The others call this.

        The names choose the forms of the key and the message: with no key, the held one is used.
        `length` is the size of an output that the algorithm leaves open, as SHAKE does. A field
        that names a slot is a `Slot`, or the byte itself.
        """
        self._error_state.check()
        operation = operation_of(operation)
        ps = (slot_parameters if operation.spec.needs_slots else any_parameters)(algorithm)
        variant = variant_of(operation, ps, fields)
        inputs = inputs_of(variant, fields)
        length = length_of(variant, inputs, length)
        forms: dict[str, Any] = {"key": variant.key, "message": variant.message}
        used = {name: form for name, form in forms.items() if form is not None}
        command = command_word(variant.operation, ps.algorithm, length=length, **used)
        response = check_alert(self.transport.execute(command, list(inputs.values())))
        check_status(response.status, variant, inputs, self.transport)

        accepted = response.status is Status.OK
        due = {spec.name: spec.size_in(ps) for spec in variant.outputs if accepted}
        due |= {name: length for name, size in due.items() if isinstance(size, range)}
        sizes = [len(field) for field in response.fields]
        if len(sizes) != len(due) or any(
            right not in (None, size) for size, right in zip(sizes, due.values(), strict=True)
        ):
            raise ProtocolError(
                f"{variant.operation.name} gave fields of {sizes}, not {[*due.values()]} bytes"
            )
        outputs = dict(zip(due, response.fields, strict=True))
        return Answer(outputs, accepted, **_timing(response))

    def keygen(self, algorithm: ParameterSet, seed: bytes | None = None) -> KeyPair:
        """Make a key pair from a seed: 32 bytes, or 64 (d, then z) for ML-KEM."""
        ps = parameters_of(algorithm)
        seed = secrets.token_bytes(ps.seed_size) if seed is None else seed
        return KeyPair(seed=seed, **_members(self.run(Operation.KEYGEN, ps, seed=seed)))

    def load(
        self, algorithm: ParameterSet, key: bytes | Slot, *, key_form: KeyForm | None = None
    ) -> Loaded:
        """Leave a key in the core, for later use as `HELD`. A seed or slot gives its public key."""
        ps = parameters_of(algorithm)
        if not (fields := key_fields(ps, key, key_form)):
            raise UnsupportedError("no core can load a held key: give a seed or a secret key")
        answer = self.run(Operation.LOAD, ps, **fields)
        return Loaded(answer.fields.get("public_key"), **_timing(answer))

    def recover(self, algorithm: ParameterSet, secret_key: bytes) -> Recovered:
        """The public key of an expanded signing key. One whose t0 or tr is wrong is refused."""
        ps = signature_parameters(algorithm)
        return Recovered(**_members(self.run(Operation.RECOVER, ps, secret_key=secret_key)))

    def sign(
        self,
        algorithm: ParameterSet,
        key: Key,
        message: Field,
        *,
        context: bytes = b"",
        deterministic: bool = False,
        rnd: bytes | None = None,
        prehash: HashFunction | None = None,
        form: MessageForm | None = None,
        key_form: KeyForm | None = None,
    ) -> Signed:
        """Sign a message: hedged, unless `deterministic`. Round 3.1 is always deterministic.

        `prehash` names a hash function for HashML-DSA. With `form` RAW the message is M', and
        with MU it is the 64 bytes of mu.
        """
        ps = signature_parameters(algorithm)
        if rnd is not None and (deterministic or ps.round3):
            raise ValueError("deterministic signing takes no rnd")
        fields = key_fields(ps, key, key_form) | message_fields(ps, message, context, prehash, form)
        if not ps.round3:
            if rnd is None:
                rnd = bytes(RANDOM_SIZE) if deterministic else secrets.token_bytes(RANDOM_SIZE)
            fields["rnd"] = rnd
        return Signed(**_members(self.run(Operation.SIGN, ps, **fields)))

    def verify(
        self,
        algorithm: ParameterSet,
        public_key: bytes,
        message: Field,
        signature: bytes,
        *,
        context: bytes = b"",
        prehash: HashFunction | None = None,
        form: MessageForm | None = None,
    ) -> Verdict:
        """Check a signature. One that is not valid gives a false verdict; a wrong length raises."""
        ps = signature_parameters(algorithm)
        fields = message_fields(ps, message, context, prehash, form)
        answer = self.run(
            Operation.VERIFY, ps, public_key=public_key, signature=signature, **fields
        )
        return Verdict(answer.accepted, **_timing(answer))

    def encaps(
        self, algorithm: ParameterSet, public_key: bytes, m: bytes | None = None
    ) -> Encapsulated:
        """Make a shared key, and the ciphertext that carries it. Give `m` only to test."""
        ps = kem_parameters(algorithm)
        m = secrets.token_bytes(RANDOM_SIZE) if m is None else m
        return Encapsulated(**_members(self.run(Operation.ENCAPS, ps, public_key=public_key, m=m)))

    def decaps(
        self,
        algorithm: ParameterSet,
        key: Key,
        ciphertext: bytes,
        *,
        key_form: KeyForm | None = None,
    ) -> Decapsulated:
        """Recover a shared key. A false ciphertext gives an unrelated key, not an error."""
        ps = kem_parameters(algorithm)
        answer = self.run(
            Operation.DECAPS, ps, ciphertext=ciphertext, **key_fields(ps, key, key_form)
        )
        return Decapsulated(**_members(answer))

    def hash(self, function: HashFunction, data: Field, length: int | None = None) -> Hashed:
        """Hash with SHA3-256 or SHA3-512, or with SHAKE128 or SHAKE256 to `length` bytes."""
        ps = hash_parameters(function)
        return Hashed(**_members(self.run(Operation.HASH, ps, data=data, length=length)))

    def store(
        self,
        algorithm: ParameterSet,
        slot: int | Slot,
        secret: bytes | None = None,
        *,
        lock: bool = False,
    ) -> Result:
        """Put a parameter set's seed in a slot, or 32 bytes as a root if `algorithm` is "root".

        With no `secret`, a random one is stored, and no copy is returned. `lock` keeps the slot
        from being written or erased until the core is reset or zeroized.
        """
        ps, destination = slot_parameters(algorithm), slot_field(slot, lock=lock)
        secret = secrets.token_bytes(ps.slot_size) if secret is None else secret
        answer = self.run(Operation.STORE, ps, destination=destination, secret=secret)
        return Result(**_timing(answer))

    def derive(
        self,
        algorithm: ParameterSet,
        source: int | Slot,
        destination: int | Slot,
        label: Field,
        *,
        lock: bool = False,
    ) -> Result:
        """Fill `destination`, as `store` does, with a secret made from a root and a label.

        The destination may be the source. That cannot be undone, and twice is not the same as once.
        """
        slots = {"source": slot_field(source), "destination": slot_field(destination, lock=lock)}
        answer = self.run(Operation.DERIVE, algorithm, length=None, label=label, **slots)
        return Result(**_timing(answer))

    def erase(self, slot: int | Slot) -> Result:
        """Empty a slot that is not locked. It may be empty already."""
        return Result(**_timing(self.run(Operation.ERASE, ROOT, slot=slot_field(slot))))

    def self_test(
        self,
        algorithms: ParameterSet | Iterable[ParameterSet] | None = None,
        *,
        slot: int | Slot | None = None,
    ) -> SelfTested:
        """Run the known-answer tests of these parameter sets, or of all, and of the hashes.

        The held key is lost. The slots' commands are tested only in `slot`, which is erased, unless
        it is locked. A failure raises `SelfTestError`, and so does every later command, until
        `zeroize` and then a pass of what failed.
        """
        if algorithms is not None and (
            isinstance(algorithms, str) or not isinstance(algorithms, Iterable)
        ):
            algorithms = [algorithms]
        sets = None if algorithms is None else [parameters_of(each) for each in algorithms]
        return run_known_answers(self.transport, self._error_state, sets, slot)

    def pairwise_test(self, algorithm: ParameterSet, key: Key, public_key: bytes) -> Result:
        """Sign and verify, or encapsulate and decapsulate, with a new key pair.

        Keys that do not work together are a failed self-test. Any key but `HELD` drops that one.
        """
        cycles = run_pairwise(self, self._error_state, parameters_of(algorithm), key, public_key)
        return Result(cycles=cycles, wipe_cycles=None)

    def zeroize(self) -> None:
        """Wipe every secret in the core: the held key, the slots and their locks."""
        self.transport.zeroize()
        self._error_state.zeroized = True


def _timing(result: Response | Answer) -> dict[str, Any]:
    return {"cycles": result.cycles, "wipe_cycles": result.wipe_cycles}


def _members(answer: Answer) -> dict[str, Any]:
    """Of a result whose members have the names of the output fields."""
    return {**answer.fields, **_timing(answer)}
