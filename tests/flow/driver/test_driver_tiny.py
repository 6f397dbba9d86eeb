"""The C driver and its self-tests on a tiny core, behind each bus."""

import pytest
from bus.bench import BUSES, BusBench
from host.self_test.subjects import InC, compile_self_tests

from dilithium_hw.bus import registers as reg
from dilithium_hw.core import Configuration
from dilithium_hw.parameters import ML_DSA_44

from .driver import Buffer, Driver, Result, compile_driver
from .test_driver import hashes
from .test_driver_operations import MESSAGE, RND, keys_of, pure

pytestmark = pytest.mark.slow

TINY = Configuration.parse([ML_DSA_44.name], profile="tiny")

#: What the secure boot example allows.
POLLS = 100_000


@pytest.fixture(scope="module")
def bench(cxx):
    return BusBench(TINY)


def verifies(driver):
    scheme, seed, public_key, secret_key = keys_of(ML_DSA_44)
    signature, _ = scheme.sign(secret_key, RND, pure(MESSAGE), is_mu=False)
    assert driver.verify(ML_DSA_44, public_key, signature, b"", MESSAGE[1:]) == Result.REJECTED
    assert driver.keygen(ML_DSA_44, seed, Buffer(5000), Buffer(5000)) == Result.UNSUPPORTED
    return driver.verify(ML_DSA_44, public_key, signature, b"", MESSAGE) == Result.OK


@pytest.mark.parametrize("name", BUSES)
def test_it_verifies_and_hashes(bench, driver, name):
    driver.attach(bench.reset(name), timeout=POLLS)
    assert verifies(driver) and hashes(driver, MESSAGE)
    assert bench.read(reg.FEATURES).tiny and not bench.read(reg.BUILD).fast
    assert bench.state.errors == bench.state.hangs == 0


def test_so_does_the_released_driver(bench, released, tool, tmp_path):
    driver = Driver(compile_driver(tool("cc"), tmp_path, released("flow.driver").driver_files))
    assert verifies(driver.attach(bench.reset("wishbone"), timeout=POLLS))


def test_a_time_out_in_a_pause_spares_the_next_command(bench, driver):
    driver.attach(bench.reset("wishbone"), timeout=500)
    blank = bytes(ML_DSA_44.public_key_size), bytes(ML_DSA_44.signature_size)
    assert driver.verify(ML_DSA_44, *blank, b"", b"") == Result.TIMEOUT
    driver.device.timeout = POLLS
    assert verifies(driver)


def test_the_self_tests_pass(bench, tool, tmp_path):
    subject = InC(compile_self_tests(tool("cc"), tmp_path, TINY), bench.reset("wishbone"))
    assert subject.self_test() == Result.OK
