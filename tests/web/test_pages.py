"""What each page shows."""

import re
import threading
from pathlib import Path

PAGES = ("/", "/skills", "/tombstones", "/stats", "/runs", "/sessions", "/features", "/log")


def names(answer):
    return re.findall(r'class="name" data-entry[^>]*>([^<]*)', answer.html)


def test_an_empty_book_and_bad_addresses(site):
    assert [site.get(path).status for path in PAGES] == [200] * len(PAGES)
    for page in ("0", "-1", "x", "9" * 5000, "²"):
        assert site.get("/skills", page=page, sort=page).status == 200
    assert "is not a state" in site.get("/skills", state="gone").text
    for path in ("/nowhere", "/skill", "/skill?id=%00%ff", "/file?id=x", "/edit?id=x&held=1"):
        assert site.get(path).status == 404
    assert site.post("/act", action="explode").status == 400
    assert "Your reason was: why" in site.post("/act", action="reject", id="x", reason="why").text


def test_skills_are_paged_filtered_sorted_and_searched(book, site):
    playbook = book.path.parent / "playbook.txt"
    playbook.write_text("".join(f"[s-{n:05}] Open port {n}.\n" for n in range(52)))
    book.import_(playbook)
    book.add("Add jitter to cache lifetimes.", name="z-cache", section="pitfalls", tags=["redis"])
    book.vote("z-cache", "helpful")
    first, second = names(site.get("/skills")), names(site.get("/skills", page=2))
    assert (len(first), first + second) == (50, [skill.name for skill in book.list()])

    for query in ({"section": "pitfalls"}, {"tag": "redis"}, {"status": "verified"}):
        assert names(site.get("/skills", **query)) == ["z-cache"]
    assert names(site.get("/skills", sort="best"))[0] == "z-cache"
    assert names(site.get("/skills", q="cached keys all expire together"))[0] == "z-cache"
    assert "sort=best&amp;page=2" in site.get("/skills", sort="best").html
    book.reject("z-cache")
    assert names(site.get("/skills", q="JITTER", state="rejected")) == ["z-cache"]


def test_a_slow_search_by_meaning_does_not_hold_up_the_page(book, site, monkeypatch):
    book.add("Add jitter to cache lifetimes.", name="jitter")
    embedded = threading.Event()
    monkeypatch.setattr("skillbook.web.searching._WAIT_SECONDS", 0)
    monkeypatch.setattr(book, "search", lambda *_, **__: embedded.wait() and [])
    answer = site.get("/skills", q="cache lifetimes")
    embedded.set()
    assert names(answer) == ["jitter"]
    assert "still reading the book" in answer.text


def test_a_held_folder_shows_its_frontmatter_and_its_files(book, site):
    folder = book.path / "skills" / "tidy"
    folder.mkdir()
    front = "name: tidy\ndescription: Tidy up.\nallowed-tools: Bash(rm *)"
    (folder / "SKILL.md").write_text(f"---\n{front}\n---\nRun tidy.sh.\n")
    (folder / "tidy.sh").write_text("rm -r build\n")
    entry = book.commit().id
    inbox = site.get("/").text
    assert "allowed-tools: Bash(rm *)" in inbox
    assert "rm -r build" in inbox
    assert "<code>" not in inbox

    site.post("/act", action="approve", id=entry)
    assert "name=tidy.sh" in site.get("/skill", id="tidy").html
    assert "rm -r build" in site.get("/file", id="tidy", name="tidy.sh").text
    assert "is outside" in site.get("/file", id="tidy", name="../../skillbook.toml").text


def test_disputes_requests_and_combinations_show_every_text(book, site):
    agent = book.as_agent("coder")
    texts = ("Vacuum the database weekly.", "Sign release tags.", "Squash fixup commits.")
    one, two, three = (book.add(text).id for text in texts)
    agent.reject(one, "we moved to autovacuum")
    agent.apply([{"op": "combine", "skills": [two, three], "content": "Tidy history, then sign."}])
    for task in "abc":
        agent.vote(one, "harmful", task=task, reason="it locked a table")
    inbox = site.get("/").text
    for words in (*texts, "Tidy history", "autovacuum", "it locked a table", "Approve, and reject"):
        assert words in inbox
    assert "3 waiting" in inbox
    assert "2 waiting" in site.post("/act", action="approve", id=one).text


def test_runs_evidence_charts_sessions_and_features(book, site):
    book.learn(Path(__file__).parents[2] / "examples" / "runs" / "push-new-branch.json")
    (skill,), (run,) = book.list(), book.runs()
    book.vote(skill.id, "helpful", agent="qa", task="release-7")
    book.sessions.start("billing", completed="Schema", blocked={"Load test": "staging is down"})
    book.features.add("export", "Invoices as CSV", steps=["Quotes commas", "Empty month"])
    book.features.verify("export", 1)

    assert f"taught {skill.name}" in site.get("/runs", q=run.key).text
    assert "No run matches" in site.get("/runs", q="nothing like it").text
    story = site.get("/skill", id=skill.id).text
    assert all(words in story for words in ("Learned", "helpful release-7", run.task))
    assert f"Vote helpful on {skill.name}" in site.get("/log", id=skill.id).text
    assert "staging is down" in site.get("/sessions").text
    assert "1 of 2 steps passed" in site.get("/features").text
    charts = site.get("/stats")
    assert f"{book.stats().tokens} of 80,000 tokens" in charts.text
    assert "1 helpful, 0 harmful</title>" in charts.html
    assert re.search(r'class="up" x="50.00%" y="3" width="25.00%"', charts.html)
