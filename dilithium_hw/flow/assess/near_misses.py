"""Signatures that VERIFY must reject, each for one reason alone.

Under a public key of zeros, the hash that VERIFY computes does not depend on the c~ that it is
given. So any z has a c~ that fits, and the core itself shows which.
"""

import random

from ...host.transport import ProtocolError
from ...parameters import N
from ...protocol import Operation, Status
from .bench import Bench, Request
from .bits import join
from .designs import SET

_ZERO_KEY = bytes(SET.public_key_size)
_LIMB_BYTES = 8


def verifying(public_key: bytes, signature: bytes, message: bytes) -> Request:
    return Request.of(Operation.VERIFY, public_key, signature, b"", message)


def accepts(bench: Bench, request: Request) -> bool:
    return bench.execute(*request).status is Status.OK


def _forged(bench: Bench, z: list[int], message: bytes) -> bytes:
    """The signature with this z and no hints, under the key of zeros."""
    packed = join((SET.gamma1 - value for value in z), SET.z_bits)
    rest = packed.to_bytes(len(z) * SET.z_bits // 8, "little") + bytes(SET.omega + SET.k)
    request = verifying(_ZERO_KEY, bytes(SET.c_tilde_size) + rest, message)
    keccak, idle = f"{bench.copies[0]}datapath.hashing.sponge.keccak", bench.save()
    with bench.trace([f"{keccak}.busy"]) as changes:
        bench.execute(*request)
    bench.load(idle)
    bench.begin(request)
    bench.step(changes[-1].cycle - 1)  # to the end of the last permutation
    limbs = [bench.get(f"{keccak}.limb{n}") for n in range(SET.c_tilde_size // _LIMB_BYTES)]
    bench.wait_idle()
    return b"".join(limb.to_bytes(_LIMB_BYTES, "little") for limb in limbs) + rest


def near_misses(
    bench: Bench, chance: random.Random, public_key: bytes, signature: bytes, message: bytes
) -> dict[str, Request]:
    """By what is wrong with each. The arguments are those of a valid signature."""
    bound = SET.gamma1 - SET.beta
    z = [chance.randrange(1 - bound, bound) for _ in range(N * SET.l - 1)]
    valid, too_long = (_forged(bench, [*z, last], message) for last in (bound - 1, bound))
    if not accepts(bench, verifying(_ZERO_KEY, valid, message)):
        raise ProtocolError("the core rejects a signature that it made valid under a key of zeros")
    padding = len(signature) - SET.k - 1
    padded = signature[:padding] + b"\1" + signature[padding + 1 :]
    return {
        "one bit of c~": verifying(_ZERO_KEY, bytes([valid[0] ^ 1]) + valid[1:], message),
        "one coefficient of z": verifying(_ZERO_KEY, too_long, message),
        "the hints' padding": verifying(public_key, padded, message),
        "the message": verifying(public_key, signature, message + b"!"),
    }
