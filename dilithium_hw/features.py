"""What a core is built with, and so which commands it supports."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from types import EllipsisType
from typing import Self

from .parameters import HASHES, ML_DSA, HashParameters, Parameters, parameter_set
from .protocol import MAX_SLOTS, Algorithm, KeyForm, MessageForm, Operation, Variant

#: One or several, each a name or a member of `Algorithm` or `Operation`.
Names = Iterable[str | Enum] | str | Enum

#: Every operation by its name, and those that a core's `operations` can name.
COMMANDS = {op.name.lower(): op for op in Operation if op is not Operation.NONE}
OPERATIONS = {name: op for name, op in COMMANDS.items() if not op.spec.needs_slots}


def operations_of(ps: Parameters | HashParameters) -> tuple[Operation, ...]:
    """The operations that a parameter set or a hash function has, with no slots."""
    return tuple(op for op in OPERATIONS.values() if op.spec.has(ps.algorithm))


def _names(given: Names) -> list[str]:
    each = [given] if isinstance(given, str | Enum) else given
    return [_name(item) if isinstance(item, Enum) else item for item in each]


def _name(member: Enum) -> str:
    return member.name.replace("_", "-") if isinstance(member, Algorithm) else member.name


def lacking_in(profile: str, names: Iterable[str]) -> ValueError:
    return ValueError(f"the {profile} profile has no {', '.join(names)}; the compact one does")


def _slot_operations(slots: int) -> set[Operation]:
    if type(slots) is not int or not 0 <= slots <= MAX_SLOTS:
        raise ValueError(f"a core has from 1 to {MAX_SLOTS} slots, or 0 for none, not {slots!r}")
    return {op for op in Operation if slots and op.spec.needs_slots}


@dataclass(frozen=True)
class Features:
    """A plain record, in a fixed order, which needs no gateware."""

    algorithms: tuple[Parameters, ...]
    operations: tuple[Operation, ...]
    profile: str
    #: How many key slots. With any, `operations` has STORE, DERIVE and ERASE.
    slots: int = field(default=0, kw_only=True)

    @staticmethod
    def named(
        algorithms: Names | None,
        operations: Names | None,
        profile: str,
        slots: int = 0,
        possible: Collection[Operation] = tuple(Operation),
    ) -> "Features":
        """Check names as users write them. A wrong one raises `ValueError`, and so does asking for
        an operation that is not `possible` in the profile."""
        sets = set(ML_DSA if algorithms is None else map(parameter_set, _names(algorithms)))
        if not sets:
            raise ValueError("name at least one algorithm")
        offered = {op for group in (sets, HASHES) for ps in group for op in operations_of(ps)}
        offered &= set(possible)
        choices = ", ".join(name for name, op in OPERATIONS.items() if op in offered)
        chosen = {op for op in offered if operations is None and not op.spec.optional}
        for name in _names(() if operations is None else operations):
            op = COMMANDS.get(str(name).lower())
            if op is None:
                raise ValueError(f"unknown operation {name!r}; choose from {choices}")
            if op.spec.needs_slots:
                raise ValueError(f"{name!r} comes with slots, unnamed; choose from {choices}")
            if op in possible and op not in offered:
                raise ValueError(f"no chosen algorithm has {name!r}; choose from {choices}")
            chosen.add(op)
        if not chosen:
            raise ValueError(f"name at least one operation; choose from {choices}")
        chosen |= _slot_operations(slots)
        if lacking := [name for name, op in COMMANDS.items() if op in chosen - set(possible)]:
            raise lacking_in(profile, lacking)
        if slots and Operation.LOAD not in chosen:
            raise ValueError("slots need the load operation, which gives a slot's public key")
        return Features(
            tuple(sorted(sets, key=lambda ps: ps.algorithm.value)),
            tuple(sorted(chosen, key=lambda op: op.value)),
            profile,
            slots=slots,
        )

    def with_recover(self) -> Self:
        """This, and RECOVER if it has a signature set: a core that is handed users' key files."""
        if not any(Operation.RECOVER in operations_of(ps) for ps in self.algorithms):
            return self
        wanted = {*self.operations, Operation.RECOVER}
        return replace(self, operations=tuple(sorted(wanted, key=lambda op: op.value)))

    @property
    def algorithm_names(self) -> list[str]:
        return [ps.name for ps in self.algorithms]

    @property
    def operation_names(self) -> list[str]:
        """As `Core` takes them, so without those that come with `slots`."""
        return [name for name, op in OPERATIONS.items() if op in self.operations]

    @cached_property
    def variants(self) -> tuple[Variant, ...]:
        """Every command that is built in."""
        algorithms = [ps.algorithm for group in (self.algorithms, HASHES) for ps in group]
        return tuple(
            variant
            for operation in self.operations
            for algorithm in algorithms
            for variant in operation.variants(algorithm)
            if variant.key is not KeyForm.HELD or Operation.LOAD in self.operations
            if self.slots or not variant.slots
        )

    def supports(
        self,
        operation: Operation,
        algorithm: Algorithm,
        key: KeyForm | EllipsisType | None = ...,
        message: MessageForm | EllipsisType | None = ...,
    ) -> bool:
        """Whether this operation is built in for this algorithm, in any form or in those given.

        None stands for an undefined code. A form that the operation does not use is ignored.
        """
        return any(
            v.operation is operation
            and (v.algorithm is algorithm or operation.spec.ignores_algorithm)
            and (key is ... or v.key in (None, key))
            and (message is ... or v.message in (None, message))
            for v in self.variants
        )
