"""A task's `app`: what to open, and how to start it and put it back as it was."""

import shlex
from typing import Annotated, Self

from pydantic import BeforeValidator, model_validator

from costmodel._input.model import Model, one_or_more
from costmodel._input.quantities import Seconds


def _words(command: object) -> object:
    if isinstance(command, list) and any(isinstance(word, dict) for word in command):
        raise ValueError('put quotes round a word such as "{port}"')
    return shlex.split(command) if isinstance(command, str) else command


_Command = Annotated[tuple[str, ...], BeforeValidator(_words)]
_Names = Annotated[tuple[str, ...], BeforeValidator(one_or_more)]


class Packages(Model):
    pip: _Names = ()
    npm: _Names = ()

    @model_validator(mode="after")
    def _are_names(self) -> Self:
        if options := [name for name in (*self.pip, *self.npm) if name.startswith("-")]:
            raise ValueError(f"{options[0]} is an option; give only packages, such as django==5.2.7")
        return self


class App(Model):
    page: str | None = None
    url: str | None = None
    command: _Command = ()
    serve: _Command = ()
    reset: _Command = ()
    latency_s: Seconds = 0
    install: Packages | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.serve and not (self.url or "").lower().startswith("http"):
            raise ValueError("serve needs the url that it answers at; add it, starting with http://")
        if sum(map(bool, (self.page, self.url, self.command))) != 1:
            raise ValueError("give exactly one of page, url and command")
        if self.url and not self.url.lower().startswith(("http://", "https://", "file://")):
            raise ValueError(f"url is {self.url}; start it with http:// or https://")
        if self.url and "{port}" in self.url and not self.serve:
            raise ValueError("url has {port}, which only a served app gets; add serve, or give the port")
        return self
