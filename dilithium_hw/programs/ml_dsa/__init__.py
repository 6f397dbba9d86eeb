"""ML-DSA (FIPS 204) and Dilithium (Round 3.1). Algorithm numbers and names are FIPS 204's."""

from ...machine.program import Program
from ...parameters import SignatureParameters as Parameters
from ...protocol import Operation
from ..keys import key_commands
from . import masked_key, masked_sign
from .key import SigningKey, derive, keep_derived_t0, load_derived, load_expanded, send_secret_key
from .sign import first_commitment, sign, works_ahead


def shared_code(p: Program, ps: Parameters, operations: set[Operation]) -> None:
    """KEYGEN, LOAD and SIGN."""
    operations = operations & {Operation.KEYGEN, Operation.LOAD, Operation.SIGN}
    (_masked if p.profile.masked else _plain)(p, ps, operations)


def _masked(p: Program, ps: Parameters, operations: set[Operation]) -> None:
    key = masked_key.MaskedKey(p, ps)
    key_commands(
        p,
        operations,
        derive=lambda: masked_key.derive(p, ps, key),
        send_secret_key=lambda derived: masked_key.send_secret_key(key, derived),
        load_derived=lambda derived: keep_derived_t0(key, derived),
        load_expanded=lambda: masked_key.load_expanded(p, ps, key),
        use=lambda _: masked_sign.sign(p, ps, key),
    )


def _plain(p: Program, ps: Parameters, operations: set[Operation]) -> None:
    key = SigningKey(p, ps)
    key_commands(
        p,
        operations,
        derive=lambda: derive(p, ps, key),
        send_secret_key=lambda derived: send_secret_key(key, derived),
        load_derived=lambda derived: load_derived(ps, key, derived),
        load_expanded=lambda: load_expanded(p, ps, key),
        use=lambda join: sign(p, ps, key, join),
        opening=(lambda: first_commitment(p, ps, key)) if works_ahead(p) else None,
    )
