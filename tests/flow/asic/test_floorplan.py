"""Macros lie inside the die, on its grid and apart, and the power straps reach them."""

import itertools
import re
from decimal import Decimal

import pytest

from dilithium_hw.flow.asic import floorplan
from dilithium_hw.flow.asic.caravel import layout
from dilithium_hw.flow.asic.libraries import Libraries
from dilithium_hw.flow.asic.logic import macro_ports
from dilithium_hw.flow.asic.sram import MACROS

from . import ready

SITE = 460, 2720
#: The flow keeps cells and straps this far from a macro.
HALO = 10_000
#: How far a bundle of straps reaches, before and after the middle of its first: a pair of the
#: PDK's, and Caravel's eight.
PAIR, EIGHT = (800, 4_100), (1_550, 35_150)


def check(die, core, boxes, pitch, offset, bundle=PAIR):
    """Boxes are ((left, right), (bottom, top)) in nanometres; so is `core`."""
    for axis in 0, 1:
        low, high = core[axis]
        assert 0 < low < high < die[axis]
        assert (low % SITE[axis], high % SITE[axis]) == (0, 0)
        middles = range(low + offset[axis], high - bundle[1], pitch[axis])
        straps = [(middle - bundle[0], middle + bundle[1]) for middle in middles]
        spans = sorted({box[axis] for box in boxes})
        for start, end in spans:
            assert start % SITE[axis] == 0
            assert low + 3 * HALO < start < end < high - 3 * HALO
            assert sum(start + HALO < a and b < end - HALO for a, b in straps) >= 2
        gaps = [(a[1], b[0]) for a, b in itertools.pairwise(spans) if a[1] < b[0]]
        if axis == 0 and spans:
            # Rows beside the outer macros need straps too, and met4 must miss the macros' rings.
            gaps += [(low, spans[0][0]), (spans[-1][1], high)]
            edges = itertools.chain(*spans)
            assert not any(a - HALO < edge < b + HALO for edge in edges for a, b in straps)
        for start, end in gaps:
            assert any(start + HALO < a and b < end - HALO for a, b in straps)
    for a, b in itertools.combinations(boxes, 2):
        assert max(max(p[0] - q[1], q[0] - p[1]) for p, q in zip(a, b, strict=True)) >= 6 * HALO


def check_plan(planner, kinds, count, flip_flops, bundle):
    outlines = {f"m{n}": kinds[n % len(kinds)].outline for n in range(count)}
    plan = planner(outlines, flip_flops)
    assert plan.places.keys() == outlines.keys()
    boxes = [
        tuple((at, at + size) for at, size in zip(plan.places[name], outline, strict=True))
        for name, outline in outlines.items()
    ]
    core = list(zip(*plan.rows, strict=True))
    check(plan.die, core, boxes, plan.strap_pitch, plan.strap_offset, bundle)
    free = plan.die.x * plan.die.y - sum(x * y for x, y in outlines.values())
    assert free > flip_flops * 200e6


each_kind = pytest.mark.parametrize(
    "kinds", [MACROS[:1], MACROS[1:], MACROS], ids=["small", "large", "mixed"]
)


@each_kind
@pytest.mark.parametrize("count", [0, 1, 2, 3, 5, 8, 11, 14, 17, 18, 23, 60])
@pytest.mark.parametrize("flip_flops", [100, 7_000, 40_000])
def test_any_design_gets_a_legal_floorplan(kinds, count, flip_flops):
    check_plan(floorplan.plan, kinds, count, flip_flops, PAIR)


@each_kind
@pytest.mark.parametrize("count", [0, 1, 2, 3, 5, 8, 11, 14, 15])
@pytest.mark.parametrize("flip_flops", [100, 7_000])
def test_caravels_eight_straps_reach_every_macro_and_gap(kinds, count, flip_flops):
    check_plan(layout.plan, kinds, count, flip_flops, EIGHT)


def test_what_caravel_cannot_hold_is_refused_with_the_figures():
    check_plan(layout.plan, MACROS[1:], 17, 8_000, EIGHT)
    with pytest.raises(ValueError, match=r"needs 22 bays .*18 for SRAM.* 8,000 flip.* has 21"):
        check_plan(layout.plan, MACROS[1:], 18, 8_000, EIGHT)
    with pytest.raises(ValueError, match="does not fit Caravel"):
        check_plan(layout.plan, MACROS[1:], 17, 9_000, EIGHT)


@pytest.mark.parametrize("name", ready.MACROS)
def test_a_ready_design_is_legal(ready_design, name):
    def nm(values):
        assert all(Decimal(value) * 200 % 1 == 0 for value in values), "off the 5 nm grid"
        return [int(1000 * value) for value in values]

    folder = ready_design(name)
    config = ready.settings(folder) | ready.settings(folder, "librelane.json")
    outlines = {macro.name: macro.outline for macro in MACROS}
    boxes = []
    for macro, views in config["MACROS"].items():
        for instance in views["instances"].values():
            assert instance["orientation"] == "N"
            corner = zip(nm(instance["location"]), outlines[macro], strict=True)
            boxes.append(tuple((at, at + size) for at, size in corner))
    die, core = nm(config["DIE_AREA"])[2:], nm(config["CORE_AREA"])
    pitch, offset = (nm([config[f"PDN_{way}{key}"] for way in "VH"]) for key in ("PITCH", "OFFSET"))
    assert boxes
    check(die, [core[0::2], core[1::2]], boxes, pitch, offset)


@pytest.mark.parametrize("macro", MACROS, ids=lambda macro: macro.name)
def test_outlines_and_pins_are_those_of_the_lef(libraries, macro):
    lef = libraries.read(f"{macro.name}.lef")
    assert libraries.outline(macro) == macro.outline
    pins = re.findall(r"PIN (\S+)\s+DIRECTION (\w+)", lef)
    assert set(pins) == {("vccd1", "INOUT"), ("vssd1", "INOUT")} | {
        (
            f"{port.name}[{n}]" if port.width > 1 else port.name,
            "INPUT" if port.is_input else "OUTPUT",
        )
        for port in macro_ports(macro)
        for n in range(port.width)
    }


def test_an_installed_lef_decides_the_outline(tmp_path):
    macro = MACROS[-1]
    assert Libraries(tmp_path).outline(macro) == macro.outline
    folder = tmp_path / "sky130A/libs.ref/sky130_sram_macros/lef"
    folder.mkdir(parents=True)
    (folder / f"{macro.name}.lef").write_text("MACRO m\n  SIZE 700.125 BY 420 ;\n")
    assert Libraries(tmp_path).outline(macro) == (700_125, 420_000)
