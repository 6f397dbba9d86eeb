"""A core, a bridge and a UART: all of a board's design but its clock and its pins."""

from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ...link.format import DEFAULT_BAUD, check_baud
from ...link.identity import Health, Identity
from ...protocol import HARDENED_PORTS, forward_ports
from .bridge import Bridge
from .line import MIN_CYCLES_PER_BIT, Receiver, Transmitter

#: The bridge's outputs that the device passes on.
_SHOWN = ("busy", "valid", "failed", "listening")


class UartDevice(wiring.Component):
    """A `Core` that a host uses over a serial line.

    Parameters
    ----------
    core : a `Core`
    clock : the frequency of the `sync` domain, in hertz
    baud : from 9,600 to 3,000,000, and at most a quarter of `clock`
    board : the name that the device gives for itself

    Members
    -------
    rx, tx : In(1) and Out(1)
        The line. `rx` may be asynchronous.
    busy, valid, failed : Out(1)
        For LEDs: a command is under way; the last one ended in OK; it ended otherwise.
    listening : Out(1)
        The device waits for the host.
    entropy, alert : In(stream of 64 bits) and Out(1)
        A hardened core's own. Only a device with such a core has them.
    """

    def __init__(
        self, core: Any, *, clock: float, baud: int = DEFAULT_BAUD, board: str = "custom"
    ) -> None:
        self._cycles_per_bit = cycles_per_bit(clock, baud)
        self._core = core
        health = Health() if hasattr(core, "alert") else None
        self.identity = Identity(core.configuration, board, round(clock), health)
        line = {"rx": In(1, init=1), "tx": Out(1, init=1)}
        shown = dict.fromkeys(_SHOWN, Out(1))
        super().__init__({**line, **shown, **(HARDENED_PORTS if health else {})})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        m.submodules.bridge = bridge = Bridge(self.identity)
        m.submodules.receiver = receiver = Receiver(self._cycles_per_bit)
        m.submodules.transmitter = transmitter = Transmitter(self._cycles_per_bit)
        connect(m, receiver.o, bridge.i)
        connect(m, bridge.o, transmitter.i)
        forward_ports(m, flipped(bridge.core), core)
        m.d.comb += [receiver.rx.eq(self.rx), self.tx.eq(transmitter.tx)]
        for name in _SHOWN:
            m.d.comb += getattr(self, name).eq(getattr(bridge, name))
        if self.identity.health:
            connect(m, flipped(self.entropy), core.entropy)
            m.d.comb += [
                self.alert.eq(core.alert),
                bridge.alert.eq(core.alert),
                bridge.wants_entropy.eq(core.entropy.ready),
            ]
        return m


def cycles_per_bit(clock: float, baud: int) -> float:
    """Raises `ValueError` for a rate that the link or the clock does not allow."""
    if clock < MIN_CYCLES_PER_BIT * check_baud(baud):
        least = MIN_CYCLES_PER_BIT * baud / 1e6
        raise ValueError(f"{baud:,} baud needs a clock of at least {least:g} MHz")
    return clock / baud
