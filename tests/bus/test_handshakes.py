"""Each bus's handshake rules, proved with SymbiYosys for a core that may do anything at all.

Each proof has a control: with one output flawed, it must fail.
"""

import pytest
from amaranth import Cat, Const, Fragment, Module, Mux, ResetSignal, Signal, Value
from amaranth.hdl import Assert, Assume
from amaranth.lib.wiring import In
from formal import prove

from dilithium_hw.bus import registers as reg
from dilithium_hw.bus.ahb_lite import BUSY, IDLE, NONSEQ, SEQ
from dilithium_hw.core import Configuration
from dilithium_hw.protocol import ABANDON

from .bench import Alone

pytestmark = pytest.mark.slow

NEVER = Const(0)


class Proof:
    def __init__(self, bus, *configuration):
        self.m = Module()
        self.dut = Alone(bus, *configuration)
        self.m.submodules.dut = fragment = Fragment.get(self.dut, None)
        inside = fragment.find_subfragment("peripheral")
        #: Where a transfer has its effect.
        self.registers = inside.find_subfragment("registers").origins[0]

    def past(self, value):
        """Zero after a reset, which may break any rule."""
        register = Signal(len(value))
        self.m.d.sync += register.eq(value)
        return register

    def flag(self, *, rises, falls):
        flag = Signal()
        self.m.d.sync += flag.eq(rises | flag & ~falls)
        return flag

    def always(self, condition, then, check=Assert):
        self.m.d.comb += check(~condition | then)

    def stays(self, valid, ready, *payload, unless=NEVER, check=Assert):
        waited, payload = self.past(valid & ~ready & ~unless), Cat(*payload)
        self.always(waited, valid & (payload == self.past(payload)), check)

    def holds(self, folder, **options):
        ports = self.dut.signature.flatten(self.dut)
        inputs = [Value.cast(port) for _, member, port in ports if member.flow == In]
        return prove(self.m, inputs, folder, **options)


def wishbone(p, flaw):
    wb = p.dut.wb
    asked = wb.cyc & wb.stb
    ack = {"late": p.past(asked & ~wb.ack), "silent": wb.ack & wb.we}.get(flaw, wb.ack)
    waited = p.past(asked & ~ack)
    p.always(ack, asked & waited)
    p.always(asked & waited, ack)


def axi_lite(p, flaw):
    axi = p.dut.s_axi
    bvalid = axi.bvalid & ~p.past(axi.bvalid) if flaw == "impatient" else axi.bvalid
    rvalid = axi.rvalid | axi.arvalid if flaw == "eager" else axi.rvalid
    p.stays(axi.awvalid, axi.awready, axi.awaddr, check=Assume)
    p.stays(axi.wvalid, axi.wready, axi.wdata, axi.wstrb, check=Assume)
    p.stays(axi.arvalid, axi.arready, axi.araddr, check=Assume)

    p.stays(bvalid, axi.bready, axi.bresp)
    p.stays(rvalid, axi.rready, axi.rresp)
    p.stays(rvalid, axi.rready, axi.rdata, unless=p.past(p.dut.core.zeroize))

    # One answer to each request, only after it, and soon.
    read, write = axi.arvalid & axi.arready, axi.awvalid & axi.awready
    p.m.d.comb += Assert(write == (axi.wvalid & axi.wready))
    for request, valid, ready in (write, bvalid, axi.bready), (read, rvalid, axi.rready):
        p.always(request, ~valid)
        p.always(p.past(request), valid)
        p.always(valid, p.past(request | valid & ~ready))
        p.always(p.past(valid & ready), ~valid)
    p.always(axi.arvalid & ~rvalid, read)
    p.always(p.past(axi.awvalid & axi.wvalid & ~write & ~bvalid), write)
    was_reset = Signal(reset_less=True)
    p.m.d.sync += was_reset.eq(ResetSignal())
    p.always(was_reset, ~bvalid & ~rvalid)


def answers(p, flaw):
    """A word of output may be secret, so a wipe takes it back. It changes no other answer."""
    axi = p.dut.s_axi
    of_output = axi.arvalid & axi.arready & (axi.araddr[2:] == reg.OUT.index)
    revocable = p.flag(rises=of_output, falls=axi.rvalid & axi.rready)
    p.stays(axi.rvalid, axi.rready, axi.rdata, unless=NEVER if flaw else revocable)


def serves(p, due, is_write, address, data, *, enables=None):
    """The registers see this access while it is `due`, and no other. Returns the answer that
    they gave a cycle ago: whether they refused, and the word, which is zero unless one was read."""
    write, read = p.registers.write, p.registers.read
    enables = Cat(write.en, read.en) if enables is None else enables
    p.m.d.comb += Assert(enables == Cat(due & is_write, due & ~is_write))
    p.always(write.en, (write.index == address[2:]) & (write.data == data))
    p.always(read.en, read.index == address[2:])
    p.always(p.past(due), ~due)  # `WordFields` counts on it.
    refused = due & Mux(is_write, write.refused, read.refused)
    return p.past(refused), p.past(Mux(due & ~is_write, read.data, 0))


def apb(p, flaw):
    """`penable` is shared with other completers, so it may be anything without `psel`."""
    bus, write, read = p.dut.s_apb, p.registers.write, p.registers.read
    setup, access = bus.psel & ~bus.penable, bus.psel & bus.penable
    p.m.d.comb += Assume(access == p.past(setup))
    p.stays(bus.psel, bus.penable, bus.paddr, bus.pwrite, bus.pwdata, bus.pstrb, check=Assume)

    enables = Cat(write.en | access & bus.pwrite, read.en) if flaw == "twice" else None
    refused, word = serves(p, setup, bus.pwrite, bus.paddr, bus.pwdata, enables=enables)
    p.always(write.en, write.lanes == bus.pstrb)

    pslverr = bus.pslverr & bus.pwrite if flaw == "silent" else bus.pslverr
    prdata = bus.prdata | p.past(bus.prdata) if flaw == "lingering" else bus.prdata
    p.always(access, bus.pready)
    p.m.d.comb += [Assert(pslverr == refused), Assert(prdata == word)]
    p.always(~access, ~pslverr & (prdata == 0))


def ahb_lite(p, flaw):
    """The manager may do anything, so also burst, pause with BUSY, or cancel after an ERROR.
    Other subordinates may hold `hready` low for any time."""
    bus, write, read = p.dut.s_ahb, p.registers.write, p.registers.read
    asked = bus.hsel & bus.htrans.matches(NONSEQ, SEQ)
    taken = asked & bus.hready
    first = p.past(taken)
    second = p.past(first)
    third = p.past(second & ~bus.hready)
    ours = first | second | third
    p.always(ours, bus.hready == bus.hreadyout, Assume)

    extra = {
        "deaf to hready": asked & ~bus.hready & ~ours,
        "serves BUSY": bus.hsel & bus.hready & (bus.htrans == BUSY),
        "serves the cancelled": p.past(asked & bus.hresp) & third & (bus.htrans == IDLE),
    }
    enables = Cat(write.en, read.en | p.past(extra.get(flaw, NEVER)))
    refused, word = serves(
        p, first, p.past(bus.hwrite), p.past(bus.haddr), bus.hwdata, enables=enables
    )
    whole = p.past((bus.hsize == 2) & (bus.haddr[:2] == 0))
    p.always(write.en, write.lanes.any() & (write.lanes.all() == whole))

    ready = bus.hreadyout | bus.hresp if flaw == "one cycle of ERROR" else bus.hreadyout
    hrdata = bus.hrdata | p.past(bus.hrdata) if flaw == "lingering" else bus.hrdata
    p.always(~ours, ready & ~bus.hresp)
    p.always(first, ~ready & ~bus.hresp)
    p.always(second, (ready == ~refused) & (bus.hresp == refused))
    p.always(third, ready & bus.hresp)
    p.m.d.comb += Assert(hrdata == word)
    p.always(~second, hrdata == 0)


def cleared(p):
    axi = p.dut.s_axi
    return axi.awready & (axi.awaddr[2:] == reg.CONTROL.index) & axi.wdata[2]


def offers(p, flaw):
    axis = p.dut.m_axis
    tvalid = axis.tvalid & (axis.tready | ~p.dut.core.o.ready) if flaw else axis.tvalid
    unless = p.dut.core.zeroize | cleared(p)
    p.stays(tvalid, axis.tready, axis.tdata, axis.tkeep, axis.tlast, unless=unless)


def packets(p, flaw):
    """No byte of a packet that was begun before a command was accepted reaches the core. Here the
    core keeps one rule: it takes a command's fields, each to its end, and then answers."""
    core, axis = p.dut.core, p.dut.s_axis
    accepted, taken = core.cmd.valid & core.cmd.ready, core.i.valid & core.i.ready
    ended = core.status.valid | core.zeroize
    running = p.flag(rises=accepted & ~ended, falls=ended)
    in_field = p.flag(rises=taken & ~core.i.payload.last & ~ended, falls=taken | ended)
    p.always(core.i.ready | core.status.valid, running, Assume)
    p.always(core.status.valid, ~in_field & ~core.i.ready & core.status.ready, Assume)
    p.always(running, ~core.cmd.ready, Assume)

    moved = axis.tvalid & axis.tready
    ends = moved & axis.tlast | cleared(p)
    unfinished = p.flag(rises=moved & ~ends, falls=ends)
    foreign = p.flag(rises=unfinished & accepted & ~ends, falls=ends)
    has_bytes = (core.i.payload.size != 0) & (core.i.payload.size != ABANDON)
    p.always(foreign, ~(moved if flaw == "leaky" else taken & has_bytes))


#: A bus, its rules, and whether they hold for all time or are checked for the first cycles.
PROOFS = {
    "wishbone": ("wishbone", wishbone, "prove"),
    "axi4-lite": ("axi4-lite", axi_lite, "prove"),
    "axi4-lite's answers": ("axi4-lite", answers, "bmc"),
    "axi4-stream's registers": ("axi4-stream", axi_lite, "prove"),
    "axi4-stream's output": ("axi4-stream", offers, "prove"),
    "axi4-stream's input": ("axi4-stream", packets, "bmc"),
    "apb": ("apb", apb, "prove"),
    "ahb-lite": ("ahb-lite", ahb_lite, "prove"),
}
DEPTHS = {"prove": 4, "bmc": 16}


@pytest.mark.parametrize("name", PROOFS)
def test_the_rules_hold(name, tmp_path):
    bus, rules, mode = PROOFS[name]
    proof = Proof(bus)
    rules(proof, None)
    assert proof.holds(tmp_path, mode=mode, depth=DEPTHS[mode])


@pytest.mark.nightly
@pytest.mark.parametrize("name", [name for name in PROOFS if name.startswith("axi")])
def test_an_alert_breaks_no_rule_of_axi(name, tmp_path):
    bus, rules, mode = PROOFS[name]
    proof = Proof(bus, Configuration.parse(["ML-DSA-44"], profile="hardened"))
    rules(proof, None)
    assert proof.holds(tmp_path, mode=mode, depth=DEPTHS[mode])


@pytest.mark.parametrize(
    "name, flaw",
    [
        ("wishbone", "late"),
        ("wishbone", "silent"),
        ("axi4-lite", "impatient"),
        ("axi4-lite", "eager"),
        ("axi4-lite's answers", "never revoked"),
        ("axi4-stream's output", "withdrawn"),
        ("axi4-stream's input", "leaky"),
        ("apb", "twice"),
        ("apb", "silent"),
        ("apb", "lingering"),
        ("ahb-lite", "deaf to hready"),
        ("ahb-lite", "serves BUSY"),
        ("ahb-lite", "serves the cancelled"),
        ("ahb-lite", "one cycle of ERROR"),
        ("ahb-lite", "lingering"),
    ],
)
def test_a_flaw_is_caught(name, flaw, tmp_path):
    bus, rules, _ = PROOFS[name]
    proof = Proof(bus)
    rules(proof, flaw)
    assert not proof.holds(tmp_path, mode="bmc", depth=DEPTHS["bmc"])
