"""The C driver, compiled with warnings as errors and called through ctypes."""

import ctypes
import enum
import re
import subprocess
from ctypes import CFUNCTYPE, c_int, c_size_t, c_uint, c_uint32, c_void_p
from pathlib import Path

from dilithium_hw import KeyForm
from dilithium_hw.flow.driver import HEADER, SOURCE, driver_files

STRICT = (
    *("-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Wcast-qual"),
    *("-Wcast-align", "-Wstrict-prototypes", "-Wmissing-prototypes", "-Werror"),
)

Result = enum.IntEnum(
    "Result",
    {name: int(n) for name, n in re.findall(r"DHW_(\w+) = (-?\d+),", driver_files()[HEADER])},
)

_QUESTIONS = "supports", "slots", "key_held", "alert", "cycles"

_GUARD = b"\xa5" * 8


def write_sources(folder, files=driver_files):
    for name, text in files().items():
        (folder / name).write_text(text)
    return folder / SOURCE


def compile_driver(compiler, folder, files=driver_files):
    """A misaligned access or any other undefined behaviour traps."""
    port = Path(__file__).with_name("port.h")
    checks = ("-fsanitize=undefined", "-fsanitize-undefined-trap-on-error")
    options = ("-O2", "-shared", "-fPIC", "-include", port, "-o", folder / "driver.so")
    source = write_sources(folder, files)
    subprocess.run([compiler, *STRICT, *checks, *options, source], check=True)
    return ctypes.CDLL(str(folder / "driver.so"))


class Buffer:
    """Bytes at a chosen distance from an aligned address, between two guards."""

    def __init__(self, contents, skew=1):
        contents = b"\xee" * contents if isinstance(contents, int) else contents
        self.size, self._start = len(contents), len(_GUARD) + skew
        self._memory = ctypes.create_string_buffer(bytes(skew) + _GUARD + contents + _GUARD)
        self._as_parameter_ = c_void_p(ctypes.addressof(self._memory) + self._start)

    @property
    def data(self):
        raw, end = self._memory.raw, self._start + self.size
        assert raw[: self._start].endswith(_GUARD) and raw[end:].startswith(_GUARD)
        return raw[self._start : end]


class Key(ctypes.Structure):
    _fields_ = [("form", c_uint), ("data", c_void_p), ("size", c_size_t)]

    @classmethod
    def of(cls, form, data=b""):
        buffer = Buffer(data)
        key = cls(form.value, buffer._as_parameter_, len(data))
        key.buffer = buffer
        return key

    @classmethod
    def slot(cls, number):
        return cls(KeyForm.SLOT.value, None, number)


HELD = Key.of(KeyForm.HELD)


class Unsized(Buffer):
    """A buffer whose size the function knows."""


class Device(ctypes.Structure):
    _fields_ = [("base", c_void_p), ("timeout", c_uint32), ("private", c_void_p * 48)]


class Port(ctypes.Structure):
    """A bus made of two functions, as in port.h."""

    _fields_ = [
        ("read", CFUNCTYPE(c_uint32, c_void_p, c_uint32)),
        ("write", CFUNCTYPE(None, c_void_p, c_uint32, c_uint32)),
        ("context", c_void_p),
    ]

    def __init__(self, read, write):
        reader, writer = (kind for _, kind in self._fields_[:2])
        super().__init__(reader(lambda _, at: read(at)), writer(lambda _, *rest: write(*rest)))


def bridge(bench):
    """From a 64-bit bus: it reads both halves, and writes the other half with no byte lanes."""

    def read(offset):
        halves = {at: bench.read(at) for at in (offset & ~4, offset | 4)}
        return halves[offset]

    def write(offset, value):
        for at in offset & ~4, offset | 4:
            bench.write(at, value, lanes=15 if at == offset else 0)

    return Port(read, write)


class Dma(ctypes.Structure):
    """A `dhw_streams` on a bench's streams. `sent` has the size and `last` of each transfer."""

    _fields_ = [
        ("send", CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t, c_int)),
        ("receive", c_void_p),
        ("context", c_void_p),
    ]

    def __init__(self, bench):
        sender, self.sent = self._fields_[0][1], []
        send, *rest = bench.state.streams

        def record(*arguments):
            self.sent.append(arguments[2:])
            return sender(send)(*arguments)

        super().__init__(sender(record), *rest)


class Driver:
    """`driver.hash(...)` calls `dhw_hash(device, ...)`.

    Bytes and a `Buffer` each stand for two arguments: an unaligned pointer and a size.
    """

    def __init__(self, library):
        self.library, self.device = library, Device()

    def attach(self, bench, timeout=1_000_000, *, port=None, dma=None):
        self._port, self._dma = port or bench.state.port, dma or bench.state.streams
        streams = ctypes.byref(self._dma) if bench.has_streams else None
        assert self.init(ctypes.byref(self._port), timeout, streams) == Result.OK
        return self

    def ask(self, name):
        """The answer of `wiped` or `tampered`, or its failure."""
        answer = c_int(-1)
        result = getattr(self, name)(ctypes.byref(answer))
        assert answer.value in ((0, 1) if result == Result.OK else (0,))
        return bool(answer.value) if result == Result.OK else result

    def __getattr__(self, name):
        def call(*arguments):
            converted = [item for argument in arguments for item in _convert(argument)]
            result = self.library[f"dhw_{name}"](ctypes.byref(self.device), *converted)
            if result == Result.PENDING:
                self._in_use = converted
            return result if name in _QUESTIONS else Result(result)

        return call


def _convert(argument):
    argument = getattr(argument, "algorithm", argument)
    if isinstance(argument, bytes):
        argument = Buffer(argument)
    if isinstance(argument, Buffer):
        return [argument] if isinstance(argument, Unsized) else [argument, c_size_t(argument.size)]
    if isinstance(argument, Key):
        return [ctypes.byref(argument)]
    if isinstance(argument, enum.Enum | int):
        return [c_size_t(getattr(argument, "value", argument))]
    return [argument]
