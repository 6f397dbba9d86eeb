"""Input, output, hashes and samplers: the hashing unit's instructions."""

from copy import copy
from itertools import groupby
from typing import Any

from ..isa.instructions import (
    BLOCK_BYTES,
    Bank,
    Condition,
    Extent,
    Function,
    Sampling,
    Source,
    Suffix,
    Transfer,
)
from ..machine.program import Bytes, Label, Polynomial, Program, ProgramError, Step, Value, origin
from ..parameters import N

#: The most that one instruction can absorb before its transfer.
_SEED_BYTES = 2 * BLOCK_BYTES


def _transfer(
    p: Program, name: str, reads: list[Value | str], writes: list[Value | str], **fields: Any
) -> None:
    if fields.get("source") is Source.INPUT or fields.get("to_output"):
        writes = [*writes, "ports"]
    p.emit(name, Transfer, reads, writes, **fields)


def _declared(p: Program, secret: bool) -> dict[str, int]:
    """Only a masked profile has a use for the declaration."""
    return {"secret": 1} if secret and p.profile.masked else {}


class Hash:
    """One use of the sponge. Calls that fit in one instruction are gathered into one.

    There is a single sponge, so the assembler refuses a `Hash` that goes on after another began.
    A `customized` SHAKE is padded as cSHAKE, and must start by absorbing its names' block.
    """

    def __init__(
        self,
        p: Program,
        function: Function,
        when: Condition = Condition.ALWAYS,
        *,
        customized: bool = False,
    ) -> None:
        self._customized = customized
        #: What all of its branches have in common.
        self._root = self
        self._program = p
        self._when = when
        self._gathered: dict[str, Any] = {"begin": 1, "function": function}
        self._squeezing = False
        #: How long the program was when the seed was gathered.
        self._seeded_at = 0
        #: And when the first call that is still gathered was made.
        self._gathered_at = len(p.lines)
        p.loose_ends[self] = "this hash is never squeezed", origin()

    def _gather(self, **fields: Any) -> None:
        if self._squeezing:
            raise ProgramError("a hash absorbs nothing once it has been squeezed")
        if not self._gathered:
            self._gathered_at = len(self._program.lines)
        self._gathered |= fields

    def _check_seed(self, seed: Bytes) -> None:
        """It is read only now, and must still be what it was when `absorb` was called."""
        for line in self._program.lines[self._seeded_at :]:
            for written in line.writes if isinstance(line, Step) else ():
                if isinstance(written, Bytes) and written.overlaps(seed):
                    raise ProgramError(
                        "this writes over a seed that a hash has yet to read", line.where
                    )

    def _emit(self, name: str, reads: list[Any], writes: list[Any], **fields: Any) -> None:
        for line in self._program.lines[self._gathered_at :] if self._gathered else ():
            if isinstance(line, Label):
                line.splits_hash = origin(name)
        fields = {"when": self._when, **self._gathered, **fields}
        seed = [fields["other"]] if "other" in fields else []
        for string in seed:
            self._check_seed(string)
        writes = [*writes, "sponge"]
        _transfer(self._program, name, [*seed, *reads], writes, owner=self._root, **fields)
        self._gathered = {}

    def _make_room(self, *later_fields: str) -> None:
        if any(name in self._gathered for name in later_fields):
            self._emit("absorb", [], [])

    def absorb(self, *strings: Bytes) -> "Hash":
        for string in strings:
            is_seed = string.size <= _SEED_BYTES and not {"other", "suffix"} & set(self._gathered)
            if is_seed and string.size % BLOCK_BYTES == 0:
                self._gather(other=string, seed_blocks=string.size // BLOCK_BYTES)
                self._seeded_at = len(self._program.lines)
            else:
                fields = {"source": Source.MEMORY, "target": string, "size": string.size}
                self._emit("absorb", [string], [], to_sponge=1, **fields)
        return self

    def absorb_and_send(self, string: Bytes, *, closes: bool = False) -> "Hash":
        """Absorb bytes while giving them out."""
        fields = {"source": Source.MEMORY, "target": string, "size": string.size, "closes": closes}
        self._emit("send", [string], [], to_sponge=1, to_output=1, **fields)
        return self

    def branch(self) -> "Hash":
        """This hash as it stands, for one of the paths that go on with it."""
        other = copy(self)
        other._gathered = dict(self._gathered)
        return other

    def absorb_numbers(self, low: int, high: int | None = None) -> "Hash":
        """One or two small constants, a byte each."""
        self._make_room("suffix")
        suffix = Suffix.BYTE if high is None else Suffix.PAIR
        self._gather(suffix=suffix, nonce_low=low, nonce_high=high or 0)
        return self

    def absorb_constant(self, string: bytes) -> "Hash":
        """Any bytes, at one instruction for each run of equal ones."""
        for byte, run in groupby(string):
            fields = {"source": Source.FILL, "target": byte, "size": len(list(run))}
            self._emit("constant", [], [], to_sponge=1, **fields)
        return self

    def absorb_counter(self, plus: int) -> "Hash":
        """The signing loop's counter, in two bytes."""
        self._make_room("suffix")
        self._gather(suffix=Suffix.COUNTER, nonce_low=plus)
        return self

    def absorb_context(self) -> "Hash":
        """If the message is PURE: 0, the context's length and the context, as M' starts."""
        self._make_room("begin", "other", "suffix")
        self._emit(
            "context", [], [], when=Condition.PURE, suffix=Suffix.CONTEXT,
            source=Source.INPUT, extent=Extent.COMMAND, closes=1, to_sponge=1,
        )  # fmt: skip
        return self

    def absorb_field(self) -> "Hash":
        """A whole input field of any length."""
        fields = {"source": Source.INPUT, "extent": Extent.FIELD, "closes": 1}
        self._emit("message", [], [], to_sponge=1, **fields)
        return self

    def receive(self, size: int, *, closes: bool = False, secret: bool = False) -> Bytes:
        """Absorb the next bytes of input, and keep them too."""
        target = self._program.buffer(size)
        fields = {"source": Source.INPUT, "size": size, "closes": closes, "target": target}
        fields |= _declared(self._program, secret)
        self._emit("receive", [], [target], to_memory=1, to_sponge=1, **fields)
        return target

    def _ends(self) -> bool:
        """Whether the message ends with the step that is about to be emitted."""
        if self._customized and not self._squeezing:
            self._make_room("suffix")
            self._gather(suffix=Suffix.CUSTOMIZED)
        end, self._squeezing = not self._squeezing, True
        return end

    def pad(self) -> "Hash":
        """End the message now, so that the next input or output runs during the permutation."""
        if not self._ends():
            raise ProgramError("this hash has already been padded")
        self._emit("pad", [], ["ports"], end=1)
        return self

    def _squeeze(self, name: str, reads: list[Value], writes: list[Value], **fields: Any) -> None:
        end = self._ends()
        self._program.loose_ends.pop(self._root, None)
        self._emit(name, reads, writes, end=end, source=Source.SPONGE, **fields)

    def squeeze(self, into: Bytes | int) -> Bytes:
        """The next bytes of the digest: so many, or as many as fill the given place."""
        target = self._program.buffer(into) if isinstance(into, int) else into
        self._squeeze("squeeze", [], [target], size=target.size, target=target, to_memory=1)
        return target

    def send(self, size: int | None) -> None:
        """Give out the digest as one field: `size` bytes, or as many as the command asks for."""
        extent = {"extent": Extent.COMMAND} if size is None else {"size": size}
        self._squeeze("send", [], [], to_output=1, closes=1, **extent)

    def sample(self, sampling: Sampling) -> Polynomial:
        """Squeeze until a rejection sampler has a whole polynomial."""
        target = self._program.polynomial(Bank.S)
        self._squeeze("sample", [], [target], sampling=sampling, target=target)
        return target

    def sample_in_ball(self, tau: int) -> Bytes:
        """FIPS 204, Algorithm 29, as cells."""
        cells = _empty_cells(self._program)
        self._squeeze(
            "challenge", [cells], [cells], sampling=Sampling.BALL, weight=tau, target=cells
        )
        return cells


def _empty_cells(p: Program) -> Bytes:
    cells = p.buffer(N)
    _transfer(p, "clear", [], [cells], source=Source.EMPTY, size=N, target=cells, to_memory=1)
    return cells


def receive(
    p: Program,
    into: Bytes | int,
    *,
    closes: bool = False,
    when: Condition = Condition.ALWAYS,
    secret: bool = False,
) -> Bytes:
    """The next bytes of input. `closes` says that their field must end with them.

    A masked profile takes `secret` ones as shares, and so all that is made of them.
    """
    target = p.buffer(into) if isinstance(into, int) else into
    fields = {"source": Source.INPUT, "size": target.size, "closes": closes, "when": when}
    fields |= _declared(p, secret)
    _transfer(p, "receive", [], [target], target=target, to_memory=1, **fields)
    return target


def send(*strings: Bytes, closes: bool = False, when: Condition = Condition.ALWAYS) -> None:
    """Give bytes out. `closes` ends their field."""
    if not strings:
        raise ProgramError("there is nothing to send")
    for n, string in enumerate(strings, 1):
        _transfer(
            string.program, "send", [string], [], when=when, source=Source.MEMORY,
            target=string, size=string.size, to_output=1, closes=closes and n == len(strings),
        )  # fmt: skip


def check_equal(a: Bytes, b: Bytes) -> None:
    """Fail unless two strings are equal, in a time that does not depend on them. Their size is
    a multiple of eight."""
    fields = {"source": Source.COMPARE, "target": a, "other": b, "size": a.size}
    _transfer(a.program, "compare", [a, b, "verdict"], [], **fields)


def send_either(passed: Bytes, failed: Bytes) -> None:
    """Give out one string or the other as a field, and show nowhere else which it was."""
    fields = {"source": Source.SELECT, "target": passed, "other": failed, "size": passed.size}
    _transfer(
        passed.program, "send", [passed, failed], ["verdict"], to_output=1, closes=1, **fields
    )


def decode_checked(encoded: Bytes) -> Polynomial:
    """ByteDecode12 (FIPS 203, Algorithm 6) that fails on a coefficient of q or more."""
    target = encoded.program.polynomial(Bank.S)
    _transfer(
        encoded.program, "decode", [encoded, "verdict"], [target], source=Source.MEMORY,
        other=encoded, size=encoded.size, sampling=Sampling.KEM_DECODE, target=target,
    )  # fmt: skip
    return target


class HintReader:
    """HintBitUnpack (FIPS 204, Algorithm 21), a row at a time. Fails if the hint is malformed."""

    def __init__(self, encoded: Bytes, omega: int) -> None:
        self._encoded = encoded
        self._omega = omega
        self._steps = 0
        self._step()

    def _step(self, *cells: Bytes) -> None:
        encoded = self._encoded
        _transfer(
            encoded.program, "hints", [encoded, *cells, "verdict"], [*cells, "hint reader"],
            source=Source.MEMORY, other=encoded, size=encoded.size, sampling=Sampling.HINTS,
            weight=self._omega, nonce_low=self._steps, target=cells[0] if cells else 0,
        )  # fmt: skip
        self._steps += 1

    def next_row(self) -> Bytes:
        """The next polynomial of the hint, as cells."""
        cells = _empty_cells(self._encoded.program)
        self._step(cells)
        return cells
