"""Helpers for Amaranth test benches that drive a `Core`, or any component with streams.

    async def bench(ctx):
        command = command_word(Operation.HASH, Algorithm.SHA3_256)
        response = await run_command(ctx, core, command, [b"abc"])

Each waits on the clock of `domain`: a name or a `ClockDomain`, by default `sync`.
"""

import secrets
from collections.abc import Sequence
from typing import Any

from amaranth import ClockDomain, Const, Value
from amaranth.lib import stream as streams
from amaranth.sim import SimulatorContext

from ..protocol import ENTROPY_BITS, WIPE_LIMIT, Status
from .packets import is_last, sending, to_beats, to_fields
from .transport import Field, HangError, ProtocolError, Response, command_word, hang_limit

__all__ = ["command_word", "get", "put", "receive_field", "run_command", "send_field"]

Domain = str | ClockDomain


async def put(
    ctx: SimulatorContext, stream: streams.Interface, payload: Any, *, domain: Domain = "sync"
) -> None:
    """Offer a payload until it is taken. An integer stands for the bits of any shape."""
    ctx.set(Value.cast(stream.payload) if type(payload) is int else stream.payload, payload)
    ctx.set(stream.valid, 1)
    await ctx.tick(domain).until(stream.ready)
    ctx.set(stream.valid, 0)


async def get(ctx: SimulatorContext, stream: streams.Interface, *, domain: Domain = "sync") -> Any:
    """Wait for a payload and take it."""
    ctx.set(stream.ready, 1)
    (payload,) = await ctx.tick(domain).sample(stream.payload).until(stream.valid)
    ctx.set(stream.ready, 0)
    return payload


async def send_field(
    ctx: SimulatorContext, stream: streams.Interface, field: Field, *, domain: Domain = "sync"
) -> None:
    """Send one field as a packet of beats."""
    for bits in to_beats(field):
        await put(ctx, stream, bits, domain=domain)


async def receive_field(
    ctx: SimulatorContext, stream: streams.Interface, *, domain: Domain = "sync"
) -> bytes:
    """Take one packet of beats, and return its bytes."""
    beats: list[int] = []
    while not (beats and is_last(beats[-1])):
        beats.append((await get(ctx, stream, domain=domain)).as_bits())
    return to_fields(beats)[0]


async def run_command(
    ctx: SimulatorContext,
    core: Any,
    command: int,
    fields: Sequence[Field],
    *,
    patience: int | None = None,
    entropy: bool = True,
    domain: Domain = "sync",
) -> Response:
    """Run one command with no stalls, and wait for the wipe that follows it.

    `core` is anything with the ports of a `Core`. After `patience` cycles with no transfer
    this raises `HangError`; the default allows the longest legal command. A hardened core is
    given words from the operating system, unless `entropy` is false: the design then feeds it.
    """
    feeds = entropy and hasattr(core, "entropy")
    patience = hang_limit(command) if patience is None else patience
    await _until_idle(ctx, core, domain, accept=command)
    tick = ctx.tick(domain).sample(
        core.i.valid & core.i.ready,
        core.o.valid,
        Value.cast(core.o.payload),
        core.status.valid,
        Value.cast(core.status.payload),
        core.entropy.ready if feeds else Const(0),
    )
    ctx.set(core.o.ready, 1)
    ctx.set(core.status.ready, 1)
    with sending(fields) as beats:
        output = []
        cycles = quiet = 0
        taken, drawn, answered = True, feeds, False
        while not answered:
            if drawn:
                ctx.set(core.entropy.payload, secrets.randbits(ENTROPY_BITS))
                ctx.set(core.entropy.valid, 1)
            if taken:
                bits = next(beats, None)
                ctx.set(core.i.valid, bits is not None)
                ctx.set(Value.cast(core.i.payload), bits or 0)
            if quiet >= patience:
                raise HangError(f"the core hung: no transfer in {patience:,} cycles")
            _, _, taken, given, payload, answered, code, drawn = await tick
            if given:
                output.append(payload)
            cycles += 1
            quiet = 0 if taken or given else quiet + 1
        for handshake in (core.i.valid, core.o.ready, core.status.ready):
            ctx.set(handshake, 0)
        if feeds:
            ctx.set(core.entropy.valid, 0)
        wipe_cycles = await _until_idle(ctx, core, domain)
    if code not in (status.value for status in Status):
        raise ProtocolError(f"{code} is not a status code")
    alert = hasattr(core, "alert") and bool(ctx.get(core.alert))
    if alert and code != Status.OK.value:
        output.clear()
    return Response(Status(code), to_fields(output), cycles, wipe_cycles, alert)


async def _until_idle(
    ctx: SimulatorContext, core: Any, domain: Domain, accept: int | None = None
) -> int:
    """Count the cycles until `cmd.ready`, offering the command `accept` meanwhile, if any."""
    ctx.set(Value.cast(core.cmd.payload), accept or 0)
    ctx.set(core.cmd.valid, accept is not None)
    for cycles in range(WIPE_LIMIT + 1):
        _, _, ready = await ctx.tick(domain).sample(core.cmd.ready)
        if ready:
            ctx.set(core.cmd.valid, 0)
            return cycles
    raise HangError(f"the core hung: not idle after {WIPE_LIMIT:,} cycles")
