import pytest

from skillbook.curation.gate.personal_details import personal_detail


@pytest.mark.parametrize(
    ("text", "detail"),
    [
        ("Ask Ann.Lee+ci@corp.io.", "an email address"),
        ("Owner: <ann@mail.corp.co.uk>", "an email address"),
        ("[Ann](mailto:ann@corp.io)", "an email address"),
        ("Ann is on +44 20 7946 0958.", "a phone number"),
        ("Ann is on +14155550142", "a phone number"),
        ("Try (415) 555-0142 first", "a phone number"),
        ("Try 415.555.0142 first", "a phone number"),
        ("Call Ann on 020 7946 0958", "a phone number"),
        ("Phone: 07700900123", "a phone number"),
        ("Clone git@github.com:corp/a.git, after `ssh -T git@github.com`", None),
        ("scp a ann@box.corp.io:/srv; ssh -p 22 ann@box.corp.io; ssh://ann@corp.io", None),
        ("Use ann@example.com, ann@corp.test or noreply@corp.io", None),
        ("Install react@18.2.0, @types/node@20.1.x, logo@2x.png and actions/checkout@v4.2.2", None),
        ("Call it on 2024-01-15 10:30, with 10.0.19045.3803 or 192.168.100.200", None),
        ("Cite 10.1016/j.cell.2023.01.001", None),
        ("Call it with 1700000000, 1.2.3+20240115103000 or +0.123456789 at +05:30", None),
    ],
)
def test_a_persons_details_are_told_from_look_alikes(text, detail):
    assert personal_detail(text) == detail


def test_only_an_agents_lesson_is_held_for_them(book):
    result = book.as_agent("writer").add("Ask ann@corp.io before a release.")
    assert result.outcome == "held"
    assert "email address" in result.results[0].reason
    assert book.add("Send invoices to bo@corp.io as PDF files.").outcome == "applied"
