"""Bits as functions of secrets and masks, for every value of those at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np


class Variable(NamedTuple):
    """A number below `size`: a uniform one, or with `public` a secret."""

    name: str
    size: int
    #: When it enters. One of no cycle holds still.
    cycle: int | None = None
    #: For each value, what anyone may learn of it.
    public: tuple[int, ...] | None = None


class Table:
    """`values` has an axis for each of `variables`: those that it depends on, in order."""

    def __init__(self, variables: tuple[Variable, ...], values: Any) -> None:
        self.variables, self.values = variables, values

    @classmethod
    def of(cls, variable: Variable) -> "Table":
        return cls((variable,), np.arange(variable.size))

    def over(self, variables: Sequence[Variable]) -> Any:
        """The values, ready to broadcast over more variables."""
        return self.values.reshape([v.size if v in self.variables else 1 for v in variables])

    def earlier(self) -> "Table":
        """The same function of the variables of one cycle before."""
        moved = (v if v.cycle is None else v._replace(cycle=v.cycle - 1) for v in self.variables)
        return Table(tuple(moved), self.values) if self.variables else self

    def bit(self, n: int) -> "Table":
        return apply(lambda values: values >> n & 1 == 1, self)


ZERO, ONE = Table((), np.array(False)), Table((), np.array(True))


def _variables(tables: Iterable[Table]) -> list[Variable]:
    return sorted({variable for table in tables for variable in table.variables})


def apply(function: Callable[..., Any], *tables: Table) -> Table:
    """A function of tables, without the variables that turn out not to matter. A constant bit is
    `ZERO` or `ONE` itself."""
    variables = _variables(tables)
    values = np.asarray(function(*(table.over(variables) for table in tables)))
    kept: list[Variable] = []
    for variable in variables:
        first = values.take([0], len(kept))
        if (values == first).all():
            values = first.squeeze(len(kept))
        else:
            kept.append(variable)
    if not kept and values.dtype == bool:
        return ONE if values else ZERO
    return Table(tuple(kept), values)


def independent_parts(bits: Iterable[Table]) -> Iterator[frozenset[Table]]:
    """Groups with no uniform variable in common, but for those that depend on no secret.

    For given secrets the groups are independent, so all together show a secret just if one does.
    """
    groups: list[tuple[set[Variable], set[Table]]] = []
    for bit in bits:
        uniform, members = {v for v in bit.variables if v.public is None}, {bit}
        for group in [group for group in groups if group[0] & uniform]:
            groups.remove(group)
            uniform |= group[0]
            members |= group[1]
        groups.append((uniform, members))
    for _, members in groups:
        if any(variable.public for bit in members for variable in bit.variables):
            yield frozenset(members)


def shows_secret(bits: frozenset[Table]) -> bool:
    """Whether the bits' joint distribution differs between secrets that are the same in public."""
    variables = _variables(bits)
    shape = [variable.size for variable in variables]
    seen = np.zeros(shape, np.int64)
    for n, bit in enumerate(bits):
        if n and n % 32 == 0:  # Renumber what has been seen so far, to make room.
            seen = np.unique(seen, return_inverse=True)[1].reshape(shape)
        seen <<= 1
        seen |= bit.over(variables)

    secrets = {axis: v.public for axis, v in enumerate(variables) if v.public}
    seen = np.moveaxis(seen, list(secrets), range(len(secrets)))
    outcomes = np.sort(seen.reshape(*seen.shape[: len(secrets)], -1))
    alike = ([public.index(shown) for shown in public] for public in secrets.values())
    return not np.array_equal(outcomes, outcomes[np.ix_(*alike)])
