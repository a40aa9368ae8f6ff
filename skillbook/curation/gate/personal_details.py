"""Email addresses and phone numbers, which a person should see before a book shares them."""

import re

# A colon and a path after the host make it a remote, and `://` before it a URL's user.
_EMAIL = re.compile(
    r"(?<![\w.+%/-])(?P<user>[\w.+%-]{1,64}+)@(?P<host>(?:[a-z\d-]{1,63}+\.){1,8}[a-z]{2,24}+)"
    r"(?![\w-]|\.\w|:[\w/~$<])"
)
_NOT_A_PERSON = re.compile(
    r"git|hg|root|admin|ubuntu|ec2-user|deploy|user(?:name)?|name|you|your.*|me|someone|email|test"
    r"|foo|(?:john|jane)[._]?doe|first[._]?last|.*no-?reply.*|(?:.*[._-])?(?:bot|ci|actions?|team)"
    r"|support|security|info|help|sales|contact|hello|billing|abuse|privacy|postmaster|ops|oncall"
)
_NOT_A_MAIL_HOST = re.compile(
    r"(?:.*\.)?(?:example(?:\.\w+){0,2}|test|invalid|localhost|local|internal|gserviceaccount\.com"
    r"|(?:your-?|my-?)?(?:domain|company|host|server)\.\w+|openssh\.com"
    r"|png|jpe?g|svg|webp|gif|js|ts|json|ya?ml|txt|service|socket|timer)"
)
_REMOTE_LOGIN = re.compile(r"\b(?:ssh|sftp|mosh|ssh-copy-id)(?: +-\w+(?: +[^\s-]\S*)?)* +$")
_PHONE = re.compile(
    r"(?<![\w.+/=:-])(?:\+[1-9](?:[ .()-]{0,2}\d){8,14}"  # with a country's code
    r"|(?:1[ .-])?(?:\([2-9]\d\d\) ?\d{3}[ .-]|[2-9]\d\d(?P<gap>[.-])\d{3}(?P=gap))\d{4})"
    r"(?![\w-]|\.\d)"
    # Other spellings are only numbers, unless a word says what they are.
    r"|\b(?:(?:tele)?phone|tel|mobile|cell|whatsapp|fax|call|text|ring|reach)\b(?!\.\d)"
    r"[a-z :.'\"]{1,30}+(?!\d{4}-\d\d-\d\d|\d+\.\d+\.\d+\.\d+\b(?!\.\d))"
    r"(?:\(?\d{2,5}\)?(?:[ .-]\d{2,8}){1,4}|0\d{9,10}|[2-9]\d{9})(?![\w-]|\.\d)"
)
_SAMPLE_NUMBER = re.compile(r"^1?123456|(\d)\1{6}")


def personal_detail(text: str) -> str | None:
    """What kind of detail the text holds, if any. The value is left out of every message."""
    text = text.lower()
    for email in _EMAIL.finditer(text):
        before = text[max(email.start() - 100, 0) : email.start()]
        impersonal = _NOT_A_PERSON.fullmatch(email["user"]) or _REMOTE_LOGIN.search(before)
        if not (impersonal or _NOT_A_MAIL_HOST.fullmatch(email["host"])):
            return "an email address"
    for phone in _PHONE.finditer(text):
        digits = re.sub(r"\D", "", phone[0])
        is_decimal = re.search(r"(?<![\d.])\d+\.\d+$", phone[0])
        if len(digits) >= 9 and not (is_decimal or _SAMPLE_NUMBER.search(digits)):
            return "a phone number"
    return None
