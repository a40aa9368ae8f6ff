"""Time the hooks that run most often against `python -c pass`: python benchmarks/hook_speed.py

The figures are ratios of median CPU times within one run, in which the commands take turns. It
needs Linux or macOS, and the `skillbook` command beside this Python. Exits with 1 on a miss.
"""

import argparse
import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import skillbook
from skillbook import Book

_MOST_RATIO = {1_000: 4, 10_000: 6}
_MOST_MEGABYTES = 30
_PROGRAMS = ("git", "npm", "make", "cargo", "docker")
_LOG = "".join(f"test_case_{n} passed in 0.{n}s\n" for n in range(100))
_CALLS = {
    "command, no lesson": ("tool", "Bash", {"command": "git status --short | head"}, ""),
    "command, a lesson": ("tool", "Bash", {"command": "cd web && git task15 --all"}, ""),
    "command, stopped": ("tool", "Bash", {"command": "git task0 --all"}, ""),
    "edit, no lesson": ("tool", "Write", {"file_path": "src/app.py", "content": _LOG}, ""),
    "edit, a lesson": ("tool", "Write", {"file_path": "area1/a.py", "content": _LOG}, ""),
    "error, no lesson": ("result", "Bash", {"command": "pytest"}, _LOG),
    "error, a lesson": ("result", "Bash", {"command": "pytest"}, f"{_LOG}fault E2 in the linker"),
}
# A child's peak memory counts its parent's, so a small process starts each one.
_MEASURE = """\
import os, sys
_, _, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(used.ru_utime + used.ru_stime, used.ru_maxrss, file=sys.stderr)
"""


def make_book(project: Path, size: int) -> None:
    """A third each of command, edit and error triggers. Many commands share their program."""
    subprocess.run(["git", "init", "-q", project], check=True)
    book = Book.init(project / ".skillbook")
    for n in range(size):
        command = f"command '{_PROGRAMS[n % len(_PROGRAMS)]} task{n}'"
        when = (command, f"edit 'area{n}/*.py'", f"error 'fault E{n} in'")[n % 3]
        text = f"Step {n} needs the settings in conf{n}.ini, so load them first and check the log."
        front = f'name: step-{n}\ndescription: {text}\nmetadata:\n  when: "{when}"\n'
        front += '  stop: "true"\n' * (n == 0)
        (book.path / f"skills/step-{n}").mkdir()
        (book.path / f"skills/step-{n}/SKILL.md").write_text(f"---\n{front}---\n{text}\n")
    book.list()


def measure(command: list[str], sent: dict[str, object]) -> tuple[float, float, str]:
    """CPU seconds, megabytes and the output."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", _MEASURE, *command],
        input=json.dumps(sent),
        capture_output=True,
        text=True,
        check=True,
    )
    seconds, memory = map(float, done.stderr.split()[-2:])
    return seconds, memory / (1e6 if sys.platform == "darwin" else 1e3), done.stdout


def hook(project: Path, event: str, **sent: object) -> tuple[float, float, str]:
    program = os.path.join(os.path.dirname(sys.executable), "skillbook")
    return measure(
        [program, "hook", event, "--agent", "claude-code"], {"cwd": str(project), **sent}
    )


def run(folder: Path, size: int, rounds: int) -> bool:
    large, small = folder / "large", folder / "small"
    make_book(large, size)
    make_book(small, 20)
    hook(large, "start", session_id="first")
    hook(small, "start", session_id="first")
    figures: dict[str, list[tuple[float, float, str]]] = {}
    for turn in range(rounds):
        figures.setdefault("", []).append(measure([sys.executable, "-c", "pass"], {}))
        for name, (event, tool, arguments, error) in _CALLS.items():
            call = {"tool_name": tool, "tool_input": arguments, "error": error}
            figures.setdefault(name, []).append(hook(large, event, session_id=f"{turn}", **call))
            if bool(figures[name][-1][2]) == name.endswith("no lesson"):
                sys.exit(f"{name}: the hook answered {figures[name][-1][2]!r}")
        prompt = hook(small, "prompt", session_id="first", prompt="Load the settings")
        figures.setdefault("prompt, 20 lessons all had", []).append(prompt)
    base = statistics.median(seconds for seconds, _, _ in figures.pop(""))
    most = next((ratio for up_to, ratio in _MOST_RATIO.items() if size <= up_to), float("inf"))
    print(f"{size:,} lessons; python -c pass takes {base * 1000:.1f} ms; at most {most} times that")
    met = True
    for name, runs in figures.items():
        ratio = statistics.median(seconds for seconds, _, _ in runs) / base
        memory = max(megabytes for _, megabytes, _ in runs)
        met &= (is_met := ratio <= most and memory <= _MOST_MEGABYTES)
        print(f"  {name:<28}{ratio:5.1f} times {memory:5.0f} MB{'' if is_met else '  MISSED'}")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=list(_MOST_RATIO))
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    compileall.compile_dir(Path(skillbook.__file__).parent, quiet=1)  # As `pip install` does.
    met = []
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            met.append(run(Path(folder), size, options.rounds))
    return int(not all(met))


if __name__ == "__main__":
    os.environ["SKILLBOOK_PERSONAL"] = "off"
    sys.exit(main())
