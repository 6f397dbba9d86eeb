"""Makes the Sky130 designs that asic/designs.toml configures, or their figures.

`designs` writes each design's folder. `figures` measures their cores for docs/asic.md and
asic/README.md.
"""

import argparse
import shlex
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path

from manual import ROOT, fill

from dilithium_hw import cli
from dilithium_hw.cli.options import add_core_options, add_force_option, core_configuration
from dilithium_hw.core import Configuration
from dilithium_hw.flow.report import sky130, tables
from dilithium_hw.host.simulation.cores import make_core

#: Each design's options for `harden`.
DESIGNS = {
    name: shlex.split(options)
    for name, options in tomllib.loads((ROOT / "asic/designs.toml").read_text("utf-8")).items()
}

#: Those on a die of their own. One for Caravel has the core of one of these.
MACROS = [name for name, options in DESIGNS.items() if "--caravel" not in options]

#: The figures that asic/README.md repeats.
HEADLINES = "logic_mm2", "srams", "sram_mm2", "total_mm2"


def core_of(design: str) -> Configuration:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    add_core_options(parser)
    return core_configuration(parser.parse_known_args(DESIGNS[design])[0])


def write_designs(names: Sequence[str], directory: Path, force: bool) -> int:
    for name in names:
        output = ["--no-run", f"--output={directory / name}", *["--force"] * force]
        if status := cli.main(["harden", *DESIGNS[name], *output]):
            return status
    return 0


def write_figures(liberty: Path | None) -> None:
    reports = {
        name: {"sky130": sky130.measure(make_core(core_of(name)), liberty)} for name in MACROS
    }
    tools = reports["full"]["sky130"]["tools"]
    table = tables.area_table("sky130", reports)
    headings = ["", *(sky130.FIGURES[key] for key in HEADLINES)]
    headlines = tables.Table(table.title, [row for row in table.rows if row[0] in headings])
    blocks = {
        "sky130": f"{table.markdown()}\n\nMade by {tools}.",
        "ready designs": headlines.markdown(),
        "modules, sky130": tables.module_table("sky130", reports["full"]).markdown(),
    }
    fill(blocks)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="what", required=True)
    designs, figures = commands.add_parser("designs"), commands.add_parser("figures")
    designs.add_argument("names", nargs="*", metavar="NAME", help="default: every design")
    designs.add_argument(
        "-o", "--output", type=Path, default=ROOT / "asic", metavar="DIR", help="default: asic/"
    )
    add_force_option(designs)
    figures.add_argument("--liberty", type=Path, metavar="DIR", help="as for `report`")
    args = parser.parse_args(argv)
    if args.what == "figures":
        write_figures(args.liberty)
        return 0
    if not set(args.names) <= DESIGNS.keys():
        designs.error(f"asic/designs.toml has only {', '.join(DESIGNS)}")
    return write_designs(args.names or list(DESIGNS), args.output, args.force)


if __name__ == "__main__":
    sys.exit(main())
