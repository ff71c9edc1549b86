"""All the actions. A recorded call that could be several is taken for the first."""

from costmodel._drivers.actions.back import Back
from costmodel._drivers.actions.base import Action
from costmodel._drivers.actions.click import Click
from costmodel._drivers.actions.dialog import Dialog
from costmodel._drivers.actions.double_click import DoubleClick
from costmodel._drivers.actions.drag import Drag
from costmodel._drivers.actions.fill import Fill
from costmodel._drivers.actions.hover import Hover
from costmodel._drivers.actions.key import Key
from costmodel._drivers.actions.navigate import Navigate
from costmodel._drivers.actions.new_tab import NewTab
from costmodel._drivers.actions.right_click import RightClick
from costmodel._drivers.actions.scroll import Scroll
from costmodel._drivers.actions.select import Select
from costmodel._drivers.actions.tab import Tab
from costmodel._drivers.actions.type import Type
from costmodel._drivers.actions.upload import Upload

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
