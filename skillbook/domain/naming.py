"""Sections, names and descriptions for lessons that come without them."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from skillbook.domain import limits
from skillbook.domain.ids import name_suffix
from skillbook.domain.lesson import Lesson
from skillbook.text.languages import FUNCTION_WORDS, UNSPACED_FUNCTION_WORDS, is_english

SECTIONS = ("strategies", "pitfalls", "snippets", "formulas", "apis", "checks", "preferences")

_SECTION_ALIASES = {
    "strategies-and-hard-rules": "strategies",
    "strategies-and-insights": "strategies",
    "problem-solving-heuristics": "strategies",
    "problem-solving-heuristics-and-workflows": "strategies",
    "common-mistakes-to-avoid": "pitfalls",
    "common-mistakes-and-correct-strategies": "pitfalls",
    "troubleshooting-and-pitfalls": "pitfalls",
    "useful-code-snippets-and-templates": "snippets",
    "code-snippets-and-templates": "snippets",
    "formulas-and-calculations": "formulas",
    "apis-to-use-for-specific-information": "apis",
    "verification-checklist": "checks",
    "strategy": "strategies",
    **{section.removesuffix("s"): section for section in SECTIONS[1:]},
}
_FILLER = frozenset(
    """a about all also always an and any are as at be been by can could do does each every for
    from has have if in into is it its just make may must of on or our should so such sure than
    that the their them then there these they this those to us was we were when where which while
    will with would you your""".split()  # noqa: SIM905
)
# Words that any lesson might use, and so tell none from another.
_WEAK = frozenset(
    """actual actually across appropriate based being both carefully comprehensive correct
    correctly directly e.g ensure especially etc first following i.e implement involving its like
    multiple need needs operation operations particular per potential proper properly really
    remember requires requiring robust simply some specific systematic systematically task tasks
    using various very via within working""".split()  # noqa: SIM905
)
# A name that ended on one of these would leave its reader waiting.
_DANGLING = frozenset(
    """after before between but how instead never no not only over rather through under unless
    until up use what whether without""".split()  # noqa: SIM905
)
_ACTIVITIES = frozenset(("analyzing", "dealing", "facing", "handling", "performing", "processing"))
_NEGATIONS = frozenset(("do-not", "never", "no", "not"))
_OTHER_NEGATIONS = frozenset(
    """kein keine keinen nicht nie niemals ohne statt nunca sin jamais pas não nooit niet не нельзя
    без вместо""".split()  # noqa: SIM905
)
_CHINESE_NEGATION = re.compile("不[要能]?")
_HAN, _KANA = re.compile("[\u3400-\u9fff]"), re.compile("[\u3041-\u30ff]")
_UNSPACED_WORD = re.compile("[\u3400-\u9fff]{1,2}|[\u30a1-\u30fa\u30fc]+")
_PHRASE_END = re.compile(r"\b(?:across|based|between|for|from|in|like|related|that|to|when|with)\s")
_CAMEL_CASE = re.compile(r"\b[A-Za-z][a-z]+(?:[A-Z][a-z]+){2,}\d*\b")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")
_SENTENCE_END = re.compile(
    r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<![\s(]\d\.)(?<=[.!?。])\s+(?![a-z])"
)
_SAYS_WHEN = re.compile(r"^for\b|\b(when|whenever|if|before|after|while|unless)\b", re.IGNORECASE)
_LABEL = re.compile(r"([^:`]{2,140}):\s+(.+)")
_CONDITION = re.compile(
    r"((?:for|when|whenever|if|in|on|before|after|while|once|to)\b[^,]{2,140}),\s+(.+)",
    re.IGNORECASE,
)
# Of a long trail of headings, `Title > Part > Section:`, the first says least.
_LONG_TRAIL = re.compile(r"\A(?=[^:]{45})[^:>`]+ > (?=[A-Z][^:]*: )")
_CODE_BLOCK = re.compile(r"(?ms)^ *(```|~~~)[^\n`]*\n(.*?)(?:^ *\1|\Z)")
_TOPIC_WORDS, _NAME_WORDS, _NAME_CHARACTERS = 4, 8, 52
_SUMMARY_CHARACTERS, _LONGEST_SENTENCE = 220, 320


def slug(text: str) -> str:
    """Lower-case words joined by hyphens, with accents dropped from Latin letters."""
    plain = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", text).lower())
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", plain).lower()))


@lru_cache(maxsize=1024)
def section_name(text: str) -> str:
    name = slug(text.replace("&", " and "))
    return _SECTION_ALIASES.get(name, name) or SECTIONS[0]


def is_valid_name(name: str) -> bool:
    fits = 0 < len(name) <= limits.NAME_CHARACTERS
    return fits and name == slug(name) and not _WINDOWS_DEVICE.fullmatch(name)


def key_words(text: str) -> list[str]:
    """The words that tell one lesson from another, in order. An identifier is one word."""
    text = re.sub(r"(?i)\bdo(n['\u2019]t| not)\b", "do-not", text)
    text = re.sub(r"(?i)\b(ca|wo)?n['\u2019]t\b|(?<=\w)n['\u2019]t\b|\bcannot\b", " not", text)
    text = re.sub(r"(?<=\w)['\u2019](s|re|ve|ll|d)\b|\b(e\.g|i\.e)\b", "", text)
    words = re.findall(r"\w+(?:-\w+)*", text.lower())
    return [word for word in dict.fromkeys(words) if word not in _FILLER and word not in _WEAK]


def generate_name(title: str, skill_id: str) -> str:
    """What it is about, then what to do: many lessons open with the same long condition."""
    opening = re.sub(r" \([^()]*\)| \d\)", "", _sentences(title)[0])
    parts = _LABEL.fullmatch(opening) or _CONDITION.fullmatch(opening)
    topic, advice = (parts[1].rpartition(" > ")[2], parts[2]) if parts else ("", opening)
    if parts and (condition := _CONDITION.fullmatch(advice)) and ":" not in condition[1]:
        topic, advice = f"{topic} {condition[1]}", condition[2]
    about = _topic_words(topic)
    words = list(dict.fromkeys((*about, *_ascii_words(advice))))
    words = words[: _NAME_WORDS if about else _NAME_WORDS - 2]
    if not (words and is_english(opening)):
        words = _transliterated_words(opening)[:_NAME_WORDS]
    stem = "-".join(words)
    pieces = stem[: _NAME_CHARACTERS + 1].split("-")
    if len(stem) > _NAME_CHARACTERS and len(pieces) > 1:
        pieces.pop()
    while len(pieces) > 3 and (pieces[-1] in _DANGLING or pieces[-1] in _FILLER):
        pieces.pop()
    return f"{'-'.join(pieces)[:_NAME_CHARACTERS] or 'lesson'}-{name_suffix(skill_id)}"


def whole_rule_description(rule: str) -> str | None:
    """A short rule is its own description, which is all that most agents read of a skill."""
    # Some hosts refuse angle brackets in a description.
    line = re.sub(r"<([\w -]+)>", lambda slot: slot[1].upper(), " ".join(rule.split()))
    return line if len(line) <= limits.DESCRIPTION_CHARACTERS else None


def generate_description(lesson: Lesson, tags: Sequence[str]) -> str:
    """The lesson's opening, and when it applies if that is known and the opening does not say."""
    opening = _LONG_TRAIL.sub("", _sentences(lesson.text)[0])
    summary = _shortened(opening, _LONGEST_SENTENCE)
    for sentence in _sentences(lesson.content)[1:]:
        if len(summary) + len(sentence) >= _SUMMARY_CHARACTERS:
            break
        summary += " " + sentence
    summary = summary.rstrip(":;") or summary
    if summary[-1:].isalnum() or summary.endswith(("`", ")")):
        summary += "."
    if tags:
        return f"{summary} Use when working with {_listed(tags)}."
    if lesson.content and lesson.error_pattern and not _SAYS_WHEN.search(summary):
        return f"{summary} Use to avoid this: {clip(_sentences(lesson.error_pattern)[0], 120)}"
    return summary


def clip(text: str, length: int) -> str:
    """One line, cut at a word."""
    line = " ".join(text.split())
    if len(line) <= length:
        return line
    head = line[: length - 1]
    return (head.rpartition(" ")[0] or head).rstrip(",;:") + "…"


def _ascii_words(text: str) -> list[str]:
    text = _CAMEL_CASE.sub(lambda word: re.sub("(?<=.)(?=[A-Z])", "-", word[0]), text)
    return [word for word in map(slug, key_words(text)) if word and word.isascii()]


def _transliterated_words(text: str) -> list[str]:
    """Agents accept only ASCII names. A negation stays, or the name would say the opposite."""
    spelled = _telling_words(text)
    if not text.isascii():
        from anyascii import anyascii

        spelled = list(map(anyascii, spelled))
    words = (re.sub(r"[^a-z0-9]+", "-", word.replace("'", "").lower()) for word in spelled)
    return [word for word in dict.fromkeys(word.strip("-") for word in words) if word]


def _telling_words(text: str) -> list[str]:
    text = _CHINESE_NEGATION.sub(" bu ", unicodedata.normalize("NFKC", text))
    spaced = _UNSPACED_WORD.sub(r" \g<0> ", UNSPACED_FUNCTION_WORDS.sub(" ", text))
    words = [w for w in key_words(spaced) if w not in FUNCTION_WORDS or w in _OTHER_NEGATIONS]
    if _KANA.search(text):
        # The library knows only the Chinese sound of a character, so other words go first.
        without_kanji = [word for word in words if not _HAN.match(word)]
        words = without_kanji if len(without_kanji) >= 2 else words
    return words or key_words(text)


def _topic_words(topic: str) -> list[str]:
    """A long phrase keeps its first word and its last ones, where English puts the noun."""
    words: list[str] = []
    for phrase in _PHRASE_END.split(topic):
        words += [word for word in _ascii_words(phrase) if word not in _ACTIVITIES]
        if len(words) > 1:
            break
    while len(words) > _TOPIC_WORDS or (len(words) > 2 and len("".join(words)) > 24):
        del words[next((n for n in range(1, len(words)) if words[n] not in _NEGATIONS), -1)]
    return words


def _shortened(sentence: str, length: int) -> str:
    """Examples in brackets go first, and then the cut falls between two clauses if it can."""
    if len(sentence) > length:
        sentence = re.sub(r" \((?:e\.g\.|like|such as|for example)[^()]*\)", "", sentence)
    if len(sentence) <= length:
        return sentence
    ends = [end.start() for end in re.finditer(r"[,;] ", sentence[:length])]
    ends = [n for n in ends if sentence.count("(", 0, n) <= sentence.count(")", 0, n)]
    return f"{sentence[: ends[-1]]}…" if ends and ends[-1] > length // 2 else clip(sentence, length)


def _listed(tags: Sequence[str]) -> str:
    shown = [clip(tag, 100) for tag in tags]
    while len(", ".join(shown)) > 100:
        shown.pop()
    return ", ".join(shown)


@lru_cache(maxsize=4096)  # A server shows the same lessons to task after task.
def _sentences(text: str) -> tuple[str, ...]:
    """Markdown as running prose: a heading leads into its text, and list items stay apart."""
    prose = _CODE_BLOCK.sub(_inline_code, text[:4000]).strip()
    prose = re.sub(r"(?m)^ *#+ +(.*[^\s:#.!?])[:# ]*\n", r"\1:\n", prose)
    prose = re.sub(r"(?m)^\|(.*)\| *$", _table_row, prose)
    prose = re.sub(r"(?<=[^\s.:;,!?*])\n+(?= *(?:[-*+]|\d+[.)]) )", ";\n", prose)
    prose = re.sub(r"(?<=[\w`)])\n\n+", ".\n", prose)
    prose = re.sub(r"(?m)^ *(#+|[-*+>]|\d+\.) +", "", prose)
    prose = re.sub(r"(?<![\w*/])\*\*(?=[^\s/*])([^*\n]+)\*\*", r"\1", prose)
    prose = re.sub(r"\[([^\[\]]+)\]\([^()\s]+\)", r"\1", prose)
    return tuple(_SENTENCE_END.split(" ".join(prose.split() or text[:4000].split())))


def _inline_code(block: re.Match[str]) -> str:
    """A block's first line shows what kind of code it is."""
    first, *rest = block[2].strip().split("\n")
    line = clip(re.sub(r"\s+#.*", "", first).replace("`", ""), 80)
    return f"`{line}`{'…' * bool(rest)}" if line else ""


def _table_row(row: re.Match[str]) -> str:
    cells = [cell.strip() for cell in row[1].split("|") if cell.strip("-: ")]
    return f"{', '.join(cells)};" if cells else " "
