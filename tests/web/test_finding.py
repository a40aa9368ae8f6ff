"""Searches and filters find what the figures count, and notices say what happened."""

from pathlib import Path

from tests.web.test_pages import names

RUN = Path(__file__).parents[2] / "examples" / "runs" / "push-new-branch.json"


def test_words_match_in_any_order_and_form_and_a_row_says_why(book, site):
    book.add("Look up the payment method first.", name="look-up")
    book.add("Gzip each payload.", name="gzip")
    book.add("Cancellations need a reason.", name="reasons")
    for name in ("look-up", "gzip", "reasons"):
        book.apply([{"op": "archive", "skill": name}])
    for query, name in {
        "paying": "look-up",
        "methods pay": "look-up",
        "cancelled": "reasons",
    }.items():
        assert names(site.get("/skills", q=query, state="archived")) == [name]
    book.restore("look-up")
    assert '<span class="found">payment</span>' in site.get("/skills", q="paying").html
    assert "Close in meaning" in site.get("/skills", q="which credit card to charge").text


def test_runs_are_found_by_words_and_by_what_they_led_to(book, site, tmp_path):
    book.learn(RUN)
    (skill,), (first,) = book.list(), book.runs()
    book.reject(skill.id)
    again = tmp_path / "again.json"
    again.write_text(RUN.read_text().replace(first.id, "second-try").replace("fatal:", "fatal: "))
    book.learn(again)
    assert "2 runs" in site.get("/runs", q=" ".join(first.task.upper().split()[::-1])).text
    changed, blocked = (site.get("/runs", taught=effect).text for effect in ("1", "blocked"))
    assert "1 run." in changed and "was blocked by" not in changed
    assert "1 run." in blocked and "was blocked by" in blocked


def test_a_tombstone_is_found_by_its_reason_and_by_what_it_kept_out(book, site):
    tombstone = book.reject(book.add("Deploy on Fridays.").id, "nobody is on call").id
    assert book.add("Deploy on the Fridays!").outcome == "blocked"
    for query in ("calls nobody", "the fridays!"):
        assert tombstone in site.get("/tombstones", q=query).text
    assert "No tombstone matches" in site.get("/tombstones", q="nobody knows").text


def test_filters_agree_with_the_figures(book, site):
    agent = book.as_agent("coder")
    agent.add("Vacuum the database weekly.", name="vacuum")
    book.add("Sign release tags.", name="tags", pinned=True)
    book.add("Squash fixup commits.", name="squash")
    for task in "abc":
        agent.vote("vacuum", "harmful", task=task)
    for name in ("tags", "squash"):
        agent.vote(name, "helpful", task="d")
    figures = site.get("/stats").text
    assert "and 1 disputed skill" in figures and "Lessons followed2" in figures
    assert names(site.get("/skills", status="disputed")) == ["vacuum"]
    assert names(site.get("/skills", status="pinned")) == ["tags"]
    assert book.stats(top=1).least_effective == ()


def test_a_session_shows_its_own_features(book, site):
    book.sessions.start("billing")
    book.features.add("export", "Invoices as CSV", session="billing")
    book.features.add("login", "Passkeys")
    shown = site.get("/sessions").text
    assert "Invoices as CSV" in shown and "Passkeys" not in shown


def test_a_notice_names_the_lesson_and_what_became_of_it(book, site):
    agent, screened = book.as_agent("coder"), "Attach @notes.md to each release."
    book.add("Sign release tags.", name="tags")

    def notice(action, entry):
        return site.post("/act", action=action, id=entry.id).text

    assert "Dismissed notes " in notice("dismiss", agent.add(screened, name="notes"))
    edit = agent.update("tags", screened)
    assert "Rejected the change to tags, which stays" in notice("reject", edit)
    assert "Dismissed the request to reject tags," in notice("dismiss", agent.reject("tags"))
    assert "Rejected tags, as was requested" in notice("approve", agent.reject("tags"))


def test_a_request_to_stop_shows_what_it_would_stop(book, site):
    book.add("Use pnpm.", name="pnpm", when=[{"command": "npm"}])
    book.as_agent("coder").update("pnpm", stop=True)
    assert "The command npm" in site.get("/").text.partition("Would stop on")[2]
    assert names(site.get("/skills", status="stop")) == []
    site.post("/act", action="approve", id=book.review()[0].id)
    assert names(site.get("/skills", status="stop")) == ["pnpm"]


def test_an_entry_that_is_edited_into_a_duplicate_is_kept(book, site):
    book.add("Sign release tags.")
    entry = book.add("Attach @notes.md to each release.").id
    form = site.get("/edit", id=entry, held=1).form | {"body": "Sign release tags."}
    refused = site.post("/edit", **form)
    assert "Not saved" in refused.text and "still waits" in refused.text
    assert "Approved" in site.post("/edit", **refused.form | {"body": "Write notes."}).text
