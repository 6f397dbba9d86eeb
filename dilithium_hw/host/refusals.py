"""Why a core refused a command, in words. A status alone does not tell."""

from collections.abc import Mapping
from contextlib import suppress

from ..parameters import BY_ALGORITHM, HashParameters, KemParameters, Parameters
from ..protocol import ROOT, FieldSpec, KeyForm, Operation, SlotUse, Status, Variant
from .errors import BadKeyError, BadLengthError, NoKeyError, UnsupportedError
from .slots import slot_number
from .transport import (
    AlertError,
    Field,
    ProtocolError,
    Response,
    Transport,
    TransportError,
    command_word,
)


def check_alert(response: Response) -> Response:
    """After a fault, BAD_KEY, REJECTED and UNSUPPORTED would all give a false reason."""
    if response.alert:
        raise AlertError(
            "alert: the core detected a fault and wiped its keys, and any output is discarded; "
            "it refuses every command until it is reset"
        )
    return response


def check_status(
    status: Status, variant: Variant, fields: Mapping[str, Field], transport: Transport
) -> None:
    """Raise the error that a status stands for, if any."""
    operation, ps = variant.operation, BY_ALGORITHM[variant.algorithm]
    match status:
        case Status.BAD_LENGTH:
            raise BadLengthError(wrong_length(ps, variant.inputs, fields))
        case Status.BAD_KEY:
            raise BadKeyError(f"the core refuses this {ps.name} key: {_flaw(operation, ps)}")
        case Status.NO_KEY if variant.slots:
            raise NoKeyError(_wrong_slot(variant, fields, transport))
        case Status.NO_KEY:
            raise NoKeyError(f"the core holds no {ps.name} key: load one first")
        case Status.UNSUPPORTED:
            built = transport.configuration
            if variant.slots and not built.slots:
                raise UnsupportedError("this core has no key slots: build it with some")
            held = " and a held key" if variant.key is KeyForm.HELD else ""
            raise UnsupportedError(
                f"this core cannot {operation.name.lower()} with {ps.name}{held}: it has "
                f"{', '.join(built.operation_names)} for {', '.join(built.algorithm_names)}"
            )
        case Status.REJECTED if not operation.spec.rejects:
            raise ProtocolError(f"the core answered {operation.name} with REJECTED")


def wrong_length(
    ps: Parameters | HashParameters, specs: list[FieldSpec], fields: Mapping[str, Field]
) -> str:
    for spec in specs:
        name, value, size = spec.name.replace("_", " "), fields[spec.name], spec.size_in(ps)
        if not isinstance(value, bytes | bytearray):
            continue
        if isinstance(size, int) and len(value) != size:
            is_root = spec.is_key and ps.algorithm is ROOT
            taker = "a slot's number" if spec.slot else "a root" if is_root else ps.name
            return f"the {name} has {len(value)} bytes, and {taker} takes {size}"
        if isinstance(size, range) and len(value) not in size:
            return f"the {name} has {len(value)} bytes, and {ps.name} takes at most {size[-1]}"
    return "the core got a field of the wrong length"


def _wrong_slot(variant: Variant, fields: Mapping[str, Field], transport: Transport) -> str:
    count, ps = transport.configuration.slots, BY_ALGORITHM[variant.algorithm]
    causes = []
    for spec in variant.inputs:
        if not spec.slot:
            continue
        number = slot_number(fields[spec.name])
        if number is not None and number >= count:
            has = f"slots 0 to {count - 1}" if count > 1 else "only slot 0"
            return f"there is no slot {number}: this core has {has}"
        slot = "the slot" if number is None else f"slot {number}"
        if spec.slot is SlotUse.SEED:
            causes.append(f"{slot} holds no {ps.name} seed: it is empty, a root, or another set's")
        elif spec.slot is SlotUse.ROOT:
            causes.append(f"{slot} holds no root to derive from: it is empty, or a seed")
        else:
            causes.append(f"{slot} is locked, until the core is reset or zeroized")
    if variant.operation is Operation.DERIVE and slot_number(fields["source"]) is not None:
        # The source is judged first, and an empty destination then fails with no slot changed.
        with suppress(TransportError):
            word = command_word(Operation.DERIVE, ROOT)
            status = check_alert(transport.execute(word, [fields["source"], b"", b""])).status
            return causes[0] if status is Status.NO_KEY else causes[1]
    return "; or ".join(causes)


def _flaw(operation: Operation, ps: Parameters | HashParameters) -> str:
    if operation is Operation.ENCAPS:
        return "a coefficient is not below the modulus"
    if isinstance(ps, KemParameters):
        return "the hash in it does not match its public half"
    if operation is Operation.RECOVER:
        return "s1 or s2 is out of range, or t0 or tr does not follow from them"
    return "s1 or s2 is out of range, or no signing attempt succeeds"
