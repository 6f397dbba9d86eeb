"""The page's server in this process, with the oracle in the place of every core."""

import threading
from contextlib import contextmanager

from oracle import EVERYTHING, OracleTransport

from dilithium_hw.cli.device import family_core
from dilithium_hw.core import Configuration
from dilithium_hw.host import Client, UnreachableError
from dilithium_hw.host.page import Devices, PageServer, devices
from dilithium_hw.profiles import COMPACT

#: Seconds after which a wait means that a test has failed.
PATIENCE = 120

BOARDS = {
    "board": Configuration.parse(["ML-DSA-44", "ML-KEM-512"]).with_recover(),
    "signer": Configuration.parse(["ML-DSA-44"], ["sign", "hash"]),
    "verifier": Configuration.parse(["ML-DSA-44"], ["verify"]),
}


class Hold:
    """Stops one request until it is released."""

    def __init__(self):
        self._reached, self._released = threading.Event(), threading.Event()

    def stop(self):
        self.thread = threading.current_thread()
        self._reached.set()
        assert self._released.wait(PATIENCE)

    def wait(self):
        assert self._reached.wait(PATIENCE)

    def release(self):
        """Returns once the server has given its answer."""
        self.wait()
        self._released.set()
        self.thread.join(PATIENCE)
        assert not self.thread.is_alive()


class Cores:
    """`log` has each command's device, word and status."""

    def __init__(self):
        self.log, self._holds = [], {}

    def hold(self, point):
        """Stop the next "compile", or "command", or "chunk" of a message after its first."""
        self._holds[point] = hold = Hold()
        return hold

    def reach(self, point):
        if hold := self._holds.pop(point, None):
            hold.stop()

    def simulate(self, ps, profile):
        self.reach("compile")
        built = EVERYTHING if profile == COMPACT.name else family_core(ps, profile)
        return Client(Core(self, "simulator", built))

    def board(self, name, baud):
        if name not in BOARDS:
            raise UnreachableError(f"{name}: there is no such port")
        return Core(self, name, BOARDS[name])


class Identity(str):
    clock = 50_000_000


class Core(OracleTransport):
    def __init__(self, cores, name, configuration):
        super().__init__(configuration)
        self.cores, self.name, self.identity = cores, name, Identity(f"the {name}")

    def execute(self, command, fields):
        self.cores.reach("command")
        fields = [field if isinstance(field, bytes) else self._held(field) for field in fields]
        try:
            return super().execute(command, fields)
        finally:
            self.cores.log.append((self.name, *self.log[-1]))

    def _held(self, chunks):
        for n, chunk in enumerate(chunks):
            if n:
                self.cores.reach("chunk")
            yield chunk


@contextmanager
def serving(monkeypatch, profile=COMPACT):
    """A server that offers `BOARDS`, a port that is missing, and the simulator."""
    cores = Cores()
    monkeypatch.setattr(devices, "SerialTransport", cores.board)
    with PageServer(Devices(cores.simulate, [*BOARDS, "missing"], profile=profile)) as server:
        server.cores = cores
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
