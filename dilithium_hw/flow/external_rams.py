"""Leaves a design's RAMs out of its Verilog, as modules for a foundry's memories to replace."""

from collections import Counter
from typing import NamedTuple

from amaranth import ClockSignal, Instance
from amaranth.utils import ceil_log2

from ..logic.ram import RAM
from .lint import lint_clean
from .verilog import stamp

_HEADER = """\
// {stamp}
// The RAMs of {top}. To use other memories, leave this file out and write these modules anew.
//
// Each has one write port, with an enable for each lane, and one synchronous read port. The core
// assumes nothing of the contents at power-up, uses read_data only in the cycle after read_en, and
// never uses a read of the address that is being written.
//
"""

_MODULE = """
// {depth} words of {width} bits, in {lanes} lanes of {lane}. Instances: {count}.
module {name} (
  input clk,
  input [{lanes}-1:0] write_en,
  input [{address}-1:0] write_address,
  input [{width}-1:0] write_data,
  input read_en,
  input [{address}-1:0] read_address,
  output reg [{width}-1:0] read_data
);
  reg [{width}-1:0] cells [0:{depth}-1];
  integer lane;

  always @(posedge clk) begin
    for (lane = 0; lane < {lanes}; lane = lane + 1)
      if (write_en[lane])
        cells[write_address][{lane}*lane +: {lane}] <= write_data[{lane}*lane +: {lane}];
    if (read_en)
      read_data <= cells[read_address];
  end
endmodule
"""


class _Shape(NamedTuple):
    depth: int
    width: int
    lanes: int


class ExternalRAMs:
    """A platform for `to_verilog`. Afterwards, `models()` is Verilog for what was left out."""

    def __init__(self, top: str, *, fitted_rams: bool = False) -> None:
        self._top = top
        self.fitted_rams = fitted_rams
        self._shapes: Counter[_Shape] = Counter()

    def get_ram(self, ram: RAM) -> Instance:
        shape = _Shape(ram.depth, ram.width, ram.lanes)
        self._shapes[shape] += 1
        ports = (
            ("i" if member.flow.name == "In" else "o", name, getattr(ram, name))
            for name, member in ram.signature.members.items()
        )
        return Instance(self._name(shape), ("i", "clk", ClockSignal()), *ports)

    def models(self) -> str:
        """A plain, synthesisable module for each shape of RAM, with no initial contents."""
        modules = "".join(
            _MODULE.format(
                **shape._asdict(),
                name=self._name(shape),
                count=count,
                lane=shape.width // shape.lanes,
                address=ceil_log2(shape.depth),
            )
            for shape, count in sorted(self._shapes.items())
        )
        return _HEADER.format(stamp=stamp(), top=self._top) + lint_clean(modules)

    def _name(self, shape: _Shape) -> str:
        return f"{self._top}__ram_{shape.depth}x{shape.width}_{shape.lanes}_lanes"
