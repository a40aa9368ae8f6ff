"""The config that the first release wrote for all six agents, with its two paths made ours."""

import json
import shutil
import sysconfig
import tomllib
from pathlib import Path

import pytest

from skillbook.agents.hosts import HOSTS

RELEASED = json.loads(Path(__file__).with_name("released_install.json").read_bytes())


@pytest.fixture
def project(tmp_path, git):
    """At a plain path, since the released files quote none."""
    top = tmp_path / "app"
    git(tmp_path, "init", top)
    program = Path(shutil.which("skillbook", path=sysconfig.get_path("scripts"))).as_posix()
    for name, text in RELEASED.items():
        (top / name).parent.mkdir(exist_ok=True)
        (top / name).write_text(text.replace("/PROGRAM", program).replace("/PROJECT", str(top)))
    return top


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini"])
def test_the_released_hooks_still_deliver(book, hook, agent):
    lesson = book.add("Add jitter to cache TTLs so that keys do not expire together.")
    assert lesson.id in hook("prompt", agent, prompt="The cache keys all expire together")


def test_doctor_asks_for_another_install_which_adds_only_what_is_new(cli, project, book):
    problems = cli("doctor", "--json", cwd=project).json["problems"]
    remedies = {each["remedy"] for each in problems if "there is no hook for" in each["problem"]}
    assert remedies == {f"run `skillbook install {agent}`" for agent in HOSTS}
    assert any("env_vars" in each["problem"] for each in problems)
    for agent in HOSTS:
        cli("install", agent, cwd=project)
    assert cli("doctor", "--json", cwd=project).json["problems"] == []
    hooks = json.loads((project / ".codex/hooks.json").read_bytes())["hooks"]
    assert [len(groups) for groups in hooks.values()] == [1] * 7
    config = tomllib.loads((project / ".codex/config.toml").read_text())
    assert "HF_HOME" in config["mcp_servers"]["skillbook"]["env_vars"]


def test_the_released_files_are_uninstalled(cli, files, project, book):
    for agent in HOSTS:
        cli("uninstall", agent, cwd=project)
    assert files(project) == {}
