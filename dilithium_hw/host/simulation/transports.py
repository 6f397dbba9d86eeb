"""The two simulators as transports. Each takes a `Core`, or the `Configuration` of one."""

import io
import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from amaranth.sim import Simulator, SimulatorContext

from ...core import Configuration
from ...protocol import WIPE_LIMIT
from ...tools.writing import Output, open_output
from ..testbench import run_command
from ..transport import Field, Response, Transport, TransportError
from .cores import make_core
from .harness import Harness


class CxxrtlTransport(Transport):
    """A core compiled to machine code, on first use. After a hang or a broken rule it is reset.

    A hardened core's entropy is seeded by the operating system. `harness.reset()` ends its alert.
    """

    def __init__(
        self, core: Any, *, waveform: str | Path | None = None, patience: int | None = None
    ) -> None:
        self.configuration = core if isinstance(core, Configuration) else core.configuration
        #: The same simulation at the level of its ports and signals.
        self.harness = Harness(core, waveform=waveform)
        self.harness.offer_entropy(seed=secrets.randbits(32))
        self._patience = patience

    def execute(self, command: int, fields: Sequence[Field]) -> Response:
        if self.harness.busy:
            self.harness.reset()
        return self.harness.execute(command, fields, patience=self._patience)

    def zeroize(self) -> None:
        self.harness.zeroize()
        self.harness.wait_idle()

    def close(self) -> None:
        self.harness.close()


class AmaranthTransport(Transport):
    """A core in Amaranth's own simulator, which needs no compiler and is far slower.

    After a hang or a broken rule it is reset, and its waveform ends there.
    """

    def __init__(
        self, core: Any, *, waveform: str | Path | None = None, patience: int | None = None
    ) -> None:
        self._core = make_core(core) if isinstance(core, Configuration) else core
        self.configuration = self._core.configuration
        self._patience = patience
        self._request: tuple[int, Sequence[Field]] | None = None
        self._outcome: Response | BaseException | None = None
        self._zeroizing = False
        self._simulator = Simulator(self._core)
        self._simulator.add_clock(1e-8)
        self._simulator.add_testbench(self._serve)
        self._waveform = ExitStack()
        if waveform is not None:
            file = io.TextIOWrapper(open_output(Output(Path(waveform), secret=True)), "utf-8")
            self._waveform.enter_context(file)
            self._waveform.enter_context(self._simulator.write_vcd(file))
        self._simulator.advance()  # Python warns of a test bench that is never started.

    def execute(self, command: int, fields: Sequence[Field]) -> Response:
        self._request, self._outcome = (command, fields), None
        try:
            while self._outcome is None:
                self._simulator.advance()
        except BaseException:
            self._waveform.close()
            self._request = None
            self._simulator.reset()
            self._simulator.advance()
            raise
        if isinstance(self._outcome, BaseException):
            raise self._outcome
        return self._outcome

    def zeroize(self) -> None:
        self._zeroizing = True
        while self._zeroizing:
            self._simulator.advance()

    def close(self) -> None:
        self._waveform.close()

    async def _serve(self, ctx: SimulatorContext) -> None:
        while True:
            if self._zeroizing:
                ctx.set(self._core.zeroize, 1)
                await ctx.tick()
                ctx.set(self._core.zeroize, 0)
                await ctx.tick().repeat(WIPE_LIMIT)
                self._zeroizing = False
            if self._request is not None:
                (command, fields), self._request = self._request, None
                try:
                    self._outcome = await run_command(
                        ctx, self._core, command, fields, patience=self._patience
                    )
                except (Exception, KeyboardInterrupt) as error:
                    # A field's stream that raises leaves the core idle, with its key.
                    if isinstance(error, TransportError) or not ctx.get(self._core.cmd.ready):
                        raise
                    self._outcome = error
            await ctx.tick()
