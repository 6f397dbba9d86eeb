"""The flows with their real tools. Set DILITHIUM_HW_WHOLE=1 to give both the default core."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from dilithium_hw.core import Configuration
from dilithium_hw.flow.boards import BOARDS, prepare
from dilithium_hw.flow.boards.capacity import PARTS, read_size
from dilithium_hw.host import Client, SerialTransport
from dilithium_hw.tools.yosys import yosys_data

from .netlist import NetlistPort, compile_netlist
from .xray import check_for_nextpnr, read_cells

pytestmark = pytest.mark.slow

WHOLE = bool(os.environ.get("DILITHIUM_HW_WHOLE"))

#: What starts an ECP5 bitstream's commands, and the ID code of the LFE5U-85F.
PREAMBLE, PART = bytes.fromhex("ffffbdb3"), bytes.fromhex("41113043")
#: That of the LFE5U-12F.
SMALLEST_PART = bytes.fromhex("21111043")


def test_an_ecp5_bitstream(cli):
    core = "" if WHOLE else "--profile tiny --operations hash"
    status, _, err = cli(f"build --board ulx3s-85f {core}")
    assert status == 0 and "its clock is 70 MHz" in err
    # Wide LUTs make the router take several times as long.
    assert "PFUMX" not in Path("build/ulx3s-85f/cells.json").read_text()
    # Yosys can take a wire of such a name for a bit of another.
    top = json.loads(Path("build/ulx3s-85f/top.json").read_bytes())["modules"]["top"]
    assert not [name for name in top["netnames"] if name.endswith("]")]
    head = Path("build/ulx3s-85f/top.bit").read_bytes()[:100]
    assert PREAMBLE in head and PART in head
    # nextpnr works the clock out from the PLL's settings by itself.
    assert "constraint of 70.0 MHz" in Path("build/ulx3s-85f/nextpnr.log").read_text()


@pytest.mark.usefixtures("stand_in_core")
def test_a_missed_clock_fails_an_ecp5_build(cli):
    status, _, err = cli("build --board ecpix5-45f --clock 350 -o out")
    assert status == 2 and "misses its clock of 350 MHz" in err
    assert not Path("out/top.bit").exists()


def test_vivado_is_given_sound_verilog(cli, tool):
    assert cli("build --board nexys-video --clock 80 --operations hash --no-run -o out").status == 0
    cells = [yosys_data() / "xilinx/cells_sim.v", yosys_data() / "xilinx/cells_xtra.v"]
    script = f"read_verilog -lib {' '.join(map(str, cells))}; read_verilog out/top.v"
    subprocess.run([tool("yosys"), "-qp", f"{script}; hierarchy -check -top top"], check=True)


def mapped_basys3(configuration, folder, verilator):
    """The serial port of a simulated netlist, which has passed the checks for nextpnr."""
    # The fastest line for the slowest clock spares the simulation cycles.
    options = {"toolchain": "open", "clock": 12_000_000, "baud": 3_000_000}
    project = prepare(BOARDS["basys3"], configuration, **options)
    project.write(folder)
    project.steps[0].run(folder)
    size = read_size(folder / "cells.json")
    print(size)
    assert size.block_rams > 1 and size.dsps > 0
    check_for_nextpnr(read_cells(folder))
    assert all(need <= have for need, have in zip(size, PARTS["xc7z010"], strict=True))
    return NetlistPort(compile_netlist(folder, verilator))


@pytest.mark.nightly
def test_known_answers_on_the_mapped_artix7_netlist(tmp_path, tool, oracle_client):
    configuration = Configuration.parse(None if WHOLE else ["ML-DSA-44"]).with_recover()
    port = mapped_basys3(configuration, tmp_path, tool("verilator"))
    with Client(SerialTransport(port)) as client:
        assert client.transport.configuration == configuration
        for ps in configuration.algorithms:
            seed, message = bytes(range(32)), b"mapped"
            keys, expected = client.keygen(ps, seed), oracle_client.keygen(ps, seed)
            assert (keys.public_key, keys.secret_key) == (expected.public_key, expected.secret_key)
            signature = client.sign(ps, keys.secret_key, message, rnd=seed).signature
            assert signature == oracle_client.sign(ps, seed, message, rnd=seed).signature
            assert client.verify(ps, keys.public_key, message, signature)
            assert port.leds == {"valid"}
        assert not client.verify(ps, keys.public_key, b"another", signature)
        assert port.leds == {"failed"}


@pytest.mark.nightly
def test_the_tiny_profile_on_the_smallest_ecp5(cli):
    status, _, err = cli("build --board ulx3s-12f --profile tiny -o out")
    assert status == 0 and "its clock is 70 MHz" in err
    head = Path("out/top.bit").read_bytes()[:100]
    assert PREAMBLE in head and SMALLEST_PART in head


@pytest.mark.nightly
def test_the_tiny_profile_verifies_on_the_mapped_artix7_netlist(tmp_path, tool, oracle_client):
    configuration = Configuration.parse(["ML-DSA-65"], profile="tiny")
    (ps,), seed, message = configuration.algorithms, bytes(range(32)), b"mapped"
    public_key = oracle_client.keygen(ps, seed).public_key
    signature = oracle_client.sign(ps, seed, message, rnd=seed).signature
    port = mapped_basys3(configuration, tmp_path, tool("verilator"))
    with Client(SerialTransport(port)) as client:
        assert client.transport.configuration == configuration
        assert client.verify(ps, public_key, message, signature) and port.leds == {"valid"}
        assert not client.verify(ps, public_key, b"another", signature) and port.leds == {"failed"}
