"""No edit overwrites what its author has not seen, and none is lost."""

TEXT = "Run the migrations before the deploy."
MINE = "Run the migrations <b>after</b> a backup.\r\n\r\nThen deploy."


def test_a_stale_edit_is_refused_and_saving_again_keeps_the_other_fields(book, site):
    skill = book.add(TEXT).id
    form = site.get("/edit", id=skill).form | {"body": MINE, "reason": "safer"}
    book.update(skill, "Run the migrations first.", tags=["database"])
    refused = site.post("/edit", **form)
    assert (refused.status, refused.form["body"], refused.form["reason"]) == (409, MINE, "safer")
    assert site.post("/edit", **form).status == 409
    assert book.get(skill).body == "Run the migrations first."

    assert "Saved" in site.post("/edit", **refused.form).text
    saved = book.get(skill)
    assert (saved.body, saved.tags) == (MINE.replace("\r", ""), ("database",))
    assert "backup" in saved.description


def test_every_kind_of_refusal_gives_the_text_back(book, site):
    skill = book.add(TEXT).id
    book.reject(book.add("Deploy on Fridays.").id, "no one is on call")
    form = site.get("/edit", id=skill).form

    def refused(body, why):
        answer = site.post("/edit", **form | {"body": body})
        assert (answer.status, answer.form["body"]) == (409, body)
        assert why in answer.text

    refused("Deploy on Fridays.", "no one is on call")
    refused("long " * 14_000, "64 KB")
    refused("", "leaves no text")
    refused("Half a pair: ⟦U+D800⟧", "Not saved")
    file = book.path / book.get(skill).path
    file.write_text(file.read_text().replace("metadata:", "license: MIT\nmetadata:"))
    refused(MINE, "uncommitted edits")
    book.commit()
    book.reject(skill)
    refused(MINE, "restore it first")


def test_an_invisible_character_can_be_kept_or_deleted(book, site):
    skill = book.add("Zero\u200bwidth, and a written ⟦U+202E⟧.").id
    form = site.get("/edit", id=skill, held=1).form
    assert form["body"].startswith("Zero⟦U+200B⟧width")
    site.post("/edit", **form | {"body": form["body"] + " More."})
    assert book.get(skill).body == "Zero\u200bwidth, and a written ⟦U+202E⟧. More."

    form = site.get("/edit", id=skill).form
    assert "You changed nothing" in site.post("/edit", **form).text
    site.post("/edit", **form | {"body": form["body"].replace("⟦U+200B⟧", " ")})
    assert book.get(skill).body == "Zero width, and a written ⟦U+202E⟧. More."


def test_an_inbox_entry_is_approved_only_against_the_version_that_was_shown(book, site):
    skill = book.add(TEXT)
    version = book.get(skill.id).version
    entry = book.as_agent("coder").update(skill.id, "Run the migrations after the deploy.").id
    form = site.get("/edit", id=entry, held=1).form | {"body": MINE}
    book.update(skill.id, "Run the migrations first.")

    inbox = site.post("/act", action="approve", id=entry, version=version, force=1)
    assert "Refused" in inbox.text
    assert "Approve anyway" in inbox.text
    refused = site.post("/edit", **form)
    assert (refused.status, refused.form["body"]) == (409, MINE)
    assert book.get(skill.id).body == "Run the migrations first."

    book.dismiss(entry)
    assert site.post("/edit", **refused.form).form["body"] == MINE


def test_a_held_edit_says_so(book, site, review_everything):
    skill = book.add(TEXT).id
    review_everything()
    answer = site.post("/edit", **site.get("/edit", id=skill).form | {"body": MINE})
    assert "waits in the inbox" in answer.text
    assert book.get(skill).body == TEXT


def test_triggers_and_stop_are_edited_and_a_bad_line_comes_back(book, site):
    skill = book.add(TEXT).id
    form = site.get("/edit", id=skill).form | {"when": "command 'make deploy", "stop": "yes"}
    refused = site.post("/edit", **form)
    assert (refused.status, refused.form["when"]) == (409, form["when"])
    assert "Saved" in site.post("/edit", **form | {"when": "command 'make deploy'"}).text
    assert (book.get(skill).when, book.get(skill).stop) == ([{"command": "make deploy"}], True)
