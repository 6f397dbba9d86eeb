"""The cores that are simulated: each as small as its test allows, with more of its wires kept."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from amaranth import Cat, Fragment, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from ...core import Core
from ...hashing.sponge import Sponge
from ...host.simulation import Recipe
from ...isa.instructions import Function, Usage
from ...masking.hashing import MaskedHashing, MaskedSponge
from ...masking.keccak import MaskedKeccak
from ...parameters import ML_DSA_44
from ...profiles import Profile
from ...profiles.hardened import HARDENED, Hardened

#: The one parameter set of every simulated core.
SET = ML_DSA_44

#: Wires whose toggles count beside the registers': chi's products of two shares, their sum with a
#: copy's own share, and what each RAM is given to write.
_WIRES = re.compile(r"product|top\d|write_data")

#: Registers whose twins in the other copy have the same input. The simulator knows no boundaries,
#: and would make one of each pair, so that a flip hit both.
_TWINS = re.compile(r"in_reset|was_in_reset|shown")

#: Attributes, each of which holds a signal's full name.
REGISTER, WIRE = "assessed_register", "assessed_wire"


class _Observed(Core):
    """The same logic. Its registers are marked, since the simulator cuts some into nameless parts,
    and its `_WIRES` may not be optimised away. One more input, `inverts`, would invert each of
    `_TWINS`. It stays low, but the simulator cannot know that, and leaves them apart."""

    @property
    def signature(self) -> wiring.Signature:
        return wiring.Signature({**super().signature.members, "inverts": In(1)})

    @cached_property
    def inverts(self) -> Signal:
        return Signal(name="inverts")

    def elaborate(self, platform: Any) -> Fragment:
        top = Fragment.get(super().elaborate(platform), platform)
        seen: Counter[str] = Counter()
        for path, fragment in _fragments(top):
            for domain, signal in _driven(fragment):
                name = path + signal.name
                seen[name] += 1
                if seen[name] > 1:
                    name += f"${seen[name]}"
                if domain != "comb":
                    signal.attrs[REGISTER] = name
                if _WIRES.fullmatch(signal.name) and domain == "comb":
                    signal.attrs.update({WIRE: name, "keep": 1})
                if _TWINS.fullmatch(signal.name) and domain == "sync":
                    fragment.add_statements(domain, self._inversion(signal))
        return top

    def _inversion(self, register: Signal) -> Any:
        m = Module()
        with m.If(self.inverts):
            m.d.sync += register.eq(~register)
        return Fragment.get(m, None).statements["sync"]


def _fragments(fragment: Fragment, path: str = "") -> Iterator[tuple[str, Fragment]]:
    yield path, fragment
    for part, name, _ in fragment.subfragments:
        yield from _fragments(part, f"{path}{name}.")


def _driven(fragment: Fragment) -> list[tuple[str, Signal]]:
    """Each signal that it drives, after the domain."""
    ports = getattr(fragment, "_read_ports", ())
    drivers = [*fragment.statements.items(), *((port._domain, port._data) for port in ports)]
    return [(domain, signal) for domain, driver in drivers for signal in driver._lhs_signals()]


class _BareKeccak(MaskedKeccak):
    """The chi gates read the state's own plane, even while a ring turns. No result changes."""

    def _round(self, m: Module, limbs: list[Signal], constant: Value) -> list[Value]:
        m.d.comb += self.chi.plane.eq(Cat(limbs[:5]))
        unread = SimpleNamespace(plane=Signal.like(self.chi.plane), cross=self.chi.cross)
        with patch.object(self, "chi", unread):
            return super()._round(m, limbs, constant)


class _BareSponge(MaskedSponge):
    def _state(self, rate: int, asic: bool) -> MaskedKeccak:
        return _BareKeccak(rate, self._copy, asic=asic)


class _BareHashing(MaskedHashing):
    def _sponge(self, functions: Iterable[Function], **options: bool) -> Sponge:
        return _BareSponge(functions, self._copy, **options)


class _Bare(Hardened):
    def hashing_unit(self, usage: Usage, *, asic: bool) -> Any:
        return _BareHashing(usage, self.copy, asic=asic)


def _recipe(name: str, profile: str | Profile, operations: list[str], slots: int = 0) -> Recipe:
    """The cache watches the gateware's sources, of which this file is not one."""
    key = name + Path(__file__).read_text(encoding="utf-8")
    return Recipe(key, lambda: _Observed([SET.name], operations, profile, slots=slots))


def hardened() -> Recipe:
    return _recipe("hardened", HARDENED, ["load", "sign", "verify"], slots=2)


def without_plane_register() -> Recipe:
    """A control: it leaks at first order."""
    bare = _Bare(**{field.name: getattr(HARDENED, field.name) for field in fields(HARDENED)})
    return _recipe("bare", bare, ["load", "sign"])


def compact() -> Recipe:
    """A control: it detects no fault."""
    return _recipe("compact", "compact", ["load", "sign", "verify"])
