"""What the repository ships beside the package stays true."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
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


def test_links_between_the_docs_lead_somewhere():
    broken = [
        f"{page.name}: {target}"
        for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
        for target in re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8"))
        if not (page.parent / target).exists()
    ]
    assert broken == []
