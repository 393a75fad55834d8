"""A change, or one commit of it, as source with the tests that come with it."""

from functools import cached_property

from twinhook.fixes.change import FixChange
from twinhook.fixes.prove import FixProver
from twinhook.languages import language_of
from twinhook.languages.files import is_test_file
from twinhook.review.change import ReviewedChange
from twinhook.verdict.finding import Remark
from twinhook.verdict.fix import FixPolicy, FixResult, Worlds
from twinhook.workspace.copies import Snapshot


class TestedChange:
    def __init__(
        self,
        whole: ReviewedChange,
        before: str,
        after: Snapshot,
        raises: tuple[str, ...] = (),
        attempts: int = 2,
        expect: str | None = None,
    ) -> None:
        """`whole` gives the policy. Trailers give `raises`, beside the policy's, and the `expect` of a script."""
        self.whole = whole
        self.after = after
        self.files = FixChange(whole.root, before, after.tree, whole.kinds)
        accepted = tuple(dict.fromkeys((*whole.fixes.raises, *raises)))
        self._policy = FixPolicy(attempts=attempts, raises=accepted, test_globs=whole.fixes.tests, expect=expect)

    @cached_property
    def prover(self) -> FixProver:
        return FixProver(self.files, Worlds(self.files.other, self.after.tree), self._policy)

    def run(self) -> FixResult:
        """Run the candidates with and without the source."""
        whole = self.whole
        return self.prover.run(whole.engine, whole.registry, self.after.head, in_hook=whole.in_hook)

    @cached_property
    def source(self) -> list[str]:
        """The source that changed by more than layout. By default it is code in the languages that have tests."""
        kinds, files = self.whole.kinds, self.files
        source = list(filter(kinds.is_source, files.paths))
        if self.whole.fixes.source or not source:
            return source
        tested = {language_of(path) for path in files.entries if files.is_test(path) and is_test_file(path)}
        return [path for path in source if not tested or language_of(path) in tested or kinds.may_hold_tests(path)]

    def remark(self, path: str, test: str, text: str) -> Remark:
        """Put a text at the start of the body of the test with this id, else at the top of its file."""
        file = self.files.test_code.get(path)
        declared = file.outline.tests if file and file.outline else ()
        named = [each for each in declared if all(name in test for name in each.names)]
        best = max(named, key=lambda each: len("".join(each.names)), default=None)
        return Remark(path, best.body[0] + 1 if best and best.body else 1, test, text)
