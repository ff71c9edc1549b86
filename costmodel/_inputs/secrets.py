"""Text that a task takes from the environment, and keeping it out of all that is shown or stored."""

import html
import json
import os
import re
from urllib.parse import quote, quote_plus

_MASK = "***"
_LEAST_CUT = 4
_SECRET_NAME = re.compile(r"PASS|SECRET|TOKEN|KEY", re.IGNORECASE)
# For the whole process, as a message is put together far from the task that named the secret.
_spellings: set[str] = set()


def reveal(name: str) -> str:
    """The variable's value, which `hide` masks from now on. Raises KeyError if it is not set."""
    secret = os.environ[name]
    escaped = [json.dumps(secret, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)]
    quoted = [repr(secret)[1:-1], escaped[1].replace('\\"', '"').replace("'", "\\'"), secret.replace("'", "''")]
    encoded = [quote(secret, safe=""), quote_plus(secret), html.escape(secret)]
    _spellings.update(filter(str.strip, [secret, " ".join(secret.split()), *escaped, *quoted, *encoded]))
    return secret


def hide(text: str) -> str:
    """Also where a driver or an app has escaped it, or a message has cut it short."""
    for secret in sorted(_spellings, key=len, reverse=True):
        text = text.replace(secret, _MASK)
    for secret in _spellings:
        if secret[:_LEAST_CUT] in text and len(secret) > _LEAST_CUT:
            starts = "|".join(re.escape(secret[:length]) for length in range(len(secret), _LEAST_CUT - 1, -1))
            text = re.sub(rf"(?:{starts})(?=['\"]?$|…|\.\.\.)", _MASK, text, flags=re.MULTILINE)
    return text


def variable_holding(text: str) -> str | None:
    """One that is named like a secret, and has exactly that value."""
    names = (name for name, value in os.environ.items() if value == text and _SECRET_NAME.search(name))
    return min(names, default=None) if len(text) >= _LEAST_CUT else None
