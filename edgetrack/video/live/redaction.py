"""Take passwords out of text that may hold a camera's or a broker's address."""

import re

HIDDEN = "***"
EXAMPLE_LOGIN = "USER:PASSWORD"  # as messages show the form of an address

# As in ?password=x, user-pw="x y" in a pipeline, and /user=a_password=x_channel=1 on some cameras.
SECRET_VALUE = re.compile(
    r"""(?i)((?:pass(?:word|wd|phrase)?|pwd?|pas|psd|secret|token|key|auth|sig(?:nature)?)\s?=\s?)"""
    r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|[^&\s]+)"""
)
# People type passwords as they are, with any of @ / ? # and spaces, so a login runs to the line's last @.
LOGIN = re.compile(r"(?<=:/)(/?)(?:(?!://| ! )[^\n]){0,10000}@")
PATH_TOKEN = re.compile(r"(?<=/)(?=[a-z0-9]*[A-Z])(?=[A-Z0-9]*[a-z])(?=[A-Za-z]*\d)[A-Za-z0-9]{16,}(?![\w.-])")
URL = re.compile(r"://\S+")


def redact(text: str) -> str:
    """Hides each URL's user and password, named secrets, and the random keys that some cameras have as a path."""
    text = LOGIN.sub(hide_login, text)
    text = SECRET_VALUE.sub(rf"\1{HIDDEN}", text)
    return URL.sub(lambda url: PATH_TOKEN.sub(HIDDEN, url[0]), text)


def hide_login(found: re.Match[str]) -> str:
    login, rest = split_login(found[0].removeprefix(found[1]))
    return found[0] if login in (None, EXAMPLE_LOGIN) else f"{found[1]}{HIDDEN}@{rest}"


def split_login(text: str) -> tuple[str | None, str]:
    """What follows a URL's :// as its login, if it has one, and the rest."""
    # An @ in the value of a named secret in the path or query, as in ?password=a@b, ends no login.
    path = re.match(r"(?:.*?@)??(?:[\w.-]+|\[[^]]*])(?::\d+)?[/?]", text)
    secret = path and SECRET_VALUE.search(text, path.end())
    login, at, _ = text[: secret.start() if secret else None].rpartition("@")
    if not at or "/" in login.partition(":")[0]:  # a user's name has no slash, so that @ is in the path
        return None, text
    return login, text[len(login) + 1 :]
