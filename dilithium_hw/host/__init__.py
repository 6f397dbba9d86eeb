"""Software that talks to a core.

with Client(simulate()) as client:
    keys = client.keygen("ML-DSA-65")
    signed = client.sign("ML-DSA-65", keys.secret_key, b"message")
"""

from .client import HELD, Client
from .errors import (
    BadKeyError,
    BadLengthError,
    CoreError,
    NoKeyError,
    SelfTestError,
    UnsupportedError,
)
from .keys import PublicKey
from .packets import beat, to_beats
from .simulation import simulate
from .slots import Slot
from .transport import (
    AlertError,
    HangError,
    NoEntropyError,
    ProtocolError,
    Response,
    Transport,
    TransportError,
    UnknownOutcomeError,
    UnreachableError,
    command_word,
)
from .uart import LinkError, SerialTransport

__all__ = [
    "HELD",
    "AlertError",
    "BadKeyError",
    "BadLengthError",
    "Client",
    "CoreError",
    "HangError",
    "LinkError",
    "NoEntropyError",
    "NoKeyError",
    "ProtocolError",
    "PublicKey",
    "Response",
    "SelfTestError",
    "SerialTransport",
    "Slot",
    "Transport",
    "TransportError",
    "UnknownOutcomeError",
    "UnreachableError",
    "UnsupportedError",
    "beat",
    "command_word",
    "simulate",
    "to_beats",
]
