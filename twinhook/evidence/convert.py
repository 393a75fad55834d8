"""Lead from the facts in use to their stored form, and back. Each field is named, so a rename changes no file."""

from twinhook.evidence.format_1 import split_id
from twinhook.evidence.stored import (
    StoredAccepted,
    StoredCandidate,
    StoredExpect,
    StoredFixFacts,
    StoredFixPolicy,
    StoredFixRun,
    StoredIdParts,
    StoredObservation,
    StoredPassed,
    StoredProblem,
    StoredRefused,
    StoredSought,
    StoredStaleness,
    StoredTrial,
    StoredTwinFacts,
    StoredWorlds,
)
from twinhook.verdict.facts import (
    Accepted,
    Expect,
    MutationFacts,
    Observation,
    Passed,
    Problem,
    Refused,
    Sought,
    Staleness,
    TwinFacts,
)
from twinhook.verdict.fix import Candidate, FixFacts, FixPolicy, FixRun, Worlds
from twinhook.verdict.test_id import TestId


def store_twin(facts: TwinFacts) -> StoredTwinFacts:
    return StoredTwinFacts(
        control=facts.control,
        baseline=tuple(map(_store_observation, facts.baseline)),
        mutations=tuple(map(_store_mutation, facts.mutations)),
        neutrals=tuple(map(_store_mutation, facts.neutrals)),
        restored=tuple(map(_store_observation, facts.restored)),
        partial=facts.partial,
        isolation=facts.isolation,
        fenced=facts.fenced,
        seconds=facts.seconds,
        owner=facts.owner,
    )


def store_fix(facts: FixFacts) -> StoredFixFacts:
    return StoredFixFacts(
        worlds=StoredWorlds(facts.worlds.before, facts.worlds.after, facts.worlds.neutral, facts.worlds.neutral_reason),
        policy=_store_policy(facts.policy),
        commands=facts.commands,
        isolation=facts.isolation,
        fenced=facts.fenced,
        put_back=facts.put_back,
        candidates=tuple(map(_store_candidate, facts.candidates)),
        runs=tuple(map(_store_run, facts.runs)),
        source=facts.source,
        notes=facts.notes,
    )


def _store_policy(policy: FixPolicy) -> StoredFixPolicy:
    return StoredFixPolicy(
        attempts=policy.attempts,
        timeout=policy.timeout,
        raises=policy.raises,
        tests=policy.tests,
        base_tests=policy.base_tests,
        test_globs=policy.test_globs,
        expect=policy.expect,
    )


def _store_run(run: FixRun) -> StoredFixRun:
    return StoredFixRun(
        world=run.world,
        attempt=run.attempt,
        observation=_store_observation(run.observation),
        tests=tuple(map(str, run.tests)),
        suite=run.suite,
    )


def _store_mutation(mutant: MutationFacts) -> StoredTrial:
    return StoredTrial(
        id=mutant.id,
        why=mutant.why,
        expect=_store_expect(mutant.expect) if mutant.expect else None,
        stale=StoredStaleness(mutant.stale.reason, mutant.stale.message) if mutant.stale else None,
        observations=tuple(map(_store_observation, mutant.observations)),
        garbage=_store_observation(mutant.garbage) if mutant.garbage else None,
        hint=mutant.hint,
        diff=mutant.diff,
        file=mutant.file,
        line=mutant.line,
        mutated_tests=tuple(map(str, mutant.mutated_tests)),
        disturbed=mutant.disturbed,
        learnable=tuple(map(_store_expect, mutant.learnable)),
        accepted=StoredAccepted(gap.why, gap.until, gap.expired) if (gap := mutant.accepted) else None,
        owner=mutant.owner,
    )


def _store_expect(expect: Expect) -> StoredExpect:
    return StoredExpect(
        output=expect.output,
        matches=expect.matches,
        exit=expect.exit,
        test=expect.test,
        raises=expect.raises,
    )


def _store_observation(seen: Observation) -> StoredObservation:
    return StoredObservation(
        outcome=seen.outcome,
        exit=seen.exit,
        runner=seen.runner,
        direct=seen.direct,
        executed=seen.executed,
        problems=tuple(map(_store_problem, seen.problems)),
        found=tuple(StoredSought(each.text, each.regex) for each in seen.found),
        detail=seen.detail,
        passed=tuple(StoredPassed(str(test.id), test.seconds) for test in seen.passed),
        selection=tuple(map(str, seen.selection)),
        lines=seen.lines,
        seconds=seen.seconds,
        log=seen.log,
        stopped=seen.stopped,
        understood=seen.understood,
        escaped=seen.escaped,
        refused=StoredRefused(seen.refused.writes, seen.refused.connections) if seen.refused else None,
        skipped=tuple(map(str, seen.skipped)),
        given_up=tuple(StoredSought(each.text, each.regex) for each in seen.given_up),
    )


def _store_problem(problem: Problem) -> StoredProblem:
    return StoredProblem(
        id=str(problem.id),
        outcome=problem.outcome,
        kind=problem.kind,
        message=problem.message,
        raises=problem.raises,
        frames=problem.frames,
        certain=problem.certain,
        parts=_store_parts(problem.id),
    )


def _store_candidate(test: Candidate) -> StoredCandidate:
    return StoredCandidate(str(test.id), test.file, test.added, test.suite, _store_parts(test.id))


def _store_parts(id: TestId) -> StoredIdParts:
    return StoredIdParts(id.file, tuple(map(str, id.names)), id.case)


def load_twin(facts: StoredTwinFacts) -> TwinFacts:
    return TwinFacts(
        control=facts.control,
        baseline=tuple(map(_load_observation, facts.baseline)),
        mutations=tuple(map(_load_mutation, facts.mutations)),
        neutrals=tuple(map(_load_mutation, facts.neutrals)),
        restored=tuple(map(_load_observation, facts.restored)),
        partial=facts.partial,
        isolation=facts.isolation,
        fenced=facts.fenced,
        seconds=facts.seconds,
        owner=facts.owner,
    )


def load_fix(facts: StoredFixFacts) -> FixFacts:
    return FixFacts(
        worlds=Worlds(facts.worlds.before, facts.worlds.after, facts.worlds.neutral, facts.worlds.neutral_reason),
        policy=_load_policy(facts.policy),
        commands=facts.commands,
        isolation=facts.isolation,
        fenced=facts.fenced,
        put_back=facts.put_back,
        candidates=tuple(_load_candidate(each, facts) for each in facts.candidates),
        runs=tuple(map(_load_run, facts.runs)),
        source=facts.source,
        notes=facts.notes,
    )


def _load_policy(policy: StoredFixPolicy) -> FixPolicy:
    return FixPolicy(
        attempts=policy.attempts,
        timeout=policy.timeout,
        raises=policy.raises,
        tests=policy.tests,
        base_tests=policy.base_tests,
        test_globs=policy.test_globs,
        expect=policy.expect,
    )


def _load_run(run: StoredFixRun) -> FixRun:
    return FixRun(
        world=run.world,
        attempt=run.attempt,
        observation=_load_observation(run.observation),
        tests=run.tests,
        suite=run.suite,
    )


def _load_mutation(mutant: StoredTrial) -> MutationFacts:
    return MutationFacts(
        id=mutant.id,
        why=mutant.why,
        expect=_load_expect(mutant.expect) if mutant.expect else None,
        stale=Staleness(mutant.stale.reason, mutant.stale.message) if mutant.stale else None,
        observations=tuple(map(_load_observation, mutant.observations)),
        garbage=_load_observation(mutant.garbage) if mutant.garbage else None,
        hint=mutant.hint,
        diff=mutant.diff,
        file=mutant.file,
        line=mutant.line,
        mutated_tests=mutant.mutated_tests,
        disturbed=mutant.disturbed,
        learnable=tuple(map(_load_expect, mutant.learnable)),
        accepted=Accepted(gap.why, gap.until, gap.expired) if (gap := mutant.accepted) else None,
        owner=mutant.owner,
    )


def _load_expect(expect: StoredExpect) -> Expect:
    return Expect(
        output=expect.output,
        matches=expect.matches,
        exit=expect.exit,
        test=expect.test,
        raises=expect.raises,
    )


def _load_observation(seen: StoredObservation) -> Observation:
    return Observation(
        outcome=seen.outcome,
        exit=seen.exit,
        runner=seen.runner,
        direct=seen.direct,
        executed=seen.executed,
        problems=tuple(_load_problem(each, seen.runner) for each in seen.problems),
        found=tuple(Sought(each.text, each.regex) for each in seen.found),
        detail=seen.detail,
        passed=tuple(Passed(TestId(test.id), test.seconds) for test in seen.passed),
        selection=seen.selection,
        lines=seen.lines,
        seconds=seen.seconds,
        log=seen.log,
        stopped=seen.stopped,
        understood=seen.understood,
        escaped=seen.escaped,
        refused=Refused(seen.refused.writes, seen.refused.connections) if seen.refused else Refused(),
        skipped=seen.skipped,
        given_up=tuple(Sought(each.text, each.regex) for each in seen.given_up),
    )


def _load_problem(problem: StoredProblem, runner: str) -> Problem:
    return Problem(
        id=_load_id(problem.id, problem.parts, runner),
        outcome=problem.outcome,
        kind=problem.kind,
        message=problem.message,
        raises=problem.raises,
        frames=problem.frames,
        certain=problem.certain,
    )


def _load_candidate(test: StoredCandidate, facts: StoredFixFacts) -> Candidate:
    runners = "+".join({run.observation.runner for run in facts.runs if run.suite == test.suite})
    return Candidate(_load_id(test.id, test.parts, runners), test.file, test.added, test.suite)


def _load_id(text: str, parts: StoredIdParts | None, runners: str) -> TestId:
    return TestId(text, parts.file, parts.names, parts.case) if parts else split_id(text, runners)
