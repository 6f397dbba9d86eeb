"""Every bus around one simulated core, so that the core is compiled only once."""

import ctypes
import warnings
from ctypes import c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

import pytest
from amaranth import DomainRenamer, Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from dilithium_hw import Operation, Status
from dilithium_hw.bus import AhbLite, Apb, Axi4Stream, CrossDomain, Wishbone, registers, wrap
from dilithium_hw.core import Configuration
from dilithium_hw.host.packets import to_beats
from dilithium_hw.host.simulation import Model
from dilithium_hw.host.simulation.cores import make_core
from dilithium_hw.protocol import WIPE_LIMIT, CoreSignature

#: In the order of `Bus` in bench.cc.
BUSES = ("wishbone", "axi4-lite", "axi4-stream", "apb", "ahb-lite")
BARE = len(BUSES)


def bus_params(*marks, buses=BUSES):
    """`buses` as a test's parameters, with `marks` on APB and AHB-Lite.

    Behind their handshakes those two are the gateware of Wishbone, so they can run less often.
    """
    return [pytest.param(bus, marks=marks if bus in ("apb", "ahb-lite") else ()) for bus in buses]


ONE_OF_EACH = Configuration.parse(["ML-DSA-44", "Dilithium2", "ML-KEM-512"])

#: A LOAD of ML-DSA-44 from the seed port, and the bit of a command that asks for the entropy port.
FROM_SEED_PORT, SEED_PORT, ENTROPY_PORT = 0x1107, 0x1000, 0x2000


class Socket(wiring.Component):
    """Takes a core's place in a peripheral, and leaves its ports for others to drive."""

    def __init__(self, configuration):
        self.configuration = configuration
        super().__init__(CoreSignature(wiped_port=True, hardened=configuration.machine.masked))

    def elaborate(self, platform):
        return Module()


def join(m, outer, inner):
    """Pass each port of `inner` out through the one of the same name in `outer`."""
    for path, member, port in inner.signature.flatten(inner):
        other = outer
        for name in path:
            other = getattr(other, name)
        m.d.comb += port.eq(other) if member.flow == In else other.eq(port)


class Alone(wiring.Component):
    """A bus with no core in it: the core's ports are brought out instead."""

    def __init__(self, bus, configuration=ONE_OF_EACH, **ports):
        socket = Socket(configuration)
        self.peripheral = wrap(socket, bus, **ports)
        super().__init__({**self.peripheral.signature.members, "core": In(socket.signature)})

    def elaborate(self, platform):
        m = Module()
        m.submodules.peripheral = self.peripheral
        join(m, self, self.peripheral)
        wiring.connect(m, wiring.flipped(self.peripheral.core), wiring.flipped(self.core))
        return m


class Switchboard(wiring.Component):
    """`select` gives the core to one of the buses, or to `bare`.

    A hardened core is slow to compile, so `crossed` also puts a `CrossDomain` before it.
    """

    def __init__(self, configuration):
        self.configuration, self.hardened = configuration, configuration.machine.masked
        super().__init__(
            {
                "select": In(range(BARE + 1)),
                "bare": Out(CoreSignature(wiped_port=True, hardened=self.hardened)),
                **({"crossed": In(1), "alert": Out(1)} if self.hardened else {}),
                **Wishbone.MEMBERS,
                **Axi4Stream.MEMBERS,
                **Apb.MEMBERS,
                **AhbLite.MEMBERS,
                "irq": Out(1),
                "zeroize": In(1),
                "seed": In(512),
                "seed_valid": In(1),
                "entropy": In(stream.Signature(64)),
            }
        )

    def elaborate(self, platform):
        m = Module()
        m.submodules.core = core = make_core(self.configuration, wiped_port=True)
        if self.hardened:
            core = self._detour(m, core)
        ports = Operation.LOAD in self.configuration.operations
        for index, bus in enumerate(BUSES):
            socket = Socket(self.configuration)
            with warnings.catch_warnings(action="ignore"):  # Of Round 3.1's sets on a seed port.
                peripheral = wrap(socket, bus, seed_port=ports, entropy_port=ports)
            m.submodules[bus.replace("-", "_")] = peripheral
            with m.If(self.select == index):
                join(m, self, peripheral)
                join(m, socket, core)
        with m.If(self.select == BARE):
            join(m, self.bare, core)
        return m

    def _detour(self, m, core):
        crossing = CrossDomain(Socket(self.configuration))
        m.submodules.crossing = DomainRenamer({"core": "sync"})(crossing)
        ports = core.signature.create(path=("detour",))
        with m.If(self.crossed):
            join(m, ports, crossing)
            join(m, crossing.core, core)
        with m.Else():
            join(m, ports, core)
        return ports


class State(ctypes.Structure):
    """As in bench.cc."""

    _fields_ = [
        ("port", c_void_p * 3),
        ("streams", c_void_p * 3),
        #: Answers of an error; accesses that got no answer; words taken from the entropy port.
        ("errors", c_uint64),
        ("hangs", c_uint64),
        ("draws", c_uint64),
        #: Unless it is 0, the masters offer a word of entropy only once in so many cycles.
        ("entropy_period", c_uint64),
    ]


class BusBench:
    """A master on the bus that was last chosen with `reset`."""

    def __init__(self, configuration):
        self.configuration = configuration
        self.model = model = Model(Switchboard(configuration), Path(__file__).with_suffix(".cc"))
        self.state = State.from_address(model.function("bench_open", c_void_p)())
        self._read = model.function("bench_read", c_uint32, c_uint32)
        self._write = model.function("bench_write", None, c_uint32, c_uint32, c_uint32)
        self.send_beat = model.function("bench_send_beat", c_int, c_uint64, c_uint32, c_int)

    def reset(self, bus, cycles=1):
        self.bus, self.has_streams = bus, bus == "axi4-stream"
        inputs = {"seed_valid": 1, "entropy__valid": 1, "zeroize": 0, "rst": 1}
        inputs |= {"m_axis__tready": 0, "s_axis__tvalid": 0}
        for name, value in {**inputs, "select": (*BUSES, "bare").index(bus)}.items():
            self.model.set(name, value)
        self.model.fill_rams(seed=1)
        self.model.step(cycles)
        self.model.set("rst", 0)
        self.settle()
        self.state.errors = self.state.hangs = self.state.draws = self.state.entropy_period = 0
        return self

    def settle(self):
        self.model.step(WIPE_LIMIT + 4)

    def read(self, register):
        """A register's value, as its fields if it has any. A bare offset may be given."""
        value = self._read(getattr(register, "offset", register))
        return register.layout.from_bits(value) if getattr(register, "fields", ()) else value

    def write(self, register, value=0, *, lanes=15, **fields):
        value |= register.layout.const(fields).as_bits() if fields else 0
        self._write(getattr(register, "offset", register), value, lanes)

    @property
    def status(self):
        return self.read(registers.STATUS)

    def wait(self, event):
        for _ in range(100_000):
            if (status := self.status)[event]:
                return status
        raise AssertionError(f"STATUS never showed {event}")

    def tamper(self, cycles=1):
        """Raise the `zeroize` pin for so long."""
        self.model.set("zeroize", 1)
        self.model.step(cycles)
        self.model.set("zeroize", 0)

    def send(self, field):
        """One whole field, as software would send it."""
        if self.has_streams and field:
            assert (
                self.model.function("bench_send", c_int, c_char_p, c_size_t, c_int)(
                    field, len(field), 1
                )
                == 0
            )
            return
        for at in range(0, max(len(field), 1), 4):
            if at % 8 == 0:
                self.wait("input_ready")
            register = registers.IN if at + 4 < len(field) else registers.IN_LAST[len(field) - at]
            self.write(register, int.from_bytes(field[at : at + 4], "little"))

    def receive(self, size):
        """One whole field of output."""
        if self.has_streams:
            field = ctypes.create_string_buffer(size)
            assert self.model.function("bench_receive", c_int, c_char_p, c_size_t)(field, size) == 0
            return field.raw
        words = []
        while 4 * len(words) < size:
            self.wait("output_valid")
            words.append(self.read(registers.OUT))
        return b"".join(word.to_bytes(4, "little") for word in words)[:size]

    def start(self, command):
        """Write a word and its fields, as `commands` makes them."""
        word, fields = command
        self.write(registers.COMMAND, word)
        for field in fields:
            self.send(field)

    @property
    def code(self):
        """How the command ends."""
        return Status(self.wait("done").code)

    def bare_cycles(self, command, fields):
        beats = [beat.to_bytes(12, "little") for field in fields for beat in to_beats(field)]
        run = self.model.function("bench_bare", c_uint64, c_uint32, c_char_p, c_size_t)
        cycles = run(command, b"".join(beats), len(beats))
        assert cycles, "the command failed"
        return cycles
