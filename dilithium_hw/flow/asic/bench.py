"""The bench of a design folder: a player of known answers, a bus driver and SRAM models."""

from importlib import resources

from ...bus import registers
from ...core import Configuration
from .logic import Logic, connections, macro_heading, macro_ports
from .sram import Macro
from .vectors import vector_files

#: The files whose tasks, together, drive each bus.
_DRIVERS = {
    None: ["core.v"],
    "wishbone": ["wishbone.v", "transfers.v", "registers.v", "words.v"],
    "caravel": ["caravel.v", "transfers.v", "registers.v", "words.v"],
    "axi4-lite": ["axi_lite.v", "registers.v", "words.v"],
    "axi4-stream": ["axi_lite.v", "registers.v", "axi_stream.v"],
    "apb": ["apb.v", "transfers.v", "registers.v", "words.v"],
    "ahb-lite": ["ahb_lite.v", "transfers.v", "registers.v", "words.v"],
}


def packaged(name: str) -> str:
    """A file that every design folder has, or is made from."""
    return (resources.files(__package__) / name).read_text(encoding="utf-8")


def bench_files(
    name: str, logic: Logic, configuration: Configuration, bus: str | None
) -> dict[str, str]:
    drivers = [packaged(f"files/{driver}") for driver in _DRIVERS[bus]]
    if configuration.machine.masked:
        # Behind a bus, a pin's name has one underscore.
        source = packaged("files/entropy.v")
        drivers.append(source.replace("entropy__", "entropy_") if bus else source)
    models = map(_model, dict.fromkeys(logic.macros.values()))
    return {
        "Makefile": packaged("files/Makefile.in").replace("@NAME@", name),
        "bench.v": packaged("files/bench.v"),
        "dut.vh": _dut(name, logic),
        "driver.vh": "\n".join([_register_map(), *drivers] if bus else drivers),
        "sram.v": "\n".join([packaged("files/sram.v"), *models]),
        **{f"vectors/{case}.txt": text for case, text in vector_files(configuration).items()},
    }


def _dut(name: str, logic: Logic) -> str:
    reset, level = logic.reset
    outputs = ", ".join(port.name for port in logic.ports if not port.is_input)
    lines = [
        "// The macro, with a signal for each of its ports.",
        f"`define CLOCK {logic.clock}",
        f"`define RESET {reset}",
        f"`define RESET_LEVEL 1'b{level}",
        f"`define OUTPUTS {{{outputs}}}",
        "",
        *(f"reg {p.sized} = 0;" if p.is_input else f"wire {p.sized};" for p in logic.ports),
        "",
        f"{name} dut (\n{connections({port.name: port.name for port in logic.ports})}\n);\n",
    ]
    return "\n".join(lines)


def _register_map() -> str:
    used = registers.COMMAND, registers.STATUS, registers.IN_LAST[0], registers.IN, registers.OUT
    lines = [
        "// Registers' addresses, and the places of STATUS's fields.",
        *(f"localparam [11:0] {register.name} = 12'h{register.offset:03x};" for register in used),
        *(f"localparam STATUS_{f.name.upper()} = {f.offset};" for f in registers.STATUS.fields),
    ]
    return "\n".join(lines) + "\n"


def _model(macro: Macro) -> str:
    pins = connections({port.name: port.name for port in macro_ports(macro)})
    address_bits = macro.signature.members["addr0"].shape
    return (
        f"{macro_heading(macro)}  sram_model #({address_bits}) model (\n{pins}\n  );\nendmodule\n"
    )
