"""A self-checking bench for exported Verilog, in one file.

It has the bus drivers and the known answers of an ASIC folder's bench.
"""

import re
import textwrap
from typing import Any

from amaranth import Fragment, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from ..core import Configuration
from .asic.bench import bench_files
from .asic.logic import Logic
from .asic.vectors import vector_files
from .templates import filled

# A little faster than the bench's 10 ns, and in no fixed phase with it.
_CORE_CLOCK = """
always #3.7 core_clk = !core_clk;
always @(negedge core_clk) core_rst = `RESET == `RESET_LEVEL;
"""

# With two clocks, both resets last this many cycles of the slower, to fill the synchronisers.
_CROSSING_RESET_CYCLES = 8


class _Outline(wiring.Component):
    """Only ports, which is all that a bench needs to know of a design."""

    def elaborate(self, platform: Any) -> Module:
        return Module()


def bench(
    top: str,
    ports: wiring.Signature,
    configuration: Configuration,
    bus: str | None,
    *,
    core_clock: bool = False,
) -> str:
    """The module `top`_bench: every operation of the first set of each kind, and the hashes."""
    clocking = {"core_clk": In(1), "core_rst": In(1)} if core_clock else {}
    logic = Logic(_Outline({**ports.members, **clocking}))
    Fragment.get(logic, None)  # Or Amaranth warns that it was never used.
    parts = bench_files(top, logic, configuration, bus)

    vectors = vector_files(configuration)
    first = {type(ps): ps.name for ps in reversed(configuration.algorithms)}
    cases = (*reversed(first.values()), "hash")
    steps = re.findall(r"(\w+) (\w+)", "".join(vectors.get(case, "") for case in cases))
    return filled(
        "bench.sv",
        top=top,
        dut=textwrap.indent(parts["dut.vh"] + (_CORE_CLOCK if core_clock else ""), "  "),
        driver=textwrap.indent(parts["driver.vh"], "  "),
        reset_cycles=_CROSSING_RESET_CYCLES if core_clock else 1,
        count=len(steps),
        steps="\n".join(
            f"    steps[{n}] = {{STEP_{step.upper()}, 69'h{int(value, 16):x}}};"
            for n, (step, value) in enumerate(steps)
        ),
    )
