"""Rules that need no book."""

import os
from pathlib import Path

import pytest

from skillbook.errors import InvalidError, NotFoundError
from skillbook.lint import RULES, lint

KEY = "gh" + "p_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF3hJ5"
CONFLICT = "<" * 7 + " HEAD\nours\n" + "=" * 7 + "\ntheirs\n" + ">" * 7 + " topic\n"


def test_a_folder_a_skill_and_a_file_give_the_same_finding(folder):
    folder.skill("a", "Run !`date`.")
    for path in (".", "skills/a", "skills/a/SKILL.md"):
        assert folder.places(path) == [("shell-on-load", "skills/a/SKILL.md", 7)]


def test_paths_start_with_the_path_given(folder, monkeypatch):
    monkeypatch.chdir(folder.skill("a", "Run !`date`.").parent)
    assert [found.path for found in lint(Path("."))] == ["SKILL.md"]


def test_only_real_links_to_missing_files_are_broken(folder):
    folder.write("skills/a/my notes.md", "")
    body = (
        "[ok](my%20notes.md#top) [web](https://x.io/a) [top](#a) `[code](no.md)`\n"
        "![gone](img/a.png)\n\n```\n[fenced](no.md)\n```\n\nSee [it][ref].\n\n[ref]: ref.md"
    )
    folder.skill("a", body)
    assert [(rule, line) for rule, _, line in folder.places()] == [
        ("broken-link", 8),
        ("broken-link", 14),
    ]


def test_secrets_are_found_in_bundled_files_and_never_repeated(folder):
    folder.skill("a", f"[x]({KEY})")
    folder.write("skills/a/scripts/run.sh", f"#!/bin/sh\nlogin {KEY}\n")
    folder.write("skills/a/logo.png", b"\x89PNG\0\xff")
    assert folder.places() == [
        ("broken-link", "skills/a/SKILL.md", 7),
        ("secret", "skills/a/SKILL.md", 7),
        ("secret", "skills/a/scripts/run.sh", 2),
    ]
    assert KEY not in repr(lint(folder.root))


def test_conflict_markers_are_errors_unless_in_a_code_block(folder):
    folder.skill("a", CONFLICT)
    folder.skill("b", f"```\n{CONFLICT}```")
    folder.skill("c", "Title\n=======")
    found = [(f.rule, f.severity, f.line) for f in lint(folder.root)]
    assert found == [("conflict-marker", "error", 7), ("conflict-marker", "warning", 8)]


def test_keys_that_act_are_reported_on_their_line(folder):
    folder.write("a/SKILL.md", "---\nname: a\ndescription: x\nallowed-tools: Bash\n---\n")
    assert folder.places() == [("allowed-tools", "a/SKILL.md", 4)]


def test_only_a_past_date_expires(folder):
    folder.skill("a", valid_until="2020-01-31")
    folder.skill("b", valid_until="2999-01-31")
    folder.skill("c", valid_until="01/02/2020")
    assert folder.places() == [
        ("expired", "skills/a/SKILL.md", 6),
        ("invalid-skill", "skills/c/SKILL.md", 1),
    ]


def test_a_shared_id_is_reported_on_each_copy(folder):
    for name, skill_id in (("a", "pit-1"), ("b", "pit-1"), ("c", "pit-2")):
        folder.skill(name, id=skill_id)
    assert folder.places() == [("duplicate-id", f"skills/{name}/SKILL.md", 6) for name in "ab"]


def test_a_listing_over_budget_is_one_warning(folder):
    for name in "abcdefgh":
        assert not folder.root.exists() or folder.rules() == []
        folder.write(f"{name}/SKILL.md", f"---\nname: {name}\ndescription: {'x' * 1000}\n---\n")
    assert folder.rules() == ["listing-budget"]


def test_linked_skill_folders_are_checked_once(folder, tmp_path):
    folder.skill("a", "Run !`date`.", id="pit-1")
    outside = folder.skill("b", "Use $ARGUMENTS.", at=tmp_path / "b" / "SKILL.md")
    (folder.root / "a").symlink_to("skills/a")
    (folder.root / "b").symlink_to(outside.parent)
    (folder.root / "loop").symlink_to(".")
    assert folder.rules() == ["substitution", "shell-on-load"]


def test_files_that_cannot_be_checked_are_reported(folder):
    folder.write("big/SKILL.md", "x" * (2**20 + 1))
    folder.write("case/Skill.md", "")
    folder.write("folder/SKILL.md/file", "")
    os.mkdir(folder.root / "link")
    (folder.root / "link" / "SKILL.md").symlink_to("nowhere")
    assert folder.rules() == ["too-large", "spec-missing-file", "unreadable", "unreadable"]


def test_a_path_with_no_skill_does_not_pass(folder):
    folder.write("README.md", "Hello")
    assert folder.rules() == ["spec-missing-file"]
    with pytest.raises(NotFoundError, match="does not exist"):
        folder.rules("absent")


def test_rules_can_be_switched_off_but_not_misspelt(folder):
    folder.skill("a", "[x](gone.md) !`date`")
    assert folder.rules(disable=["broken-link"]) == ["shell-on-load"]
    with pytest.raises(InvalidError, match="did you mean 'broken-link'"):
        folder.rules(disable=["broken-links"])


def test_the_docs_name_every_rule():
    docs = (Path(__file__).parents[2] / "docs/reference/sharing.md").read_text(encoding="utf-8")
    assert [rule for rule in RULES if f"`{rule}`" not in docs] == []
