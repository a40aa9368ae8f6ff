import shutil

import pytest

from skillbook.errors import InvalidError
from skillbook.learning.llm import api
from skillbook.learning.llm.interface import SetupError
from skillbook.learning.llm.model import Model
from skillbook.learning.llm.settings import choose
from skillbook.learning.llm.spec import ModelSpec, parse_spec
from skillbook.learning.llm.user_settings import save_model, settings_file
from tests.learning.fake_server import reflection
from tests.learning.test_learn import EXAMPLES

RUN = EXAMPLES / "runs" / "push-new-branch.json"


@pytest.mark.parametrize(
    ("text", "spec"),
    [
        (" Anthropic:claude-sonnet-4-5 ", ModelSpec("anthropic", "claude-sonnet-4-5")),
        ("ollama:qwen3:8b", ModelSpec("ollama", "qwen3:8b")),
        (
            "qwen3:8b@http://gpu.test:8000/v1/",
            ModelSpec("openai", "qwen3:8b", "http://gpu.test:8000/v1"),
        ),
        ("claude", ModelSpec("claude", "")),
        ("claude-code:haiku", ModelSpec("claude", "haiku")),
        ("Gemini", ModelSpec("gemini-cli", "")),
        ("gemini-cli:flash", ModelSpec("gemini-cli", "flash")),
        ("gemini:flash", ModelSpec("google", "flash")),
        ("command:llm -m x@http://y", ModelSpec("command", "llm -m x@http://y")),
    ],
)
def test_names(text, spec):
    assert parse_spec(text) == spec


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("gpt-5", "names no model; write openai:NAME"),
        ("claude:--dangerously-skip-permissions", "names no model"),
        ("x@https://me:hunter2@host.test/v1", "has a login"),
        ({"model": "openai:x", "api_key": "hunter2"}, "environment only"),
        ({"model": "openai:x", "key_env": "sk-hunter2"}, "name of an environment variable"),
        ({"model": "openai:x", "timeout": "long"}, "timeout must be a positive number"),
        ({"model": "openai:x", "temprature": 1}, "not a setting"),
    ],
)
def test_a_bad_setting_is_named_without_its_secret(table, cause):
    with pytest.raises(InvalidError, match=f"models.default: .*{cause}") as raised:
        choose("reflector", {}, {"default": table})
    assert "hunter2" not in str(raised.value)


def test_a_flag_beats_the_environment_which_beats_the_book(monkeypatch):
    table = {"default": "openai:book", "curator": "openai:books-curator", "embedder": "any"}

    def names(**flags):
        choices = (choose(role, flags, table) for role in ("reflector", "curator", "judge"))
        return [choice and choice.spec.name for choice in choices]

    assert names() == ["book", "books-curator", "book"]
    monkeypatch.setenv("SKILLBOOK_REFLECTOR_MODEL", "openai:env")
    assert names() == ["env", "books-curator", "book"]
    assert names(default="openai:flag", curator="none") == ["flag", None, "flag"]
    assert names(judge="none")[2] is None
    table["judge"] = "openai:books-judge"
    assert names(default="none") == [None, None, "books-judge"]


def test_the_users_choice_for_a_book_beats_the_book_which_beats_their_general_one(
    monkeypatch, tmp_path
):
    def name(table, role="reflector"):
        choice = choose(role, {}, table, tmp_path)
        return choice and choice.spec.name

    table = {"default": "openai:book"}
    save_model(None, "claude:general")
    assert (name({}), name(table)) == ("general", "book")
    assert (name({}, "generator"), name({}, "judge")) == (None, "general")
    save_model(tmp_path, "claude:particular")
    assert name(table) == "particular"
    monkeypatch.setenv("SKILLBOOK_MODEL", "openai:env")
    assert name(table) == "env"


def test_the_users_settings_keep_their_comments_and_may_have_a_bom(tmp_path):
    settings_file().parent.mkdir(parents=True)
    settings_file().write_bytes(b'\xef\xbb\xbf# Mine\r\nmodel = "claude"\r\n')
    save_model(tmp_path, "codex")
    assert choose("curator", {}, {}).spec.provider == "claude"
    assert "# Mine" in settings_file().read_text()


@pytest.mark.parametrize(
    "text",
    ["model = claude", 'modle = "claude"', 'model = "gpt"', "daily_tokens = -1", "books = 1"],
)
def test_a_bad_user_setting_names_the_file(text):
    settings_file().parent.mkdir(parents=True)
    settings_file().write_text(text)
    with pytest.raises(SetupError, match=r"settings\.toml: "):
        choose("reflector", {}, {})


def test_a_missing_key_or_extra_names_its_remedy(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(SetupError, match="set ANTHROPIC_API_KEY"):
        Model(parse_spec("anthropic:claude-sonnet-4-5"))
    monkeypatch.setattr(api.importlib.util, "find_spec", lambda name: None)
    with pytest.raises(SetupError, match=r'pip install "\.\[models\]"'):
        Model(parse_spec("ollama:qwen3"))


def test_a_books_command_is_not_run_without_consent(book, cli, configure, script, tmp_path):
    command = script(f"open({str(tmp_path / 'ran')!r}, 'w'); print('{{\"lessons\": []}}')")
    configure(f"[models]\ndefault = '''command:{command}'''")
    refused = cli("learn", RUN, cwd=book.path)
    assert refused.code == 1 and "skillbook trust" in refused.err
    assert cli("trust", cwd=book.path).code == 1
    assert cli("trust", "--yes", "--agent", "bot", cwd=book.path).code == 1
    assert cli("learn", RUN, "--model", "none", "--dry-run", cwd=book.path).code == 0
    assert not (tmp_path / "ran").exists()
    assert cli("trust", "--yes", cwd=book.path).code == 0
    assert cli("learn", RUN, cwd=book.path).code == 0
    assert (tmp_path / "ran").exists()


def test_consent_covers_one_address_one_key_and_one_folder(
    book, cli, configure, server, monkeypatch, tmp_path
):
    def learn(folder=book.path):
        return cli("learn", RUN, "--dry-run", cwd=folder).code

    monkeypatch.setenv("TEAM_KEY", "team-key")
    server.play(reflection())
    configure(f'[models.default]\nmodel = "fake"\nurl = "{server.url}"\nkey_env = "TEAM_KEY"')
    assert (learn(), server.requests) == (1, [])
    assert "TEAM_KEY" in cli("trust", "--yes", cwd=book.path).out
    assert learn() == 0
    assert server.requests[0].headers["authorization"] == "Bearer team-key"
    assert learn(shutil.copytree(book.path, tmp_path / "copy")) == 1
    config = book.path / "skillbook.toml"
    trusted = config.read_text()
    monkeypatch.setenv("OTHER_KEY", "other-key")
    for old, new in (("TEAM_KEY", "OTHER_KEY"), ("/v1", "/v2")):
        config.write_text(trusted.replace(old, new))
        assert learn() == 1
    config.write_text(trusted)
    cli("trust", "--revoke", cwd=book.path)
    assert (learn(), len(server.requests)) == (1, 1)
