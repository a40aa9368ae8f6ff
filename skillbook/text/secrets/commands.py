"""Credentials that only a program's own syntax marks, as in `mysql -pX` and `curl -u a:X`.

These are patterns and not a shell parser, because commands also stand in prose, logs and JSON.
"""

import re
from collections.abc import Iterator
from functools import cache

from skillbook.text.secrets.names import cookie_values, is_plain_english
from skillbook.text.secrets.values import (
    ARGUMENT,
    Certainty,
    Span,
    argument_at,
    judge,
    looks_made_up,
)

_FLAGS = r"(?: +-\S+){0,6}"
_NOT_A_FLAG = r" +(?!-)"


def _option(names: str) -> str:
    return rf"\s(?:{names})(?:[ =] *|(?<=\s-\w))(?!-)"


def _after(subcommand: str, rest: str) -> str:
    return rf"^.{{0,100}}?\b(?:{subcommand})\b.{{0,300}}?{rest}"


# For each group of programs, what comes between its name and the credential. An empty group
# says that the argument also holds a `user` before the password, or an `oracle` host after it.
_SYNTAX = {
    "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlsh mariadb mariadb-dump": [r"\s-p"],
    "7z 7za 7zz rar unrar": [r"\s-h?p"],
    "sshpass": [rf"^{_FLAGS} +-p *"],
    "curl": [_option("-[a-zA-Z]{0,5}[uU]|--user|--proxy-user") + "(?P<user>)"],
    "http https xh httpie": [_option("-a|--auth") + "(?P<user>)"],
    "lftp": [_option("-u") + "(?P<user>)"],
    "smbclient rpcclient": [_option("-U|--user") + "(?P<user>)"],
    "docker podman buildah skopeo nerdctl helm oras crane az oc cf": [
        _after("login", _option("-p"))
    ],
    "redis-cli valkey-cli keydb-cli": [_option("-a"), r"\s(?:AUTH|auth) +"],
    "mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh twine cypher-shell": [
        _option("-p")
    ],
    "sqlcmd bcp osql isql zip unzip ipmitool mosquitto_pub mosquitto_sub": [_option("-P")],
    "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd": [_option("-w")],
    "sqlplus expdp impdp rman": [rf"^{_FLAGS} +\w+/(?=[^\s@]+@)(?P<oracle>)"],
    "openssl": [_option("-k"), r"\spass:"],
    "ssh-keygen": [_option("-N|-P")],
    "plink pscp putty": [_option("-pw")],
    "htpasswd": [rf"^ +-\w*b\w*{_FLAGS}(?: +[^\s|>]+){{1,2}}{_NOT_A_FLAG}"],
    "gh": [_after("secret set", _option("-b|--body"))],
    "az": [_after("secret set", _option("--value"))],
    "aws": [
        _option("--secret-string"),
        _after("put-parameter(?=.{0,400}SecureString)", _option("--value")),
    ],
    "kubectl": [_after("create secret", r"--from-literal[= ][\"']?(?!user)[\w.-]+=")],
    "fly flyctl supabase": [_after("secrets set", r" \w+=")],
    "mc": [r"^ +alias +set(?: +\S+){3} +"],
    "wpa_passphrase": [r"^ +\S+ +"],
    "useradd usermod": [_option("-p")],
    "xfreerdp": [r"\s/p:"],
    "vault": [r"^ +login +(?!-|\w+=)"],
    "security": [
        _after(r"add-\w+-password", _option("-w")),
        _after(r"\w+-keychain", _option("-p")),
    ],
    "rabbitmqctl": [r"\s(?:add_user|change_password) +\S+ +"],
    "dotnet nuget": [_after("push", _option("-k"))],
    "convertto-securestring": [rf"^{_FLAGS}{_NOT_A_FLAG}"],
    "net": [r"^ +use(?:r +\S+| .{0,200}?/user:\S+) +(?![/*])"],
    "identified": [r"(?i:^(?: with \w+)? by )(?=\\?[\"'])"],
    "machine default": [r"^(?: +\S+)?\s+login +\S+\s+password +"],
}
_PROGRAMS = {
    name.encode(): tuple(p for names, ps in _SYNTAX.items() if name in names.split() for p in ps)
    for name in " ".join(_SYNTAX).split()
}
_WORD = re.compile(rb"[\w-]++")
_REST = re.compile(
    rb"(?:\.exe)?((?:\"[^\"\n]{0,500}+\"|'[^'\n]{0,500}+'|\\ ?\r?\n|\s{1,20}(?=login |password )"
    rb"|[^\n|;&`]|[|;&](?=[^\s|;&]))*+)"
)
_USER = re.compile(rb"[^:%,]*[:%,]")
_COOKIE_OPTION = re.compile(rb"\s-b +" + ARGUMENT)
_PIPED = re.compile(
    rb"(?:echo|printf)(?: +-\w+| +[\"']%s ?\s?[\"'])? +" + ARGUMENT + rb" *\| *"
    rb"(?:[^\n|]{0,200}?(?:-stdin|--with-token|secrets? (?:set|put|create)|passwd\b)"
    rb"|sudo +-\w*S|kinit)"
)
_HERE_STRING = re.compile(
    rb"(?:-stdin|--with-token|sudo -S|secret set)[^\n<]{0,100}+<<< *" + ARGUMENT
)
# Any other program that is given a user, and then something that is no port, path or word.
_USER_THEN_PASSWORD = re.compile(rb" -[uU] ?[^\s-]\S{0,60}+(?: \S{1,60}+){0,4}? -[pP] ?" + ARGUMENT)
_LOGIN_CALL = re.compile(
    rb"(?:[aA]uth|[lL]ogin|[cC]redentials?|authenticate)(?: ?= ?)?\("
    rb"\\?[\"'][^\n\"']{1,80}+[\"'], ?(?=\\?[\"'])" + ARGUMENT
)


def in_commands(data: bytes, lowered: bytes) -> Iterator[Span]:
    for program in _PROGRAMS.keys() & set(_WORD.findall(lowered)):
        for start, end in _arguments_of(program, lowered):
            for span in _in_arguments(program, data[start:end]):
                yield span._replace(start=start + span.start, end=start + span.end)
    for pattern, sign in ((_PIPED, b"|"), (_HERE_STRING, b"<<<")):
        for match in pattern.finditer(data) if sign in data else ():
            start, end = argument_at(match)
            yield Span(start, end, "password", judge(data[start:end]))
    for pattern in (_USER_THEN_PASSWORD, _LOGIN_CALL):
        for match in pattern.finditer(data):
            start, end = argument_at(match)
            if looks_made_up(data[start:end]):
                yield Span(start, end, "password", judge(data[start:end]))


def _arguments_of(program: bytes, lowered: bytes) -> Iterator[tuple[int, int]]:
    name, position = re.compile(program + rb"(?<![\w-]" + program + rb")(?=(?:\.exe)?\s)"), 0
    while (found := name.search(lowered, position)) and (rest := _REST.match(lowered, found.end())):
        yield rest.span(1)
        position = rest.end()


def _in_arguments(program: bytes, arguments: bytes) -> Iterator[Span]:
    arguments = re.sub(rb"\\(?= ?\r?\n)|\s", b" ", arguments)
    for pattern in _patterns(program):
        for match in pattern.finditer(arguments):
            start, end = argument_at(match)
            if "user" in pattern.groupindex:
                if not (user := _USER.match(arguments, start, end + 1)):
                    continue
                # Some services take a key as the user's name, with no password.
                start, end = (user.end(), end) if user.end() < end else (start, user.end() - 1)
            elif "oracle" in pattern.groupindex:
                end = arguments.rfind(b"@", start, end)
            value = arguments[start:end]
            if not (
                match["bare"] and arguments[start - 1 : start] == b" " and is_plain_english(value)
            ):
                yield Span(start, end, "password", judge(value) if value else Certainty.NONE)
    for match in _COOKIE_OPTION.finditer(arguments) if program == b"curl" else ():
        yield from cookie_values(arguments, *argument_at(match))


@cache
def _patterns(program: bytes) -> list[re.Pattern[bytes]]:
    return [re.compile(before.encode() + ARGUMENT) for before in _PROGRAMS[program]]
