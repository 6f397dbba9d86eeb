"""What every bus puts around a core."""

import warnings
from typing import Any, ClassVar

from amaranth import Module
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..parameters import ROUND3
from ..protocol import HARDENED_PORTS, forward_ports
from .crossing import CrossDomain
from .entropy import EntropyFork
from .register_file import RegisterFile
from .registers import BUILD, bit_set
from .secret_ports import SecretPorts, secret_members


class Peripheral(wiring.Component):
    """A core behind the register map, in the `sync` domain. Each bus is a subclass.

    Parameters
    ----------
    core : a `Core` or a `CrossDomain`, which becomes a submodule
    seed_port, entropy_port : whether to build these
    wiped_port : whether to bring out the core's `wiped`, which STATUS shows in any case

    Members, beside the bus's
    -------------------------
    irq : Out(1)
        High while an enabled event lasts.
    zeroize : In(1)
        For a tamper sensor: acts as CONTROL's `zeroize` does, a cycle later, and sets `tampered`.
    wiped : Out(1), with `wiped_port`
        The core's.
    seed, seed_valid : In(256, or 512 with ML-KEM) and In(1), with `seed_port`
        The first byte is in bits 0 to 7. A command waits while `seed_valid` is low.
    entropy : In(stream of 64 bits), with `entropy_port` or a hardened core
        Each transfer is used once.
    alert : Out(1), with a hardened core
        The core's.
    """

    #: The bus's own ports.
    MEMBERS: ClassVar[dict[str, wiring.Member]]
    #: The fields travel on streams of their own.
    STREAMS: ClassVar[bool] = False

    def __init__(
        self,
        core: Any,
        *,
        seed_port: bool = False,
        entropy_port: bool = False,
        wiped_port: bool = False,
    ) -> None:
        self.core = core
        self.configuration = core.configuration
        self.hardened = self.configuration.machine.masked
        self.seed_port, self.entropy_port = seed_port, entropy_port
        self._secrets = secret_members(self.configuration, seed_port, entropy_port)
        if wiped_port and not hasattr(core, "wiped"):
            raise ValueError("a wiped port needs a core that has one: Core(wiped_port=True)")
        round3 = [ps.name for ps in self.configuration.algorithms if ps in ROUND3]
        if seed_port and len(round3) > 1:
            warnings.warn(
                f"{', '.join(round3)} share the seed port, and Round 3.1 derives related keys "
                "from one seed: build only one of its sets",
                stacklevel=2,
            )
        members = {**self.MEMBERS, "irq": Out(1), "zeroize": In(1), **self._secrets}
        if self.hardened:
            members |= HARDENED_PORTS
        super().__init__({**members, **({"wiped": Out(1)} if wiped_port else {})})

    def _add_registers(self, m: Module, fields: Any) -> RegisterFile:
        """Join the core, the registers and `fields`. The bus has only to drive the result."""
        m.submodules.core = core = self.core
        m.submodules.registers = registers = RegisterFile(self.configuration, self._build())
        m.submodules.fields = fields
        if hasattr(core, "wiped"):
            m.d.comb += registers.wiped.eq(core.wiped)
        if isinstance(core, CrossDomain):
            m.d.comb += registers.core_reset.eq(core.core_reset)
        if hasattr(self, "wiped"):
            m.d.comb += self.wiped.eq(core.wiped)
        entropy = flipped(self.entropy) if self.entropy_port else None
        if self.hardened:
            entropy = self._serve_hardened(m, registers)
        if self._secrets:
            m.submodules.secrets = secrets = SecretPorts(
                self.configuration, seed=self.seed_port, entropy=self.entropy_port
            )
            forward_ports(m, flipped(secrets.core), core)
            m.d.comb += [
                secrets.flushing.eq(registers.fields.flushing),
                registers.port_owing.eq(secrets.owing),
                registers.port_lost.eq(secrets.too_late),
            ]
            if self.seed_port:
                m.d.comb += [
                    secrets.seed.eq(self.seed),
                    secrets.seed_valid.eq(self.seed_valid),
                    secrets.seed_locked.eq(registers.seed_locked),
                ]
            if self.entropy_port:
                connect(m, entropy, secrets.entropy)
            core = secrets

        connect(m, registers.cmd, core.cmd)
        connect(m, registers.status, core.status)
        connect(m, registers.fields, fields.port)
        connect(m, fields.to_core, core.i)
        connect(m, fields.from_core, core.o)
        m.d.comb += [
            core.zeroize.eq(registers.zeroize),
            registers.key_held.eq(core.key_held),
            registers.tamper.eq(self.zeroize),
            self.irq.eq(registers.irq),
        ]
        return registers

    def _serve_hardened(self, m: Module, registers: RegisterFile) -> Any:
        """Join the core's two further ports. Returns the entropy that is left for fields."""
        core = self.core
        m.submodules.entropy_fork = fork = EntropyFork()
        connect(m, flipped(self.entropy), fork.i)
        connect(m, fork.masks, core.entropy)
        m.d.comb += [self.alert.eq(core.alert), registers.alert.eq(core.alert)]
        m.d.sync += registers.starved.eq(self.entropy.ready & ~self.entropy.valid)
        return fork.field

    def _build(self) -> data.Const:
        configuration = self.configuration
        variants = [v for v in configuration.variants if not v.slots]
        return BUILD.layout.const(
            {
                "algorithms": bit_set({v.algorithm for v in variants}),
                "operations": bit_set(op for op in configuration.operations if op.is_original),
                "streams": self.STREAMS,
                "seed_port": self.seed_port,
                "entropy_port": self.entropy_port,
                "fast": configuration.machine.fast,
            }
        )
