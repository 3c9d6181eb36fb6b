"""Carries lines both ways, and shuts down in order.

Each direction is a blocking loop in a worker thread: a message costs no trip through the event loop, and the client's
descriptors are never made non-blocking. The event loop only supervises.
"""

import signal
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO

import anyio

from ..core import limits
from ..core.events import Outcome
from ..descriptors import reads_of, write_all
from .engine import Engine
from .exchange import Exchange

_GRACE_S = 2
_GRACE_FOR_ANSWERS_S = 60


def relay(engine: Engine, exchange: Exchange) -> Outcome:
    """Returns once the engine has gone and all that it wrote has been passed on."""
    return anyio.run(_Relay(engine, exchange).run)


class _Relay:
    def __init__(self, engine: Engine, exchange: Exchange) -> None:
        self._engine = engine
        self._exchange = exchange
        self._was_signalled = self._was_stopped = False

    async def run(self) -> Outcome:
        self._delivered = anyio.Event()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._pass_on_signals)
            tasks.start_soon(self._carry_requests)
            tasks.start_soon(self._carry_answers)
            await _in_thread(self._engine.process.wait)
            self._engine.kill()  # a child of its own may still hold the pipe
            with anyio.move_on_after(_GRACE_S if self._was_signalled else _GRACE_FOR_ANSWERS_S):
                await self._delivered.wait()
            tasks.cancel_scope.cancel()
        return "aborted" if self._was_signalled else "error" if self._engine.status and not self._was_stopped else "ok"

    async def _carry_requests(self) -> None:
        engine_in = self._engine.process.stdin
        assert engine_in
        await _in_thread(lambda: _pump(0, engine_in.fileno(), self._exchange.from_client))
        engine_in.close()
        with anyio.move_on_after(_GRACE_FOR_ANSWERS_S):
            while self._exchange.unanswered and not self._delivered.is_set():
                await anyio.sleep(0.05)
        await anyio.sleep(_GRACE_S)
        await self._stop(signal.SIGTERM)

    async def _carry_answers(self) -> None:
        engine_out = self._engine.process.stdout
        assert engine_out
        await _in_thread(lambda: _pump(engine_out.fileno(), 1, self._exchange.from_engine))
        self._delivered.set()
        await anyio.sleep(_GRACE_S)
        await self._stop(signal.SIGTERM)

    async def _pass_on_signals(self) -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
            number = await anext(signals)
            self._was_signalled = True
            await self._stop(number)
            await anyio.sleep_forever()

    async def _stop(self, number: int) -> None:
        self._was_stopped = True
        self._engine.send(number)
        await anyio.sleep(_GRACE_S)
        self._engine.send(signal.SIGKILL)


async def _in_thread(work: Callable[[], object]) -> None:
    await anyio.to_thread.run_sync(work, abandon_on_cancel=True)


def _pump(source: int, sink: int, look: Callable[[bytes], bytes]) -> None:
    """Until either end closes. A line past the limit is passed on in pieces, unseen."""
    line, is_too_long = bytearray(), False

    def pass_on() -> None:
        message = bytes(line)
        line.clear()
        with suppress(Exception):  # a fault of ours must not cost the game a message
            message = message if is_too_long else look(message)
        write_all(sink, message)

    with suppress(OSError):
        for data in reads_of(source):
            for piece in BytesIO(data):
                line += piece
                is_too_long = is_too_long or len(line) > limits.LINE_BYTES
                if is_too_long or piece.endswith(b"\n"):
                    pass_on()
                is_too_long = is_too_long and not piece.endswith(b"\n")
        pass_on()
