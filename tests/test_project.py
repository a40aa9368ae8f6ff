"""What the repository ships beside the package stays true."""

import json
import re
import runpy
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import jsonschema
import pytest
import yaml
from markdown_it import MarkdownIt
from skills_ref.validator import validate

from tests.lessons import JITTER, UTC

ROOT = Path(__file__).parents[1]


def check(name, instance):
    jsonschema.validate(instance, json.loads((ROOT / f"schemas/{name}.schema.json").read_bytes()))


def test_the_generated_files_are_current():
    schemas = runpy.run_path(str(ROOT / "schemas/generate.py"))["schemas"]()
    assert {p.name: p.read_text("utf-8") for p in ROOT.glob("schemas/*.json")} == schemas
    reference = runpy.run_path(str(ROOT / "docs/generate_commands.py"))["reference"]()
    page = ROOT / "docs/reference/commands.md"
    assert page.read_text("utf-8") == reference, "run `make generated`"


def test_the_schemas_describe_what_is_really_read_and_written(book):
    delta = {"operations": [{"op": "add", "content": JITTER, "tags": "a, b"}]}
    check("delta", delta)
    with pytest.raises(jsonschema.ValidationError):
        check("delta", {"operations": [{"op": "vote", "skill": "a", "vote": "maybe"}]})
    result = book.apply(delta)
    check("result", result.to_dict())
    book.vote(result.id, "helpful", task="t")
    book.as_agent("qa").update(result.id, UTC)
    check("skill", book.get(result.id).to_dict())
    check("inbox-entry", yaml.safe_load(next(book.path.glob("inbox/*.yaml")).read_bytes()))
    for line in next(book.path.glob("evidence/*/*")).read_text().splitlines():
        check("record", json.loads(line))
    for run in ROOT.glob("examples/runs/*.json"):
        check("run", json.loads(run.read_bytes()))


def test_the_sample_skills_are_valid_and_pass_the_gate(book):
    folders = list((ROOT / "sample_skills").iterdir())
    assert [validate(folder) for folder in folders] == [[]] * len(folders)
    book.import_(ROOT / "sample_skills")
    assert {skill.name for skill in book.list()} == {folder.name for folder in folders}


def test_the_demo_tells_the_whole_story(tmp_path):
    command = [sys.executable, ROOT / "examples/demo.py", tmp_path / "demo"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    steps = ("Learn from 1 run: add 2", "skillbook  These lessons", "DENIED", r"\+1 -0", "blocked")
    assert re.search("(?s)" + ".*".join(steps), shown), shown


def inline_parts(page):
    """Each run of prose, with whether it is a heading. Code blocks have none."""
    tokens = MarkdownIt().enable("table").parse(page.read_text("utf-8"))
    return [(a.type == "heading_open", b.children) for a, b in pairwise(tokens) if b.children]


def anchors(page):
    """As GitHub names them: a heading that is repeated gets a number."""
    seen = Counter()
    for is_heading, parts in inline_parts(page):
        if is_heading:
            name = re.sub(r"[^\w -]", "", "".join(p.content for p in parts).lower())
            yield name.replace(" ", "-") + (f"-{seen[name]}" if seen[name] else "")
            seen[name] += 1


def broken_links(page):
    targets = [p.attrGet("href") or p.attrGet("src") for _, ps in inline_parts(page) for p in ps]
    for target in filter(None, targets):
        url = urlsplit(target)
        file = page.parent / unquote(url.path) if url.path else page
        if url.scheme:
            continue
        if not file.exists() or (url.fragment and unquote(url.fragment) not in anchors(file)):
            yield target


def test_links_between_the_docs_lead_somewhere():
    pages = (ROOT / "README.md", *ROOT.glob("docs/**/*.md"))
    assert [f"{p.relative_to(ROOT)}: {link}" for p in pages for link in broken_links(p)] == []


def test_the_link_check_finds_missing_files_and_headings_but_not_code(tmp_path):
    (page := tmp_path / "a.md").write_text(
        "# The `a.b` file\n\n[x](#the-ab-file) [x](a.md#gone) ![x](b.png) `[x](c.md)`\n\n"
        "```\n# Gone\n[x](d.md)\n```\n"
    )
    assert list(broken_links(page)) == ["a.md#gone", "b.png"]
