"""Note the work tree when an agent starts, and at each stop review what has changed since."""

import time

from twinhook.engine.engine import Engine
from twinhook.errors import Exit
from twinhook.git import trees, worktree
from twinhook.git.history import History
from twinhook.hooks.agents.clients import MOST_BLOCKS, TIME_LIMIT
from twinhook.hooks.agents.messages import AgentEvent, keep_working, let_stop
from twinhook.hooks.agents.sessions import AgentSession, SessionFile
from twinhook.reports.findings import waiver_line
from twinhook.reports.markup import visible
from twinhook.review.branch import between, judge_branch, whole_work_tree
from twinhook.verdict.finding import Finding
from twinhook.verdict.review import ReviewResult
from twinhook.workspace.copies import Snapshot

_TIME_ALLOWED = TIME_LIMIT * 0.4
"""For the rules, and as much again for a second look at the base. The rest is for cleaning up."""
_REJECTED = "twinhook has reviewed your work, and it is not finished."
_MEND = "Mend this, by making the tests and checks see the defects. Then finish again."
_LAST_TRY = "If you cannot mend it, tell your user exactly what remains unproven."
_HANDED_OVER = f"twinhook: the agent has stopped with work that is still rejected after {MOST_BLOCKS} tries."
_PASS_ON = "Change nothing more. Pass this message on to your user, word for word, and then finish:"


class AgentGate:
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
        faults = "\n\n".join(finding.text for finding in result.errors if _is_agents_to_mend(finding))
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
        change = between(self._engine, Snapshot(session.tree, session.head), now)
        # By their dates, commits that a pull or another branch has brought are not the agent's.
        is_moved = now.head and now.head != session.head
        commits = History(self._root).messages(str(now.head), session.head, session.began) if is_moved else {}
        if not (change.paths or commits):
            return ReviewResult(session.tree)
        change.time_allowed = _TIME_ALLOWED
        change.last_moment = time.monotonic() + 2 * _TIME_ALLOWED
        return judge_branch(change, commits)


def _is_agents_to_mend(finding: Finding) -> bool:
    """Tests that cannot be started at all, and a tree that needs attention, are for the user."""
    return finding.rule != "tree" and (finding.rule, finding.exit) != ("added-tests", Exit.INCONCLUSIVE)


def _for_user(result: ReviewResult) -> list[str]:
    waivers = [f"twinhook: new waiver: {waiver_line(waiver)}" for waiver in result.waivers]
    others = [finding for finding in result.errors if not _is_agents_to_mend(finding)]
    # A twin's report holds its time, which would make it news at every stop.
    texts = [_gist(finding) for finding in (*others, *result.warnings)]
    return [visible(line) for line in (*waivers, *(f"twinhook: {text}" for text in texts))]


def _gist(finding: Finding) -> str:
    return finding.text.rpartition("\n")[2] if finding.rule == "twin" and finding.remarks else finding.text
