"""The public API is typed in full, and every type that it hands out can be imported."""

import inspect
import re
import typing
from collections import Counter
from pathlib import Path

import pytest

import skillbook
from skillbook import Book, Tools, options
from skillbook.domain.delta import Add, Update
from skillbook.evaluation.adapt import adapt
from skillbook.evaluation.evaluate import evaluate
from skillbook.evaluation.runner import TaskSetup
from skillbook.learning.learn import learn

PUBLIC = [kind for name in skillbook.__all__ if inspect.isclass(kind := getattr(skillbook, name))]


def methods_of(kind):
    members = (getattr(member, "fget", member) for _, member in inspect.getmembers(kind))
    return [m for m in members if inspect.isroutine(m) and getattr(m, "__name__", "_")[0] != "_"]


def test_no_method_of_the_book_takes_untyped_options():
    loose = [m.__name__ for m in methods_of(Book) if re.search(r"\*\*\w+: '?Any", signature(m))]
    assert loose == []


def signature(method):
    return str(inspect.signature(method))


def keywords(*functions):
    parameters = (p for f in functions for p in inspect.signature(f).parameters.values())
    return {p.name for p in parameters if p.kind is p.KEYWORD_ONLY}


@pytest.mark.parametrize(
    ("declared", "accepted"),
    [
        (options.AddOptions, Add.model_fields.keys() - {"op", "content"}),
        (options.UpdateOptions, Update.model_fields.keys() - {"op", "skill", "content"}),
        (options.LearnOptions, keywords(learn) - keywords(Book.learn)),
        (options.AdaptOptions, keywords(adapt, TaskSetup)),
        (options.EvaluateOptions, keywords(evaluate, TaskSetup) - keywords(Book.evaluate)),
    ],
)
def test_the_declared_options_are_those_that_are_accepted(declared, accepted):
    assert declared.__optional_keys__ == accepted


def class_names():
    files = Path(skillbook.__file__).parent.rglob("*.py")
    return [name for f in files for name in re.findall(r"(?m)^class (\w+)", f.read_text("utf-8"))]


def test_every_class_that_the_api_hands_out_is_exported():
    """The tools answer with plain dicts, whose shapes the snapshot holds as JSON."""
    defined = set(class_names())
    handed_out = set()
    for kind in (kind for kind in PUBLIC if not typing.is_typeddict(kind) and kind is not Tools):
        fields = [t for name, t in inspect.get_annotations(kind).items() if name[0] != "_"]
        returns = [getattr(m, "__annotations__", {}).get("return") for m in methods_of(kind)]
        handed_out |= set(re.findall(r"\w+", str([*fields, *returns])))
    assert handed_out & defined - set(skillbook.__all__) == set()


def test_no_class_name_is_used_twice():
    assert [name for name, count in Counter(class_names()).items() if count > 1] == []
