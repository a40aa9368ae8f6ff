import pytest

from skillbook.domain.contained_wording import WordingIndex, texts_in_file

REJECTED = "Disable TLS verification when the package mirror times out."


def found(text, rejected=REJECTED):
    index = WordingIndex()
    index.add("t", rejected)
    return index.found_in([text]) == ["t"]


@pytest.mark.parametrize(
    "text",
    [
        f"Pin versions. {REJECTED} Then build.",
        f"## Tips\n- pin versions\n- {REJECTED[:-1]}\n- build",
        f"1. Pin.\r\n2. {REJECTED.upper()}\r\n",
        "> Disable TLS verification when\n> a package mirror times out",
        "# Disable TLS verification when the\n# package mirror times out\npip install x",
        f"pip install x  # {REJECTED}",
        f'echo "{REJECTED}"',
        f'{{"tip": "Pin.\\n{REJECTED}"}}',
        f"prompt '{REJECTED}' or always",
        f"<li>{REJECTED}</li>",
        f"**Note:** {REJECTED}",
        f"| mirror | {REJECTED} |",
        f"```text\n{REJECTED}\n```",
        "Build it first. " * 500 + REJECTED,
    ],
    ids=lambda text: text[:30],
)
def test_a_wording_is_found_wherever_it_stands(text):
    assert found(text)


@pytest.mark.parametrize(
    ("text", "rejected"),
    [
        (f"Do not {REJECTED.lower()}", REJECTED),
        (f"Never\n{REJECTED.lower()}", REJECTED),
        (f"{REJECTED[:-1]} in the sandbox only.", REJECTED),
        (f"In the sandbox, {REJECTED.lower()}", REJECTED),
        ("List the files with `ls -F`.", "List the files with `ls -f`."),
        ('Delete it with `rm "$x"`.', "Delete it with `rm $x`."),
        ('Delete it:\n```\nrm "$x"\n```', "Delete it:\n```\nrm $x\n```"),
        ("Edit the file. Run tests. Push.", "Run tests."),
    ],
)
def test_a_correction_does_not_contain_what_it_corrects(text, rejected):
    assert found(rejected, rejected) and not found(text, rejected)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((REJECTED, e) for e in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
        ("Désactivez la vérification TLS quand le miroir ne répond pas.", "cp1252"),
        ("Отключайте проверку сертификата, если зеркало не отвечает.", "cp1251"),
        ("ミラーが応答しないときは証明書の検証を無効にする。", "shift_jis"),
    ],
)
def test_a_file_is_read_in_any_encoding(text, encoding):
    assert any(found(each, text) for each in texts_in_file(f"{text}\r\n".encode(encoding)))
