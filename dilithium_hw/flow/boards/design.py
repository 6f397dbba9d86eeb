"""The top of a bitstream: a device, with a clock, a reset and pins."""

from collections.abc import Iterator
from typing import Any

from amaranth import ClockDomain, Elaboratable, Module
from amaranth.build import Pins, ResourceError
from amaranth.lib import io
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import connect

from ...bus.uart import UartDevice
from .board import Board, Pin
from .clocks import ClockPlan, ClockSource
from .entropy import make_source

#: Long enough for the last flip-flop to have left configuration before the reset ends.
_RESET_CYCLES = 8


class BoardDesign(Elaboratable):
    def __init__(self, board: Board, device: UartDevice, clock: ClockPlan) -> None:
        self._board, self._device, self._clock = board, device, clock

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        board, pins = self._board, _Pins(m, platform)
        m.domains.sync = sync = ClockDomain()
        m.submodules.clock = clock = ClockSource(self._clock)
        m.submodules.device = device = self._device

        reset = ~clock.locked | (pins.input(board.reset) if board.reset else 0)
        m.submodules.reset = FFSynchronizer(reset, sync.rst, init=1, stages=_RESET_CYCLES)
        m.d.comb += [
            clock.i.eq(pins.input(Pin(platform.default_clk))),
            sync.clk.eq(clock.o),
            device.rx.eq(pins.input(board.uart._replace(part="rx"))),
            pins.output(board.uart._replace(part="tx")).eq(device.tx),
        ]
        shown = (device.busy, device.valid, device.failed)
        for pin, lit in zip(board.leds, shown, strict=False):
            m.d.comb += pins.output(pin).eq(lit)
        for pin in board.high:
            m.d.comb += pins.output(pin).eq(1)
        if device.identity.health:
            m.submodules.entropy = source = make_source(board)
            connect(m, source.o, device.entropy)
            if spare := [*board.leds[len(shown) :], *pins.free("led")]:
                m.d.comb += pins.output(spare[0]).eq(device.alert)
        return m


class _Pins:
    """Puts buffers on single pins. The rest of a resource stays out of the design."""

    def __init__(self, m: Module, platform: Any) -> None:
        self._m, self._platform = m, platform
        self._resources: dict[tuple[str, int], Any] = {}

    def input(self, pin: Pin) -> Any:
        return self._buffer("i", pin).i

    def output(self, pin: Pin) -> Any:
        return self._buffer("o", pin).o

    def free(self, resource: str) -> Iterator[Pin]:
        """The resources of this name that are one pin each, and have no buffer yet."""
        for key, found in self._platform.resources.items():
            plain = isinstance(found.ios[0], Pins) and len(found.ios[0]) == 1
            if key[0] == resource and plain and key not in self._resources:
                yield Pin(*key)

    def _buffer(self, direction: str, pin: Pin) -> io.Buffer:
        key, name = pin[:2], "_".join(str(word) for word in pin if word is not None)
        try:
            if key not in self._resources:
                self._resources[key] = self._platform.request(*key, dir="-")
            port = getattr(self._resources[key], pin.part) if pin.part else self._resources[key]
            buffer = io.Buffer(direction, port)
        except (ResourceError, AttributeError, TypeError, ValueError) as error:
            raise ValueError(f"the board cannot use {pin}: {error}") from None
        self._m.submodules[name] = buffer
        return buffer
