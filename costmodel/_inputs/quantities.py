"""Numbers as people type them: `300ms`, `15k`, `15,000`, `50%`."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from typing import Annotated

from pydantic import PlainValidator

_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)\s*([a-z%]*)")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,_ \u00a0\u202f]\d{3})+")
_GROUPED_OR_DECIMAL = re.compile(r"[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True, eq=False)
class Quantity:
    """One kind of number: its units, its range, and what to say when a value does not fit."""

    remedy: str
    units: Mapping[str, str] = field(default_factory=dict)
    least: float = 0
    most: float = 1e12
    whole: bool = False
    grouped: bool = False
    """Whether thousands separators are usual. Elsewhere `1,500` could as well be one and a half."""

    def __call__(self, value: object) -> float:
        number = self._from_text(value) if isinstance(value, str) else value
        if isinstance(number, bool) or not isinstance(number, Real):
            raise ValueError(self.remedy)
        number = math.inf if isinstance(number, int) and number.bit_length() > 1000 else float(number)
        if not math.isfinite(number) or number < self.least or (self.whole and not number.is_integer()):
            raise ValueError(self.remedy)
        if number > self.most:
            raise ValueError(self.remedy if self.most <= 1 else f"the limit is {self.most:,.0f}")
        return int(number) if self.whole else number

    def _from_text(self, typed: str) -> float:
        text = typed.strip().lower().removeprefix("$")
        if self.grouped and _GROUPED_OR_DECIMAL.fullmatch(text):
            raise ValueError("the point could mark thousands or decimals; write the number without it")
        if self.grouped and _GROUPED.fullmatch(text):
            text = re.sub(r"\D", "", text)
        if re.match(r"[1-9]\d{0,2},\d{3}(?!\d)", text):
            raise ValueError("the comma could mark thousands or decimals; write the number without it")
        if re.match(r"\d+,\d", text):
            raise ValueError(f"write decimals with a point, not a comma, and {self.remedy}")
        match = _NUMBER.fullmatch(text)
        if not match or (match[2] and match[2] not in self.units):
            raise ValueError(self.remedy)
        return float(Decimal(match[1]) * Decimal(self.units.get(match[2], 1)))


_TIME_UNITS = {
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), "0.001"),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), "1"),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), "60"),
    **dict.fromkeys(("h", "hr", "hour", "hours"), "3600"),
}
_COUNT_UNITS = {"k": "1000", "m": "1000000"}

SECONDS = Quantity("give seconds, 0 or more, such as 0.3 or 300ms", _TIME_UNITS, most=1e7)
INTERVAL = Quantity("give seconds, at least 1ms", _TIME_UNITS, least=0.001, most=1e7)
TOKENS = Quantity("give a count, 0 or more, such as 1500 or 15k", _COUNT_UNITS, most=1e9, grouped=True)
WHOLE = Quantity("give a whole number, 0 or more", _COUNT_UNITS, whole=True, grouped=True)
NATURAL = Quantity("give a whole number, 1 or more", _COUNT_UNITS, least=1, whole=True, grouped=True)
SHARE = Quantity("give a share from 0 to 1, such as 0.5 or 50%", {"%": "0.01"}, most=1)
AMOUNT = Quantity("give a number, 0 or more")
POSITIVE = Quantity("give a number above 0", least=1e-9)

Seconds = Annotated[float, PlainValidator(SECONDS)]
Interval = Annotated[float, PlainValidator(INTERVAL)]
TokenCount = Annotated[float, PlainValidator(TOKENS)]
Whole = Annotated[int, PlainValidator(WHOLE)]
Natural = Annotated[int, PlainValidator(NATURAL)]
Share = Annotated[float, PlainValidator(SHARE)]
Amount = Annotated[float, PlainValidator(AMOUNT)]
Positive = Annotated[float, PlainValidator(POSITIVE)]
