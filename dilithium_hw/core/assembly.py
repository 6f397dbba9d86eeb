"""Joins a controller to its datapath."""

from typing import Any

from amaranth import Module, ResetInserter
from amaranth.lib import wiring
from amaranth.lib.wiring import connect

from .controller import Controller
from .vault import Vault


def add_parts(
    m: Module, controller: Controller, datapath: Any, slots: int, *, masked: bool = False
) -> Any:
    """Add both to `m`, and with slots a vault, which is returned. The two streams pass through
    it, and the datapath's other ports go past."""
    m.submodules.controller, m.submodules.datapath = controller, datapath
    for name, member in controller.datapath.signature.members.items():
        outer, inner = getattr(controller.datapath, name), getattr(datapath, name)
        if member.is_port:
            m.d.comb += inner.eq(outer) if member.flow == wiring.Out else outer.eq(inner)
        elif not slots:
            connect(m, outer, inner)
    if not slots:
        return None
    m.submodules.vault = vault = ResetInserter(controller.zeroize)(Vault(slots, masked=masked))
    connect(m, controller.vault, vault.control)
    connect(m, controller.datapath.i, vault.i)
    connect(m, vault.given, datapath.i)
    connect(m, datapath.o, vault.made)
    connect(m, vault.o, controller.datapath.o)
    return vault
