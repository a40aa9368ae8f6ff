"""`init --ci`. The pipelines' shell steps run for real, against a bare repository."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from skillbook import Book
from skillbook.errors import InvalidError
from skillbook.exchange import pipelines
from skillbook.exchange.pipelines import write_pipeline

SOURCE = "https://example.com/tools/skillbook.git@v1"
needs_bash = pytest.mark.skipif(os.name == "nt", reason="the pipelines run on Linux")


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
@pytest.mark.parametrize("source", [SOURCE, None])
def test_actionlint_accepts_the_github_pipeline(book, source):
    file = write_pipeline(book.path, "github", source)
    done = subprocess.run(["actionlint", file], cwd=book.path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize(
    ("given", "url"),
    [
        (SOURCE, f"git+{SOURCE}"),
        (f"git+{SOURCE}", f"git+{SOURCE}"),
        ("git@example.com:tools/skillbook.git", "git+ssh://git@example.com/tools/skillbook.git"),
        ("https://example.com/skillbook-1-py3-none-any.whl", None),
    ],
)
def test_the_source_is_a_url_that_pip_takes(book, given, url):
    workflow = yaml.safe_load(write_pipeline(book.path, "github", given).read_text())
    assert workflow["env"]["SOURCE"] == (url or given)


@pytest.mark.parametrize("source", ["skillbook", "https://me:pw@example.com/s", "https://a/${{x}}"])
def test_a_bare_name_a_credential_and_an_expression_are_refused(book, source):
    with pytest.raises(InvalidError, match="--ci-source"):
        write_pipeline(book.path, "github", source)


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        ({"url": "https://a.test/s", "vcs_info": {"commit_id": "f00"}}, "git+https://a.test/s@f00"),
        ({"url": "file:///home/me/skillbook", "dir_info": {}}, "${{ vars.SKILLBOOK_SOURCE }}"),
        ({}, "${{ vars.SKILLBOOK_SOURCE }}"),
    ],
)
def test_with_no_source_it_uses_the_installs_own_or_asks(cli, monkeypatch, origin, source):
    installed = SimpleNamespace(read_text=lambda name: json.dumps(origin))
    monkeypatch.setattr(pipelines, "distribution", lambda name: installed)
    ran = cli("init", "book", "--ci", "GitHub", "--json")
    assert yaml.safe_load(Path(ran.json["pipeline"]).read_text())["env"]["SOURCE"] == source
    assert ("SKILLBOOK_SOURCE" in ran.err) == ("vars" in source)


def test_a_users_pipeline_is_never_overwritten(book, caplog):
    file = write_pipeline(book.path, "github", SOURCE)
    assert write_pipeline(book.path, "github", SOURCE) == file
    file.write_text("mine")
    with pytest.raises(InvalidError, match="exists and differs"):
        write_pipeline(book.path, "github", SOURCE)
    theirs = book.path / ".gitlab-ci.yml"
    theirs.write_text("mine")
    assert write_pipeline(book.path, "gitlab", SOURCE) == book.path / ".gitlab/skillbook.yml"
    assert (file.read_text(), theirs.read_text()) == ("mine", "mine")
    assert "local: .gitlab/skillbook.yml" in caplog.text


def test_the_gitlab_file_starts_no_merge_request_pipeline_of_its_own(book):
    jobs = yaml.safe_load(write_pipeline(book.path, "gitlab", SOURCE).read_text())
    rules = [rule["if"] for job in jobs.values() for rule in job.get("rules", ())]
    assert rules == ['$CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == "main"']


@pytest.mark.parametrize("name", ["github", "gitlab"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_released_pipeline_is_upgraded_or_else_named(book, caplog, name, newline):
    file = write_pipeline(book.path, name, SOURCE)
    today = file.read_text()
    released = (Path(__file__).parents[1] / f"compatibility/pipelines/{name}.yml").read_text()
    file.write_text(released, newline=newline)
    assert write_pipeline(book.path, name).read_text() == today
    assert "now up to date" in caplog.text
    file.write_text(edited := released.replace("15", "20"))
    with pytest.raises(InvalidError, match="move it aside") as refusal:
        write_pipeline(book.path, name)
    assert ("failing tests" in str(refusal.value)) == (name == "gitlab")
    assert file.read_text() == edited


class Host:
    """A bare remote, a clone to work in, and a runner for a pipeline's own commands."""

    def __init__(self, name, top, git):
        self.name, self.top, self.git, self.remote = name, top, git, top / "remote.git"
        git(top, "init", "--bare", "remote.git")
        git(self.remote, "config", "receive.advertisePushOptions", "true")
        git(top, "clone", "remote.git", "work")
        self.book = Book.init(top / "work/agent docs", in_tree=True)
        self.pipeline = yaml.safe_load(write_pipeline(self.book.path, name, SOURCE).read_text())
        self.book.add("Pin every dependency in a lock file.", name="pins")
        git(self.book.path, "push", "origin", "main")
        git(self.book.path, "switch", "-c", "topic")
        self.event = {}
        self.log = top / "log"
        self.script("bin/gh", f'echo "$@" >> "{self.log}"; echo 0')

    def script(self, path, text):
        (self.top / path).parent.mkdir(exist_ok=True)
        (self.top / path).write_text(f"#!/bin/sh\n{text}\n")
        (self.top / path).chmod(0o755)

    def run(self, job, ref):
        runner = self.top / "runner"
        shutil.rmtree(runner, ignore_errors=True)
        self.git(self.top, "clone", "remote.git", "runner")
        self.git(runner, "checkout", "--detach", f"origin/{ref}")
        if self.name == "github":
            steps = [step["run"] for step in self.pipeline["jobs"][job]["steps"][3:]]
            variables = self.pipeline["env"]
        else:
            steps = self.pipeline[f"skillbook-agent-docs-{job}"]["script"]
            variables = self.pipeline[".skillbook-agent-docs"]["variables"]
        folders = (self.top / "bin", Path(sys.executable).parent, os.environ["PATH"])
        variables |= {
            "PATH": os.pathsep.join(map(str, folders)),
            "GITHUB_STEP_SUMMARY": "skillbook-agent-docs-diff.md",
            "CI_REPOSITORY_URL": str(self.remote),
            **self.event,
        }
        options = {"cwd": runner, "env": os.environ | variables, "capture_output": True}
        return [subprocess.run(["bash", "-e", "-c", step], **options).returncode for step in steps]

    def helpful_on(self, branch):
        return self.git(self.remote, "show", f"{branch}:agent docs/skills/pins/SKILL.md")


@pytest.fixture(params=["github", "gitlab"])
def host(request, tmp_path, git):
    return Host(request.param, tmp_path, git)


@needs_bash
@pytest.mark.parametrize("pipeline", ["merge request", "branch"])
def test_a_pull_request_is_linted_against_its_base_and_shown(host, git, pipeline):
    base = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": git(host.book.path, "rev-parse", "HEAD")}
    host.event = {"CI_COMMIT_BRANCH": "topic"} if pipeline == "branch" else base
    git(host.book.path, "rm", "-r", "skills/pins")
    git(host.book.path, "commit", "-m", "Drop it")
    git(host.book.path, "push", "origin", "topic")
    assert sorted(host.run("lint", "topic")) == ([0, 1] if host.name == "github" else [1])
    assert "**Deleted** `pins`" in (host.top / "runner/skillbook-agent-docs-diff.md").read_text()


@needs_bash
def test_the_trunk_is_settled_by_a_push_or_else_by_a_pull_request(host, git):
    host.book.vote("pins", "helpful")
    git(host.book.path, "push", "origin", "topic:main")
    protect = f'env | grep GIT_PUSH_OPTION_ >> "{host.log}"; ! grep -q " refs/heads/main$"'
    host.script("remote.git/hooks/pre-receive", protect)
    assert host.run("settle", "main") == [0]
    assert 'helpful: "0"' in host.helpful_on("main")
    assert 'helpful: "1"' in host.helpful_on("skillbook-agent-docs-settle")
    request = "pr create" if host.name == "github" else "merge_request.create"
    assert request in host.log.read_text()
    (host.remote / "hooks/pre-receive").unlink()
    host.book.vote("pins", "helpful")
    rival = f'git -C "{host.book.path}" push origin topic:main'  # It wins the first race.
    host.script("bin/skillbook", f'{rival}; exec "{sys.executable}" -m skillbook "$@"')
    assert host.run("settle", "main") == [0]
    assert 'helpful: "2"' in host.helpful_on("main")
