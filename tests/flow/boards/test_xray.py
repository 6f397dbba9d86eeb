"""The open Artix-7 flow's synthesis, of a small design with all that nextpnr has got wrong."""

import pytest
from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from dilithium_hw.core import Configuration
from dilithium_hw.flow.boards import BOARDS, prepare, toolchains
from dilithium_hw.link.identity import Identity
from dilithium_hw.logic.ram import RAM

from .xray import check_for_nextpnr, of_type, read_cells

pytestmark = pytest.mark.slow


class Device(wiring.Component):
    """A product, and a RAM of the shape that Yosys would make simple dual-port."""

    rx: In(1)
    tx: Out(1)
    busy: Out(1)
    valid: Out(1)
    failed: Out(1)

    identity = Identity(Configuration.parse(), "basys3", 0)

    def elaborate(self, platform):
        m = Module()
        m.submodules.ram = ram = RAM(width=36, depth=512)
        bits = Signal(36)
        m.d.comb += [ram.write_en.eq(self.rx), ram.read_en.eq(1), ram.read_address.eq(bits)]
        m.d.sync += [
            bits.eq(bits << 1 | self.rx),
            ram.write_address.eq(bits[9:]),
            ram.write_data.eq(bits[:12] * bits[12:24] ^ bits),
            self.tx.eq(ram.read_data.xor()),
        ]
        return m


@pytest.mark.parametrize(("clock", "plls", "dsps"), [(None, 0, 1), (60_000_000, 1, 0)])
def test_the_netlist_avoids_nextpnrs_faults(tmp_path, monkeypatch, clock, plls, dsps):
    monkeypatch.setattr(toolchains, "make_core", lambda configuration: None)
    monkeypatch.setattr(toolchains, "UartDevice", lambda *_, **__: Device())
    options = {"toolchain": "open", "clock": clock, "dsp": bool(dsps)}
    project = prepare(BOARDS["basys3"], Configuration.parse(), **options)
    project.write(tmp_path)
    project.steps[0].run(tmp_path)
    cells = read_cells(tmp_path)
    check_for_nextpnr(cells)
    assert (len(of_type(cells, "PLL.*")), len(of_type(cells, "DSP.*"))) == (plls, dsps)
