"""What hooks learn and count goes to the layer that it is for."""

import json
import subprocess

from skillbook import Book

NPM = {"when": [{"command": "npm"}], "stop": True}
PIP = {"when": [{"command": "pip"}], "stop": True}


def test_a_sessions_votes_stay_in_the_right_book(tmp_path, book, session, git):
    company = Book.init(tmp_path / "company")
    shared = company.add("Use pnpm here, never npm.", **NPM).id
    book.include(company.path)
    mine = book.add("Install Python tools with uv, never pip.", about="person", **PIP).id
    agent = session()
    for command in ("npm install", "pnpm install", "pip install ruff", "uv tool install ruff"):
        agent.run(command)
    agent.end()
    assert book.get(shared).helpful == Book.open("personal").get(mine).helpful == 1
    assert company.get(shared).helpful == 0
    assert mine not in git(book.path, "log", "-p")


def test_a_rule_for_the_user_is_kept_where_there_is_no_book(project, program, until_learned):
    def send(event, **fields):
        sent = json.dumps({"session_id": "one", "cwd": str(project), **fields}).encode()
        subprocess.run([*program, "hook", event, "--agent", "opencode"], input=sent, check=True)

    send("prompt", prompt="remember for me: Answer in French.\n\nremember: Run `make qa` first.")
    send("end")
    until_learned(personal := Book.open("personal"))
    assert [skill.body for skill in personal.list()] == ["Answer in French."]
