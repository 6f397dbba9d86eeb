"""Which value each slot and each block holds. Places are the allocator's, so this checks it too."""

from functools import cached_property
from typing import NamedTuple

from ...isa.instructions import BLOCK_BYTES, Arithmetic, Bank, Calculation
from ..program import Bytes, Step, Storage, Value


class Content(NamedTuple):
    storage: Storage
    version: int
    #: Bytes of a block that are defined. A short write leaves junk behind it.
    size: int = BLOCK_BYTES
    twisted: bool = False

    def serves_as(self, wanted: "Content") -> bool:
        return self[:2] == wanted[:2] and self.size >= wanted.size


Cell = tuple[Bank | None, int]

#: A place that is left out holds nothing that is certain.
Contents = dict[Cell, Content]


def _contents(value: Value, twisted: bool = False) -> Contents:
    cells, content = value.cells, Content(value.storage, value.version, twisted=twisted)
    contents = dict.fromkeys(cells, content)
    if isinstance(value, Bytes) and (size := value.size % BLOCK_BYTES):
        contents[cells[-1]] = content._replace(size=size)
    return contents


def common(a: Contents, b: Contents) -> Contents:
    """What is certain where two paths meet."""
    return dict(a.items() & b.items())


class Access:
    """What a step needs of the memories, and what it leaves there."""

    def __init__(self, step: Step) -> None:
        self._step = step
        t = step.instruction
        operation = t.operation if step.layout is Calculation else None
        factor = operation in (Arithmetic.MULTIPLY, Arithmetic.ACCUMULATE) and t.kem and t.x
        self._needs = [_contents(value, value is factor) for value in step.values_read]
        self.leaves: Contents = {}
        for value in step.writes:
            if not isinstance(value, str):
                self.leaves |= _contents(value, operation is Arithmetic.TWIST)

    @cached_property
    def changes_key(self) -> bool:
        """New shares are no change."""
        held = any(content.storage.held for content in self.leaves.values())
        return held and "shares" not in self._step.writes

    def check(self, contents: Contents, command: str) -> None:
        for needs in self._needs:
            if needs.items() <= contents.items():
                continue
            for cell, wanted in needs.items():
                found = contents.get(cell)
                if found is None or not found.serves_as(wanted):
                    self._step.require(
                        False,
                        f"in {command}, this can read a value that was never written, or has "
                        "been written over",
                    )
                elif wanted.twisted and not found.twisted:
                    self._step.require(
                        False, "the second factor of an ML-KEM product needs a twist"
                    )

    def carried(self, contents: Contents) -> Contents:
        """The contents at a jump's target, where tied values go by the names of their twins."""
        renamed = dict(contents)
        for needs in self._needs:
            for cell, wanted in needs.items():
                if twin := wanted.storage.twin:
                    version = wanted.storage.twin_version
                    renamed[cell] = contents[cell]._replace(storage=twin, version=version)
        return renamed
