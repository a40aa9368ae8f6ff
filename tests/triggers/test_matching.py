import subprocess
import sys

import pytest

from skillbook.triggers.call import ToolCall
from skillbook.triggers.globs import glob_matches
from skillbook.triggers.matching import fires, fires_on_prompt

GO_TEST = {"command": "go test", "without": "-tags test_dep"}
PATCH = (
    "*** Begin Patch\n*** Add File: db/new.sql\n+create table a;\n"
    "*** Update File: db/old.sql\n@@\n-drop table b;\n+alter table b;\n*** End Patch"
)


@pytest.mark.parametrize(
    ("trigger", "line", "expected"),
    [
        (GO_TEST, "cd x && A=1 uv run go test ./... | tail", True),
        (GO_TEST, "go test -tags test_dep ./...", False),
        (GO_TEST, "go test -tags=slow,test_dep ./...", False),
        (GO_TEST, "go vet -tags test_dep && go test", True),
        (GO_TEST, "grep 'go test' Makefile; echo go test; git commit -m 'go test'", False),
        ({"command": "pip install"}, "python3 -m pip install x", True),
        ({"command": "pip install"}, "pip3 install x", True),
        ({"command": "pip install"}, "uv pip install x", False),
        ({"command": "git push --force"}, "git -C x push origin main --force", True),
        ({"command": "git push --force"}, "git push --force-with-lease", False),
        ({"command": "git commit", "with": "--no-verify"}, "git commit -m 'a --no-verify'", False),
        ({"command": "git commit", "with": "Signed-off"}, "git commit -m 'a Signed-off'", True),
        ({"command": "git commit", "with": "-a"}, "git commit -am x", True),
        ({"command": "rm -rf"}, "rm -fr build", True),
        ({"command": "go test", "with": "-n"}, "go test -run X", False),
        ({"command": "npm test"}, "npm run test", True),
        ({"command": "npm run test*"}, "npm run test:unit", True),
        ({"command": "./scripts/build.sh"}, "bash scripts/build.sh", True),
        ({"command": "bin/test"}, "test -f x", False),
        ({"command": "pytest", "without": "CI=1"}, "CI=1 pytest", False),
        ({"edit": "db/*.sql", "with": "drop"}, "cd db && cat > a.sql <<E\ndrop x\nE", True),
        ({"edit": "*.sql"}, "sed -i 's/a/b/' db/a.sql", True),
        ({"edit": "*.sql"}, "echo x | tee -a db/a.sql", True),
        ({"edit": "*.sql"}, "sed -n 1p db/a.sql > /tmp/copy.sql", False),
        ({"edit": "db/old.sql"}, f"apply_patch <<'E'\n{PATCH}\nE", True),
    ],
)
def test_a_trigger_fires_on_what_a_line_really_does(trigger, line, expected):
    assert fires(trigger, ToolCall("Bash", {"command": line}, folder="/project")) is expected


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("run_shell_command", {"command": "go test"}),
        ("exec_command", {"cmd": "go test"}),
        ("shell", {"command": ["bash", "-lc", "go test"]}),
        ("PowerShell", {"command": r"cd a\b; & 'C:\Program Files\Go\go.exe' test"}),
    ],
)
def test_every_agents_shell_is_understood(tool, arguments):
    assert fires(GO_TEST, ToolCall(tool, arguments))


@pytest.mark.parametrize(
    ("tool", "arguments", "folder"),
    [
        ("Edit", {"file_path": "/p/db/a.sql", "old_string": "x", "new_string": "alter"}, "/p"),
        ("MultiEdit", {"file_path": "db/a.sql", "edits": [{"new_string": "alter"}]}, "/p"),
        ("Write", {"file_path": r"c:\P\db\a.sql", "content": "alter"}, r"C:\p"),
        ("NotebookEdit", {"notebook_path": "/p/db/a.sql", "new_source": "alter"}, "/p/"),
        ("write_file", {"file_path": "./db/a.sql", "content": "alter"}, "/p"),
        ("edit", {"filePath": "/p/db/a.sql", "newString": "alter"}, "/p"),
        ("create", {"path": "/p/x/../db/a.sql", "file_text": "alter"}, "/p"),
        ("apply_patch", {"command": PATCH}, "/p"),
    ],
)
def test_every_agents_editor_is_understood(tool, arguments, folder):
    call = ToolCall(tool, arguments, folder=folder)
    assert fires({"edit": "db/*.sql", "with": "alter"}, call)
    assert not fires({"edit": "db/*.sql", "with": "drop"}, call)


def test_existing_spares_new_files(tmp_path):
    (tmp_path / "old.sql").touch()
    trigger = {"edit": "*.sql", "existing": True}
    assert fires(trigger, ToolCall("Write", {"file_path": "old.sql"}, folder=tmp_path))
    assert not fires(trigger, ToolCall("Write", {"file_path": "new.sql"}, folder=tmp_path))
    assert not fires(trigger | {"with": "create"}, ToolCall("apply_patch", {"input": PATCH}))


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        ("*.py", "a/b/c.py", True),
        ("src/*.py", "src/a/c.py", False),
        ("src/*.py", "lib/src/c.py", False),
        ("src/**/*.{ts,tsx}", "src/a.tsx", True),
        ("migrations/", "app/migrations/1.sql", True),
        ("app/[id]/page.ts", "app/[id]/page.ts", True),
        ("*.py", "/elsewhere/a.py", False),
        ("/etc/**", "/etc/hosts", True),
    ],
)
def test_globs(glob, path, expected):
    assert glob_matches(glob, path) is expected


def test_another_tool_is_a_command_with_its_name():
    call = ToolCall("mcp__github__create_pr", {"base": "main", "options": {"draft": True}})
    assert fires({"command": "create_pr", "with": "base=main"}, call)
    assert not fires({"command": "mcp__github__*", "without": "draft=true"}, call)
    assert not fires({"edit": "*.py"}, ToolCall("Read", {"file_path": "a.py"}))


def test_an_error_fires_whatever_the_exit_status_case_and_colour():
    call = ToolCall("Bash", {"command": "x | tail"}, "\x1b[31mNo  module\x1b[0m\nnamed a", False)
    assert fires({"error": "no module named"}, call)
    assert not fires({"error": "no such file"}, call)


def test_a_prompt_needs_every_word():
    assert fires_on_prompt({"prompt": "add migration"}, "Try adding two Migrations")
    assert not fires_on_prompt({"prompt": "add migration"}, "Add a test")


def test_a_call_that_names_no_triggers_program_loads_nothing_heavy():
    code = (
        "import sys; before = set(sys.modules)\n"
        "from skillbook.triggers.call import ToolCall\n"
        "from skillbook.triggers.matching import fires\n"
        "call = ToolCall('Bash', {'command': 'ls 2>&1'})\n"
        "assert not any(fires(t, call) for t in ({'command': 'go test'}, {'edit': '*.py'}))\n"
        "print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"dataclasses", "typing", "pathlib", "tree_sitter"}.intersection(loaded)
