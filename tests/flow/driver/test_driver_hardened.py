"""A real hardened core behind each bus, directly and through a `CrossDomain`: by the registers
alone, and by the C driver. One simulator serves them all."""

import hashlib

import commands
import pytest
from bus.bench import BUSES, ENTROPY_PORT, BusBench
from host.self_test.subjects import InC, compile_self_tests

from dilithium_hw import Algorithm, KeyForm, Status
from dilithium_hw.bus import registers as reg
from dilithium_hw.core import Configuration
from dilithium_hw.parameters import ML_DSA_44, SHA3_256, SHAKE256
from dilithium_hw.protocol import ENTROPY_WORDS, ROOT

from .cpu import Cpu
from .driver import HELD, Buffer, Driver, Key, Port, Result, Unsized, bridge, compile_driver
from .test_driver import hashes
from .test_driver_operations import MESSAGE, RND, keys_of, pure

pytestmark = pytest.mark.slow

PS = ML_DSA_44
HARDENED = Configuration.parse([PS.name], ["sign", "load", "hash"], "hardened", slots=1)
SCHEME, SEED, PUBLIC_KEY, SECRET_KEY = keys_of(PS)

#: One copy's half of the beat that is about to leave.
DOOR = "core.guard.door.beat0"

IN_CI = [("axi4-lite", False), ("axi4-stream", True)]
WAYS = [
    pytest.param(
        (bus, crossed),
        id=bus + "-crossed" * crossed,
        marks=[pytest.mark.nightly] * ((bus, crossed) not in IN_CI),
    )
    for bus in BUSES
    for crossed in (False, True)
]


@pytest.fixture(scope="module")
def bench(cxx):
    return BusBench(HARDENED)


def powered(bench, bus, crossed=False):
    bench.model.set("crossed", crossed)
    bench.reset(bus, cycles=8).wait("idle")
    return bench


@pytest.fixture(params=WAYS)
def way(request, bench):
    yield powered(bench, *request.param)
    assert (bench.state.hangs, bench.state.errors) == (0, 0)


def flip(bench):
    bench.model.restore({DOOR: bench.model.get(DOOR) ^ 1})


def flipping(bench, beats):
    """A port on which the fault comes just after STATUS has shown so many beats of output."""
    shown = []

    def read(offset):
        value = bench.read(offset)
        if offset == reg.STATUS.offset and reg.STATUS.layout.from_bits(value).output_valid:
            shown.append(value)
            if len(shown) == beats:
                flip(bench)
        return value

    return Port(read, bench.write)


def load(driver):
    public_key = Buffer(PS.public_key_size)
    assert driver.load(PS, Key.of(KeyForm.SEED, SEED), public_key) == Result.OK
    assert public_key.data == PUBLIC_KEY


def sign(driver, rnd=None):
    signature = Buffer(PS.signature_size)
    result = driver.sign(PS, HELD, rnd and Unsized(rnd), b"", MESSAGE, signature)
    return result, signature.data


def signature_with(rnd):
    return SCHEME.sign(SECRET_KEY, rnd, pure(MESSAGE), is_mu=False)[0]


def test_it_signs_on_stalling_entropy_and_then_suffers_a_fault(way, driver):
    """The source counts, so rnd shows that it had the four words after the masks'."""
    way.state.entropy_period = 7
    load(driver.attach(way))
    words = range(2 * ENTROPY_WORDS + 1, 2 * ENTROPY_WORDS + 5)
    rnd = b"".join(word.to_bytes(8, "little") for word in words)
    assert sign(driver) == (Result.OK, signature_with(rnd))
    assert way.state.draws == words[-1] and not driver.alert() and not way.model.get("alert")

    driver.attach(way, port=flipping(way, 1 if way.has_streams else 20))
    assert sign(driver, RND) == (Result.ALERT, bytes(PS.signature_size))
    assert driver.alert() and way.model.get("alert") and not driver.key_held()
    assert not way.model.get("m_axis__tvalid")
    assert (driver.erase(0), driver.zeroize()) == (Result.ALERT, Result.OK)
    assert driver.hash(Algorithm.SHA3_256, b"abc", Buffer(32)) == Result.ALERT


def test_the_driver_gives_up_on_entropy_and_keeps_the_key(way, driver):
    load(driver.attach(way))
    way.model.set("entropy__valid", 0)
    cpu = Cpu(way, driver)  # For its DMA engine, which does not block.
    driver.device.timeout = 1000
    for rnd in RND, None:
        assert sign(driver, rnd)[0] == Result.NO_ENTROPY
    assert cpu.start("hash", Algorithm.SHA3_256, MESSAGE, Buffer(32)) == Result.PENDING
    assert (driver.abandon(), cpu.results) == (Result.OK, [Result.ABANDONED])
    assert driver.key_held()
    assert driver.erase(0) == Result.NO_ENTROPY
    way.model.set("entropy__valid", 1)
    assert hashes(driver)


@pytest.mark.nightly
def test_a_blocking_send_that_gives_up_is_blamed_on_entropy(bench, driver):
    driver.attach(powered(bench, "axi4-stream"))
    bench.model.set("entropy__valid", 0)
    assert driver.hash(Algorithm.SHA3_256, MESSAGE, Buffer(32)) == Result.NO_ENTROPY
    bench.model.set("entropy__valid", 1)
    assert hashes(driver)


def test_an_alert_wakes_a_pending_call(way, driver):
    cpu, digest = Cpu(way, driver), Buffer(2000)
    assert cpu.start("hash", Algorithm.SHAKE256, b"abc", digest) == Result.PENDING
    flip(way)
    assert cpu.finish(Result.PENDING) == Result.ALERT
    assert set(digest.data) in ({0}, {0xEE})


@pytest.mark.parametrize("words", [0, 5])
@pytest.mark.parametrize("sent", [b"", b"abc", b"12345678"], ids=len)
def test_abandon_ends_a_wait_for_entropy(way, driver, words, sent):
    """Whether nothing has been sent, a whole field, or the first beat of one."""
    way.model.set("entropy__valid", 0)
    way.write(reg.COMMAND, commands.digest(SHA3_256, b"")[0])
    way.state.entropy_period = 16
    while way.state.draws < words:
        assert way.status.busy
    way.state.entropy_period = 0
    way.model.set("entropy__valid", 0)
    if way.has_streams and sent:
        for name, value in {"keep": 2 ** len(sent) - 1, "last": len(sent) < 8, "valid": 1}.items():
            way.model.set(f"s_axis__t{name}", value)
    elif len(sent) == 8:
        way.write(reg.IN, 0xBAD), way.write(reg.IN, 0xBAD)
    elif sent:
        way.send(sent)
    way.model.step(100)
    assert way.status.busy and way.read(reg.HEALTH).starved

    way.write(reg.CONTROL, abandon=1)
    assert way.code == Status.BAD_LENGTH and not way.read(reg.HEALTH).starved
    way.model.set("s_axis__tvalid", 0)
    way.model.set("entropy__valid", 1)
    assert hashes(driver.attach(way)) and way.state.draws == words + ENTROPY_WORDS


@pytest.mark.parametrize("flows, code", [(0, Status.BAD_LENGTH), (1, Status.OK)])
def test_abandon_stops_an_erase_only_while_it_lacks_entropy(bench, driver, flows, code):
    driver.attach(powered(bench, "wishbone"))
    assert driver.store(ROOT, 0, 0, SEED) == Result.OK
    bench.model.set("entropy__valid", flows)
    bench.start(commands.erase(0))
    bench.write(reg.CONTROL, abandon=1)
    assert bench.code == code
    bench.model.set("entropy__valid", 1)
    assert driver.derive(ROOT, 0, 0, 0, b"") == (Result.NO_KEY if flows else Result.OK)


def test_a_port_s_field_may_follow_software_s(way, driver):
    way.state.entropy_period = 3
    assert driver.attach(way).store_entropy_port(PS, 0, 0) == Result.OK
    words = range(ENTROPY_WORDS + 1, ENTROPY_WORDS + 5)
    public_key = Buffer(PS.public_key_size)
    assert driver.load(PS, Key.slot(0), public_key) == Result.OK
    assert public_key.data == SCHEME.keygen(b"".join(w.to_bytes(8, "little") for w in words))[0]


def test_an_alert_ends_a_wait_for_the_entropy_port(way):
    way.write(reg.COMMAND, commands.store(PS, 0, SEED)[0] | ENTROPY_PORT)
    way.model.set("entropy__valid", 0)
    way.model.step(100)
    flip(way)
    assert way.code == Status.BAD_KEY


@pytest.mark.parametrize("stage", ["input", "output"])
def test_an_alert_leaves_nothing_behind(way, stage):
    """Software sends no more and takes no more, and the command ends all the same."""

    def state_after(secret):
        powered(way, way.bus, way.model.get("crossed"))
        word, fields = commands.digest(SHAKE256, secret, 200)
        if stage == "output":
            way.start((word, fields))
            way.model.step(500)
            assert way.status.output_valid
        else:
            way.write(reg.COMMAND, word)
            part = int.from_bytes(secret[:4], "little")
            way.send_beat(part, 255, 0) if way.has_streams else way.write(reg.IN, part)
            way.model.step(100)
        flip(way)
        assert way.code == Status.BAD_KEY and way.read(reg.HEALTH).alert
        assert not way.status.output_valid
        if way.has_streams and stage == "output":
            # The transfer that was on offer stays, and the packet then ends.
            assert way.receive(8) == hashlib.shake_256(secret).digest(8)
        way.settle()
        return way.model.snapshot()

    one, other = state_after(SEED), state_after(RND)
    assert [name for name in one if one[name] != other[name]] == []


def test_the_map_shows_the_profile_beyond_build(bench, driver):
    driver.attach(powered(bench, "axi4-lite"), port=bridge(bench))
    assert bench.read(reg.FEATURES).hardened and bench.read(reg.BUILD).as_bits() >> 24 == 0b110
    assert hashes(driver) and bench.state.errors == 0


@pytest.mark.nightly
@pytest.mark.parametrize("bus", ["axi4-lite", "axi4-stream"])
def test_the_released_driver_works_and_sees_a_fault(bench, released, tool, tmp_path, bus):
    driver = Driver(compile_driver(tool("cc"), tmp_path, released("flow.driver").driver_files))
    load(driver.attach(powered(bench, bus)))
    assert sign(driver, RND) == (Result.OK, signature_with(RND))
    driver.attach(bench, port=flipping(bench, 1))
    assert sign(driver, RND)[0] in (Result.BAD_KEY, Result.BUS_FAULT)
    assert bench.state.errors == 0


@pytest.mark.nightly
def test_the_self_tests_pass(bench, tool, tmp_path):
    library = compile_self_tests(tool("cc"), tmp_path, HARDENED)
    assert InC(library, powered(bench, "wishbone")).self_test(slot=0) == Result.OK
