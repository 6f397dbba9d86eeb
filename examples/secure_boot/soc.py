"""A PicoRV32 with a boot ROM, RAM, a UART, fuses and a core."""

from pathlib import Path
from typing import Any

import pythondata_cpu_picorv32
from amaranth import ClockSignal, Instance, Module, ResetSignal, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from dilithium_hw import Core
from dilithium_hw.bus import Wishbone

ALGORITHM, OPERATIONS = "ML-DSA-65", ("verify", "hash")

ROM_SIZE, RAM_SIZE, FLASH_SIZE = 16 * 2**10, 128 * 2**10, 2**24

#: The top four bits of an address choose the device. The C code gets these as macros.
BASES = {
    name: index << 28 for index, name in enumerate(("ROM", "RAM", "FLASH", "FUSES", "UART", "CORE"))
}

#: Cycles for each bit on the serial line: few, for the simulation's sake.
BIT_CYCLES = 8

_PICORV32 = Path(pythondata_cpu_picorv32.data_location)
VERILOG = (_PICORV32 / "picorv32.v", _PICORV32 / "picosoc" / "simpleuart.v")


class SoC(wiring.Component):
    """Runs `rom` from reset. All is on the chip but the flash, which is not trusted.

    The default `core` is of `profile`, and can only verify and hash. A core has the CPU's reset,
    and no other.
    """

    #: The fuses: the SHA3-256 hash of the public key, and the oldest version that may run.
    key_hash: In(256)
    minimum_version: In(32)
    #: A word address, and that word a cycle later.
    flash_address: Out(range(FLASH_SIZE // 4))
    flash_data: In(32)
    tx: Out(1)
    rx: In(1, init=1)
    #: The CPU has stopped for good.
    halted: Out(1)
    #: The CPU is fetching an instruction from RAM.
    in_ram: Out(1)

    def __init__(self, rom: bytes, core: Wishbone | None = None, profile: str = "compact") -> None:
        self.core = core or Wishbone(Core([ALGORITHM], OPERATIONS, profile))
        self._rom = [int.from_bytes(rom[at : at + 4], "little") for at in range(0, len(rom), 4)]
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        valid, ready, is_fetch, lanes = Signal(), Signal(), Signal(), Signal(4)
        address, write_data, read_data = Signal(32), Signal(32), Signal(32)
        m.submodules.cpu = Instance(
            "picorv32",
            p_PROGADDR_RESET=BASES["ROM"],
            p_BARREL_SHIFTER=1,
            p_ENABLE_COUNTERS=0,
            i_clk=ClockSignal(),
            i_resetn=~ResetSignal(),
            o_trap=self.halted,
            o_mem_valid=valid,
            o_mem_instr=is_fetch,
            o_mem_addr=address,
            o_mem_wdata=write_data,
            o_mem_wstrb=lanes,
            i_mem_ready=ready,
            i_mem_rdata=read_data,
            **{f"i_{name}": 0 for name in ("pcpi_wr", "pcpi_wait", "pcpi_ready")},
            **{f"i_{name}": Signal(32) for name in ("pcpi_rd", "irq")},
        )
        word = address[2:]

        def at(device: str) -> Any:
            return valid & (address[28:] == BASES[device] >> 28)

        m.submodules.rom = rom = memory.Memory(shape=32, depth=ROM_SIZE // 4, init=self._rom)
        m.submodules.ram = ram = memory.Memory(shape=32, depth=RAM_SIZE // 4, init=[])
        rom_read, ram_read, ram_write = (
            rom.read_port(),
            ram.read_port(),
            ram.write_port(granularity=8),
        )
        m.d.comb += [port.addr.eq(word) for port in (rom_read, ram_read, ram_write)]
        m.d.comb += [
            ram_write.data.eq(write_data),
            ram_write.en.eq(lanes & at("RAM").replicate(4)),
            self.flash_address.eq(word),
            self.in_ram.eq(at("RAM") & is_fetch),
        ]

        uart_busy, uart_data = Signal(), Signal(32)
        m.submodules.uart = Instance(
            "simpleuart",
            p_DEFAULT_DIV=BIT_CYCLES - 2,
            i_clk=ClockSignal(),
            i_resetn=~ResetSignal(),
            o_ser_tx=self.tx,
            i_reg_dat_we=at("UART") & lanes[0] & ~ready,
            i_reg_dat_di=write_data,
            o_reg_dat_wait=uart_busy,
            i_ser_rx=self.rx,
            i_reg_dat_re=at("UART") & ~lanes.any() & ready,
            o_reg_dat_do=uart_data,
            i_reg_div_we=Signal(4),
            i_reg_div_di=Signal(32),
        )

        m.submodules.core = core = self.core
        m.d.comb += [
            core.wb.cyc.eq(at("CORE")),
            core.wb.stb.eq(at("CORE")),
            core.wb.adr.eq(word),
            core.wb.we.eq(lanes.any()),
            core.wb.sel.eq(lanes),
            core.wb.dat_w.eq(write_data),
        ]

        # Every device answers in the next cycle, as the core does, except a busy UART.
        m.d.sync += ready.eq(valid & ~ready & ~uart_busy)
        with m.If(at("ROM")):
            m.d.comb += read_data.eq(rom_read.data)
        with m.Elif(at("RAM")):
            m.d.comb += read_data.eq(ram_read.data)
        with m.Elif(is_fetch):
            pass  # Nothing runs from flash: zero is an illegal instruction, and halts the CPU.
        with m.Elif(at("FLASH")):
            m.d.comb += read_data.eq(self.flash_data)
        with m.Elif(at("FUSES") & word[3]):
            m.d.comb += read_data.eq(self.minimum_version)
        with m.Elif(at("FUSES")):
            m.d.comb += read_data.eq(self.key_hash.word_select(word[:3], 32))
        with m.Elif(at("UART")):
            m.d.comb += read_data.eq(uart_data)
        with m.Elif(at("CORE")):
            m.d.comb += read_data.eq(core.wb.dat_r)
        return m
