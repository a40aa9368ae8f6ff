import json
import shutil
from pathlib import Path

import pytest

from skillbook.domain.run import Step
from skillbook.learning.builtin import find_incidents
from tests.learning.builtin.scenes import ran, refused, session, tool_run

WORDINGS = {
    ("python a.py", "python3 a.py"): [
        "bash: python: command not found",
        "/usr/bin/bash: line 1: python: command not found",
        "zsh:1: command not found: python",
        "(eval):1: command not found: python",
        "/bin/sh: 1: python: not found",
        "env: python: No such file or directory",
        "'python' is not recognized as an internal or external command,\r\noperable program.",
        "python : The term 'python' is not recognized as the name of a cmdlet.\r\nAt line:1",
    ],
    ("./ship.sh", "chmod +x ship.sh && ./ship.sh"): [
        "bash: ./ship.sh: Permission denied",
        "(eval):1: permission denied: ./ship.sh",
        "sh: 1: ./ship.sh: Permission denied",
        "Access is denied.",
    ],
    ("du -b a", "du a"): [
        "du: invalid option -- 'b'\nTry 'du --help' for more information.",
        "du: illegal option -- b\nusage: du [-Aclnx]",
        "du: unrecognized option: b",
    ],
    ("cp --parents a b", "cp a b"): [
        "cp: unrecognized option '--parents'",
        "cp: unrecognized option `--parents'",
        "cp: illegal option -- -\nusage: cp [-R]",
    ],
    ("mkdir out/a", "mkdir -p out/a"): [
        "mkdir: cannot create directory 'out/a': No such file or directory",
        "mkdir: out: No such file or directory",
        "The system cannot find the path specified.",
    ],
}


def signature(commands, output):
    [incident] = find_incidents(session(refused(commands[0], output), ran(commands[1])))
    assert incident.advice
    return incident.signature


@pytest.mark.parametrize("commands", WORDINGS, ids=lambda commands: commands[0])
def test_one_mistake_has_one_signature_in_each_systems_words(commands):
    assert len({signature(commands, output) for output in WORDINGS[commands]}) == 1


def test_these_mistakes_have_different_signatures():
    assert len({signature(c, outputs[0]) for c, outputs in WORDINGS.items()}) == len(WORDINGS)


# What the first release gave these mistakes. Tombstones in users' books hold such signatures.
@pytest.mark.parametrize(
    ("step", "released"),
    [
        (refused("python a.py", "zsh:1: command not found: python"), "8bfe6cff5205"),
        (refused("./ship.sh", "bash: ./ship.sh: Permission denied"), "f7d397af7591"),
        (refused("ops up web --env prd", "ops: error: prd needs --ticket"), "fb217ec9e4e5"),
        (refused("uv run --frozen ops up web", "error: you must pass --drain"), "29e18716396a"),
        (
            refused("cd a && git -C b gc --dry-run", "error: unknown option `dry-run'"),
            "491e01d1d143",
        ),
        (Step("tool", tool="pay", result="Error: the order is already shipped"), "e344880f1ebf"),
        (Step("tool", tool="pay", result="Error: not enough credit on the card"), "c99e622310e4"),
    ],
)
def test_an_incident_carries_the_signature_of_the_first_release(step, released):
    [incident] = find_incidents(session(step))
    assert released in incident.old_signatures
    assert incident.signature not in incident.old_signatures


def test_a_rejected_lesson_of_the_first_release_blocks_another_cure(tmp_path, git, cli):
    path = shutil.copytree(Path(__file__).parents[2] / "compatibility/format-1", tmp_path / "book")
    for command in (["init"], ["add", "."], ["commit", "-m", "Unpacked"]):
        git(path, *command)
    cli("reject", "pit-khy7pse67n", "--reason", "Only CI pushes.", cwd=path)
    error = (
        "fatal: The current branch fix has no upstream branch.\nTo push the current branch and set "
        "the remote as upstream, use\n\n    git push --set-upstream origin fix\n"
    )
    run = tool_run(
        ("bash", {"command": "git push"}, f"Exit code 128\n{error}"),
        ("bash", {"command": "git config push.autoSetupRemote true && git push"}, "Exit code 0\n"),
    )
    (tmp_path / "run.json").write_text(json.dumps(run))
    [result] = cli("learn", tmp_path / "run.json", "--json", cwd=path).json["results"]
    assert result["outcome"] == "blocked"
    assert "Only CI pushes" in result["reason"]


def test_a_first_release_tombstone_holds_its_cure_in_macos_words(book):
    gnu = "When `du` fails with `invalid option -- 'b'`, do not pass `-b`, as in `du <value>`."
    book.reject(book.add(gnu, title="du without b", mistakes=["0123456789ab"]).id)
    outcomes = []
    for option in "bz":
        error = f"du: illegal option -- {option}\nusage: du [-Aclnx]"
        run = tool_run(
            ("bash", {"command": f"du -{option} a"}, f"Exit code 1\n{error}"),
            ("bash", {"command": "du a"}, "Exit code 0\n"),
        )
        outcomes += [result.outcome for result in book.learn(run).results]
    assert outcomes == ["held", "applied"]


def test_a_first_release_tombstone_from_zsh_holds_its_cure_in_bashs_words(book):
    zsh = "When `./ship.sh` fails with `permission denied`, run `chmod +x ship.sh` and try again."
    book.reject(book.add(zsh, title="chmod before ship sh", mistakes=["0123456789ab"]).id)
    run = tool_run(
        ("bash", {"command": "./ship.sh"}, "Exit code 126\nbash: ./ship.sh: Permission denied"),
        ("bash", {"command": "chmod +x ship.sh && ./ship.sh"}, "Exit code 0\n"),
    )
    [result] = book.learn(run).results
    assert result.outcome == "held" and "the same cure" in result.reason
