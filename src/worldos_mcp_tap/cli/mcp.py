"""`worldos-tap mcp [--publish] -- ENGINE…`"""

import os
import signal
from typing import NoReturn

from ..mcp_proxy.engine import Engine
from ..pipe.stderr import say
from ..settings import SettingError, Settings, shipped_text
from . import Refusal
from .options import ALL_SETTINGS, Parser, split_at_dashes


def run(arguments: list[str]) -> int:
    parser = Parser("mcp", ALL_SETTINGS, "worldos-tap mcp [--publish] [SETTING ...] -- ENGINE ...")
    parser.add_argument("--publish", action="store_true", help="write each call to the sidecar, unless a pipe does")
    own, command = split_at_dashes(arguments)
    if not command or not command[0]:
        parser.parse_known_args(own)  # for --help
        raise Refusal("give the engine's command after two dashes: worldos-tap mcp -- python engine.py")
    try:
        options = parser.parse_args(own)
        settings: Settings | None = parser.settings(options)
    except SettingError as error:
        say(f"{error}; running the engine with no proxy")  # a game with no engine would be a broken game
        settings = None
    try:
        if not settings or not settings.enabled:
            _become(command)
        engine = Engine(command)
    except OSError as error:
        say(f"cannot start the engine {command[0]}: {error.strerror}")
        return 127 if isinstance(error, FileNotFoundError) else 126
    return _stand_before(engine, settings, options.publish)


def _become(command: list[str]) -> NoReturn:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the engine would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.execvp(command[0], command)


def _stand_before(engine: Engine, settings: Settings, publish: bool) -> int:
    # Imported only now, while the engine starts: a CLI may begin its turn without a slow server.
    from ..mcp_proxy.exchange import Exchange
    from ..mcp_proxy.relay import relay
    from ..pipe.publisher import Publisher

    rules = settings.rules()
    publisher = Publisher(rules, settings.beat, settings.state_dir, is_pipe=False) if publish else None
    exchange = Exchange(rules, shipped_text("contract.md").strip(), publisher.publish if publisher else None)
    outcome = relay(engine, exchange)
    with exchange.lock:
        if publisher:
            publisher.finish(outcome)
        os._exit(engine.status)  # a thread may still be blocked on the client's stdin
