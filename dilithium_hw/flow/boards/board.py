"""What must be known of a board, beyond its Amaranth platform."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from amaranth.build import Platform

from .usb import CHIPS


class Pin(NamedTuple):
    """A platform's resource, or the subsignal `part` of it."""

    resource: str
    number: int = 0
    part: str | None = None


_UART = Pin("uart")


@dataclass(frozen=True)
class Board:
    """An ECP5 or a Xilinx 7-series board. The oscillator is the platform's `default_clk`."""

    #: For `--board`. The device gives it as its own.
    name: str
    #: A class of Amaranth platform.
    platform: Any
    #: openFPGALoader's name for the board, without which the open tools cannot `--program` it.
    loader: str | None = None
    #: A resource with the subsignals `rx`, an input, and `tx`.
    uart: Pin = _UART
    #: Busy, valid, failed and alert. A board may have fewer; alert then takes a free "led", if any.
    leds: tuple[Pin, ...] = (Pin("led", 0), Pin("led", 1), Pin("led", 2))
    #: A button that resets the design, and so wipes it.
    reset: Pin | None = None
    #: Outputs that the board needs held high.
    high: tuple[Pin, ...] = ()
    #: The USB serial chip, such as "FT231X". Without it, no rate is refused on its account.
    usb_chip: str | None = None
    #: For a hardened core: makes an elaboratable whose stream `o` gives 64 random bits at a time.
    entropy: Callable[[], Any] | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.platform, type) and issubclass(self.platform, Platform)):
            raise TypeError("a board's `platform` is a class of Amaranth platform")
        if not (self.entropy is None or callable(self.entropy)):
            raise TypeError("a board's `entropy` is a class or a function that makes the source")
        if self.usb_chip not in (None, *CHIPS):
            raise ValueError(f"a board's `usb_chip` is one of {', '.join(CHIPS)}, or None")
