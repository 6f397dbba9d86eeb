"""Which unit does what when, read from the sequencer of a simulated core."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ...core import listing_for
from ...host.results import Result
from ...host.simulation import Change
from ...isa.units import Unit, Waits
from ...machine.scheduling import Task
from ...machine.sequencer import FETCH_AHEAD
from ...parameters import HASHES, KemParameters, Parameters
from ...protocol import Operation
from .bench import CycleBench, counter

#: In the order of a timeline's tracks, each with its field of `Waits`.
UNITS = {
    Unit.HASHING: "hashing",
    Unit.SAMPLING: "sampling",
    Unit.ARITHMETIC: "calculations",
    Unit.CODEC: "codec",
}


class Span(NamedTuple):
    """An instruction, from its issue until its unit is idle or takes the next one."""

    unit: Unit
    name: str
    address: int
    start: int
    end: int


@dataclass(frozen=True)
class Run:
    """One command."""

    title: str
    cycles: int
    spans: list[Span]

    def busy(self, unit: Unit) -> float:
        return sum(span.end - span.start for span in self.spans if span.unit is unit) / self.cycles


def record(bench: CycleBench) -> list[Run]:
    """The operations of each family's highest level, or of a core that only hashes, a hash."""
    tasks = listing_for(bench.configuration).tasks
    highest = {type(ps): ps for ps in sorted(bench.configuration.algorithms, key=lambda ps: ps.k)}
    commands = [command for ps in highest.values() for command in _commands(bench, ps)]
    function = HASHES[0]
    data = bytes(8 * function.rate)
    signals = [bench.sequencer_signal(name) for name in ("pc", "done", "unfinished")]
    runs = []
    for title, command in commands or [
        (function.name, lambda: bench.client.hash(function, data, 32))
    ]:
        with bench.harness.trace(signals) as changes:
            cycles = command().cycles
        runs.append(Run(title, cycles, list(_spans(changes, tasks))))
    return runs


def _commands(bench: CycleBench, ps: Parameters) -> list[tuple[str, Callable[[], Result]]]:
    """Each is one command, whose inputs have been made beforehand."""
    client = bench.client
    built = [op for op in bench.configuration.operations if bench.has(op, ps)]
    shown = [op for op in built if op not in (Operation.LOAD, Operation.RECOVER)] or built
    if not shown:
        return []
    key = bench.key(ps)
    commands: dict[Operation, Callable[[], Result]] = {
        Operation.KEYGEN: lambda: client.keygen(ps, key.seed),
        Operation.LOAD: lambda: client.load(ps, key.secret_key),
        Operation.RECOVER: lambda: client.recover(ps, key.secret_key),
    }
    if isinstance(ps, KemParameters):
        ciphertext = bench.encapsulated(ps).ciphertext
        commands[Operation.ENCAPS] = lambda: client.encaps(ps, key.public_key, counter(0))
        commands[Operation.DECAPS] = lambda: client.decaps(ps, key.secret_key, ciphertext)
    else:
        message, signed = bench.able_to(Operation.SIGN, ps).first_attempt(ps)
        signature = signed.signature
        commands[Operation.SIGN] = lambda: bench.sign(ps, key.secret_key, message)
        commands[Operation.VERIFY] = lambda: client.verify(ps, key.public_key, message, signature)
    return [(f"{ps.name} {op.name.lower()}", commands[op]) for op in shown if op in commands]


def _spans(changes: list[Change], tasks: list[Task]) -> Iterator[Span]:
    values: dict[str, int] = {}
    open_spans: dict[Unit, tuple[int, int]] = {}
    moments = [(cycle, list(group)) for cycle, group in groupby(changes, lambda c: c.cycle)]
    # `pc` moves on after every issue, so no issue goes without a change.
    for cycle, group in moments:
        values |= {change.name.rpartition(".")[2]: change.value for change in group}
        unfinished = Waits.from_bits(values["unfinished"])
        address = (values["pc"] - FETCH_AHEAD) % 2 ** (len(tasks) - 1).bit_length()
        issued = tasks[address].unit if values["done"] else None
        for unit, field in UNITS.items():
            if unit in open_spans and (unit is issued or not unfinished[field]):
                earlier, start = open_spans.pop(unit)
                if cycle > start + 1:  # Otherwise its condition failed, and it was passed over.
                    yield Span(unit, tasks[earlier].name, earlier, start, cycle)
            if unit is issued:
                open_spans[unit] = address, cycle
