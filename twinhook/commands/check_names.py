"""Tell from its name whether a script or a task is a check, in the languages that people write."""

import re
import unicodedata

from twinhook import tools

_IN_LATIN_LETTERS = (
    r"tests?|tester|testes?|teste[nr]|pruebas?|\w*(?<!sp)lint(er|ing|s)?|\w*check(s|er|ing)?|types|typing|audit\w*",
    r"verif\w*|valid(a|e|ie)\w*|control(e|er|es|ar|a|eer|eren|la|lare|lo)|kontroll?\w*",
    r"(ue?ber)?prue?f\w*|compr(ob|ueb)\w*|chequ?e[ao]\w*|checa(r|gem)|revis(ar|a)|sprawd\w+|z?kontrol\w*|prover(k|i|j)\w*",
    r"tarkist\w+|ellenor\w+|denet(le|im)\w*|dogrula\w*|periksa|kiemtra",
)
_CHECKING_WORD = re.compile("|".join(_IN_LATIN_LETTERS))
_IN_OTHER_LETTERS = re.compile(
    "провер|перевір|ελεγχ|检查|檢查|校验|验证|驗證|検査|検証|確認|チェック|검사|검증|بررسی|تحقق"
)
_CHANGING_WORD = re.compile(
    r"(auto)?fix(es)?|watch|update|write|clean(up)?|install|deploy\w*|publish|release|upload|debug|serve|healthcheck"
)
_OF_MUTATIONS = re.compile(r"muta(t|nt|c|z|ss)\w*|muter|sabot\w+")


def is_check_name(name: str) -> bool:
    words = _words(name)
    says_check = any(map(_CHECKING_WORD.fullmatch, words)) or _IN_OTHER_LETTERS.search(_composed(name)) is not None
    return says_check and not says_it_changes_things(name)


def says_it_changes_things(name: str) -> bool:
    return any(map(_CHANGING_WORD.fullmatch, _words(name))) or ":ui" in name


def mutation_word(name: str) -> str | None:
    """Find the word by which a name says that its script puts defects in, as in `verifier-mutation.sh`."""
    return next(filter(_OF_MUTATIONS.fullmatch, _words(name)), None)


def _words(name: str) -> list[str]:
    """Split a name into words, in lower case and without accents."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    letters = (letter for letter in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(letter))
    return re.findall(r"[^\W\d_]+", "".join(letters).lower())


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def is_test_name(name: str) -> bool:
    """Say whether a control is named as the one that runs all of a project's tests, as `make-test` is."""
    return re.fullmatch(rf"(?:({'|'.join(tools.TASK_RUNNERS)}|script|{tools.CI})-)?tests?", name) is not None
