from collections.abc import Sequence
from typing import ClassVar, Self

from pydantic import Field, model_validator

from costmodel._drivers.actions.base import Action, Browsing, Finder, OneValue, Placeholders, Refs
from costmodel._drivers.actions.elements import BOXES, Element, Target
from costmodel._drivers.actions.select import Select, has_options
from costmodel._drivers.actions.typed_text import OptionalText, TypedText, as_typed

_FIELD = {"ref": "1", "name": "1", "kind": "textbox", "text": "1"}


class FormField(Target):
    text: TypedText | None = None
    option: OptionalText = None
    checked: bool | None = None

    @model_validator(mode="after")
    def _has_one_value(self) -> Self:
        if [self.text, self.option, self.checked].count(None) != 2:
            raise ValueError("give exactly one of text, option and checked")
        return self

    def values(self, refs: Refs) -> Placeholders:
        kind, text = ("textbox", self.text) if self.option is None else ("combobox", self.option)
        if self.checked is not None:
            kind, text = "radio" if self.role == "radio" else "checkbox", str(self.checked).lower()
        return {"ref": refs[self.target], "name": str(self.name or kind), "kind": kind, "text": str(text)}

    @classmethod
    def recorded(cls, values: Placeholders, find: Finder) -> "FormField | None":
        if not (found := find(values.get("ref"))) or (text := values.get("text")) is None:
            return None
        if found.element.role in BOXES:
            return cls(**dict(found.target), checked=str(text).lower() == "true")
        if has_options(found):
            return cls(**dict(found.target), option=str(text))
        return cls(**dict(found.target), text=as_typed(text))


class Fill(OneValue):
    """Sets several fields in one call. Each is a target with its text, its option, or checked."""

    value: tuple[FormField, ...] = Field(min_length=1)
    verb: ClassVar = "fill"
    samples: ClassVar = {"fields": [_FIELD], **_FIELD}

    @classmethod
    def _from_shorthand(cls, data: object) -> object:
        return super()._from_shorthand([data] if isinstance(data, dict) and list(data) != ["value"] else data)

    @property
    def targets(self) -> Sequence[Target]:
        return [field.target for field in self.value]

    def values(self, refs: Refs) -> Placeholders:
        return {"fields": [field.values(refs) for field in self.value]}

    @classmethod
    def recorded(cls, values: Placeholders, find: Finder) -> Action | None:
        listed = values.get("fields", [values])
        fields = [FormField.recorded(each, find) for each in listed] if isinstance(listed, list) else []
        return cls(value=tuple(filter(None, fields))) if fields and all(fields) else None

    def as_shown(self, after: Sequence[Element]) -> Self:
        def shown(field: FormField) -> FormField:
            chosen = None if field.option is None else Select(**dict(field.target), option=field.option).as_shown(after)
            return field.model_copy(update={"option": chosen.option}) if chosen else field

        return self.model_copy(update={"value": tuple(map(shown, self.value))})

    async def perform(self, browser: Browsing) -> None:
        for field in self.value:
            element = browser.locate(field.target)
            if field.checked is not None:
                await element.set_checked(field.checked)
            elif field.option is not None:
                await element.select_option(field.option)
            else:
                await element.fill(field.text or "")

    def __str__(self) -> str:
        return f"fill {', '.join(map(str, self.targets))}"
