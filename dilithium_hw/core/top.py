"""The top component."""

from functools import cache
from typing import Any

from amaranth import Module, ResetInserter
from amaranth.lib import wiring
from amaranth.lib.wiring import connect

from ..features import Names
from ..machine.assembler import Listing, assemble
from ..profiles import Profile
from ..programs import programs_for
from ..protocol import CoreSignature, forward_ports
from .configuration import Configuration
from .controller import Controller
from .datapath import Datapath
from .vault import Vault


@cache
def listing_for(configuration: Configuration) -> Listing:
    """The assembled programs of a core."""
    return assemble(programs_for(configuration, configuration.machine))


class Core(wiring.Component):
    """Post-quantum signatures and key agreement in the `sync` domain. Only what is named is built.

    Parameters
    ----------
    algorithms : names of parameter sets, or members of `Algorithm`; by default ML-DSA-44,
        ML-DSA-65 and ML-DSA-87
    operations : from keygen, sign, verify, encaps, decaps, hash, load and recover, or members of
        `Operation`; by default hash and all that the algorithms have, but for recover
    profile : "compact", "fast", "tiny" (verify and hash only), or a `Profile`
    slots : how many key slots, up to 16; they need load
    wiped_port : whether to build `wiped`

    A wrong name raises `ValueError`.

    Members
    -------
    cmd : In(stream of Command)
        One transfer starts one operation. `ready` means idle.
    i, o : In and Out(stream of Beat)
        The operation's input and output fields, each one packet.
    status : Out(stream of Status)
        Exactly one for each command, after its last output beat.
    zeroize : In(1)
        High for one cycle or for ever: drop any command and wipe every secret.
    key_held : Out(1)
        A key from LOAD is inside.
    wiped : Out(1), with `wiped_port`
        The wipe of a reset or `zeroize` has ended, and no command has been accepted since.
    """

    def __init__(
        self,
        algorithms: Names | None = None,
        operations: Names | None = None,
        profile: str | Profile = "compact",
        *,
        slots: int = 0,
        wiped_port: bool = False,
    ) -> None:
        self.configuration = Configuration.parse(algorithms, operations, profile, slots)
        super().__init__(CoreSignature(wiped_port=wiped_port))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        listing = listing_for(self.configuration)
        m.submodules.controller = controller = Controller(self.configuration, listing)
        m.submodules.datapath = datapath = ResetInserter(self.zeroize)(Datapath(listing))
        if self.configuration.slots:
            self._connect_through_vault(m, controller, datapath)
        else:
            connect(m, controller.datapath, datapath)
        forward_ports(m, self, controller)
        if hasattr(self, "wiped"):
            m.d.comb += self.wiped.eq(controller.wiped)
        return m

    def _connect_through_vault(self, m: Module, controller: Controller, datapath: Any) -> None:
        """The two streams pass through it, and the datapath's other ports go past."""
        m.submodules.vault = vault = ResetInserter(self.zeroize)(Vault(self.configuration.slots))
        connect(m, controller.vault, vault.control)
        connect(m, controller.datapath.i, vault.i)
        connect(m, vault.given, datapath.i)
        connect(m, datapath.o, vault.made)
        connect(m, vault.o, controller.datapath.o)
        for name, member in datapath.signature.members.items():
            if member.is_port:
                outer, inner = getattr(controller.datapath, name), getattr(datapath, name)
                m.d.comb += inner.eq(outer) if member.flow == wiring.In else outer.eq(inner)
