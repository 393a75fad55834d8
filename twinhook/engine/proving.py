"""Run whole twins, as many at a time as there are workers."""

from collections.abc import Callable, Sequence
from itertools import chain

from twinhook.engine.baselines import Baselines
from twinhook.engine.pool import Pool
from twinhook.engine.records import Records
from twinhook.engine.selection import Chosen
from twinhook.engine.twin import TwinRun
from twinhook.engine.warm_runners import WarmRunners
from twinhook.languages.files import FileKinds
from twinhook.mutations.plan import touched
from twinhook.verdict.twin import TwinResult, judge


def prove_all(
    pool: Pool,
    chosen: Sequence[Chosen],
    kinds: FileKinds,
    records: Records,
    finish: Callable[[Chosen, TwinResult], None],
    shortcuts: bool,
    keep_proofs: bool,
) -> None:
    baselines = Baselines(pool, [twin.control for twin in chosen], share=shortcuts)
    first = pool.workers[0]

    # Made before any world runs: they read the user's files, which would look like an escape from a copy.
    paths = [touched(twin.control.edits, first.read) for twin in chosen]
    first.ignored_files.among([*chain(*paths)])  # One call of git answers for all twins.
    runs = [(twin, TwinRun(pool, baselines, twin, own, kinds)) for twin, own in zip(chosen, paths, strict=True)]

    def prove_one(pair: tuple[Chosen, TwinRun]) -> None:
        twin, run = pair
        if shortcuts:
            run.allow_shortcuts(records, warm)
        result = judge(run.prove())
        if keep_proofs and run.proofs:
            records.keep_proofs(twin.control, result, run.proofs.new)
        finish(twin, result)

    with WarmRunners(pool.session) as warm:
        pool.map(prove_one, runs)
