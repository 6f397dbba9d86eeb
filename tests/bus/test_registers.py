"""The register map's rules, access by access, on each bus."""

import gc
import hashlib

import pytest
from flow.driver.driver import Buffer, Result
from paths import ROOT

from dilithium_hw import Algorithm, Core, Operation, Status
from dilithium_hw.bus import registers as reg
from dilithium_hw.bus import wrap
from dilithium_hw.flow.register_table import register_table
from dilithium_hw.host import command_word

from .bench import BUSES, bus_params

SHA3 = command_word(Operation.HASH, Algorithm.SHA3_256)
NOT_BUILT = command_word(Operation.VERIFY, Algorithm.ML_DSA_44)
SECRET = 0xC0FFEE42
WORD_BUSES = [bus for bus in BUSES if bus != "axi4-stream"]


@pytest.fixture(params=bus_params(pytest.mark.slow, buses=WORD_BUSES))
def words(request, small_bench):
    return small_bench.reset(request.param)


@pytest.fixture
def streams(small_bench):
    return small_bench.reset("axi4-stream")


def refusals(bench):
    """The faults in STATUS, which are then cleared. Each was a bus error too, but on Wishbone."""
    status = bench.status
    faults = [name for name in ("overrun", "underrun", "bad_access") if status[name]]
    assert status.fault == bool(faults)
    assert bench.state.errors == (0 if bench.bus == "wishbone" else len(faults))
    bench.state.errors = 0
    bench.write(reg.CONTROL, clear=1)
    return faults


def send_secret(bench):
    """One whole beat of a field that has more."""
    if bench.has_streams:
        assert bench.send_beat(SECRET << 32 | SECRET, 0xFF, False) == 0
    else:
        bench.wait("input_ready")
        bench.write(reg.IN, SECRET)
        bench.write(reg.IN, SECRET)


def still_works(bench, driver):
    digest = Buffer(32)
    assert driver.attach(bench).hash(Algorithm.SHA3_256, b"abc", digest) == Result.OK
    return digest.data == hashlib.sha3_256(b"abc").digest()


def test_it_says_what_it_is(small):
    assert small.read(reg.ID) == 0x44494C49
    assert small.read(reg.VERSION).as_bits() == 0x00010001
    assert small.read(reg.BUILD).as_bits() == 0x0040F000 | small.has_streams << 24
    assert small.read(reg.FEATURES).as_bits() == 0x40
    assert small.status.as_bits() == 1 << 17 | 1 << 21
    assert refusals(small) == []


def test_every_other_address_is_refused(small):
    present = [r for r in reg.REGISTERS if not (small.has_streams and r in reg.WORD_REGISTERS)]
    for offset in range(0, 2**reg.ADDRESS_BITS, 4):
        access = "".join(r.access for r in present if r.offset == offset)
        if offset in (0x0C, 0x14, 0x3C):  # A 64-bit bridge reads these with their neighbours.
            assert (small.read(offset), refusals(small)) == (0, [])
        elif "R" not in access:
            assert (small.read(offset), refusals(small)) == (0, ["bad_access"])
        if "W" not in access:
            small.write(offset, 0xFFFFFFFF)
            assert refusals(small) == ["bad_access"]


def test_a_write_with_no_lanes_does_nothing(small):
    small.write(reg.COMMAND, SHA3)
    before = small.wait("input_ready")
    for offset in range(0, 2**reg.ADDRESS_BITS, 4):
        small.write(offset, 0xFFFFFFFF, lanes=0)
    assert (small.status, small.read(reg.IRQ_ENABLE).as_bits(), refusals(small)) == (before, 0, [])
    small.send(b"abc")
    assert (small.receive(32), small.code) == (hashlib.sha3_256(b"abc").digest(), Status.OK)


@pytest.mark.parametrize("lanes", [1, 3, 14])
def test_a_write_of_less_than_a_word_is_refused(small, lanes):
    small.write(reg.COMMAND, SHA3, lanes=lanes)
    assert (small.status.busy, refusals(small)) == (0, ["bad_access"])
    small.write(reg.COMMAND, SHA3)
    small.write(reg.IN_LAST[0], lanes=lanes)
    assert (small.wait("done").code, refusals(small)) == (Status.BAD_LENGTH.value, ["overrun"])


def test_a_read_with_nothing_to_give(words):
    assert (words.read(reg.OUT), refusals(words)) == (0, ["underrun"])


def test_a_write_with_no_command(small, driver):
    small.write(reg.IN_LAST[0])
    assert refusals(small) == ["overrun"] and still_works(small, driver)


def test_a_lost_word_fails_the_command(words, driver):
    words.write(reg.CONTROL, zeroize=1)  # The core takes nothing while it wipes.
    words.write(reg.COMMAND, SHA3)
    for _ in range(3):
        words.write(reg.IN, SECRET)
    words.write(reg.IN_LAST[4], SECRET)
    assert (words.wait("done").code, refusals(words)) == (Status.BAD_LENGTH.value, ["overrun"])
    assert still_works(words, driver)


def test_a_second_command_does_not_disturb_the_first(words):
    words.write(reg.COMMAND, SHA3)
    words.write(reg.COMMAND, NOT_BUILT)
    assert refusals(words) == ["bad_access"]
    words.write(reg.IN_LAST[3], int.from_bytes(b"abc!", "little"))
    status = words.wait("output_valid")
    assert (status.output_size, status.output_last) == (8, 0)
    assert words.read(reg.OUT).to_bytes(4, "little") == hashlib.sha3_256(b"abc").digest()[:4]


def test_written_data_cannot_be_read_back(small):
    small.write(reg.COMMAND, SHA3)
    send_secret(small)
    assert SECRET not in [small.read(offset) for offset in range(0, 2**reg.ADDRESS_BITS, 4)]


@pytest.mark.parametrize("ending", ["abandon", "zeroize", "pin"])
def test_a_command_that_is_cut_short_leaves_nothing(small, driver, ending):
    def state_after(secret):
        small.reset(small.bus).write(reg.COMMAND, SHA3)
        if small.has_streams:
            small.send_beat(secret, 0xFF, False)
        else:
            small.write(reg.IN, secret)
        if ending == "pin":
            small.tamper(3)
        else:
            small.write(reg.CONTROL, **{ending: 1})
        small.settle()
        return small.model.snapshot()

    assert state_after(SECRET) == state_after(~SECRET % 2**32)
    status, code = small.status, Status.BAD_LENGTH.value if ending == "abandon" else 0
    assert (status.code, status.done, status.idle, status.flushing) == (code, bool(code), 1, 1)
    assert still_works(small, driver)


def test_output_that_was_read_leaves_nothing(small, driver):
    def state_after(data):
        assert driver.attach(small.reset(small.bus)).hash(Algorithm.SHA3_256, data, Buffer(32)) == 0
        small.settle()
        return small.model.snapshot()

    assert state_after(b"one secret") == state_after(b"and a twin")


@pytest.mark.parametrize(
    "register, value",
    [(reg.COMMAND, SHA3), (reg.CONTROL, 1), (reg.CONTROL, 4)],
    ids=["command", "zeroize", "clear"],
)
def test_the_last_status_is_cleared(small, driver, register, value):
    assert still_works(small, driver)
    small.read(0xFFC)
    assert (small.status.code, small.status.fault) == (Status.OK.value, 1)
    small.write(register, value)
    assert small.status.as_bits() & 0x0700009F == 0


def test_fields_of_an_unsupported_command_are_flushed(small, driver):
    small.write(reg.COMMAND, NOT_BUILT)
    for _ in range(20):
        if small.has_streams:
            assert small.send_beat(SECRET, 0xFF, True) == 0
        else:
            small.write(reg.IN_LAST[4], SECRET)
            small.model.step(8)
    status = small.status
    assert (status.code, status.flushing, status.fault) == (Status.UNSUPPORTED.value, 1, 0)
    assert small.state.errors == 0 and still_works(small, driver)


def test_flushing_lasts_to_the_end_of_a_packet(streams):
    streams.write(reg.COMMAND, NOT_BUILT)
    send_secret(streams)
    streams.write(reg.COMMAND, SHA3)
    streams.send_beat(SECRET, 0xFF, True)
    streams.send_beat(int.from_bytes(b"abc", "little"), 0x07, True)
    streams.wait("output_valid")
    first = streams.model.get("m_axis__tdata").to_bytes(8, "little")
    assert first == hashlib.sha3_256(b"abc").digest()[:8]


@pytest.mark.parametrize("last", [False, True])
def test_only_a_packed_tkeep_is_taken(streams, last):
    sound = [2**size - 1 for size in range(9)] if last else [0xFF]
    for keep in range(256):
        streams.write(reg.COMMAND, command_word(Operation.HASH, Algorithm.SHAKE128))
        streams.send_beat(SECRET, keep, last)
        if not last:
            streams.send_beat(SECRET, 1, True)
        streams.model.set("m_axis__tready", 1)
        assert Status(streams.wait("done").code) == (
            Status.OK if keep in sound else Status.BAD_LENGTH
        )
        streams.model.set("m_axis__tready", 0)


def test_abandon_drops_output(small, driver):
    small.write(reg.COMMAND, command_word(Operation.HASH, Algorithm.SHAKE128, length=1000))
    small.write(reg.IN_LAST[0])
    small.wait("output_valid")
    small.write(reg.CONTROL, abandon=1)
    assert not small.wait("done").output_valid and still_works(small, driver)


@pytest.mark.parametrize("event", [field.name for field in reg.IRQ_ENABLE.fields])
def test_each_event_interrupts(small, event):
    steps = {
        "input_ready": lambda: small.write(reg.COMMAND, SHA3),
        "output_valid": lambda: small.write(reg.IN_LAST[0]),
        "done": lambda: small.write(reg.CONTROL, abandon=1),
        "fault": lambda: small.read(0xFFC),
        "tampered": small.tamper,
        None: lambda: small.write(reg.CONTROL, clear=1),
    }
    small.write(reg.IRQ_ENABLE, **{event: 1})
    assert small.read(reg.IRQ_ENABLE)[event] == 1
    seen = {}
    for name, step in steps.items():
        step()
        small.settle()
        seen[name] = small.model.get("irq")
        assert seen[name] == small.status[event]
    assert seen[event] and not seen[None]


def test_the_counter_counts_from_acceptance_to_status(small, driver):
    driver.attach(small)
    ports = ["core.cmd__ready", "core.status__valid"]
    with small.model.trace(ports) as changes:
        assert driver.hash(Algorithm.SHAKE256, bytes(500), Buffer(200)) == Result.OK
    first = {(name, value): cycle for cycle, name, value in reversed(changes)}
    small.settle()
    assert driver.cycles() == first[ports[1], 1] - (first[ports[0], 0] - 1)


@pytest.mark.parametrize(
    "bus, options, reason",
    [
        ("isa", {}, "choose from ahb-lite, apb, axi4-lite, axi4-stream, wishbone"),
        ("wishbone", {"seed_port": True}, "needs the load operation"),
        ("wishbone", {"wiped_port": True}, "Core.wiped_port=True"),
        ("wishbone", {"entropy_port": True}, "needs ML-DSA's sign"),
    ],
)
@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
def test_a_wrong_choice_is_explained(bus, options, reason):
    with pytest.raises(ValueError, match=reason):
        wrap(Core(operations=["verify"]), bus, **options)
    gc.collect()  # While the warning about the unused core is filtered.


@pytest.mark.filterwarnings("error", "ignore::amaranth.hdl.UnusedElaboratable")
def test_round_3_sets_that_share_a_seed_port_are_warned_of():
    with pytest.warns(UserWarning, match="Dilithium2, Dilithium5 share the seed port"):
        wrap(Core(["Dilithium2", "Dilithium5"]), "wishbone", seed_port=True)
    wrap(Core(["Dilithium2", "Dilithium5"]), "wishbone")
    wrap(Core(["Dilithium2", "ML-DSA-44", "ML-DSA-65"]), "wishbone", seed_port=True)
    gc.collect()


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
def test_the_wiped_pin_is_built_only_on_request():
    core = Core(wiped_port=True)
    assert "wiped" not in wrap(core, "wishbone").signature.members
    assert "wiped" in wrap(core, "wishbone", wiped_port=True).signature.members
    del core
    gc.collect()


def test_the_manual_has_the_map():
    manual = (ROOT / "docs" / "buses.md").read_text()
    assert register_table() in manual, "paste in `python -m dilithium_hw.flow.register_table`"
