"""All the actions. A recorded call that could be several is taken for the first."""

from costmodel._actions.base import Action
from costmodel._actions.click import Click
from costmodel._actions.key import Key
from costmodel._actions.navigate import Navigate
from costmodel._actions.type import Type

_ALL: tuple[type[Action], ...] = (
    Click,
    Type,
    Key,
    Navigate,
)
ACTIONS = {action.verb: action for action in _ALL}
