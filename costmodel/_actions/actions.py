"""All the actions. A recorded call that could be several is taken for the first."""

from costmodel._actions.back import Back
from costmodel._actions.base import Action
from costmodel._actions.click import Click
from costmodel._actions.dialog import Dialog
from costmodel._actions.double_click import DoubleClick
from costmodel._actions.drag import Drag
from costmodel._actions.fill import Fill
from costmodel._actions.hover import Hover
from costmodel._actions.key import Key
from costmodel._actions.navigate import Navigate
from costmodel._actions.new_tab import NewTab
from costmodel._actions.right_click import RightClick
from costmodel._actions.scroll import Scroll
from costmodel._actions.select import Select
from costmodel._actions.tab import Tab
from costmodel._actions.type import Type
from costmodel._actions.upload import Upload

_ALL: tuple[type[Action], ...] = (
    Click,
    DoubleClick,
    RightClick,
    Hover,
    Select,
    Type,
    Fill,
    Key,
    Scroll,
    Drag,
    Upload,
    Navigate,
    Back,
    Tab,
    NewTab,
    Dialog,
)
ACTIONS = {action.verb: action for action in _ALL}
