"""The options that write evidence and reports. A format's module is imported only when it is asked for.

`@reporting.of_runs` or `@reporting.of_fixes` on a command gives it one argument, `reports`, already checked.
"""

import functools
import itertools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from twinhook.cli import destinations
from twinhook.errors import UsageError
from twinhook.evidence.ledger import Ledger, LedgerError, Record
from twinhook.registry.model import Registry
from twinhook.reports import markdown
from twinhook.reports.text import printable
from twinhook.verdict.fix import FixResult
from twinhook.verdict.twin import RunResult
from twinhook.workspace.state import State

if TYPE_CHECKING:
    from twinhook.change.result import ReviewResult
    from twinhook.evidence.format import Manifest, Source
    from twinhook.verdict.audit import AuditResult

_Command = Callable[..., int]

_OPTIONS = {
    "out": ("DIR", "Write manifest.json and summary.md into this folder."),
    "sign": ("KEY", "Sign the manifest with this SSH key."),
    "junit": ("FILE", "Write JUnit XML, one test case a mutation."),
    "sarif": ("FILE", "Write SARIF, with each survivor at its line."),
    "html": ("FILE", "Write one self-contained page."),
    "code_quality": ("FILE", "Write GitLab's Code Quality report."),
}
_STEP_SUMMARY_LIMIT = 1 << 20
_RUNS_SHOWN = 20


@dataclass(frozen=True)
class Reports:
    """The reports that a command line asks for."""

    out: Path | None = None
    sign: Path | None = None
    junit: Path | None = None
    sarif: Path | None = None
    html: Path | None = None
    code_quality: Path | None = None

    def check(self) -> None:
        if self.sign and not self.out:
            raise UsageError("--sign signs a manifest. Add --out DIR.")
        files = [
            (_flag(name), path) for name in ("junit", "sarif", "html", "code_quality") if (path := getattr(self, name))
        ]
        files += [("--out", self.out / name) for name in ("manifest.json", "summary.md") if self.out]
        for option, path in files:
            destinations.check(option, path)
        for (option, path), (other, same) in itertools.permutations(files, 2):
            if same.resolve().is_relative_to(path.resolve()):
                raise UsageError(f"{option} and {other} both need {path}. Give each a place of its own.")
        if self.out:
            from twinhook.evidence.signature import beside

            destinations.require_untracked("--out", beside(self.out / "manifest.json"))
            destinations.check_replaceable(self.out / "manifest.json", "twinhook-manifest")
            destinations.check_replaceable(self.out / "summary.md", markdown.TITLE)
        if self.sign:
            from twinhook.evidence import signature

            signature.sign("a test", self.sign)

    def write_run(
        self, result: RunResult, registry: Registry, manifest: "Manifest | None", source: "Source | None" = None
    ) -> None:
        self._write_evidence(manifest, markdown.of_run)
        if self.junit:
            from twinhook.reports import junit

            destinations.write("--junit", self.junit, junit.render(result))
        if self.sarif:
            from twinhook.reports import sarif

            destinations.write("--sarif", self.sarif, sarif.render(result, registry.controls))
        if self.html:
            destinations.write("--html", self.html, _page(result, registry, source))
        _append_step_summary(markdown.of_run(result))

    def write_fix(self, result: FixResult, root: Path | None = None) -> None:
        """`root` is the project's folder."""
        if self.out:
            from twinhook.evidence import manifest

            self._write_evidence(manifest.of_fix(result, root), markdown.of_fix)
        _append_step_summary(markdown.of_fix(result))

    def write_review(self, result: "ReviewResult", named: Registry | None) -> None:
        """`named` is the registry, if the user has named one."""
        from twinhook.change.review import whole_registry
        from twinhook.evidence import format, manifest
        from twinhook.evidence.portable import Portable
        from twinhook.reports import annotations, junit, review, sarif

        twins = RunResult(result.twins)
        if self.out or self.html:
            registry = named or whole_registry(Path.cwd())
            source = manifest.source(registry)
            made = manifest.of_run(twins, registry, source, format.Selection(since=result.base), {})
            self._write_evidence(made, lambda _: review.as_summary(result, Portable(registry.root).text))
            if self.html:
                destinations.write("--html", self.html, _page(twins, registry, source, result))
        if self.junit:
            destinations.write("--junit", self.junit, junit.render(twins, list(annotations.annotations(result))))
        if self.sarif:
            destinations.write(
                "--sarif", self.sarif, sarif.of_notes(list(annotations.annotations(result)), review.TITLES)
            )
        if self.code_quality:
            destinations.write("--code-quality", self.code_quality, annotations.for_gitlab(result))
        _append_step_summary(review.as_markdown(result))

    def write_audit(
        self, result: "AuditResult", root: Path, manifest: "Manifest | None", source: "Source | None"
    ) -> None:
        from twinhook.reports import audit

        self._write_evidence(manifest, audit.as_markdown)
        if self.junit:
            from twinhook.reports import junit

            destinations.write(
                "--junit", self.junit, junit.render(RunResult(()), list(audit.annotations(result)), "audit")
            )
        if self.sarif:
            from twinhook.reports import sarif

            destinations.write("--sarif", self.sarif, sarif.of_notes(list(audit.annotations(result)), audit.TITLES))
        if self.html:
            from twinhook.reports import audit_page

            destinations.write("--html", self.html, audit_page.render(result, root, source))
        _append_step_summary(audit.as_markdown(result))

    def _write_evidence(self, manifest: "Manifest | None", summarise: Callable[[Any], Iterator[str]]) -> None:
        if not (self.out and manifest):
            return
        from twinhook.evidence import manifest as manifests
        from twinhook.evidence import signature

        path = self.out / "manifest.json"
        # From the manifest's own facts, which name no machine.
        summary = (
            *summarise(manifests.derive(manifest)),
            *markdown.of_evidence(manifest.limits, manifest.decision_digest),
        )
        destinations.write("--out", path, manifests.text(manifest))
        destinations.write("--out", self.out / "summary.md", "".join(summary))
        signed = signature.sign(manifest.artifact_digest, self.sign) if self.sign else None
        destinations.write("--out", signature.beside(path), signed)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _taking(*names: str) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        @functools.wraps(command)
        def gathered(**arguments: Any) -> int:
            reports = Reports(**{name: arguments.pop(name) for name in names})
            reports.check()
            return command(reports=reports, **arguments)

        for name in reversed(names):
            metavar, help = _OPTIONS[name]
            click.option(_flag(name), metavar=metavar, type=click.Path(path_type=Path), help=help)(gathered)
        return gathered

    return decorate


of_runs = _taking("out", "sign", "junit", "sarif", "html")
of_reviews = _taking(*(field.name for field in fields(Reports)))
of_fixes = _taking("out", "sign")


def history(registry: Registry, most: int) -> dict[str, list[Record]]:
    """Each twin's latest records, newest first. A report can do without them."""
    try:
        with Ledger(State.of(registry.root).ledger) as ledger:
            return {control.id: ledger.history(control, most) for control in registry.twinned}
    except LedgerError:
        return {}


def _page(result: RunResult, registry: Registry, source: "Source | None", review: "ReviewResult | None" = None) -> str:
    from twinhook.commands.coverage import coverage
    from twinhook.reports import html
    from twinhook.workspace.files import reader

    records = history(registry, _RUNS_SHOWN)
    covered = coverage(registry, reader(registry.root), {id: past[0].verdict for id, past in records.items() if past})
    return html.render(result, covered, records, registry.root, source, review)


def _append_step_summary(pieces: Iterator[str]) -> None:
    """Add as much as still fits to GitHub's step summary. GitHub drops a summary that is over its limit."""
    if name := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(name, "ab") as stream:
                room = _STEP_SUMMARY_LIMIT - os.fstat(stream.fileno()).st_size - 1
                if fitting := markdown.within(pieces, room):
                    stream.write(f"\n{fitting}".encode(errors="backslashreplace"))
        except OSError as error:
            click.echo(printable(f"No step summary: cannot write {name}: {error.strerror}."), err=True)
