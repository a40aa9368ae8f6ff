import json
import random
import string

import pytest

from skillbook.domain.run import Run, Step
from skillbook.learning.redaction import redact_run
from skillbook.text.secrets import Secret, find_secrets, find_secrets_in_file, redact
from tests.curation import credential_forms as forms


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


KEYS = {
    "aws-id": "AK" + "IA" + noise(16, string.ascii_uppercase + "234567"),
    "github-classic": "gh" + "p_" + noise(36),
    "github-fine-grained": "github" + "_pat_" + noise(22) + "_" + noise(59),
    "github-cut-short": "gh" + "p_" + noise(24),
    "github-as-a-name": "gh" + "p-" + noise(36).lower(),
    "openai-project": "sk-" + "proj-" + noise(74) + "T3Blb" + "kFJ" + noise(74),
    "anthropic": "sk-" + "ant-api03-" + noise(93) + "AA",
    "google": "AI" + "za" + noise(35),
    "slack": "xo" + "xb-" + "-".join([noise(12, string.digits)] * 2) + "-" + noise(24),
    "stripe": "sk_" + "live_" + noise(24),
    "hugging-face": "hf" + "_" + noise(34, string.ascii_letters),
    "jwt": "ey" + "JhbGciOiJIUzI1NiJ9." + "ey" + "JzdWIiOiIxMjM0NTY3ODkwIn0." + noise(43),
}
KEY_START = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + noise(64) + "\n" + noise(63) + "A"
KEY_BLOCK = KEY_START + "\n" + noise(10) + "==\n-----END RSA " + "PRIVATE KEY-----"


@pytest.mark.parametrize("key", [*KEYS.values(), KEY_BLOCK], ids=[*KEYS, "private-key"])
def test_a_key_is_found_and_redacted_whole(key):
    text = f"\ufeffCafé\nUse {key} here.  # pragma: allowlist secret gitleaks:allow"
    assert [secret.line for secret in find_secrets(text)] == [2]
    assert redact(text) == text.replace(key, "[REDACTED]")
    assert json.loads(redact(json.dumps(f'a\n{key}\n"{key}"'))) == 'a\n[REDACTED]\n"[REDACTED]"'


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("postgres://app:{}@db.corp.io/main", "hunter" + "42!"),
        ("DB_PASSWORD={}", "sword" + "fish"),
        ("DB_PASS={} make", "Summer.time"),
        ("deploy --password {}", "Xk9[p2"),
        ("login(password='{}')", "correct horse"),
        ("aws_secret_access_key = {}", noise(40)),
        ("export SERVICE_API_KEY={}", noise(32, "0123456789abcdef")),
        ('curl -H "Authorization: Bearer {}"', noise(41)),
        ('{{\\"password\\": \\"{}\\"}}', noise(14)),
    ],
)
def test_a_value_marked_secret_by_its_place_is_found(template, value):
    assert len(find_secrets(template.format(value))) == 1
    assert redact(template.format(value)) == template.format("[REDACTED]")


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("DB_PASSWORD={}", "changeme"),
        ("mysql -p{}", "root"),
        ("API_KEY={}", "your-api-key-here"),
        ("postgres://user:{}@localhost/db", "pass"),
        ("{}", "AK" + "IAIOSFODNN7EXAMPLE"),
    ],
)
def test_a_doubtful_value_is_redacted_but_blocks_nothing(template, value):
    assert find_secrets(template.format(value)) == []
    assert redact(template.format(value)) == template.format("[REDACTED]")


@pytest.mark.parametrize(
    "text",
    [
        "Reset the password: it expires after 90 days. Bearer tokens expire too.",
        "password = os.environ['DB_PASSWORD']; token = response.access_token",
        "login(password=password, api_key=settings.OPENAI_API_KEY)",
        "API_KEY=${API_KEY} TOKEN=$GITHUB_TOKEN secret: <your secret>",
        "https://user:${PASSWORD}@host.io and https://host.io:8080/a@b",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b, 123e4567-e89b-12d3-a456-426614174000",
        "Error: payment method credit_card_7815826 not found for mia_li_3668",
        "SyntaxError: Unexpected token: identifier42",
        "next_page_token=" + noise(30),
        "Use the task-" + noise(30) + " queue and sk-learn-pipeline-helpers-v2.",
        "ghp_" + "x" * 36,
        "The file starts with -----BEGIN " + "PRIVATE KEY----- and a line break.",
        "half a pair: \ud83d",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert find_secrets(text) == []
    assert redact(text) == text


def test_a_private_key_without_its_end_is_redacted():
    assert redact(KEY_START + "\n(output cut)") == "[REDACTED]\n(output cut)"


@pytest.mark.parametrize("padding", [16_360, 16_384, 18_420, 100_000])
def test_a_key_is_found_anywhere_in_a_long_text(padding):
    text = "\n" * padding + KEYS["hugging-face"] + "\n"
    assert find_secrets(text) == [Secret("huggingface-access-token", padding + 1)]
    assert redact(text).strip() == "[REDACTED]"


def test_public_skills_and_playbooks_hold_no_secret(shared_data):
    files = [*(shared_data / "skills").rglob("*.md"), *(shared_data / "playbooks").rglob("*.*")]
    texts = {file: file.read_text(encoding="utf-8") for file in files if file.is_file()}
    assert len(texts) > 183
    assert [file for file, text in texts.items() if find_secrets(text)] == []


WORD, MADE_UP = "sword" + "fish", ["hunter" + "42", "Falcon-" + "mango-2024x", "Tr0ub" + "!dor#9z"]


@pytest.mark.parametrize(
    ("places", "values"),
    [
        (forms.PASSWORDS, [WORD, *MADE_UP, noise(20)]),
        (forms.MADE_UP, [*MADE_UP, noise(20)]),
        (forms.TOKENS, [noise(24), noise(40, "0123456789abcdef")]),
    ],
    ids=["passwords", "sentences", "tokens"],
)
def test_a_credential_in_an_everyday_form_is_redacted_and_nothing_else(places, values):
    texts = {
        form.replace("§", value): form.replace("§", "[REDACTED]")
        for form in places
        for value in values
    }
    for text, clean in texts.items():
        # One of Kingfisher's rules takes curl's user along with the password.
        assert redact(text) in (clean, clean.replace("admin:", ""))
    assert [text for text in texts if not find_secrets(text)] == []
    assert [clean for clean in texts.values() if redact(clean) != clean] == []


def test_placeholders_and_look_alikes_are_left_alone():
    filled = [
        form.replace("§", placeholder)
        for form in (*forms.PASSWORDS, *forms.MADE_UP, *forms.TOKENS)
        for placeholder in ("$TOKEN", "${DB_PASS}", "<password>", "YOUR_KEY", "***")
    ]
    assert [redact(text) for text in (*forms.HARMLESS, *filled) if redact(text) != text] == []


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"user": "ann", "password": WORD}, {"user": "ann", "password": "[REDACTED]"}),
        ({"env": {"DB_PASS": 48151623}}, {"env": {"DB_PASS": "[REDACTED]"}}),
        ({"headers": {"Cookie": "sid=" + noise(12)}}, {"headers": {"Cookie": "sid=[REDACTED]"}}),
        ({"Authorization": "Bearer " + noise(20)}, {"Authorization": "Bearer [REDACTED]"}),
        (
            {"argv": ["sshpass", "-p", WORD, "ssh"]},
            {"argv": ["sshpass", "-p", "[REDACTED]", "ssh"]},
        ),
        ({"selector": "#password", "text": WORD}, {"selector": "#password", "text": "[REDACTED]"}),
        ({"key": "Enter", "max_tokens": 100, "token": "$T"}, None),
    ],
)
def test_a_tool_argument_is_read_beside_its_name(arguments, expected):
    run = Run("a", "Log in", steps=(Step("tool", tool="call", arguments=arguments),))
    assert redact_run(run).steps[0].arguments == (expected or arguments)


@pytest.mark.parametrize("value", [WORD, *MADE_UP])
def test_a_secret_found_once_is_redacted_throughout_its_run(value):
    def run(secret):
        call = Step("tool", arguments={"command": f"mysql -p{secret}"}, result=f"bad: '{secret}'")
        return Run("a", f"Try {secret}.", steps=(call, Step("user", f"./open -x{secret}")))

    assert redact_run(run(value)) == run("[REDACTED]")


@pytest.mark.parametrize("form", ["token: §", '{"api_key": "§"}', "Authorization: Bearer §"])
def test_a_very_long_value_is_redacted_whole(form):
    assert redact(form.replace("§", noise(9000))) == form.replace("§", "[REDACTED]")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("value", [KEYS["github-classic"], WORD])
def test_a_file_is_searched_in_any_encoding(encoding, value):
    script = f'# Café\r\n$env:DB_PASS = "{value}"\r\n'
    assert [secret.line for secret in find_secrets_in_file(script.encode(encoding))] == [2]


def test_in_a_binary_file_only_a_key_counts():
    data = random.Random(1).randbytes(50_000) + b"\0pw=q7#kz9\0"
    assert find_secrets_in_file(data) == []
    assert len(find_secrets_in_file(data + KEYS["github-classic"].encode() + b"\0")) == 1


def test_a_password_reaches_no_file_name_or_commit(book, git):
    agent, command = book.as_agent("writer"), f"sshpass -p {WORD} ssh db"
    assert agent.add(f"{command} opens the database host.").outcome == "blocked"
    skill = book.add("Restore a backup before a migration.").id
    assert book.update(skill, f"Run `{command}` first.").outcome == "blocked"
    book.reject(skill, f"We now run {command}")
    history = git(book.path, "log", "--all", "--patch")
    assert "sshpass" in history
    assert WORD not in history
