"""The top component."""

from functools import cache
from typing import Any

from amaranth import Module, ResetInserter
from amaranth.lib import wiring

from ..features import Names
from ..machine.assembler import Listing, assemble
from ..profiles import Profile
from ..programs import programs_for
from ..protocol import CoreSignature, forward_ports
from .assembly import add_parts
from .configuration import Configuration
from .controller import Controller
from .datapath import Datapath
from .guard import Guard
from .lockstep import add_copies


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
    profile : "compact", "fast", "tiny" (verify and hash only), "hardened" (masked, with no
        ML-KEM), or a `Profile`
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
    entropy : In(stream of 64 bits), if hardened
        Random words for the masks. Every supported command waits for 14.
    alert : Out(1), if hardened
        A fault was detected. Everything is wiped, and every command UNSUPPORTED until reset.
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
        hardened = self.configuration.machine.masked
        super().__init__(CoreSignature(wiped_port=wiped_port, hardened=hardened))

    def elaborate(self, platform: Any) -> Module:
        m, configuration = Module(), self.configuration
        listing = listing_for(configuration)
        front: Controller | Guard
        if listing.profile.masked:
            front = add_copies(m, self, configuration, listing)
        else:
            front = Controller(configuration, listing)
            add_parts(m, front, ResetInserter(self.zeroize)(Datapath(listing)), configuration.slots)
        forward_ports(m, self, front)
        if hasattr(self, "wiped"):
            m.d.comb += self.wiped.eq(front.wiped)
        return m
