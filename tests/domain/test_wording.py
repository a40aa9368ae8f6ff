import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillbook.domain.wording import wording_key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Close the file.", "close   a FILE"),
        ("Wait, then\r\nretry!\r\n", "Wait then retry"),
        ("- **Never** share keys", "Never share keys."),
        ("Don\u2019t cache the user's queries", "Do not cache user query"),
        ("It cannot use caches or branches", "It can't use cache or branch"),
        ("Wait five seconds, or 200ms", "Wait 5 seconds or 200 ms"),
        ("Run it (`make test`).", "Run it: make test"),
        ("Use read-only mounts", "Use read only mounts"),
        ("Run:\r\n```sh\r\nls -l\r\n```", "Run\n~~~\nls  -l\n~~~"),
        ("Caf\u00e9 ouvert.", "cafe\u0301 ouvert"),
        ("Закрывайте файл.", "закрывайте ФАЙЛ"),
        ("关闭文件。", "关闭 文件"),
    ],
)
def test_the_same_words_share_a_key(one, other):
    assert wording_key(one) == wording_key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Retry the call", "Never retry the call"),
        ("If not, retry", "If not retry"),
        ("Copy to staging", "Copy from staging"),
        ("Lock, then read", "Read, then lock"),
        ("Stop if it fails", "Stop unless it fails"),
        ("Set it to 1", "Set it to -1"),
        ("Set it to 1.5", "Set it to 15"),
        ("Set it to .5", "Set it to 5"),
        ("Allow 5%", "Allow 5"),
        ("Allow 10 MB", "Allow 10 Mb"),
        ("Allow 10\u00b2", "Allow 102"),
        ("Check x > 0", "Check x >= 0"),
        ("Check x != 0", "Check x = 0"),
        ("Check !ready", "Check ready"),
        ("Take (x + y) * z", "Take x + y * z"),
        ("Take (x - y) - z", "Take x - (y - z)"),
        ("Split at ; only", "Split at , only"),
        ("Draw from [0, 1)", "Draw from [0, 1]"),
        (".env is read", "env is read"),
        ("Pass -r", "Pass -R"),
        ("Pass *args", "Pass **args"),
        ("Read `Path`", "Read `path`"),
        ("Read `user`", "Read `users`"),
        ("Send userId", "Send userID"),
        ("Send 'Active'", "Send 'active'"),
        ("Run git add .", "Run git add"),
        ("Write C++", "Write C"),
        ("Write C#", "Write C"),
        ("Use http", "Use https"),
        ("Log the called function", "Log the calling function"),
        ("```\nif x:\n  y()\n  z()\n```", "```\nif x:\n  y()\nz()\n```"),
        ("\u2705 Reuse it", "\u274c Reuse it"),
        ("Закрывайте файл", "Никогда не закрывайте файл"),
        ("关闭文件", "不要关闭文件"),
        ("काम करो", "कम करो"),
        ("?", "!"),
    ],
)
def test_a_correction_has_its_own_key(one, other):
    assert wording_key(one) != wording_key(other)


@given(st.text())
def test_any_text_has_a_key_that_a_negation_changes(text):
    assert wording_key(f"Never\n{text}") != wording_key(text)
