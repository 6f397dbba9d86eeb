"""Write a core, bare or behind a bus, as one Verilog file."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from amaranth.lib import wiring

from ..bus import BUSES, CrossDomain, Pins, wrap
from ..bus.secret_ports import secret_members
from ..core import Configuration
from ..flow import constraints
from ..flow.bench import bench
from ..flow.driver import driver_files
from ..flow.external_rams import ExternalRAMs
from ..flow.fusesoc import core_file
from ..flow.verilog import check_module_name, is_generated, to_verilog
from ..host.simulation.cores import make_core
from .console import SUCCESS
from .options import add_core_options, add_force_option, add_top_options, core_configuration
from .outputs import Output, check_outputs, write_outputs

_PORTS = ("seed_port", "entropy_port", "wiped_port")


def configure(parser: argparse.ArgumentParser) -> None:
    add_core_options(parser)
    add_top_options(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE.v", help="the file to write"
    )
    for flag, help in {
        "--wiped-port": "an output that says when the wipe of a reset or zeroize has ended",
        "--core-clock": "run the core on core_clk; writes the constraints FILE.xdc and FILE.sdc",
        "--driver": "with --bus: write the C driver beside FILE.v",
        "--fusesoc": "write a FuseSoC core file, FILE.core, and its bench, FILE_bench.sv",
        "--external-rams": "put the RAMs in FILE_rams.v, as plain modules to be replaced",
        "--fitted-rams": "with --external-rams: each only as deep as this core needs",
        "--asic": "for silicon: ROMs as logic, no initial values, and Keccak shaped for gates",
    }.items():
        parser.add_argument(flag, action="store_true", help=help)
    add_force_option(parser)


def run(args: argparse.Namespace) -> int:
    configuration = core_configuration(args)
    _check(args, configuration)
    names = _Names.of(args)
    top: Path = args.output
    paths = [top.parent / name for group in names for name in group]
    if len(paths) > 1 and Output(top).is_stream:
        raise ValueError(f"{top} is not a file, so nothing can be written beside it")
    outputs = [Output(path, args.force or is_generated(path)) for path in paths]
    check_outputs(outputs)

    texts = _texts(args, configuration, names)
    write_outputs({output: text.encode() for output, text in zip(outputs, texts, strict=True)})
    print(f"module {args.name} written to {', '.join(map(str, paths))}", file=sys.stderr)
    return SUCCESS


class _Names(NamedTuple):
    """The files to write. They are known, and checked, before the slow work of filling them."""

    rtl: list[str]
    constraints: list[str]
    driver: list[str]
    bench: list[str]
    core: list[str]

    @classmethod
    def of(cls, args: argparse.Namespace) -> "_Names":
        def beside(wanted: bool, *endings: str) -> list[str]:
            return [args.output.stem + ending for ending in endings if wanted]

        return cls(
            rtl=[args.output.name, *beside(args.external_rams, "_rams.v")],
            constraints=beside(args.core_clock, ".sdc", ".xdc")
            + beside(args.core_clock and args.fusesoc, ".tcl"),
            driver=list(driver_files()) if args.driver else [],
            bench=beside(args.fusesoc, "_bench.sv"),
            core=beside(args.fusesoc, ".core"),
        )


def _texts(args: argparse.Namespace, configuration: Configuration, names: _Names) -> Iterator[str]:
    """What goes in each file, in the order of `names`."""
    top, summary = args.name, _summary(args, configuration)
    design = _design(args, configuration)
    rams = ExternalRAMs(top, fitted_rams=args.fitted_rams) if args.external_rams else None
    header = [summary, "To make this file again:", f"  {_command(args, configuration)} -o FILE.v"]
    verilog = to_verilog(design, top, header=header, platform=rams, asic=args.asic)
    yield verilog
    if rams:
        yield rams.models()
    if args.core_clock:
        yield constraints.sdc(verilog, top)
        yield constraints.xdc(verilog, top, getattr(design, "clock_name", "clk"))
        if args.fusesoc:
            yield constraints.vivado_scope(top)
    if args.driver:
        yield from driver_files(configuration).values()
    if args.fusesoc:
        yield bench(top, design.signature, configuration, args.bus, core_clock=args.core_clock)
        yield core_file(
            top,
            names.rtl,
            summary,
            bench=names.bench,
            driver=names.driver,
            constraints=names.constraints,
        )


def _check(args: argparse.Namespace, configuration: Configuration) -> None:
    check_module_name(args.name)
    if (flags := _flags(args, "seed_port", "entropy_port", "driver")) and not args.bus:
        raise ValueError(f"{flags[0]} needs --bus; choose from {', '.join(BUSES)}")
    if args.fitted_rams and not args.external_rams:
        raise ValueError("--fitted-rams needs --external-rams; other RAMs are always fitted")
    secret_members(configuration, args.seed_port, args.entropy_port)


def _design(args: argparse.Namespace, configuration: Configuration) -> wiring.Component:
    # Behind a bus, STATUS shows `wiped` even where no pin does.
    core = make_core(configuration, wiped_port=args.wiped_port or bool(args.bus))
    if args.core_clock:
        # Nothing defines this domain, so Amaranth gives it the pins `core_clk` and `core_rst`.
        core = CrossDomain(core, domain="core")
    if not args.bus:
        return core
    return Pins(wrap(core, args.bus, **{port: getattr(args, port) for port in _PORTS}))


def _summary(args: argparse.Namespace, configuration: Configuration) -> str:
    return (
        f"{', '.join(configuration.algorithm_names)}: {', '.join(configuration.operation_names)}; "
        + (f"key slots: {configuration.slots}; " if configuration.slots else "")
        + (f"behind {args.bus}." if args.bus else "a bare core.")
    )


def _command(args: argparse.Namespace, configuration: Configuration) -> str:
    """The options in one spelling and order, so that the same core gives the same file."""
    return " ".join(
        [
            "dilithium-hw generate",
            *(f"-a {algorithm}" for algorithm in configuration.algorithm_names),
            f"--operations {','.join(configuration.operation_names)}",
            f"--profile {configuration.profile}",
            *([f"--slots {configuration.slots}"] if configuration.slots else []),
            *([f"--bus {args.bus}"] if args.bus else []),
            *_flags(args, *_PORTS, "core_clock", "external_rams", "fitted_rams", "asic"),
            f"--name {args.name}",
        ]
    )


def _flags(args: argparse.Namespace, *names: str) -> list[str]:
    """Those of these options that were given, as they are typed."""
    return [f"--{name.replace('_', '-')}" for name in names if getattr(args, name)]
