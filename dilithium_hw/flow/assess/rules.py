"""What each register of a hardened core may see through logic alone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from .graph import Graph, Net, Store

COPIES = "copy0", "copy1"

#: The modules whose registers hold each share. What a PICK gives is copy 1's.
_SIDES = (
    ("copy0", "gadgets.share0", "chi.gates0"),
    ("copy1", "gadgets.share1", "chi.gates1", "gadgets.gates"),
)

#: A copy's registers that hold no data, beside its controller and seeder: by module and name.
_CONTROL = {
    "datapath": "alarm",
    "datapath.sequencer": "pc|counter|failed",
    "datapath.arithmetic": "pending",
    "datapath.codec.plain.pacer": "pace__idle",
    "datapath.codec.plain.row_writer.packer": "write",
    "datapath.codec.walker": "idle",
    "datapath.codec.walker.packer": "write",
    "datapath.hashing.cells.serializer": "i__ready",
    "datapath.hashing.mover.receiver": "bad_length",
    "datapath.hashing.mover.register": "for_memory|(output|sampler|sponge)__valid",
    "datapath.hashing.phases": "phase|started",
    "datapath.hashing.polynomials.sampler": "i__ready",
    "datapath.hashing.sponge": "absorbing|paused",
    "datapath.hashing.sponge.keccak": "busy|masked|shifting",
    "vault.keeper": "fsm_state",
    "vault.reader": "busy",
}

#: Who may have a random bit. Where that is both copies, the bit cancels in the sum of their shares.
_MASK_USERS = (
    {"gadgets.share0"},
    {"gadgets.common"},
    set(COPIES),
    {"chi.gates0", "chi.gates1"},
    {"gadgets.share0.flipped", "gadgets.share1.flipped"},
)


class Rule(NamedTuple):
    """`breaches` says what is wrong among the stores of `modules`."""

    claim: str
    modules: tuple[str, ...]
    breaches: Callable[[Graph, list[Store]], Iterator[str]]

    def subjects(self, graph: Graph) -> list[Store]:
        return [store for store in graph.stores if store.within(*self.modules)]


def _side(store: Store) -> int | None:
    return next((n for n, modules in enumerate(_SIDES) if store.within(*modules)), None)


def _is_control(store: Store) -> bool:
    copy, _, module = store.module.partition(".")
    if copy in COPIES and module.startswith(("controller", "seeder")):
        return True
    return copy in COPIES and module in _CONTROL and store.is_named(_CONTROL[module])


def is_mask(store: Store) -> bool:
    return store.within("generator") and store.is_named("masks")


def is_table(store: Store) -> bool:
    return store.within("gadgets.share0") and store.is_named(r"\w+_table")


def is_plane(store: Store) -> bool:
    return store.within(*COPIES) and store.is_named("chi__plane")


def _is_for(side: int, store: Store) -> bool:
    """Whether a copy may read it. The door `level` shows w1 less a value of copy 1's."""
    if store.within("gadgets.doors"):
        return side == 1 or not store.is_named("level")
    if store.within("guard.door"):
        return store.is_named(r"(full|outlet)\d")
    return _side(store) == side or store.within("gadgets.common", "generator", "guard")


def _sees(reader: object, stores: Iterable[Store]) -> str:
    return f"{reader} sees {', '.join(sorted(map(str, stores))[:4]) or 'nothing'}"


def _shares(graph: Graph, stores: list[Store]) -> Iterator[str]:
    strangers = [{store for store in graph.stores if not _is_for(n, store)} for n in range(2)]
    for store in stores:
        if stray := graph.seen_by(store.inputs) & strangers[_side(store) == 1]:
            yield _sees(store, stray)


def _picks(graph: Graph, stores: list[Store]) -> Iterator[str]:
    for store in stores:
        others = [seen for seen in graph.seen_by(store.inputs) if _side(seen) != 1]
        if len(others) != 1 or not is_table(others[0]):
            yield _sees(store, others)


def _products(graph: Graph, stores: list[Store]) -> Iterator[str]:
    for store in stores:
        seen = graph.seen_by(store.inputs) - {store}
        own = {other for other in seen if _is_control(other) and _side(other) == _side(store)}
        data = seen - own
        planes = {_side(other) for other in data if is_plane(other)}
        if len(data) != 3 or planes != {0, 1} or not any(map(is_mask, data)):
            yield _sees(store, data)


def _doors(graph: Graph, stores: list[Store]) -> Iterator[str]:
    for store in stores:
        shares = [seen for seen in graph.seen_by(store.inputs) if _side(seen) is not None]
        if len(set(map(_side, shares))) > 1:
            yield _sees(store, {_side(share): share for share in shares}.values())


def _control(graph: Graph, _: list[Store]) -> Iterator[str]:
    """Takes in every store that no other rule is about, wherever it lies, and the outputs."""
    readers: dict[object, tuple[Net, ...]] = {
        port: tuple(nets) for port, nets in graph.outputs.items()
    }
    for store in graph.stores:
        if _side(store) is None and not store.within(*DOORS.modules):
            readers[store] = store.inputs
    for reader, nets in readers.items():
        seen = graph.seen_by(nets)
        if data := [store for store in seen if _side(store) is not None and not _is_control(store)]:
            yield _sees(reader, data)


def _user(store: Store) -> str:
    if store.within(*COPIES):
        return store.module.partition(".")[0]
    return store.module + ".flipped" * store.is_named("flipped")


def _masks(graph: Graph, stores: list[Store]) -> Iterator[str]:
    random = set(stores)
    users = defaultdict(list)
    for store in graph.stores:
        if not store.within("generator"):
            for bit in graph.seen_by(store.inputs) & random:
                users[bit].append(_user(store))
    for port, nets in graph.outputs.items():
        for bit in graph.seen_by(nets) & random:
            users[bit].append(port)
    for bit, places in users.items():
        repeats = "chi.gates0" in places and len(places) > 2
        if repeats or not is_mask(bit) or set(places) not in _MASK_USERS:
            yield f"a bit of {bit} serves {', '.join(sorted(places)[:4])}"


def _twins(graph: Graph, stores: list[Store]) -> Iterator[str]:
    """A register that has been merged with its twin is missing from its own copy."""
    alerts = [store for store in stores if store.module == "guard" and store.is_named("alert")]
    compared = graph.seen_by(net for alert in alerts for net in alert.inputs)
    zero, one = (
        Counter(store.module.partition(".")[2] for store in compared if store.within(copy))
        for copy in COPIES
    )
    for module in sorted({*zero, *one, "datapath.sequencer"}):
        if zero[module] != one[module] or not zero[module]:
            yield f"the guard compares {zero[module]} bits of copy0.{module} with {one[module]}"


SHARES = Rule(
    "no register or RAM of one copy sees the other",
    (*COPIES, "gadgets.share0", "gadgets.share1"),
    _shares,
)
PICKS = Rule("a PICK gate sees one table bit, and its selector", ("gadgets.gates",), _picks)
PRODUCTS = Rule("a chi product sees one bit of each plane, and one mask", ("chi",), _products)
DOORS = Rule("a door's register sees one copy", ("gadgets.doors", "guard.door"), _doors)
CONTROL = Rule(
    "all else sees only the copies' control registers",
    ("guard", "generator", "gadgets.common"),
    _control,
)
MASKS = Rule("each random bit has one user", ("generator",), _masks)
TWINS = Rule("the guard compares each register with a twin", ("guard",), _twins)

RULES = SHARES, PICKS, PRODUCTS, DOORS, CONTROL, MASKS, TWINS
