"""RAMs of any shape on the macros' pins, and the bench's model of a macro."""

import random
import subprocess
from collections import Counter

import pytest
from benches import in_domain, simulate

from dilithium_hw import Core
from dilithium_hw.flow.asic.bench import packaged
from dilithium_hw.flow.asic.logic import Logic
from dilithium_hw.flow.asic.sram import Tiling
from dilithium_hw.logic.ram import RAM


def merged(old, new, enables, lane_bits):
    lanes = range(enables.bit_length())
    mask = sum((2**lane_bits - 1) << lane * lane_bits for lane in lanes if enables >> lane & 1)
    return old & ~mask | new & mask


@pytest.mark.parametrize(
    ("width", "depth", "lanes", "macros"),
    [
        (96, 512, 1, [512] * 3),
        (96, 384, 4, [512] * 3),
        (64, 512, 8, [512] * 2),
        (184, 256, 8, [256] * 6),
        (7, 20, 1, [256]),
        (36, 1300, 4, [512] * 6),
        (8, 1024, 1, [256]),
        (14, 1000, 2, [512]),
        (23, 1280, 1, [512, 512, 256]),
        (23, 1792, 1, [512] * 3),
        (23, 2304, 1, [512, 512, 512, 256]),
    ],
)
def test_a_tiled_ram_keeps_what_is_written(width, depth, lanes, macros):
    rng = random.Random(width * depth)
    ram = RAM(width=width, depth=depth, lanes=lanes)
    ram._MustUse__silence = True
    tiling = Tiling(ram)
    assert [macro.depth for macro in tiling.macros] == macros
    cells = [[rng.getrandbits(32) for _ in range(words)] for words in macros]
    addresses = [n for n in range(depth) if n % 256 in (0, 1, 255) or n == depth - 1]

    async def cycle(ctx):
        outputs = []
        for pins, words in zip(tiling.pins, cells, strict=True):
            clash = not ctx.get(pins.csb0) and ctx.get(pins.addr0) == ctx.get(pins.addr1)
            selected = not ctx.get(pins.csb1) and not clash
            outputs.append(words[ctx.get(pins.addr1)] if selected else rng.getrandbits(32))
            if not ctx.get(pins.csb0):
                at = ctx.get(pins.addr0)
                words[at] = merged(words[at], ctx.get(pins.din0), ctx.get(pins.wmask0), 8)
        await ctx.tick()
        for pins, output in zip(tiling.pins, outputs, strict=True):
            ctx.set(pins.dout1, output)

    async def bench(ctx):
        expected = dict.fromkeys(addresses, 0)
        filling = [(address, 2**lanes - 1) for address in addresses]
        partial = [(address, rng.getrandbits(lanes)) for address in rng.choices(addresses, k=150)]
        for step, (address, enables) in enumerate(filling + partial):
            data = rng.getrandbits(width)
            read = rng.choice([n for n in addresses if (n - address) % 256])
            ctx.set(ram.write_en, enables)
            ctx.set(ram.write_address, address)
            ctx.set(ram.write_data, data)
            ctx.set(ram.read_en, 1)
            ctx.set(ram.read_address, read)
            await cycle(ctx)
            ctx.set(ram.read_address, address)
            if step >= len(filling):
                assert ctx.get(ram.read_data) == expected[read]
            expected[address] = merged(expected[address], data, enables, width // lanes)

    m, _ = in_domain(tiling)
    simulate(m, bench)


PROBE = """
`timescale 1ns / 1ps
module probe;
  reg clk = 0, csb0, csb1;
  reg [3:0] mask;
  reg [8:0] addr0, addr1;
  reg [31:0] din;
  wire [31:0] dout;
  sram_model sram (clk, csb0, 1'b0, mask, addr0, din, , clk, csb1, addr1, dout);

  task cycle(input [3:0] m, input [8:0] to, input [31:0] data, input reads, input [8:0] from);
    begin
      {csb0, mask, addr0, din, csb1, addr1} = {m == 0, m, to, data, !reads, from};
      #1 clk = 1;
      #1 {csb0, mask, addr0, din, csb1, addr1} = 'bx;
      #3 $write("%h ", dout);
      clk = 0;
      #4 $display("%h", dout);
    end
  endtask

  initial begin
    cycle(15, 5, 32'h11223344, 1, 6);
    cycle(2, 5, 32'haabbccdd, 1, 7);
    cycle(0, 0, 0, 1, 5);
    cycle(0, 0, 0, 0, 5);
    cycle(15, 5, 32'h55667788, 1, 5);
    cycle(0, 0, 0, 1, 5);
  end
endmodule
"""


def test_the_model_has_the_macros_timing_and_hazards(tool, tmp_path):
    (tmp_path / "probe.v").write_text(packaged("files/sram.v") + PROBE)
    subprocess.run([tool("iverilog"), "-o", "probe", "probe.v"], cwd=tmp_path, check=True)

    def run(option):
        """`dout1` just before each falling edge, and just before the rising edge after it."""
        command = [tool("vvp"), "probe", option]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    known = {5: "1122cc44", 11: "55667788"}
    assert run("+unknown") == [known.get(n, "x" * 8) for n in range(12)]
    first, second = run("+seed=1"), run("+seed=2")
    assert {n: word for n, word in enumerate(first) if word == second[n]} == known
    assert first[1] != first[3]


@pytest.mark.parametrize(
    ("algorithm", "operation", "profile", "large", "small"),
    [
        ("ML-DSA-44", "sign", "compact", 5, 9),
        ("ML-DSA-65", "sign", "compact", 11, 6),
        ("ML-DSA-65", "verify", "compact", 3, 8),
        ("ML-DSA-65", "verify", "tiny", 3, 1),
    ],
)
def test_a_core_with_one_job_sheds_macros(algorithm, operation, profile, large, small):
    """The default core has 17 large ones."""
    logic = Logic(Core([algorithm], [operation], profile))
    logic._MustUse__silence = True
    assert Counter(macro.depth for macro in logic.macros.values()) == {512: large, 256: small}
