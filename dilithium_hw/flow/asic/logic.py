"""A design with its RAMs taken out, and the Verilog that puts macros in their place.

The macros sit in the top module. There they have plain instance names, which the flows match
without escapes, and their power pins need no port in any module below.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from amaranth import Fragment, Module, Shape
from amaranth.back import rtlil
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...logic.ram import RAM
from ..lint import waived
from .sram import GROUND, POWER, SUPPLIES, WORD_BITS, Macro, Tiling

#: The design's name within `Logic`, and that of `Logic` within the top module.
INSTANCE = "core"

#: By the name of the clock.
_RESETS = {
    "clk": ("rst", 1),
    "aclk": ("aresetn", 0),
    "pclk": ("presetn", 0),
    "hclk": ("hresetn", 0),
    "wb_clk_i": ("wb_rst_i", 1),
}


class Port(NamedTuple):
    name: str
    is_input: bool
    width: int

    @property
    def sized(self) -> str:
        """The range and the name, for a declaration."""
        return f"[{self.width - 1}:0] {self.name}" if self.width > 1 else self.name

    @property
    def declaration(self) -> str:
        return f"{'input' if self.is_input else 'output'} wire {self.sized}"


class Logic(wiring.Component):
    """Has the ports of `design`, and an interface to each SRAM macro that its RAMs need."""

    def __init__(self, design: wiring.Component) -> None:
        platform = _Platform()
        self._fragment = Fragment.get(design, platform)
        members = dict(design.signature.members)
        values = {name: getattr(design, name) for name in members}

        #: By instance name, with those of one RAM next to each other.
        self.macros: dict[str, Macro] = {}
        for name, ram in _rams(self._fragment):
            tiling = platform.tilings[ram]
            for number, (macro, pins) in enumerate(zip(tiling.macros, tiling.pins, strict=True)):
                instance = f"{name}_{number}"
                self.macros[instance] = macro
                members[instance], values[instance] = Out(macro.signature), pins
        super().__init__(members)
        for name, value in values.items():
            setattr(self, name, value)

        #: The design's own ports, under their Verilog names.
        self.ports = _ports(design.signature)
        self.clock = next((name for name in _RESETS if name in members), "clk")
        #: The reset's name, and its active level.
        self.reset = _RESETS[self.clock]
        if self.clock not in members:
            self.ports[:0] = Port("clk", True, 1), Port("rst", True, 1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules[INSTANCE] = self._fragment
        return m

    def rtlil(self, name: str) -> str:
        return rtlil.convert(self, name=name, emit_src=False)


class _Platform:
    asic = True
    fitted_rams = True

    def __init__(self) -> None:
        self.tilings: dict[RAM, Tiling] = {}

    def get_ram(self, ram: RAM) -> Tiling:
        self.tilings[ram] = Tiling(ram)
        return self.tilings[ram]


def _rams(fragment: Fragment, path: tuple[str, ...] = ()) -> Iterator[tuple[str, RAM]]:
    """Each RAM, with a name made of the modules above it."""
    for origin in fragment.origins or ():
        if isinstance(origin, RAM):
            yield "_".join(["sram", *path]), origin
    for number, (child, name, _) in enumerate(fragment.subfragments):
        # Every RAM of a core lies within these, so they would only make its name longer.
        step = () if name in ("bus", "core", "datapath") else (name or f"u{number}",)
        yield from _rams(child, path + step)


def _ports(signature: wiring.Signature, prefix: tuple[str, ...] = ()) -> list[Port]:
    return [
        Port("__".join(map(str, prefix + path)), member.flow == In, Shape.cast(member.shape).width)
        for path, member, _ in signature.flatten(signature.create())
    ]


def top_module(
    logic: Logic, name: str, supplies: Sequence[str] = SUPPLIES, spare: Sequence[str] = ()
) -> str:
    """The module `name`, which joins the module `name`_logic to its macros.

    `spare` declares further ports, which lead nowhere.
    """
    wires = [
        port
        for instance, macro in logic.macros.items()
        for port in _ports(macro.signature, (instance,))
    ]
    text = _heading(name, supplies, [*(port.declaration for port in logic.ports), *spare])
    text += "".join(f"  wire {port.sized};\n" for port in wires)
    joined = {port.name: port.name for port in logic.ports + wires}
    text += f"\n  {name}_logic {INSTANCE} (\n{connections(joined)}\n  );\n"
    if logic.macros:
        instances = (_instance(*placed, logic.clock) for placed in logic.macros.items())
        text += "\n  // Port 0 only writes, so its output is left open.\n"
        text += waived("\n".join(instances), "PINCONNECTEMPTY")
    return text + "endmodule\n"


def _instance(name: str, macro: Macro, clock: str) -> str:
    pins = {"clk0": clock, "clk1": clock, "web0": "1'b0", "dout0": ""}
    pins |= {pin: f"{name}__{pin}" for pin in macro.signature.members}
    power = _if_powered(f"    .{POWER}({POWER}),\n    .{GROUND}({GROUND}),\n")
    return f"  {macro.name} {name} (\n{power}{connections(pins)}\n  );\n"


def macro_ports(macro: Macro) -> list[Port]:
    """All of a macro's pins but its power."""
    clocks = [Port("clk0", True, 1), Port("clk1", True, 1)]
    unused = [Port("web0", True, 1), Port("dout0", False, WORD_BITS)]
    return clocks + _ports(macro.signature.flip()) + unused


def macro_heading(macro: Macro) -> str:
    """The start of a macro's module."""
    return _heading(macro.name, SUPPLIES, [port.declaration for port in macro_ports(macro)])


def black_box(macro: Macro) -> str:
    """A macro's module with nothing in it, for the flows' lint and timing."""
    module = waived(f"(* blackbox *)\n{macro_heading(macro)}endmodule\n", "UNUSED", "UNDRIVEN")
    return f"/// sta-blackbox\n{module}"


def connections(nets: dict[str, str]) -> str:
    return ",\n".join(f"    .{pin}({net})" for pin, net in nets.items())


def _heading(name: str, supplies: Sequence[str], ports: Sequence[str]) -> str:
    power = _if_powered("".join(f"  inout wire {supply},\n" for supply in supplies))
    declarations = ",\n".join(f"  {port}" for port in ports)
    return f"module {name} (\n{power}{declarations}\n);\n"


def _if_powered(lines: str) -> str:
    return f"`ifdef USE_POWER_PINS\n{lines}`endif\n"
