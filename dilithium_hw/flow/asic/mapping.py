"""Maps a design to Sky130 cells with Yosys, and times it with OpenSTA. No layout is made."""

import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ...tools.errors import ToolError
from ...tools.yosys import KEEP_BOUNDARIES, LIFT_BOUNDARIES
from .libraries import CELLS, Libraries
from .sram import Macro

_ABC_FILES = {
    "abc.constr": "set_driving_cell sky130_fd_sc_hd__buf_2\nset_load 0.02\n",
    # For area, then buffered: without buffers, a few wide enables would be the whole delay.
    "map.abc": "strash\ndch\namap -m\ntopo\nbuffer -p -N 16\nupsize\ndnsize\n",
}

# `check` fails on an undriven net or a loop, before synthesis can hide one and after it. The
# first `select` fails on a latch, and the second on any cell that is not the PDK's. Flip-flops
# with an enable pin are left unused: ABC does not see those pins, and so would not buffer them.
_SCRIPT = f"""\
{{libraries}}
{{read}}
hierarchy -check -top {{top}}
setattr -unset init
{KEEP_BOUNDARIES}
proc
flatten -noscopeinfo
opt_clean
check -assert
synth -flatten -top {{top}}
select -assert-none t:$_DLATCH* t:$_SR_*
dfflibmap -liberty {CELLS} -dont_use *edfx*
abc -liberty {CELLS} -dont_use *lpflow* -dont_use *probe* -dont_use *dly* \
-constr abc.constr -script map.abc
{LIFT_BOUNDARIES}
hilomap -singleton -hicell sky130_fd_sc_hd__conb_1 HI -locell sky130_fd_sc_hd__conb_1 LO
splitnets
opt_clean -purge
check -assert
select -assert-none {{top}}/t:* t:sky130_* %d
rename -enumerate
write_verilog -noattr -noexpr netlist.v
json -o core.json {{top}}
"""

_PERIOD_NS = 10

_TIMING = f"""\
{{libraries}}
read_verilog netlist.v
link_design {{top}}
create_clock -name clock -period {_PERIOD_NS} [get_ports {{clock}}]
set_input_delay 0 -clock clock [delete_from_list [all_inputs] [get_ports {{clock}}]]
set_output_delay 0 -clock clock [all_outputs]
report_checks -rise_from [get_clocks clock] -digits 3
report_checks -fall_from [get_clocks clock] -digits 3
"""


class TimingPath(NamedTuple):
    """From a clock edge to the end of the setup time, between two cells or ports."""

    start: str
    end: str
    ns: float
    #: The part of a cycle that it may take: a half, from an SRAM's output.
    cycles: float

    @property
    def period_ns(self) -> float:
        return self.ns / self.cycles


class Mapping:
    """Puts the libraries in `directory`, where both tools then work."""

    def __init__(self, libraries: Libraries, macros: Iterable[Macro], directory: Path) -> None:
        self._directory = directory
        self._libraries = [CELLS, *sorted({macro.liberty for macro in macros})]
        files = {name: libraries.read(name) for name in self._libraries} | _ABC_FILES
        for name, text in files.items():
            (directory / name).write_text(text, encoding="utf-8")

    def script(self, read: str, top: str) -> str:
        """Yosys commands that `read` a design and write it, mapped, to netlist.v and core.json."""
        libraries = "\n".join(f"read_liberty -lib {name}" for name in self._libraries)
        return _SCRIPT.format(libraries=libraries, read=read, top=top)

    def longest_paths(self, top: str, clock: str) -> list[TimingPath]:
        """In netlist.v, the longest from each clock edge that starts any."""
        libraries = "\n".join(f"read_liberty {name}" for name in self._libraries)
        script = _TIMING.format(libraries=libraries, top=top, clock=clock)
        (self._directory / "timing.tcl").write_text(script, encoding="utf-8")
        log = _sta("-no_init", "-no_splash", "-exit", "timing.tcl", directory=self._directory)
        paths = []
        for start, end, edge, slack in re.findall(
            r"Startpoint: (\S+).*?Endpoint: (\S+).*?\((rise|fall) edge\).*?(\S+) +slack", log, re.S
        ):
            cycles = 1 if edge == "rise" else 0.5
            paths.append(TimingPath(start, end, cycles * _PERIOD_NS - float(slack), cycles))
        # OpenSTA exits with 0 whatever happens, and makes a black box of a cell it does not know.
        if not paths or re.search(r"^Error|black box", log, re.MULTILINE | re.IGNORECASE):
            raise ToolError.from_log("OpenSTA", log)
        return paths


def sta_version() -> str:
    """OpenSTA's version. Raises `ToolError` if it is not installed."""
    return _sta("-version").strip()


def _sta(*arguments: str, directory: Path | None = None) -> str:
    program = shutil.which("sta")
    if program is None:
        raise ToolError("timing needs OpenSTA: put `sta` on the PATH (Debian's package: opensta)")
    process = subprocess.run(
        [program, *arguments],
        cwd=directory,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if process.returncode:
        raise ToolError.from_log("OpenSTA", process.stdout)
    return process.stdout
