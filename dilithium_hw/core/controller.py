"""The life of a command: accept, run or refuse, answer, wipe."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..features import Features
from ..machine.assembler import Listing
from ..masking.walker import DRAIN
from ..protocol import BEAT_BYTES, Algorithm, Command, CoreSignature, Operation, Status
from .datapath import datapath_signature
from .decoder import Decoder
from .vault import VaultSignature
from .wiper import Wiper

#: Room for the registers of a controller, or of a datapath, that two copies compare.
WITNESS_BITS = 48


def show_witness(m: Module, witness: Signal, *parts: Any) -> None:
    if len(Cat(parts)) > len(witness):
        raise ValueError(f"{len(Cat(parts))} bits of state do not fit a witness of {len(witness)}")
    m.d.comb += witness.eq(Cat(parts))


class Controller(wiring.Component):
    """Has a core's ports, and drives a datapath and, with slots, a vault.

    In a masked profile, a supported command raises `wants_masks` until it ends, and waits for
    `has_masks`. `drops_masks` is high once nothing can need them. `witness` shows the controller's
    state.
    """

    def __init__(self, configuration: Features, listing: Listing) -> None:
        self._configuration = configuration
        self._listing = listing
        members = dict(CoreSignature(wiped_port=True).members)
        if configuration.slots:
            members["vault"] = Out(VaultSignature)
        if listing.profile.masked:
            members |= {"wants_masks": Out(1), "has_masks": In(1), "drops_masks": Out(1)}
            members["witness"] = Out(WITNESS_BITS)
        super().__init__({**members, "datapath": In(datapath_signature(len(listing.tasks)))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.wiper = wiper = Wiper()
        m.submodules.commands = ResetInserter(self.zeroize)(self._run_commands(wiper))
        m.d.comb += [
            wiper.zeroize.eq(self.zeroize),
            wiper.accepted.eq(self.cmd.valid & self.cmd.ready),
            self.datapath.wipe.en.eq(wiper.en),
            self.datapath.wipe.address.eq(wiper.address),
            self.datapath.wipe.keep_key.eq(self.key_held),
            self.wiped.eq(wiper.wiped),
        ]
        return m

    def _run_commands(self, wiper: Wiper) -> Module:
        m = Module()
        datapath, listing = self.datapath, self._listing
        m.submodules.decoder = decoder = Decoder(
            self._configuration, listing.entries, len(listing.tasks)
        )
        command = Signal(Command)
        fields_left = Signal.like(decoder.fields)
        held_algorithm = Signal(Algorithm)
        running = Signal()
        # The wipe that ends a LOAD spares the key banks, so an earlier key must go before it.
        loads = Operation.LOAD in self._configuration.operations
        replacing = Signal()
        masked = listing.profile.masked
        lacks_key = decoder.wants_key & ~(self.key_held & (held_algorithm == command.algorithm))

        connect(m, flipped(datapath.o), flipped(self.o))
        m.d.comb += [
            decoder.command.eq(command),
            datapath.length.eq(command.length),
            datapath.i.payload.eq(self.i.payload),
            datapath.i.valid.eq(self.i.valid),
            datapath.halt.eq(~running),
            self.i.ready.eq(datapath.i.ready),
        ]
        m.d.sync += [
            datapath.start.eq(0),
            datapath.entry.eq(decoder.entry),
            datapath.facts.eq(decoder.facts),
        ]
        with m.If(self.i.valid & self.i.ready & self.i.payload.last):
            m.d.sync += fields_left.eq(fields_left - 1)
        with m.If(self.status.ready):
            m.d.sync += self.status.valid.eq(0)

        vault = self._drive_vault(m, decoder, wiper) if self._configuration.slots else None

        def end_with(status: Any) -> None:
            m.d.sync += [self.status.payload.eq(status), running.eq(0)]
            m.next = "Discard"

        def run() -> None:
            m.d.sync += [running.eq(1), datapath.start.eq(1)]
            m.next = "Run"

        def wipe() -> None:
            m.d.comb += wiper.start.eq(1)
            m.next = "Wipe"

        with m.FSM(init="Wipe") as fsm:
            with m.State("Idle"):
                m.d.comb += self.cmd.ready.eq(~self.status.valid)
                with m.If(self.cmd.valid & self.cmd.ready):
                    m.d.sync += command.eq(self.cmd.payload)
                    m.next = "Decode"

            with m.State("Decode"):
                m.d.sync += [fields_left.eq(decoder.fields), replacing.eq(0)]
                with m.If(decoder.supported & decoder.brings_key):
                    m.d.sync += self.key_held.eq(0)
                with m.If(~decoder.supported):
                    m.d.sync += [
                        self.status.payload.eq(Status.UNSUPPORTED),
                        self.status.valid.eq(1),
                    ]
                    m.next = "Idle"
                with m.Elif(loads & self.key_held & (command.operation == Operation.LOAD)):
                    m.d.sync += replacing.eq(loads)
                    wipe()
                if masked:
                    with m.Elif(~self.has_masks):
                        m.d.sync += self.wants_masks.eq(1)
                        m.next = "Seed"
                with m.Elif(lacks_key):
                    end_with(Status.NO_KEY)
                if vault:
                    with m.Elif(decoder.slots.reads | decoder.slots.changes):
                        m.d.sync += vault.active.eq(1)
                        m.next = "Open"
                with m.Elif(decoder.too_long):
                    end_with(Status.BAD_LENGTH)
                with m.Else():
                    run()

            if masked:
                with m.State("Seed"):
                    # A sender can abandon a command whose entropy does not come.
                    with m.If(self.i.valid & (self.i.payload.size > BEAT_BYTES)):
                        end_with(Mux(lacks_key, Status.NO_KEY, Status.BAD_LENGTH))
                    with m.Elif(self.has_masks):
                        m.next = "Decode"

            if vault:
                with m.State("Open"), m.If(vault.refused | vault.admitted):
                    with m.If(vault.refused):
                        end_with(vault.refusal)
                    with m.Elif(decoder.too_long):
                        end_with(Status.BAD_LENGTH)
                    with m.Else():
                        run()

            with m.State("Run"):
                with m.If(datapath.bad_length):
                    end_with(Status.BAD_LENGTH)
                with m.Elif(datapath.finish):
                    end_with(datapath.status)
                    if loads:
                        with m.If(
                            (command.operation == Operation.LOAD) & (datapath.status == Status.OK)
                        ):
                            m.d.sync += [self.key_held.eq(1), held_algorithm.eq(command.algorithm)]

            with m.State("Discard"):
                m.d.comb += self.i.ready.eq(fields_left != 0)
                finished = fields_left == 0
                if vault:
                    finished &= ~vault.changing
                with m.If(finished):
                    m.d.sync += self.status.valid.eq(1)
                    if masked:
                        m.d.sync += self.wants_masks.eq(0)
                    with m.If(decoder.public):
                        m.next = "Idle"
                    with m.Else():
                        wipe()

            with m.State("Wipe"), m.If(wiper.ending):
                m.next = "Idle"
                with m.If(replacing):
                    m.next = "Decode"
        if masked:
            state = command, fields_left, held_algorithm, running, fsm.state, wiper.en
            show_witness(m, self.witness, *state, self.wants_masks)
            # An idle core has wiped, or has verified, which takes no mask.
            drained = wiper.en & wiper.address[DRAIN.bit_length()]
            m.d.comb += self.drops_masks.eq(drained | fsm.ongoing("Idle"))
        return m

    def _drive_vault(self, m: Module, decoder: Decoder, wiper: Wiper) -> Any:
        vault = self.vault
        m.d.sync += vault.request.eq(decoder.slots)
        m.d.comb += vault.wipe.eq(self.datapath.wipe)
        # No command is accepted between a reset or `zeroize` and the end of its wipe.
        with m.If(wiper.accepted):
            m.d.sync += vault.keep_slots.eq(1)
        with m.If(wiper.start):
            m.d.sync += vault.active.eq(0)
        return vault
