"""Lessons that the English model cannot read. The texts are model-written."""

import subprocess
import sys

import pytest

from benchmarks.matching import measure_language, read_language
from skillbook.domain.naming import generate_name
from skillbook.text.languages import is_english

LANGUAGES = ["de", "es", "ja", "ru", "zh"]


def add(book, text):
    return book.add(text).results[0]


def test_the_five_languages_together_meet_the_targets_and_each_stays_quiet(tmp_path):
    by_language = [list(measure_language(language, tmp_path)) for language in LANGUAGES]
    for figures in zip(*by_language, strict=True):
        together = figures[0]._replace(cases=[case for each in figures for case in each.cases])
        assert together.is_met, list(map(str, figures))
        if "silent" in together.name or "another subject" in together.name:
            assert [str(figure) for figure in figures if not figure.is_met] == []


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("kubectl rollout undo", True),
        ("Keep the MIT notice in DES ports.", True),
        ("Label the save button 保存 in the Chinese build.", True),
        ("Ask José for the café's menu.", True),
        ("Run `echo el que de la` first.", True),
        ("用 pnpm 不用 npm", False),
        ("遇到 permission denied for the user 时，先检查文件权限。", False),  # noqa: RUF001
        ("Vor dem Push `make test and lint if you can` starten.", False),
        ("Ne jamais pousser sur la branche principale.", False),
        ("Zawsze uruchamiaj testy przed wdrożeniem.", False),
        ("배포 전에 테스트를 실행하세요.", False),
    ],
)
def test_a_text_is_in_the_language_of_its_prose(text, english):
    assert is_english(text) == english


def test_a_mixed_book_serves_each_language(book):
    english = book.add("Prune the docker build cache when the disk is full.").id
    families = [read_language(language, tuning=True)[0][-1] for language in LANGUAGES]
    ids = [book.add(family[0]).id for family in families]
    for id, family in zip(ids, families, strict=True):
        assert book.search(family[3])[0].id == id
    assert [skill.id for skill in book.search("no space left for containers")] == [english]
    assert [skill.id for skill in book.search("怎么清理 docker images 和 volumes")] == [english]

    for id in (english, *ids):
        book.reject(id, reason="Wrong.")
    assert book.add("Out of disk space? Clear Docker's cached layers.").outcome == "held"
    assert book.add("Rotate the logs weekly.").outcome == "applied"
    assert book.add(families[-1][1]).outcome == "held"


@pytest.mark.parametrize(
    ("live", "opposite"),
    [
        ("Очищай кэш после деплоя.", "Никогда не очищай кэш после деплоя."),
        ("部署后要清空缓存。", "部署后不要清空缓存。"),
        ("Leere den Cache nach dem Deployment.", "Leere den Cache nicht nach dem Deployment."),
    ],
)
def test_a_negation_is_held(book, live, opposite):
    book.add(live)
    assert "contradict" in add(book, opposite).reason


def test_without_onnxruntime_words_stand_in_and_it_is_said_once(book):
    book.add("Pin the versions of dependencies.")
    book.reject(book.add("Warm the cache before the first request.").id, reason="Wrong.")
    hidden = "import sys; sys.modules['onnxruntime'] = None; import skillbook.__main__ as m; "

    def run(*arguments):
        command = [sys.executable, "-c", f"{hidden}sys.exit(m.main())", *arguments]
        return subprocess.run(command, cwd=book.path, capture_output=True, text=True)

    search = run("search", "pinned dependency version")
    assert "Pin the versions" in search.stdout
    assert "onnxruntime is not installed" in search.stderr
    added = run("add", "Rotate the logs weekly.", "--json")
    assert '"applied"' in added.stdout
    assert "onnxruntime" not in added.stderr
    assert "onnxruntime is not installed" in run("doctor").stdout


@pytest.mark.parametrize(
    ("text", "stem"),
    [
        ("不要把密码写进日志。", "bu-mima-xiejin-rizhi"),
        ("パスワードをログに出さない。", "pasuwado-rogu"),
        ("Не записывай пароли в журналы.", "ne-zapisyvay-paroli-zhurnaly"),  # noqa: RUF001
        ("Prüfe die Größe mit `du`.", "prufe-grosse"),
        ("Nunca subas los secretos.", "nunca-subas-secretos"),
    ],
)
def test_a_name_spells_the_lesson_in_ascii(text, stem):
    assert generate_name(text, "skl-abcdefghij") == f"{stem}-abcd"
