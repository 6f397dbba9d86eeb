"""Many keys of each set on the simulated core, against `cryptography`. It is too long for CI.

    python tests/core/nightly.py [--keys 1000] [--profile NAME] [SET...]

The seeds are those of C2SP's accumulated vectors, and so is the digest printed for ML-DSA.
`cryptography` has neither ML-KEM-512 nor Round 3.
"""

import argparse
import hashlib

from cryptography.hazmat.primitives.asymmetric import mldsa, mlkem

from dilithium_hw.cli.device import family
from dilithium_hw.core import Configuration
from dilithium_hw.host import Client, simulate
from dilithium_hw.parameters import KemParameters, parameter_set
from dilithium_hw.profiles import PROFILES
from dilithium_hw.protocol import Operation

#: The profiles that have every operation.
SIGNERS = [name for name, profile in PROFILES.items() if Operation.SIGN in profile.operations]

PRIVATE_KEYS = {
    "ML-DSA-44": mldsa.MLDSA44PrivateKey,
    "ML-DSA-65": mldsa.MLDSA65PrivateKey,
    "ML-DSA-87": mldsa.MLDSA87PrivateKey,
    "ML-KEM-768": mlkem.MLKEM768PrivateKey,
    "ML-KEM-1024": mlkem.MLKEM1024PrivateKey,
}


class Disagreement(Exception):
    pass


def seeds(ps, count):
    stream = hashlib.shake_128().digest(count * ps.seed_size)
    return [stream[at : at + ps.seed_size] for at in range(0, len(stream), ps.seed_size)]


def check(client, ps, count):
    """Each side makes the same key, and takes what the other makes with it. Gives the digest."""
    digest = hashlib.shake_128()
    for seed in seeds(ps, count):

        def require(holds, what, seed=seed):
            if not holds:
                raise Disagreement(f"{ps.name}, seed {seed.hex()}: {what}")

        ours, theirs = client.keygen(ps, seed), PRIVATE_KEYS[ps.name].from_seed_bytes(seed)
        public = theirs.public_key()
        require(ours.public_key == public.public_bytes_raw(), "the public key")
        if isinstance(ps, KemParameters):
            sent = client.encaps(ps, ours.public_key, m=seed[:32])
            require(theirs.decapsulate(sent.ciphertext) == sent.shared_key, "our ciphertext")
            shared_key, ciphertext = public.encapsulate()
            received = client.decaps(ps, ours.secret_key, ciphertext)
            require(received.shared_key == shared_key, f"their ciphertext {ciphertext.hex()}")
            digest.update(ours.public_key + sent.ciphertext + sent.shared_key)
        else:
            signature = client.sign(ps, ours.secret_key, b"", deterministic=True).signature
            public.verify(signature, b"")
            other = theirs.sign(seed)
            require(client.verify(ps, ours.public_key, seed, other), f"their {other.hex()}")
            digest.update(ours.public_key + signature)
    return digest.hexdigest(32)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(PRIVATE_KEYS))
    parser.add_argument("--keys", type=int, help="default: 1,000, or 100 on the hardened profile")
    parser.add_argument("--profile", choices=SIGNERS, default="compact")
    args = parser.parse_args()
    if args.keys is None:  # Two copies take several times as long to simulate.
        args.keys = 100 if PROFILES[args.profile].masked else 1000
    if args.keys < 1 or not set(args.sets) <= set(PRIVATE_KEYS):
        parser.error(f"give at least one key, and sets from {', '.join(PRIVATE_KEYS)}")
    offered = [ps.name for ps in PROFILES[args.profile].sets if ps.name in PRIVATE_KEYS]
    for ps in map(parameter_set, args.sets or offered):
        names = [member.name for member in family(ps)]
        with Client(simulate(Configuration.parse(names, profile=args.profile))) as client:
            print(f"{ps.name}: {args.keys} keys agree; {check(client, ps, args.keys)}", flush=True)


if __name__ == "__main__":
    main()
