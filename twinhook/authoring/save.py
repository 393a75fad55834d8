"""Put a proved proposal into the project: its patch first, so that the registry never names a missing file."""

import contextlib
from collections.abc import Iterator

from twinhook.authoring.proposal import Proposal
from twinhook.errors import UsageError
from twinhook.registry import writer
from twinhook.registry.model import Control, Registry
from twinhook.workspace import files


def add(registry: Registry, control: Control, proposal: Proposal) -> Registry:
    with _with_files(registry, control, proposal):
        return writer.add_mutation(registry, control.id, proposal.id, proposal.entry)


def replace_edit(registry: Registry, control: Control, proposal: Proposal) -> Registry:
    with _with_files(registry, control, proposal):
        return writer.set_edit(registry, control.id, proposal.id, proposal.entry)


@contextlib.contextmanager
def _with_files(registry: Registry, control: Control, proposal: Proposal) -> Iterator[None]:
    """If the registry cannot be changed, the files go back to what they were."""
    read = files.reader(registry.root)
    with contextlib.ExitStack() as undo:
        for name, blob in proposal.files(control).items():
            assert blob
            path, former = registry.root / name, read(name)
            try:
                files.write(path, blob, durable=True)
            except OSError as error:
                raise UsageError(f"Cannot write {name}: {error.strerror}. The registry was left as it is.") from None
            if former:
                undo.callback(files.write, path, former)
            else:
                undo.callback(path.unlink)
        yield
        undo.pop_all()
