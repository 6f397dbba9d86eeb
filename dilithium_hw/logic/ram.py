"""The one kind of RAM in the core."""

from typing import Any

from amaranth import Module
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out


class RAM(wiring.Component):
    """One write port, with an enable for each of `lanes` equal parts, and one read port.

    The core asks no more of it than an SRAM macro gives: nothing is assumed of its contents at
    power-up, `read_data` is used only in the cycle after `read_en`, and never if that read was
    of the address being written.

    A platform puts in a memory of its own with a method `get_ram(ram)`, which returns an
    elaboratable that drives this component's ports. It is asked for depths of 512 by the compact
    and fast cores, unless it has `fitted_rams = True`: then for what their programs need.
    """

    def __init__(self, *, width: int, depth: int, lanes: int = 1) -> None:
        self.width, self.depth, self.lanes = width, depth, lanes
        super().__init__(
            {
                "write_en": In(lanes),
                "write_address": In(range(depth)),
                "write_data": In(width),
                "read_en": In(1),
                "read_address": In(range(depth)),
                "read_data": Out(width),
            }
        )

    def elaborate(self, platform: Any) -> Any:
        if hasattr(platform, "get_ram"):
            return platform.get_ram(self)
        m = Module()
        m.submodules.cells = cells = memory.Memory(
            shape=self.width, depth=self.depth, init=[], attrs={"no_rw_check": 1}
        )
        write = cells.write_port(granularity=self.width // self.lanes)
        read = cells.read_port()
        m.d.comb += [
            write.en.eq(self.write_en),
            write.addr.eq(self.write_address),
            write.data.eq(self.write_data),
            read.en.eq(self.read_en),
            read.addr.eq(self.read_address),
            self.read_data.eq(read.data),
        ]
        return m
