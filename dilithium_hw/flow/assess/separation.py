"""Checks that a hardened core's shares meet only in gadgets and doors, before synthesis and after.

docs/separation.md has the method and its limits.
"""

from collections.abc import Callable, Iterator

from ...core import Configuration
from ...host.simulation.cores import make_core
from ...tools.yosys import HIDE_ELEMENTS, KEEP_BOUNDARIES, LIFT_BOUNDARIES
from ..report.netlist import TOP, elaborate
from ..report.xc7 import SYNTHESIS
from . import rules
from .finding import Finding
from .graph import Graph, Store
from .rules import Rule

CHECK = "separation"

_READ = f"read_rtlil core.il\n{HIDE_ELEMENTS}"
_FLATTEN = "proc -norom\nmemory_collect\nflatten -noscopeinfo\nopt_clean"
_WRITE = f"json -o core.json {TOP}"
_COPIES = " ".join(f"{TOP}.{copy}" for copy in rules.COPIES)

SOURCE = f"{_READ}\n{_FLATTEN}\n{_WRITE}"

_SYNTHESISED = f"{_READ}\n{KEEP_BOUNDARIES}\n{SYNTHESIS}\n{LIFT_BOUNDARIES}\nwrite_json core.json"

# The copies take most of the time, and no tool sees past their boundaries. So they are set aside,
# and put back as they were.
_SYNTHESISED_BETWEEN = f"""\
{_READ}
{KEEP_BOUNDARIES}
{_FLATTEN}
design -save source
blackbox {_COPIES}
{SYNTHESIS} -top {TOP}
design -copy-from source {_COPIES}
{LIFT_BOUNDARIES}
write_json core.json"""


def findings(configuration: Configuration, *, short: bool) -> Iterator[Finding]:
    """Each rule and its controls, in the source and after synthesis for Xilinx 7-series.

    With `short`, only what lies between the two copies is synthesised.
    """
    if not configuration.machine.masked:
        raise ValueError(f"the {configuration.profile} profile has no shares to keep apart")
    design = elaborate(make_core(configuration, wiped_port=True))
    source = Graph.of(design, SOURCE)
    # A core that only hashes or verifies has no gadgets. Synthesis may not lose what it has.
    built = [rule for rule in rules.RULES if rule.subjects(source)]
    yield from examine(source, "source", built)
    if short:
        yield from examine(Graph.of(design, _SYNTHESISED_BETWEEN), "xc7 but for the copies", built)
    else:
        yield from examine(Graph.of(design, _SYNTHESISED), "xc7", built)


def examine(graph: Graph, stage: str, built: list[Rule]) -> Iterator[Finding]:
    """The findings on one netlist. A control is the same netlist with one flaw."""
    for rule in built:
        yield (finding := judge(graph, rule, f"{stage}: {rule.claim}"))
        if finding.passed:
            for flaw, flawed in _controls(graph, rule):
                yield judge(flawed, rule, f"{stage}: {flaw}", is_control=True)


def judge(graph: Graph, rule: Rule, subject: str, *, is_control: bool = False) -> Finding:
    stores = rule.subjects(graph)
    breaches = list(rule.breaches(graph, stores)) if stores else ["its registers are gone"]
    detail = f"{len(stores):,} flip-flops and RAMs"
    if breaches:
        detail = breaches[0] + f", and {len(breaches) - 1:,} more" * (len(breaches) > 1)
    return Finding(CHECK, subject, not breaches, detail, is_control)


def _controls(graph: Graph, rule: Rule) -> Iterator[tuple[str, Graph]]:
    def every(module: str, name: str) -> list[Store]:
        return [store for store in graph.stores if store.within(module) and store.is_named(name)]

    def unseen(reader: Store, wanted: Callable[[Store], bool]) -> Graph:
        seen = graph.seen_by(reader.inputs)
        source = next(store for store in graph.stores if wanted(store) and store not in seen)
        return graph.with_wire(source, reader)

    zero, one = (every(copy, "limb0")[0] for copy in rules.COPIES)
    match rule:
        case rules.SHARES:
            yield "a wire from one share to the other", graph.with_wire(zero, one)
            if gates := rules.PICKS.subjects(graph):
                bare = graph.without({gate: gate.inputs for gate in gates})
                yield "multiplexers in the place of PICK's second registers", bare
        case rules.PICKS:
            yield "a gate that sees two table bits", unseen(rule.subjects(graph)[0], rules.is_table)
        case rules.PRODUCTS:
            yield "a product that sees the state", graph.with_wire(one, rule.subjects(graph)[0])
        case rules.DOORS:
            yield "a door for both shares", graph.with_wire(one, every("guard.door", "beat0")[0])
        case rules.CONTROL:
            yield "a guard that sees a share", graph.with_wire(one, every("guard", "alert")[0])
        case rules.MASKS:
            yield "a mask that copy 1 alone sees, or reuses", unseen(one, rules.is_mask)
        case rules.TWINS:
            kept, merged = (every(f"{copy}.datapath.sequencer", "pc")[0] for copy in rules.COPIES)
            yield "merged twins", graph.without({merged: kept.outputs})
