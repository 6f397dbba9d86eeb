"""The algorithms, as their standards write them. They run at elaboration, to fill the ROM.

An operation's program is the function of its name, in the module of its name: in the family's
package, or else in this one. It is called with the program and the algorithm's parameters. If the
operation takes a key, it is called once for each `KeyForm`, with that too. KEYGEN, LOAD, SIGN and
DECAPS are the exception: they share their code, which the family's package lays out.

No program sees a slot. One that is read arrives as a field with its secret, so a SLOT key runs the
program of a SEED. One that is written takes the program's output.
"""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ..features import Features
from ..machine.program import Program, ProgramError
from ..parameters import HASHES, HashParameters, Parameters
from ..profiles import Profile
from ..protocol import Family, KeyForm, Operation
from . import ml_dsa, ml_kem

_PACKAGES: dict[Family, Any] = {Family.ML_DSA: ml_dsa, Family.ROUND3: ml_dsa, Family.ML_KEM: ml_kem}

#: What a core is there for. Its other operations serve these, or need no polynomial.
_JOBS = {Operation.KEYGEN, Operation.SIGN, Operation.VERIFY, Operation.ENCAPS, Operation.DECAPS}


def programs_for(features: Features, profile: Profile) -> list[Program]:
    """One program for each algorithm, with only the operations that are asked for."""
    groups = features.algorithms, HASHES
    programs = [_program(ps, features, profile) for group in groups for ps in group]
    return [program for program in programs if program.entries]


def _program(ps: Parameters | HashParameters, features: Features, profile: Profile) -> Program:
    family = ps.algorithm.family
    lean = len(_JOBS.intersection(features.operations)) == 1 and not profile.roomy
    p = Program(ps.algorithm, profile, kem=family is Family.ML_KEM, lean=lean)
    if family in _PACKAGES:
        _PACKAGES[family].shared_code(p, ps, set(features.operations))
    for operation, algorithm, key, _ in features.variants:
        if algorithm is not ps.algorithm or (operation, algorithm, key) in p.entries:
            continue
        if key is KeyForm.SLOT:
            p.entries[operation, algorithm, key] = p.entries[operation, algorithm, KeyForm.SEED]
        else:
            p.entry(operation, key)
            _find(operation, family)(p, ps, *([] if key is None else [key]))
    return p


def _find(operation: Operation, family: Family) -> Callable[..., None]:
    name = operation.name.lower()
    packages = [_PACKAGES[family].__name__, __name__] if family in _PACKAGES else [__name__]
    for module in (f"{package}.{name}" for package in packages):
        if find_spec(module) and (function := getattr(import_module(module), name, None)):
            return function
    raise ProgramError(f"{operation.name} has no program: define {name}() in programs/{name}.py")
