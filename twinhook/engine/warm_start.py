"""Decide whether a run can start from a warm server, and start that server."""

from dataclasses import replace

from twinhook.engine.place import Place
from twinhook.engine.worker import Worker
from twinhook.languages import language_of
from twinhook.languages.shell.calls import plain_words
from twinhook.mutations.changes import Changes
from twinhook.process.fork_server import ForkServer
from twinhook.process.group import Spawn, spawn
from twinhook.process.relay_server import RelayServer
from twinhook.process.start import Start
from twinhook.registry.model import Control
from twinhook.tools.launch import ServerSettings
from twinhook.tools.tool import Runner


def warm_up(worker: Worker[Place], control: Control, runner: type[Runner]) -> bool:
    """Start a control's server on a worker, without waiting for it. Gives False if it can have none."""
    command = _server_command(worker, control, runner)
    if command:
        worker.warm_server.start(command, RelayServer if runner.relay_server else ForkServer)
    return command is not None


def cheapest_spawn(worker: Worker[Place], control: Control, runner: type[Runner], changes: Changes = ()) -> Spawn:
    """Give the way to start a run of these changes: from the server if it would see them, and else cold."""
    # A server has read its settings already, and any file but code may be one of them. It also knows which files exist.
    languages = (language_of(change.path) for change in changes)
    is_only_code = all(language and language.name == runner.language for language in languages)
    has_same_files = all(change.before and change.after for change in changes)
    return worker.warm_server.wait() if is_only_code and has_same_files and warm_up(worker, control, runner) else spawn


def _server_command(worker: Worker[Place], control: Control, runner: type[Runner]) -> Start | None:
    # What `setup` builds or starts may be what the runner loads as it starts.
    if control.setup or not worker.backend(control).starts_warm:
        return None
    if runner.relay_server:  # A warm run needs another amount of memory than the cold one that `memory` is set for.
        return None if control.memory else worker.start(control, runner.relay_server, scratch=worker.root)
    words = plain_words(control.run or ())
    if not words:
        return None
    cold = worker.start(control, words, scratch=worker.root)
    settings = ServerSettings(worker.root, worker.session.root, worker.place.warm_cache)
    argv = runner.fork_server(words, cold.cwd, cold.env, settings)
    return replace(cold, argv=argv) if argv else None
