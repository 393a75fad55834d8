"""Note the work tree when an agent starts, and at each stop review what has changed since."""

import time

from twinhook.change.change import Change
from twinhook.change.findings import AffectedTwin, Finding, TestsNotTried, TreeNeedsAttention
from twinhook.change.policy import for_agent
from twinhook.change.registries import read_registries
from twinhook.change.result import ReviewResult
from twinhook.change.review import commits_of, judge_branch, whole_work_tree
from twinhook.engine.engine import Engine
from twinhook.git import trees, worktree
from twinhook.git.history import History
from twinhook.hooks.agents.clients import MOST_BLOCKS, TIME_LIMIT
from twinhook.hooks.agents.messages import AgentEvent, keep_working, let_stop
from twinhook.hooks.agents.sessions import AgentSession, SessionFile
from twinhook.reports.findings import waiver_line, worded
from twinhook.reports.markup import visible
from twinhook.workspace.copies import Snapshot

_TIME_ALLOWED = TIME_LIMIT * 0.8
"""The rest is for cleaning up."""
_REJECTED = "twinhook has reviewed your work, and it is not finished."
_MEND = "Mend this, by making the tests and checks see the defects. Then finish again."
_LAST_TRY = "If you cannot mend it, tell your user exactly what remains unproven."
_HANDED_OVER = f"twinhook: the agent has stopped with work that is still rejected after {MOST_BLOCKS} tries."
_PASS_ON = "Change nothing more. Pass this message on to your user, word for word, and then finish:"


class AgentGate:
    """Answers one call of an agent's hook."""

    def __init__(self, engine: Engine, event: AgentEvent, client: str) -> None:
        self._engine = engine
        self._root = engine.root
        self._event = event
        self._file = SessionFile(engine.state, client, event.session)

    def start(self) -> dict[str, str]:
        """A session that is resumed or compacted starts again under its old id, and still answers for all its work."""
        self._file.forget_old_ones()
        if not (self._event.session and self._file.read()):
            self._file.write(AgentSession(whole_work_tree(self._engine), worktree.head(self._root), int(time.time())))
        return {}

    def stop(self) -> dict[str, str]:
        session = self._file.read() or self._from_head()
        answer = self._answer(session, Snapshot(whole_work_tree(self._engine), worktree.head(self._root)))
        self._file.write(session)
        return answer

    def _from_head(self) -> AgentSession:
        """With no start on record, all uncommitted work counts as the agent's."""
        head = worktree.head(self._root)
        return AgentSession(head or trees.empty(self._root), head, int(time.time()))

    def _answer(self, session: AgentSession, now: Snapshot) -> dict[str, str]:
        if (now.tree, now.head) == session.settled:
            session.blocks = 0
            return let_stop(session.unmended if self._event.reaches_user else "")
        result = self._review(session, now)
        faults = "\n\n".join(worded(finding).text for finding in result.errors if _is_agents_to_mend(finding))
        if faults and session.blocks < MOST_BLOCKS:
            session.blocks += 1
            ending = f"{_MEND} {_LAST_TRY}" if session.blocks == MOST_BLOCKS else _MEND
            return keep_working(self._event, f"{_REJECTED}\n\n{faults}\n\n{ending}")
        session.blocks, session.settled = 0, (now.tree, now.head)
        session.unmended = visible(f"{_HANDED_OVER}\n\n{faults}") if faults else ""
        news = [line for line in _for_user(result) if line not in session.told]
        session.told += news
        message = "\n\n".join(filter(None, ["\n".join(news), session.unmended]))
        if news and not (faults or self._event.reaches_user):
            return keep_working(self._event, f"{_PASS_ON}\n\n{message}")
        return let_stop(message)

    def _review(self, session: AgentSession, now: Snapshot) -> ReviewResult:
        before, history = Snapshot(session.tree, session.head), History(self._root)
        # By their dates, commits that a pull or another branch has brought are not the agent's.
        is_moved = now.head and now.head != session.head
        commits = commits_of(history, history.messages(str(now.head), session.head, session.began) if is_moved else {})
        if not (commits or trees.changed(self._root, before.tree, now.tree)):
            return ReviewResult(session.tree)
        change = Change(self._root, before, now, read_registries(self._engine, before, now), commits)
        return judge_branch(change, for_agent(_TIME_ALLOWED), self._engine)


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
