from skillbook.store.store import Store


def test_skills_whose_names_end_alike_are_each_found_without_a_scan(book, monkeypatch):
    tokens = iter(("abcd000001", "abcd000002"))
    monkeypatch.setattr(
        "skillbook.domain.ids.new_id", lambda prefix, length=10: f"{prefix}-{next(tokens)}"
    )
    book.add("Pin the base image by its digest.")
    book.add("Quote every path that holds a space.")
    skills, store = book.list(), Store(book.path)
    assert [skill.name[-5:] for skill in skills] == ["-abcd", "-abcd"]

    for skill in skills:
        catalog = store.catalog()
        assert [entry.skill.id for entry in catalog.find(skill.id)] == [skill.id]
        assert not catalog.is_scanned
