"""Marks the modules that synthesis must not merge with others."""

from amaranth import Module, Signal

#: The attribute of a wire in each such module.
BOUNDARY = "dilithium_hw_boundary"


def keep_apart(m: Module) -> Module:
    """Amaranth gives a module no attributes, so it gets a wire with one, for the flows to find."""
    m.d.comb += Signal(name="boundary", attrs={BOUNDARY: 1}).eq(0)
    return m
