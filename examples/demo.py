"""Show that a correction is given once: demo.py FOLDER

The agent is a script, so no key is needed. Its commands really run, in a new project under FOLDER,
and each goes through the hooks that `skillbook install claude-code` sets up there.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

CORRECTION = "remember: Always pass `--signoff` to `git commit`."
MARKER = ".skillbook-demo"


def output_of(command: str, stdin: str = "") -> str:
    words = shlex.split(command)
    if words[0] == "skillbook":
        words[:1] = [sys.executable, "-m", "skillbook"]
    done = subprocess.run(words, input=stdin, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(f"`{command}` failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def say(speaker: str, text: str) -> None:
    lines = [
        line
        for line in text.splitlines()
        if line.strip() and not line.startswith(("<skillbook", "</"))
    ]
    for number, line in enumerate(lines):
        print(f"{'' if number else speaker:>9}  {line}", flush=True)


def person_runs(command: str) -> None:
    say("$", command)
    say("", output_of(command))


class ScriptedSession:
    """Sends the hooks what Claude Code would send them."""

    def __init__(self, title: str, id: str) -> None:
        print(f"\n# {title}")
        self.id = id
        self.hook("SessionStart", source="startup")

    def hook(self, name: str, **event: Any) -> bool:
        """Show what the hook tells the agent. False means that it denied the call."""
        event |= {"hook_event_name": name, "session_id": self.id, "cwd": os.getcwd()}
        installed = json.loads(Path(".claude/settings.local.json").read_bytes())["hooks"]
        text = output_of(installed[name][0]["hooks"][0]["command"], json.dumps(event))
        reply = json.loads(text or "{}").get("hookSpecificOutput", {})
        say("skillbook", reply.get("additionalContext", ""))
        say("DENIED", reply.get("permissionDecisionReason", ""))
        return reply.get("permissionDecision") != "deny"

    def person_says(self, prompt: str) -> None:
        say("person", prompt)
        self.hook("UserPromptSubmit", prompt=prompt)

    def agent_runs(self, command: str) -> None:
        say("agent", f"$ {command}")
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        if not self.hook("PreToolUse", **call):
            return
        done = subprocess.run(shlex.split(command), capture_output=True, encoding="utf-8")
        if done.returncode:
            say("", done.stderr.splitlines()[0])
            error = f"Exit code {done.returncode}\n{done.stderr}"
            self.hook("PostToolUseFailure", error=error, **call)
        else:
            result = {"stdout": done.stdout, "stderr": done.stderr}
            self.hook("PostToolUse", tool_response=result, **call)

    def end(self) -> None:
        """The hook learns in the background, so wait until the session has left the queue."""
        self.hook("SessionEnd", reason="prompt_input_exit")
        for _ in range(120):
            if not json.loads(output_of("skillbook doctor --json"))["queue"]["waiting"]:
                return
            time.sleep(0.5)
        sys.exit("The session was not learned. Run `skillbook doctor` in the demo's project.")

    def push_a_new_branch(self, name: str) -> None:
        output_of(f"git switch -c {name}")
        self.agent_runs("git push")
        self.agent_runs(f"git push --set-upstream origin {name}")


def make_project(folder: Path) -> None:
    """Your own settings, model and personal book are kept out of it."""
    if (folder / MARKER).exists():
        shutil.rmtree(folder)
    elif folder.exists() and any(folder.iterdir()):
        sys.exit(f"{folder} holds something other than an earlier demo; name a new folder.")
    (folder / "project").mkdir(parents=True)
    (folder / MARKER).touch()
    (folder / "gitconfig").write_text("[user]\nname = Demo\nemail = demo@example.com\n")
    for name in [name for name in os.environ if name.startswith(("SKILLBOOK_", "GIT_"))]:
        del os.environ[name]
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR"):
        os.environ[name] = str(folder / "home")
    os.environ.update(GIT_CONFIG_GLOBAL=str(folder / "gitconfig"), PYTHONUTF8="1", LC_ALL="C")
    os.chdir(folder / "project")
    output_of("git init --bare ../remote.git")
    output_of("git init --initial-branch main")
    output_of("git remote add origin ../remote.git")
    output_of("git commit --allow-empty -m Start")


def skill_about(word: str) -> str:
    skills = json.loads(output_of("skillbook list --json"))["skills"]
    return next(skill["name"] for skill in skills if word in skill["description"])


def main(folder: Path) -> None:
    make_project(folder)
    print("# Set up the agent")
    say("$", "skillbook install claude-code")
    output_of("skillbook install claude-code")

    session = ScriptedSession("Monday: a person corrects the agent", "monday")
    session.person_says("Commit the release notes and push them on a new branch.")
    session.agent_runs("git commit --allow-empty -m 'Add release notes'")
    session.push_a_new_branch("notes")
    session.person_says(CORRECTION)
    session.end()

    print("\n# The correction and the cure of the error are learned, in one commit")
    person_runs("skillbook list")
    person_runs("git -C .skillbook log --oneline")
    signoff, upstream = skill_about("--signoff"), skill_about("--set-upstream")

    print("\n# The person has one lesson enforced, and rejects the other")
    person_runs(f"skillbook update {signoff} --on-command 'git commit' --without=--signoff --stop")
    person_runs(f"skillbook reject {upstream} --reason 'We will set push.autoSetupRemote'")

    session = ScriptedSession("Tuesday: a new session starts with the lesson", "tuesday")
    session.person_says("Commit the changelog and push it on a new branch.")
    session.agent_runs("git commit --allow-empty -m 'Add a changelog'")
    session.agent_runs("git commit --signoff --allow-empty -m 'Add a changelog'")
    session.push_a_new_branch("changelog")
    session.end()

    print("\n# The lesson that helped has a vote, and the rejected one stays out")
    person_runs("skillbook list")
    person_runs(f"skillbook why {upstream}")


if __name__ == "__main__":
    os.environ["SKILLBOOK_PERSONAL"] = "off"
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
