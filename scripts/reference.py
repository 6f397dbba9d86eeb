"""Writes docs/api.md from the docstrings of every name that a public module exports."""

import importlib
import inspect
import re
from collections.abc import Iterator
from enum import Enum
from types import NoneType
from typing import Any

from manual import ROOT

PAGE = ROOT / "docs/api.md"

STABLE = (
    "dilithium_hw",
    "dilithium_hw.bus",
    "dilithium_hw.bus.uart",
    "dilithium_hw.host",
    "dilithium_hw.host.testbench",
    "dilithium_hw.host.simulation",
    "dilithium_hw.flow",
    "dilithium_hw.flow.boards",
    "dilithium_hw.arithmetic",
    "dilithium_hw.systolic",
    "dilithium_hw.hashing",
)
PROVISIONAL = ("dilithium_hw.profiles", "dilithium_hw.host.unit_check")
PUBLIC = STABLE + PROVISIONAL

_LINE = 100

_HEAD = """# API reference

These names are the package's public Python, and [stay stable](interface.md#what-stays-stable)
unless their module says otherwise. `python scripts/reference.py` makes this page from their
docstrings."""

_MAY_CHANGE = "These serve [your own unit](own-unit.md), and may change with the instruction set."

#: Of these classes, users get an instance from elsewhere, and only these members are public.
_ONLY = {
    "Configuration": ("parse",),
    "Profile": ("with_arithmetic", "arithmetic_ports"),
    "Project": ("check_tools", "write", "run", "program"),
}

#: Members that only the package itself uses.
_INTERNAL = {"MEMBERS", "STREAMS", "is_original", "variants"}

#: A run of declarations at one indentation, and the `#:` comment over it.
_RUN = r"((?:^{0}#: .*\n)*)((?:^{0}\w+(?:: | = ).*\n)+)"


def _ours(thing: Any) -> bool:
    return getattr(thing, "__module__", "").startswith("dilithium_hw")


def _runs(owner: Any, indent: str) -> Iterator[tuple[list[str], str]]:
    """The declarations in a module's or a class's source, with their comments."""
    code = re.sub(r'''""".*?"""''', "", inspect.getsource(owner), flags=re.DOTALL)
    for comment, lines in re.findall(_RUN.format(indent), code, re.MULTILINE):
        yield re.findall(r"^ *(\w+)", lines, re.M), " ".join(comment.replace("#:", "").split())


def _call(name: str, function: Any) -> str:
    """A signature without types, which the text gives better, and with its simple defaults."""

    def bare(parameter: inspect.Parameter) -> inspect.Parameter:
        default = parameter.default
        simple = default is parameter.empty or isinstance(default, int | str | bytes | NoneType)
        return parameter.replace(annotation=parameter.empty, default=default if simple else ...)

    given = inspect.signature(function).parameters.values()
    shown = [bare(p) for p in given if p.name not in ("self", "cls") and p.name[0] != "_"]
    # Quoted as `ruff format` would, which also formats the page.
    return name + str(inspect.Signature(shown)).replace("Ellipsis", "...").replace("'", '"')


def _folded(call: str) -> str:
    """A call that is too long for a line, as `ruff format` would break it."""
    if len(call) <= _LINE:
        return call
    name, _, arguments = call.removesuffix(")").partition("(")
    lines = [f"    {arguments}"]
    if len(lines[0]) > _LINE:
        lines = [f"    {argument}," for argument in arguments.split(", ")]
    return "\n".join([f"{name}(", *lines, ")"])


def _own_text(thing: Any) -> str:
    text = inspect.cleandoc(thing.__doc__ or "")
    # A dataclass with no docstring is given its signature as one.
    return "" if text.startswith(f"{getattr(thing, '__name__', '')}(") else text


def _prose(text: str) -> str:
    """Markdown: underlined sections and indented examples keep their layout."""
    parts = re.split(r"\n\n(?=[^\n]+\n-{3,}\n)", text, maxsplit=1)
    return "\n\n".join([parts[0], *(f"```text\n{part}\n```" for part in parts[1:])])


def _members(cls: type) -> Iterator[str]:
    def public(name: str) -> bool:
        return name in _ONLY.get(cls.__name__, {name} - _INTERNAL) and not name.startswith("_")

    def label(name: str) -> str:
        return f"`{name}` = {cls[name].value}" if issubclass(cls, Enum) else f"`{name}`"

    # A docstring's section on members says more than their declarations.
    for names, comment in () if "\nMembers" in _own_text(cls) else _runs(cls, " " * 4):
        # An enum's comment is about the whole run. Any other is about the first name alone.
        described = 1 if comment and not issubclass(cls, Enum) else len(names)
        for group, text in (names[:described], comment), (names[described:], ""):
            if shown := ", ".join(map(label, filter(public, group))):
                yield f"- {shown}: {text}" if text else f"- {shown}"
    for name, member in vars(cls).items():
        function = getattr(member, "fget", getattr(member, "__func__", member))
        if inspect.isfunction(function) and public(name) and function.__doc__:
            shown = name if isinstance(member, property) else _call(name, function)
            yield f"- `{shown}`: {' '.join(function.__doc__.split())}"


def _constant(package: str, name: str) -> str:
    """The `#:` comment over its definition, in the package or in a module that it imports."""
    module = importlib.import_module(package)
    source = re.search(rf"^from (\.\S*) import .*\b{name}\b", inspect.getsource(module), re.M)
    if source:
        return _constant(importlib.import_module(source[1], module.__package__).__name__, name)
    return next((comment for names, comment in _runs(module, "") if name in names), "")


def entry(package: str, name: str) -> str:
    """Raises `ValueError` for a name that nothing describes."""
    thing = getattr(importlib.import_module(package), name)
    heading, members = name, ""
    if inspect.isclass(thing):
        text, members = _own_text(thing), "\n".join(_members(thing))
        if _ours(thing.__init__) and name not in _ONLY and not issubclass(thing, Exception):
            heading = _call(name, thing.__init__)
    elif inspect.isfunction(thing):
        text, heading = _own_text(thing), _call(name, thing)
    else:
        text = _constant(package, name)
    if not text:
        raise ValueError(f"{package}.{name} has no docstring or `#:` comment")
    call = f"```python\n{_folded(heading)}\n```" if heading != name else ""
    return "\n\n".join(filter(None, [f"### `{name}`", call, _prose(text), members]))


def reference() -> str:
    sections, seen = [_HEAD], {}
    for package in PUBLIC:
        module = importlib.import_module(package)
        sections += [f"## `{package}`", _own_text(module).partition("\n\n")[0]]
        sections += [_MAY_CHANGE] if package in PROVISIONAL else []
        for name in module.__all__:
            first = seen.setdefault((name, id(getattr(module, name))), package)
            again = f"### `{name}`\n\nAs in `{first}`."
            sections.append(entry(package, name) if first == package else again)
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
