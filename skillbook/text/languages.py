"""Tell English from other languages, and know the words that name no subject in those."""

# ruff: noqa: RUF001

import re

from skillbook.text.words import STOP_WORDS

# German, Spanish, French, Portuguese, Italian and Dutch, less what English or a shell also uses.
_TELLTALE_WORDS = """
    aber alle allen aller alles als auch auf aus bei beim bevor bis bitte damit danach dann darf das
    dass dein deine dem den denn der des dich die diese diesem diesen dieser dieses doch durch
    dürfen ein eine einem einen einer eines erst etwas für gibt habe haben hier ich ihn ihr ihre
    ihrem im immer ist jede jedem jeden jeder jedes kann kein keine keinen können mehr mein meine
    meinen mich mir mit muss müssen nach nicht nichts nie niemals noch nur oder ohne schon sehr sein
    seine sich sie sind soll sollen sollte sondern statt und uns unter verwende verwenden viele vom
    von vor wann warum weil welche welcher welches wenn wer werden wie wir wird wurde zu zum zur
    über danke dank vielen nein passt weiter hallo genau
    al algo antes aquí así aunque cada como cual cuando cuál cuáles cuándo cómo de debe deben del
    demasiado desde después donde durante dónde el ella en entre es esa ese eso esta estas este esto
    estos está están hace hacer hasta hay haz la las le les lo los mi mientras mis muy más ni nos
    nunca otra otro para pero por porque puede puedo que quiero quién qué se ser siempre sobre sus
    sólo también tengo tiene tienen toda todas tras un una unas unos usar utiliza vez ya
    gracias muchas sí sigue adelante continúa perfecto hola bien bueno
    après aux avant avec ce ces cette dans doit elle est et il jamais je mais ne nous ou pas qui
    sont sur toujours une vous
    ao da das depois dos em na nas não pela pelo quando sem sempre uma você
    che dei della delle di dopo gli mai nel nella prima senza sono
    altijd een geen het naar niet nooit voor wordt zijn
"""
_OTHER_FUNCTION_WORDS = """
    con todo todos sin son su solo tu usa y e o u du hat man um war wo nimm benutze nutze mach
    schreibe escribe напиши пиши
    а без бы был была были было быть в вам вас ваш весь вместо во вот все всегда всех всё вы где да
    даже для до должен должна должно должны его ее если есть ещё еще её же за зачем и из или им
    используй использовать используйте их к каждая каждого каждое каждой каждую каждый как какая
    какие какой когда которая которое которой которому которую которые который кто ли мне много
    может можно моих мой мы на над надо нам не нельзя нет ни никогда ничего но нужно о об он она они
    оно от очень перед по под пока после потом почему прежде при про с сам свой слишком сначала со
    так также такое там то того тоже только тот ты у уже чем через что чтобы эта эти это этого этой
    этом этот эту я
"""
_SMALL_TALK = """
    ja gut super vale favor
    спасибо большое пожалуйста продолжай дальше отлично хорошо привет ладно давай
"""
_TELLTALES = frozenset(_TELLTALE_WORDS.split())
FUNCTION_WORDS = _TELLTALES | {*_OTHER_FUNCTION_WORDS.split(), *_SMALL_TALK.split()}
# Chinese and Japanese put no space between words, so theirs are cut out of the text.
UNSPACED_FUNCTION_WORDS = re.compile(
    "之前|之后|然后|一定|必须|应该|需要|可以|不要|不能|使用|进行|所有|每次|什么|怎么|如何|为了|"
    "因为|所以|如果|但是|或者|以及|这个|那个|一个|一下|没有|非常|总是|时候|帮我|谢谢|感谢|继续|"
    "没问题|好的|場合|必要|絶対|大丈夫|[的了吗呢吧把被是在和与或也都就要请给我你他她它们这那不先再]|"
    "[使必続書](?=[\u3041-\u309f])|[\u3041-\u309f]+"
)

_SHARED_WITH_ENGLISH = "a also am an as do he i in me no on per re s so t ve was will"
_ENGLISH = STOP_WORDS - set(_SHARED_WITH_ENGLISH.split())
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)|`[^`\n]*`")
_PROSE_WORD = re.compile(r"(?<![\w/.=$@-])[^\W\d_]+(?![\w/=(@-]|\.\w)")
_OTHER_SCRIPT = re.compile(r"(?=[^\W\d_])[^\x00-\u024f\u1e00-\u1eff]")
_SYLLABLE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_LATIN_WORD = re.compile(r"[a-z]{2,}")
_OPENING_CHARACTERS = 1000


def has_other_script(text: str) -> bool:
    """Whether any of its letters is not Latin."""
    return _OTHER_SCRIPT.search(text) is not None


def is_english(text: str) -> bool:
    """Judged by the prose of its opening. Code, and a text that gives no sign, count as English."""
    opening = text[:_OPENING_CHARACTERS]
    if opening.isascii() and _TELLTALES.isdisjoint(opening.lower().split()):
        return True
    prose = _CODE.sub(" ", opening)
    # About six letters or two syllables make a word.
    other_words = (len(_OTHER_SCRIPT.findall(prose)) + 2 * len(_SYLLABLE.findall(prose))) / 6
    if other_words >= max(len(_LATIN_WORD.findall(prose.lower())) / 2, 0.5):
        return False
    # Capitals throughout mark a name, such as MIT or DES.
    words = [word.lower() for word in _PROSE_WORD.findall(prose) if not word.isupper()]
    foreign = sum(word in _TELLTALES or (len(word) > 1 and not word.isascii()) for word in words)
    english = sum(word in _ENGLISH for word in words)
    return foreign <= english
