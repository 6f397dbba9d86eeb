"""A stand-in for a hardened core that has detected a fault."""

from dilithium_hw.core import Configuration
from dilithium_hw.host import Response, Transport
from dilithium_hw.protocol import Status


class Faulted(Transport):
    identity = "a faulted board"

    def __init__(self, status=Status.BAD_KEY):
        self.configuration = Configuration.parse(profile="hardened", slots=1).with_recover()
        self.status = status

    def execute(self, command, fields):
        return Response(self.status, (), cycles=0, alert=True)
