"""One server gives a real client the skills of every layer."""

from skillbook import Book
from tests.lessons import JITTER, PHOTOS, UTC


def test_one_server_reads_and_writes_the_layers(book, served, tmp_path):
    book.add(JITTER, name="jitter")
    assert served.call("list_skills")["total"] == 1
    company = Book.init(tmp_path / "company")
    company.add(UTC, name="utc")
    book.include(company.path)
    proposed = served.call("propose_lesson", content=PHOTOS, about="person")
    assert proposed["results"][0]["layer"] == "personal"
    listed = {
        skill["description"]: skill["layer"] for skill in served.call("list_skills")["skills"]
    }
    assert listed == {JITTER: "project", UTC: "company", PHOTOS: "personal"}
    skills = served.wait(served.skills.list_skills).skills
    texts = "".join(served.wait(served.skills.read_file, skill).text for skill in skills)
    assert all(lesson in texts for lesson in listed)

    company.reject("utc")
    book.include(update=True)
    assert "utc" in served.error("get_skill", skill="utc")
