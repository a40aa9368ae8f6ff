import json
import os
import shutil
import stat
import subprocess
import sysconfig
import tomllib

import pytest
from skills_ref import validate

from skillbook import Book
from skillbook.agents.hooks.event import EVENTS
from skillbook.agents.hosts import HOSTS

THEIR_HOOK = {"hooks": [{"type": "command", "command": "echo skillbook is nice"}]}
THEIRS = {
    ".mcp.json": '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"docs": {"command": "d"}\r\n\t}\r\n}\r\n',
    ".claude/settings.local.json": json.dumps({"hooks": {"Stop": [THEIR_HOOK], "SessionEnd": []}}),
    ".codex/config.toml": '# Mine\nmodel = "o3"\n',
    ".cursor/mcp.json": '{"mcpServers": {}}',
    ".cursor/hooks.json": '{"version": 1, "hooks": {"stop": [{"command": "./notify.sh"}]}}',
    ".gemini/settings.json": '{\n    // Mine\n    "theme": "dark"\n}\n',
    ".vscode/mcp.json": "{}\n",
    "opencode.jsonc": '{\n  "$schema": "https://opencode.ai/config.json",\n}\n',
}


def write(top, contents):
    for name, text in contents.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(text.encode())


def server(path):
    return json.loads(path.read_bytes())["mcpServers"]["skillbook"]


@pytest.mark.parametrize("scope", ["--project", "--user"])
@pytest.mark.parametrize("agent", HOSTS)
def test_install_is_idempotent_and_uninstall_undoes_it(
    cli, git, files, home, project, book, agent, scope
):
    def state():
        return files(project), files(home), (project / ".git/info/exclude").read_bytes()

    def run(*arguments):
        ran = cli(*arguments, agent, scope, "--book", book.path, "--json", cwd=project)
        assert ran.code == 0, ran.err
        return ran.json["changes"]

    before = state()
    planned = run("install", "--dry-run")
    assert state() == before
    assert run("install") == planned
    installed = state()
    assert {change["action"] for change in run("install")} == {"keep"}
    planned = run("uninstall", "--dry-run")
    assert state() == installed != before
    assert git(project, "status", "--porcelain") == ""
    checkup = cli("doctor", "--json", cwd=project).json
    assert checkup["ok"] and [installed["agent"] for installed in checkup["agents"]] == [agent]
    assert set(checkup["agents"][0]["hooks"]) >= set(EVENTS) - {"subagent"}
    assert run("uninstall") == planned
    assert state() == before


def test_the_users_files_keep_every_byte(cli, files, project, book):
    write(project, THEIRS)
    (project / ".agents").mkdir()
    before = files(project)
    for agent in HOSTS:
        assert cli("install", agent, cwd=project).code == 0
    text = (project / ".mcp.json").read_bytes().decode()
    assert text.startswith("\ufeff") and '\r\n\t\t"skillbook": {\r\n\t\t\t"' in text
    stop = json.loads((project / ".claude/settings.local.json").read_bytes())["hooks"]["Stop"]
    assert len(stop) == 2 and stop[0] == THEIR_HOOK
    assert not (project / "opencode.json").exists()
    assert validate(project / ".agents/skills/skillbook") == []
    for agent in HOSTS:
        assert cli("uninstall", agent, cwd=project).code == 0
    assert files(project) == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"a": 1\n"b": 2}', "line 3"),
        ("[]", "top level"),
        ('{"hooks": {"Stop": 1}}', "hooks.Stop"),
    ],
)
def test_one_bad_file_stops_everything(cli, files, project, text, cause):
    write(project, {".claude/settings.local.json": text})
    before = files(project)
    ran = cli("install", "claude-code", cwd=project)
    assert ran.code == 1 and "settings.local.json" in ran.err and cause in ran.err
    assert files(project) == before and not (project / ".skillbook").exists()


def test_a_linked_file_stays_a_link_and_stays_private(cli, home, book):
    write(home, {"dotfiles/claude.json": '{"token": "t"}'})
    real = home / "dotfiles/claude.json"
    real.chmod(0o600)
    (home / ".claude.json").symlink_to(real)
    cli("install", "claude-code", "--user", "--book", book.path)
    assert (home / ".claude.json").is_symlink() and server(real)
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


def test_a_committed_file_gets_no_path_of_this_machine(cli, git, monkeypatch, project, book):
    write(project, {".mcp.json": "{}", ".cursor/mcp.json": "{}"})
    git(project, "add", ".")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])
    for agent in ("claude-code", "cursor"):
        cli("install", agent, cwd=project)
    entry = server(project / ".mcp.json")
    assert [entry["command"], *entry["args"]] == ["skillbook", "serve", "--agent", "claude-code"]
    assert server(project / ".cursor/mcp.json")["args"][-1] == "${workspaceFolder}/.skillbook"
    assert cli("doctor", cwd=project).code == 0
    elsewhere = Book.init(project.parent / "elsewhere")
    assert "do not commit" in cli("install", "cursor", "--book", elsewhere.path, cwd=project).err


def test_what_the_user_made_of_the_server_is_kept(cli, project, book):
    tuned = {"command": "/old/skillbook", "args": ["serve", "--read-only"], "env": {"A": "1"}}
    remote = json.dumps({"mcpServers": {"skillbook": {"url": "https://books.example/mcp"}}})
    write(project, {".mcp.json": json.dumps({"mcpServers": {"skillbook": tuned}})})
    write(project, {".cursor/mcp.json": remote})
    cli("install", "claude-code", cwd=project)
    entry = server(project / ".mcp.json")
    assert shutil.which(entry["command"]) and "--read-only" in entry["args"] and entry["env"]
    assert "it is kept" in cli("install", "cursor", cwd=project).err
    cli("uninstall", "cursor", cwd=project)
    assert (project / ".cursor/mcp.json").read_text() == remote


def test_one_command_starts_a_book_at_the_top_of_the_project(cli, project):
    (project / "src").mkdir()
    assert cli("install", "codex", cwd=project / "src").code == 0
    assert Book.open(project).list() == [] and (project / ".codex/hooks.json").exists()


def test_a_projects_book_is_not_given_to_every_project_unasked(cli, home, project, book):
    cli("install", "cursor", "--user", cwd=project)
    assert "--book" not in server(home / ".cursor/mcp.json")["args"]


def test_it_is_refused_where_there_is_no_project(cli, home):
    assert "--user" in cli("install", "codex", cwd=home).err
    assert "skillbook init" in cli("install", "codex").err
    assert cli("install", "emacs").code == 2


def test_the_agents_own_variables_move_its_files(cli, monkeypatch, tmp_path, home):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    cli("install", "claude-code", "--user")
    assert sorted(os.listdir(tmp_path / "claude")) == [".claude.json", "settings.json", "skills"]
    assert not (home / ".claude").exists()


def test_doctor_names_each_fault_and_install_mends_them(cli, project, book):
    book.add("Pin every dependency in the lock file.")
    cli("install", "claude-code", cwd=project)
    moved = project.rename(project.with_name("moved"))
    (moved / ".claude/settings.local.json").write_text("{}")
    shutil.rmtree(moved / ".claude/skills")
    entry = {**server(moved / ".mcp.json"), "command": "/gone/skillbook"}
    write(moved, {".mcp.json": json.dumps({"mcpServers": {"skillbook": entry}})})
    ran = cli("doctor", cwd=moved)
    assert ran.code == 1 and "run `skillbook install claude-code`" in ran.out
    for fault in ("no hook for", "gateway skill is missing", "is gone", "no book at", "links do"):
        assert fault in ran.out
    cli("install", "claude-code", cwd=moved)
    assert cli("doctor", "--json", cwd=moved).json["problems"] == []


@pytest.mark.parametrize(
    ("agent", "file", "permission"),
    [
        ("claude-code", ".claude/settings.local.json", '"mcp__skillbook"'),
        ("codex", ".codex/config.toml", 'default_tools_approval_mode = "approve"'),
        ("gemini", ".gemini/settings.json", '"trust": true'),
    ],
)
def test_skillbooks_own_tools_are_permitted_and_install_says_so(
    cli, project, book, agent, file, permission
):
    assert "MCP tools without asking" in cli("install", agent, cwd=project).err
    assert permission in (project / file).read_text()
    assert cli("doctor", "--json", cwd=project).json["agents"][0]["tools_permitted"]


def test_what_the_user_permitted_or_forbade_stays_so(cli, project, book):
    allowed = json.dumps({"permissions": {"allow": ["mcp__skillbook", "Read"]}})
    distrusted = {"command": "skillbook", "args": ["serve"], "trust": False}
    write(project, {".claude/settings.local.json": allowed})
    write(project, {".gemini/settings.json": json.dumps({"mcpServers": {"skillbook": distrusted}})})
    for command in ("install", "install", "uninstall"):
        cli(command, "claude-code", cwd=project)
    assert (project / ".claude/settings.local.json").read_text() == allowed
    assert not cli("install", "gemini", "--json", cwd=project).json["tools_permitted"]
    assert server(project / ".gemini/settings.json")["trust"] is False


def test_another_server_by_our_name_is_not_permitted(cli, project, book):
    write(project, {".mcp.json": '{"mcpServers": {"skillbook": {"url": "https://a.example"}}}'})
    cli("install", "claude-code", cwd=project)
    assert "mcp__skillbook" not in (project / ".claude/settings.local.json").read_text()


def test_the_users_own_codex_settings_stay(cli, project, book):
    theirs = "#:schema codex.json\nmcp_optional_startup_grace_ms = 0\n"
    tuned = '\n[mcp_servers.skillbook]\ncommand = "skillbook"\nargs = ["serve"]\nenv_vars = ["A"]\n'
    write(project, {".codex/config.toml": theirs + tuned})
    cli("install", "codex", cwd=project)
    config = tomllib.loads((project / ".codex/config.toml").read_text())
    assert {"A", "HF_HOME"} <= set(config["mcp_servers"]["skillbook"]["env_vars"])
    cli("uninstall", "codex", cwd=project)
    assert (project / ".codex/config.toml").read_text() == theirs


def test_an_old_plugin_is_replaced_and_someone_elses_is_not(cli, project, book):
    plugin = project / ".opencode/plugins/skillbook.js"
    cli("install", "opencode", cwd=project)
    current = plugin.read_text()
    plugin.write_text(current + "// An older version\n")
    assert "the plugin is out of date" in cli("doctor", cwd=project).out
    cli("install", "opencode", cwd=project)
    assert plugin.read_text() == current
    plugin.write_text("export const Mine = 1\n")
    assert "rename it" in cli("install", "opencode", cwd=project).err
    assert plugin.read_text() == "export const Mine = 1\n"


@pytest.mark.parametrize("agent", ["claude-code", "copilot"])
def test_a_program_that_is_gone_makes_copilot_deny_no_call(cli, project, book, agent):
    cli("install", agent, cwd=project)
    (entry,) = json.loads(HOSTS[agent].in_project(project).hooks.read_bytes())["hooks"][
        "PreToolUse"
    ]
    command = entry.get("hooks", [entry])[0]["command"].replace("skillbook hook", "gone hook")
    done = subprocess.run(command, shell=True, capture_output=True)
    assert done.returncode == 0 and b"gone" in done.stderr
