"""Probes every wire of the gadgets and of masked chi, with glitches and transitions, on every value
of the secrets, the shares and the masks. docs/separation.md has the method and its limits."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from unittest.mock import patch

from amaranth import Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import Out, connect

from ...hashing.keccak import LIMB_BITS, LIMBS
from ...isa.instructions import Gadget
from ...logic.pipeline import delay
from ...masking import unit
from ...masking.circuit import Circuit, Wire
from ...masking.keccak import ROUND_CYCLES, ChiGates, MaskedKeccak
from ...masking.unit import GadgetUnit, Sizes
from .finding import Finding
from .graph import Graph, Net
from .tables import ONE, ZERO, Table, Variable, apply
from .unrolling import GATES, Unrolling, leaks, probes

CHECK = "probing"

#: Each adder still has two PICKs, so that a masked carry passes from one to the next.
SMALL = Sizes(q=13, field_bits=3, tally_bits=2, levels=(2, 3))

BUILT = frozenset(Gadget) - {Gadget.NONE}

#: Of each limb's 64 bits, these many are secret and the others zero. Chi treats each alike and
#: alone, and theta joins neighbours.
SLICES = 2

#: The tally is given up to cycle 0. In these it has been through its adder.
_CYCLES = 1, 2


class Case(NamedTuple):
    """An instruction that is held while a new secret comes in every cycle."""

    gadget: Gadget
    #: For each value of that secret, what the instruction makes public.
    public: tuple[int, ...]
    #: Whether its shares are joined by XOR, and not by a sum.
    is_boolean: bool = False
    constant: int = 0
    fine: int = 0

    def __str__(self) -> str:
        setting = f" with {self.constant}" * bool(self.constant) + " (fine)" * self.fine
        return f"{self.gadget.name}{setting}, q = {SMALL.q}"


def cases(*, short: bool) -> Iterator[Case]:
    """With `short`, one value of an instruction's constant stands for all."""
    q, fields = SMALL.q, 1 << SMALL.field_bits
    for minuend in [fields // 2] if short else range(q - fields + 1):
        yield Case(Gadget.CONVERT, (0,) * fields, is_boolean=True, constant=minuend)
    for bound in [3] if short else range(1, q // 2 + 1):
        yield Case(Gadget.WITHIN, (0,) * q, constant=bound)
    yield Case(Gadget.VERDICT, (0,) * q)
    for fine, levels in enumerate(SMALL.levels):
        step = (q - 1) // levels
        high_bits = tuple((w + step // 2 - 1) // step % levels for w in range(q))
        yield Case(Gadget.ROUND, high_bits, fine=fine)
    for gadget, limit in (Gadget.ETA2, 15), (Gadget.ETA4, 9):
        yield Case(gadget, tuple(nibble < limit for nibble in range(16)), is_boolean=True)
    yield Case(Gadget.REFRESH, (0,) * q)
    yield Case(Gadget.REFRESH_BITS, (0, 0), is_boolean=True)
    yield Case(Gadget.OPEN, tuple(range(q)))
    yield Case(Gadget.OPEN_BITS, (0, 1), is_boolean=True)


def findings(*, short: bool) -> Iterator[Finding]:
    """A finding for each instruction and for chi, and their controls."""
    gadgets = Graph.of(GadgetUnit(BUILT, SMALL), GATES)
    for case in cases(short=short):
        yield _judge(str(case), run_gadgets(gadgets, case), _CYCLES)

    multiplexed = Graph.of(MultiplexedUnit(BUILT, SMALL), GATES)
    picking = {Gadget.CONVERT, Gadget.WITHIN, Gadget.VERDICT, Gadget.ROUND, Gadget.ETA2}
    for case in cases(short=True):
        if case.gadget in picking and not case.fine:
            unmasked = run_gadgets(gadgets, case, masked=False)
            yield _judge(f"{case}: masks zero", unmasked, _CYCLES, is_control=True)
            bare = run_gadgets(multiplexed, case)
            yield _judge(f"{case}: multiplexers for PICKs", bare, _CYCLES, is_control=True)

    keccaks, cycles = Graph.of(KeccakPair(), GATES), range(ROUND_CYCLES)
    subject = f"chi, {SLICES} bits of each limb"
    yield _judge(subject, run_chi(keccaks), cycles)
    yield _judge(f"{subject}: masks zero", run_chi(keccaks, masked=False), cycles, is_control=True)


def _judge(
    subject: str, run: Unrolling, cycles: Sequence[int], *, is_control: bool = False
) -> Finding:
    leak = next(leaks(run, cycles), None)
    detail = f"{leak.name} shows a secret" if leak else f"{len(probes(run.graph)):,} probes"
    return Finding(CHECK, subject, not leak, detail, is_control)


def _shares(
    name: str, public: tuple[int, ...], *, is_boolean: bool, cycle: int | None = None
) -> tuple[Table, Table]:
    """A uniform sharing of a secret."""
    size = len(public)
    secret = Table.of(Variable(name, size, cycle, public))
    first = Table.of(Variable(f"{name} share", size, cycle))
    return first, apply(lambda x, a: x ^ a if is_boolean else (x - a) % size, secret, first)


def _mask(bit: int, cycle: int) -> Table:
    return Table.of(Variable(f"mask {bit}", 2, cycle)).bit(0)


def _steady(number: int, bit: int) -> Table:
    return ONE if number >> bit & 1 else ZERO


def run_gadgets(graph: Graph, case: Case, *, masked: bool = True) -> Unrolling:
    """The tally holds shares of a secret throughout, as it does from one WITHIN to the VERDICT."""
    held = {"gadget": case.gadget.value, "constant": case.constant, "fine": case.fine}
    held |= {"valid": 1, "tallying": 1, "rst": 0}

    def drive(port: str, bit: int, cycle: int) -> Table:
        side, _, name = port.rpartition("__")
        if name == "share":
            shares = _shares("input", case.public, is_boolean=case.is_boolean, cycle=cycle)
            return shares[side == "one"].bit(bit)
        if name != "masks":
            return _steady(held[name], bit)
        if not masked:
            return ZERO
        # The lowest masks are the uniform residue's first draw. At this q it would be too large
        # often enough to leave a plain bias, so it is taken to be below q.
        if bit < SMALL.q.bit_length():
            return Table.of(Variable("draw", SMALL.q, cycle)).bit(bit)
        return _mask(bit, cycle)

    judged = case.gadget is Gadget.VERDICT
    verdicts = tuple(judged and count == 0 for count in range(1 << SMALL.tally_bits))
    start = {
        net: share.bit(bit)
        for side, share in enumerate(_shares("tally", verdicts, is_boolean=False))
        for bit, net in enumerate(graph.wires[f"share{side}.tally"])
    }
    return Unrolling(graph, drive, start)


def run_chi(graph: Graph, *, masked: bool = True) -> Unrolling:
    """From the first of a round's five cycles of chi, with a uniform sharing of a secret state."""
    start: dict[Net, Table] = dict.fromkeys(graph.store_of, ZERO)
    for side in range(2):

        def wire(name: str, side: int = side) -> list[Net]:
            return graph.wires[f"copy{side}.{name}"]

        start |= {wire(name)[0]: ONE for name in ("busy", "masked", "shifting", "phase")}
        for limb in range(LIMBS):
            for z in range(SLICES):
                share = _shares(f"limb {limb} bit {z}", (0, 0), is_boolean=True)[side].bit(0)
                start[wire(f"limb{limb}")[z]] = share
                if limb < 5:
                    start[wire("chi__plane")[limb * LIMB_BITS + z]] = share

    def drive(port: str, bit: int, cycle: int) -> Table:
        is_random = masked and port == "random" and bit % LIMB_BITS < SLICES
        return _mask(bit, cycle) if is_random else ZERO

    return Unrolling(graph, drive, start)


class KeccakPair(wiring.Component):
    """The two copies' Keccaks, and the gates between them. Both get the same inputs."""

    _INPUTS = "clear", "start", "turn", "data", "flip", "masks"

    def __init__(self) -> None:
        self._gates = ChiGates()
        self._copies = [MaskedKeccak(rate=21, copy=n) for n in range(2)]
        members = self._copies[0].signature.members
        ports = {name: members[name] for name in self._INPUTS}
        ports["random"] = self._gates.signature.members["masks"]
        super().__init__({**ports, "heads": Out(members["heads"].shape).array(2)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.chi = gates = self._gates
        m.d.comb += gates.masks.eq(self.random)
        for n, (copy, port) in enumerate(zip(self._copies, (gates.zero, gates.one), strict=True)):
            m.submodules[f"copy{n}"] = copy
            connect(m, copy.chi, port)
            m.d.comb += [getattr(copy, name).eq(getattr(self, name)) for name in self._INPUTS]
            m.d.comb += self.heads[n].eq(copy.heads)
        return m


class _Multiplexers(Circuit):
    """Chooses an entry first, and registers only that. No result or latency changes."""

    def _gate(self, name: str, table: list[Value], enables: list[Value]) -> list[Value]:
        held = [delay(self.zero.m, part, name=f"{name}_table") for part in table]
        return [(part & enable)[: len(part)] for part, enable in zip(held, enables, strict=True)]

    def _picked(self, name: str, value: Value, time: int) -> Wire:
        return super()._picked(name, delay(self._gates.m, value, name=name), time)


class MultiplexedUnit(GadgetUnit):
    """A control: each PICK has a multiplexer in the place of its second registers."""

    def elaborate(self, platform: Any) -> Module:
        with patch.object(unit, "Circuit", _Multiplexers):
            return super().elaborate(platform)
