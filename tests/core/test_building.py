"""What `Core`'s arguments build, and what its netlist may not have."""

from itertools import combinations

import commands
import pytest
from amaranth import Fragment, Module, Value
from amaranth.back import rtlil
from amaranth.lib import wiring

from dilithium_hw import Algorithm, Core, Operation
from dilithium_hw.features import operations_of
from dilithium_hw.parameters import (
    DILITHIUM2,
    ML_DSA_44,
    ML_DSA_65,
    ML_KEM_512,
    PARAMETER_SETS,
    SHA3_256,
)
from dilithium_hw.profiles import PROFILES
from dilithium_hw.protocol import CoreSignature, Status
from dilithium_hw.tools.errors import ToolError
from dilithium_hw.tools.yosys import run_yosys

from .bench import SIGNERS, on, sets_of
from .samples import KINDS, prepared

FAMILIES = (ML_DSA_44, DILITHIUM2, ML_KEM_512)

# A core whose constructor raises is never elaborated.
pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")


def test_the_defaults_and_the_ports():
    core = Core()
    assert core.configuration.algorithm_names == ["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"]
    assert core.configuration.operation_names == ["keygen", "sign", "verify", "hash", "load"]
    kem = Core(["ML-KEM-768"]).configuration
    assert kem.operation_names == ["keygen", "encaps", "decaps", "hash", "load"]
    ports = {
        "__".join(path): (member.flow.name, len(Value.cast(value)))
        for path, member, value in core.signature.flatten(core)
    }
    expected = {"zeroize": ("In", 1), "key_held": ("Out", 1)}
    for name, width in ("cmd", 32), ("i", 69), ("o", 69), ("status", 4):
        along, against = ("In", "Out") if name in ("cmd", "i") else ("Out", "In")
        expected[f"{name}__payload"] = along, width
        expected |= {f"{name}__valid": (along, 1), f"{name}__ready": (against, 1)}
    assert ports == expected


def test_its_own_enums_serve_as_names():
    named = Core(["ML-DSA-65", "Dilithium2", "ML-KEM-1024"], ["verify", "recover"]).configuration
    algorithms = [Algorithm.ML_DSA_65, Algorithm.DILITHIUM2, Algorithm.ML_KEM_1024]
    assert Core(algorithms, [Operation.VERIFY, Operation.RECOVER]).configuration == named
    alone = Core(Algorithm.ML_DSA_44, Operation.SIGN).configuration
    assert (alone.algorithm_names, alone.operation_names) == (["ML-DSA-44"], ["sign"])


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"algorithms": ["ML-DSA-88"]}, ["ML-DSA-88", *(ps.name for ps in PARAMETER_SETS)]),
        ({"algorithms": [44]}, ["44", "ML-DSA-44"]),
        ({"algorithms": [Algorithm.SHAKE128]}, ["SHAKE128", "ML-DSA-44"]),
        ({"operations": [Operation.NONE]}, ["NONE", "verify"]),
        ({"algorithms": ["ML-KEM-512"], "operations": ["recover"]}, ["recover", "decaps"]),
        ({"algorithms": []}, ["algorithm"]),
        ({"operations": ["sing"]}, ["sing", "keygen", "sign", "verify", "hash", "load"]),
        ({"operations": ["encaps"]}, ["encaps", "verify"]),
        ({"algorithms": ["ML-KEM-512"], "operations": ["sign"]}, ["sign", "decaps"]),
        ({"operations": []}, ["operation", "verify"]),
        *(({"slots": slots}, ["1 to 16", repr(slots)]) for slots in (-1, 17, "8", 2.0, True, None)),
        ({"slots": 1, "operations": ["sign"]}, ["slots", "load"]),
        ({"operations": ["load", "store"]}, ["store", "slots", "verify"]),
        ({"operations": ["load", "erase"], "slots": 2}, ["erase", "slots", "verify"]),
        ({"profile": "small"}, ["small", *PROFILES]),
        *(
            ({"operations": ["verify", name], "profile": "tiny"}, [name, "tiny", "compact"])
            for name in ("keygen", "sign", "load", "recover", "decaps")
        ),
        ({"profile": "tiny", "slots": 2}, ["store", "tiny", "compact"]),
        ({"profile": "tiny", "slots": 2, "operations": ["verify"]}, ["store", "tiny", "compact"]),
        ({"profile": "tiny", "operations": ["verfy"]}, ["verfy", "choose from verify, hash"]),
        *(
            ({"algorithms": ["ML-KEM-512"], "profile": profile}, ["ML-KEM", profile])
            for profile in PROFILES
            if ML_KEM_512 not in sets_of(profile)
        ),
    ],
    ids=str,
)
def test_a_wrong_name_is_refused_with_the_right_ones(arguments, named):
    with pytest.raises(ValueError) as error:
        Core(**arguments)
    assert [name for name in named if name not in str(error.value)] == []


def subsets(things):
    return [list(s) for size in range(len(things)) for s in combinations(things, size + 1)]


class RamCounter:
    """A platform that notes each RAM."""

    def __init__(self):
        self.rams = []

    def get_ram(self, ram):
        self.rams.append(ram)
        return ram.elaborate(None)


def rams_of(sets, operations, profile="compact", slots=0):
    platform = RamCounter()
    Fragment.get(Core([ps.name for ps in sets], operations, profile, slots=slots), platform)
    # A platform that does not say `fitted_rams` may have no macro of another depth.
    assert profile not in ("compact", "fast") or all(ram.depth == 512 for ram in platform.rams)
    return platform.rams


def operation_names(sets):
    return sorted({operation.name.lower() for ps in sets for operation in operations_of(ps)})


def test_what_is_not_asked_for_has_no_memory():
    assert rams_of([ML_DSA_44], ["hash"]) == []
    assert 0 < len(rams_of([ML_DSA_44], ["verify"])) < len(rams_of([ML_DSA_44], ["sign"]))


def test_slots_are_one_more_ram():
    without, with_slots = (rams_of([ML_KEM_512], ["load"], slots=slots) for slots in (0, 16))
    assert [(ram.depth, ram.width) for ram in with_slots[len(without) :]] == [(512, 32)]


def test_a_platform_may_ask_for_fitted_rams():
    platform = RamCounter()
    platform.fitted_rams = True
    Fragment.get(Core(["ML-KEM-512"], ["load"], slots=3), platform)
    assert [ram.depth for ram in platform.rams] == [128, 128, 256, 256, 256, 96]


@on(nightly=FAMILIES)
def test_every_subset_of_a_family_s_operations_elaborates(ps, profile):
    for number, operations in enumerate(subsets(operation_names([ps]))):
        assert rams_of([ps], operations + ["hash"] * (number % 2), profile)


@pytest.mark.slow
@pytest.mark.parametrize("profile", SIGNERS)
@pytest.mark.nightly
def test_every_mixture_of_families_elaborates(profile):
    """With each operation alone, which may leave a family with nothing to do, and with all."""
    for sets in subsets([ps for ps in FAMILIES if ps in sets_of(profile)]):
        if len(sets) > 1:
            for operations in (None, *([name] for name in operation_names(sets))):
                assert rams_of(sets, operations, profile)


def run_what_is_built(bench, ps):
    """Everything else must be UNSUPPORTED."""
    loaded = Status.OK if Operation.LOAD in bench.configuration.operations else Status.UNSUPPORTED
    seen = {bench.run(prepared(bench, ps, kind, loaded=loaded), None).status for kind in KINDS}
    tour = [KINDS["use public"][1](other, 1) for other in (ML_DSA_44, ML_DSA_65, ML_KEM_512)]
    tour.append(commands.digest(SHA3_256, b""))
    seen |= {bench.run(command, None).status for command in tour}
    assert seen == {Status.OK, Status.UNSUPPORTED}


@on(slow=[ML_DSA_65], profiles=["compact"])
def test_a_core_that_only_verifies(bench_for, ps, profile):
    run_what_is_built(bench_for([ps], ["verify"], profile), ps)


@on(nightly=(DILITHIUM2,))
def test_a_core_that_only_signs_holds_no_key(bench_for, ps, profile):
    run_what_is_built(bench_for([ps], ["sign"], profile), ps)


@on(nightly=(ML_KEM_512,))
def test_a_core_that_only_decapsulates(bench_for, ps, profile):
    run_what_is_built(bench_for([ps], ["decaps", "load"], profile), ps)


def forbid_paths_through(design, directory):
    """No output's cone, followed back as far as flip-flops, may hold an input."""
    (directory / "design.il").write_text(rtlil.convert(design, emit_src=False))
    cone = "o:* %ci*:-$dff:-$memwr_v2"
    script = f"read_rtlil design.il; proc -noopt -norom; flatten; select -assert-none {cone} i:* %i"
    run_yosys(script, directory)


@on(ML_DSA_44, profiles=PROFILES)
def test_no_output_depends_combinationally_on_an_input(ps, profile, tmp_path):
    sets = [each.name for each in FAMILIES if each in sets_of(profile)]
    forbid_paths_through(Core(sets, profile=profile), tmp_path)


@pytest.mark.slow
def test_nor_with_slots(tmp_path):
    forbid_paths_through(Core(["ML-KEM-512"], ["load"], slots=3), tmp_path)


def test_one_that_does_is_noticed(tmp_path):
    class Hasty(wiring.Component):
        def elaborate(self, platform):
            m = Module()
            m.d.sync += self.key_held.eq(self.cmd.valid)
            m.d.comb += self.cmd.ready.eq(self.key_held & ~self.zeroize)
            return m

    with pytest.raises(ToolError, match="Assertion failed"):
        forbid_paths_through(Hasty(CoreSignature()), tmp_path)
