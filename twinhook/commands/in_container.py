"""Find the commands that start a container by themselves, and say how to leave that to twinhook.

Such a container would hold the user's tree or no probe, and the fence keeps a control away from the engine.
"""

from twinhook.commands.resolve import Resolved
from twinhook.languages.shell.calls import spelled
from twinhook.registry.yaml_style import YamlStyle
from twinhook.tools.containers import ContainerCall, container_call


def own_container(resolved: Resolved) -> ContainerCall | None:
    """Give the call by which a command runs its checks in a container, unless it also starts a test runner here."""
    # A runner that stands among the words of the container's call decides nothing, as far as can be told.
    if any(call.decides and call.tool in resolved.runners for call in resolved.calls):
        return None
    return next(filter(None, (container_call(call.words) for call in resolved.calls)), None)


def entry_for(call: ContainerCall) -> dict[str, object]:
    """Give the control that does the same. What the call does not show is in capitals."""
    container = {"image": call.image or "IMAGE", **({"path": call.path} if call.path else {})}
    return {"run": spelled(call.command) or "COMMAND", "container": container}


def what_to_write(call: ContainerCall) -> str:
    return YamlStyle().flow(entry_for(call))
