"""Text that a task takes from the environment, what looks like a secret, and keeping secrets out of all output."""

import html
import json
import os
import re
from urllib.parse import quote, quote_plus

_MASK = "***"
_LEAST_CUT = 4
_SECRET_VARIABLE = re.compile(r"PASS|SECRET|TOKEN|KEY", re.IGNORECASE)
_SECRET_NAME = re.compile(
    r"pass(w|ph|code|key)|pwd|secret|token|credential|api.?key|security|recovery|session|signature|auth(?!ors?\b)"
    r"|(?<![a-z])(pass|pw|keys?|pin|codes?|t?otp|[2m]fa|cv[vc]|card|ssn|iban|sid|sig|jwt|bearer)(?![a-z])",
    re.IGNORECASE,
)
_KEY = re.compile(
    r"""(?<![A-Za-z0-9]) (?:
      (?:[spr]k|gh[oprsu]|github_pat|glpat|xox[a-z]|hf|npm|whsec) [-_] [\w-]{8,}  # vendors' prefixes
    | (?:AKIA|ASIA|AIza|eyJ) [\w.-]{12,}
    | \d (?:[ -]?\d){11,}                                     # a card or an account
    | [A-Z0-9]{4,6} (?:-[A-Z0-9]{4,6}){2,}                    # a licence or a recovery code
    | [A-Za-z0-9]*? (?=[A-Za-z0-9]{8}) (?:[A-Za-z]+\d+[A-Za-z]+\d|\d+[A-Za-z]+\d+[A-Za-z])  # letters and digits, mixed
    | (?=[A-Za-z]*\d) (?=\d*[A-Za-z]) [A-Za-z0-9]{16}
    | [A-Za-z]{24} | [A-Za-z]*? (?:[a-z][A-Z]{1,3}[a-z]?){4}
    )""",
    re.VERBOSE,
)
_WORD = re.compile(r"\d(?:[ -]?\d){11,}|[\w+=.~-]*[\w=]", re.ASCII)
_LONGEST_WORD = 200
VARIABLE = re.compile(r"\{env: ?(\w+)\}")
"""Stands for a variable's value, within a name, an address or a command."""
# For the whole process, as a message is put together far from the task that named the secret.
_spellings: set[str] = set()


class Secret(str):
    """Text that came from the environment, in whole or in part."""

    written: str | dict[str, str]
    """How a task file gives it."""

    @classmethod
    def of(cls, variable: str) -> "Secret":
        secret = cls(_reveal(variable))
        secret.written = {"env": variable}
        return secret

    @classmethod
    def filled(cls, template: str, is_address: bool = False) -> str:
        """With each `{env: NAME}` replaced. In an address, a value is encoded so that it stays in its place."""
        if whole := VARIABLE.fullmatch(template):
            return cls.of(whole[1])
        if not VARIABLE.search(template):
            return template
        secret = cls(VARIABLE.sub(lambda name: (_in_address if is_address else str)(_reveal(name[1])), template))
        secret.written = template
        return secret


def _in_address(value: str) -> str:
    return quote(value, safe="=")


def _reveal(name: str) -> str:
    if name not in os.environ:
        raise ValueError(f"the environment variable {name} is not set; set it")
    return conceal(os.environ[name])


def conceal(secret: str) -> str:
    """Has `hide` mask it from now on."""
    escaped = [json.dumps(secret, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)]
    quoted = [repr(secret)[1:-1], escaped[1].replace('\\"', '"').replace("'", "\\'"), secret.replace("'", "''")]
    encoded = [quote(secret, safe=""), _in_address(secret), quote_plus(secret), html.escape(secret)]
    _spellings.update(filter(str.strip, [secret, " ".join(secret.split()), *escaped, *quoted, *encoded]))
    return secret


def hide(text: str) -> str:
    """Also where a driver or an app has escaped it, or a message has cut it short."""
    for secret in sorted(_spellings, key=len, reverse=True):
        # Masking a letter or two within every word would give them away, and leave nothing to read.
        short = len(secret) < _LEAST_CUT
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", _MASK, text) if short else text.replace(secret, _MASK)
    for secret in _spellings:
        if secret[:_LEAST_CUT] in text and len(secret) > _LEAST_CUT:
            starts = "|".join(re.escape(secret[:length]) for length in range(len(secret), _LEAST_CUT - 1, -1))
            text = re.sub(rf"(?:{starts})(?=['\"]?$|…|\.\.\.)", _MASK, text, flags=re.MULTILINE)
    return text


def variable_holding(text: str) -> str | None:
    """One that is named like a secret, and has exactly that value."""
    names = (name for name, value in os.environ.items() if value == text and _SECRET_VARIABLE.search(name))
    return min(names, default=None) if len(text) >= _LEAST_CUT else None


def names_a_secret(label: str) -> bool:
    """Whether a field, a parameter or a flag of that name may hold one."""
    return bool(_SECRET_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label)))


def keys_in(text: str) -> list[str]:
    """The words that look like a key, a token or a card number."""
    return [word for word in _WORD.findall(text) if _KEY.search(word[:_LONGEST_WORD])]
