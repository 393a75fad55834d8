"""Manifests of format 1, as twinhook 0.1.0 wrote them. Every later version must open them: never regenerate one."""

from pathlib import Path

import pytest

from twinhook.evidence.replay import replay


@pytest.mark.parametrize(("kind", "verdict"), [("run", "rejected"), ("fix", "verified")])
def test_a_manifest_of_format_1_still_replays(kind, verdict):
    found = replay(Path(__file__).parent / f"1/manifest-{kind}.json")
    assert (found.problems, found.result.verdict) == ((), verdict)
