"""RAMs that a test bench can fill and read."""

from amaranth import Fragment, Module
from amaranth.lib.memory import Memory


class Rams:
    """A platform. Its RAMs are named by what they hold."""

    def __init__(self):
        self._cells = {}

    def elaborate(self, design):
        return Fragment.get(design, self)

    def get_ram(self, ram):
        m = Module()
        m.submodules.cells = cells = Memory(shape=ram.width, depth=ram.depth, init=[])
        write, read = cells.write_port(), cells.read_port()
        m.d.comb += [write.en.eq(ram.write_en), write.addr.eq(ram.write_address)]
        m.d.comb += [write.data.eq(ram.write_data), read.addr.eq(ram.read_address)]
        m.d.comb += [read.en.eq(ram.read_en), ram.read_data.eq(read.data)]
        rows = [cells.data[address] for address in range(ram.depth)]
        if ram.width == 8:  # Neighbouring bytes are a quarter of the RAM apart.
            self._cells["bytes"] = [rows[n // 4 + n % 4 * ram.depth // 4] for n in range(ram.depth)]
        else:
            self._cells["coefficients"] = rows
        return m

    def write(self, ctx, name, words):
        for address, word in enumerate(words):
            ctx.set(self._cells[name][address], word)

    def read(self, ctx, name):
        return [ctx.get(cell) for cell in self._cells[name]]
