"""Note the work trees when an agent starts, and at each stop review its own work since."""

import time
from collections.abc import Callable
from pathlib import Path

from twinhook import locate
from twinhook.change.change import Change, CommitInChange
from twinhook.change.findings import AffectedTwin, Finding, Gaps, TestsNotTried, TreeNeedsAttention
from twinhook.change.policy import for_agent
from twinhook.change.registries import read_registries
from twinhook.change.result import ReviewResult
from twinhook.change.review import commits_of, judge_branch
from twinhook.engine.engine import Engine
from twinhook.git import own_work, staged, trees, worktree
from twinhook.git.history import History
from twinhook.hooks import launcher
from twinhook.hooks.agents.clients import MOST_BLOCKS, TIME_LIMIT
from twinhook.hooks.agents.messages import AgentEvent, HookAnswer, brief, keep_working, let_stop
from twinhook.hooks.agents.sessions import AgentSession, SessionFile
from twinhook.reports.findings import waiver_line, worded
from twinhook.reports.markup import visible
from twinhook.workspace.copies import Snapshot
from twinhook.workspace.journal import require_no_mutation
from twinhook.workspace.state import State

_TIME_ALLOWED = TIME_LIMIT * 0.8
"""The rest is for cleaning up."""
_REJECTED = "twinhook has reviewed your work, and it is not finished."
_MEND = "Mend this, by making the tests and checks see the defects. Then finish again."
_HAS_GAPS = "twinhook has reviewed your work, and found changed code that no test defends."
_MEND_GAPS = "Add or extend a test for each gap that matters, and tell your user of the others. Then finish again."
_LAST_TRY = "If you cannot mend it, tell your user exactly what remains unproven."
_HANDED_OVER = f"twinhook: the agent has stopped with work that is still rejected after {MOST_BLOCKS} tries."
_PASS_ON = "Change nothing more. Pass this message on to your user, word for word, and then finish:"
_PAUSED = "twinhook: the agent waits for background tasks, so its work is not reviewed yet."
_RULES = """\
twinhook reviews your work whenever you finish, by running the tests with small defects put into the code.
- Each test that you add must be able to fail by an assertion, so assert exact results.
- Code that you change needs a test that defends it: one that fails if that code is wrong.
- Do not delete, skip or loosen tests to get a green run.
- A commit that claims a fix needs a test that fails without the fix.
To see the verdict sooner, run:  twinhook review"""


class AgentGate:
    """Answers one call of an agent's hook."""

    def __init__(self, event: AgentEvent, client: str) -> None:
        found = list(filter(None, map(locate.work_tree, event.folders))) or [staged.work_tree(event.folders[0])]
        self._event = event
        self._home = worktree.outermost(found[0])
        self._roots = [tree for root in dict.fromkeys(found) for tree in worktree.with_submodules(root)]
        self._file = SessionFile(self._home, client, event.session)
        self._deadline = time.monotonic() + _TIME_ALLOWED

    def start(self) -> HookAnswer:
        """A session that is resumed or compacted starts again under its old id, and still answers for all its work."""
        self._file.forget_old_ones()
        if not (self._event.session and self._file.read()):
            self._file.write(AgentSession(int(time.time()), {str(root): _all_work(root) for root in self._roots}))
        return brief(self._event, _RULES)

    def stop(self) -> HookAnswer:
        """Review each work tree that the agent has started or stopped in, and their submodules."""
        session = self._file.read() or self._from_head()
        for root in self._roots:
            session.starts.setdefault(str(root), None)
        if self._is_pause(session):
            answer = let_stop(_PAUSED)
        else:
            present = [root for root in session.starts if locate.git_dir(Path(root))]
            answer = self._answer(session, {root: _all_work(Path(root)) for root in present})
        session.background_commands = self._event.background_commands
        self._file.write(session)
        return answer

    def _from_head(self) -> AgentSession:
        """With no start on record, all uncommitted work counts as the agent's."""
        session = AgentSession(int(time.time()), {})
        for root in self._roots:
            head = worktree.head(root)
            session.starts[str(root)] = Snapshot(head or trees.empty(root), head)
        return session

    def _is_pause(self, session: AgentSession) -> bool:
        """A command excuses only one stop, or a server that runs all day would turn the gate off."""
        return self._event.awaits_agents or bool(self._event.background_commands - session.background_commands)

    def _answer(self, session: AgentSession, now: dict[str, Snapshot]) -> HookAnswer:
        if now == session.settled:
            session.blocks = 0
            return let_stop(session.unmended if self._event.reaches_user else "")
        results = {root: self._review(session, Path(root), work) for root, work in now.items()}
        faults = self._by_tree(results, _faults)
        if faults and session.blocks < MOST_BLOCKS:
            session.blocks += 1
            ending = f"{_MEND} {_LAST_TRY}" if session.blocks == MOST_BLOCKS else _MEND
            return keep_working(self._event, f"{_REJECTED}\n\n{faults}\n\n{ending}")
        gaps = {f"{root} {each.defect.file} {each.function}" for root, own in results.items() for each in own.gaps}
        if not (faults or session.is_mending_gaps or gaps <= session.known_gaps):
            session.is_mending_gaps, session.known_gaps = True, session.known_gaps | gaps
            return keep_working(self._event, f"{_HAS_GAPS}\n\n{self._by_tree(results, _gaps)}\n\n{_MEND_GAPS}")
        session.blocks, session.settled, session.is_mending_gaps = 0, now, False
        session.unmended = visible(f"{_HANDED_OVER}\n\n{faults}") if faults else ""
        news = [line for result in results.values() for line in _for_user(result) if line not in session.told]
        session.told += news
        message = "\n\n".join(filter(None, ["\n".join(news), session.unmended]))
        if news and not (faults or self._event.reaches_user):
            return keep_working(self._event, f"{_PASS_ON}\n\n{message}")
        return let_stop(message)

    def _by_tree(self, results: dict[str, ReviewResult], texts: Callable[[ReviewResult], list[str]]) -> str:
        """Join the texts of all results. Their paths are relative, so with several work trees each is named."""
        parts = []
        for root, result in results.items():
            if found := texts(result):
                parts += [f"In {root}:", *found] if len(results) > 1 else found
        return "\n\n".join(parts)

    def _review(self, session: AgentSession, root: Path, now: Snapshot) -> ReviewResult:
        before, commits = _own_work(session, root, now.head)
        if not (commits or trees.changed(root, before.tree, now.tree)):
            return ReviewResult(before.tree)
        # A linked worktree or a submodule seldom has an environment of its own.
        is_of_home = staged.common_folder(worktree.outermost(root)) == staged.common_folder(self._home)
        with launcher.environment_of(root, self._home if is_of_home else root), Engine(root) as engine:
            change = Change(root, before, now, read_registries(engine, before, now), commits)
            return judge_branch(change, for_agent(max(self._deadline - time.monotonic(), 0)), engine)


def _all_work(root: Path) -> Snapshot:
    require_no_mutation(State.of(root))
    return Snapshot(trees.of_work_tree(root), worktree.head(root))


def _own_work(session: AgentSession, root: Path, head: str | None) -> tuple[Snapshot, tuple[CommitInChange, ...]]:
    """Give what a work tree would hold without the agent's own work, and the commits that the agent made."""
    start = session.starts[str(root)] or Snapshot(trees.empty(root), None)
    if head is None or head == start.head:
        return start, ()
    known = [each.head for each in session.starts.values() if each and each.head]
    arrived = own_work.arrivals(root, head, session.began, known)
    if arrived.built_on and (start.head is None or own_work.has_switched(root, start.head, head)):
        # Only what was uncommitted at the start comes along to another branch.
        tip = arrived.built_on[0]
        start = Snapshot(trees.carried(root, start.tree, start.head or trees.empty(root), tip), tip)
    own = own_work.new_patches(root, start.head, head).intersection(arrived.own) if start.head else set(arrived.own)
    history = History(root)
    messages = {id: message for id, message in history.messages(head, start.head, session.began).items() if id in own}
    before = own_work.without_own_work(root, start.tree, start.head, arrived)
    return Snapshot(before, start.head), commits_of(history, messages)


def _faults(result: ReviewResult) -> list[str]:
    return [worded(finding).text for finding in result.errors if _is_agents_to_mend(finding)]


def _gaps(result: ReviewResult) -> list[str]:
    return [worded(finding).text for finding in result.of_kind(Gaps) if finding.gaps]


def _is_agents_to_mend(finding: Finding) -> bool:
    """Tests that cannot be started at all, and a tree that needs attention, are for the user."""
    return not isinstance(finding, TestsNotTried | TreeNeedsAttention)


def _for_user(result: ReviewResult) -> list[str]:
    waivers = [f"twinhook: new waiver: {waiver_line(waiver)}" for waiver in result.waivers]
    others = [finding for finding in result.errors if not _is_agents_to_mend(finding)]
    # A twin's report holds its time, which would make it news at every stop.
    texts = [_gist(finding) for finding in (*others, *result.warnings)]
    return [visible(line) for line in (*waivers, *(f"twinhook: {text}" for text in texts))]


def _gist(finding: Finding) -> str:
    text = worded(finding).text
    return text.rpartition("\n")[2] if isinstance(finding, AffectedTwin) else text
