import pytest

from costmodel._drivers.driver_file import load_driver


@pytest.mark.parametrize(
    ("tool", "arguments", "bypasses"),
    [
        ("click", {"pid": 1}, False),
        ("kill_app", {"pid": 1}, True),
        ("launch_app", {"name": "galculator"}, False),
        ("launch_app", {"name": "gnucash", "additional_arguments": ["bash"]}, False),
        ("launch_app", {"name": "bash", "additional_arguments": ["-c", "true"]}, True),
        ("launch_app", {"launch_path": "/bin/sh -c true"}, True),
        ("launch_app", {"name": "xfce4-terminal"}, True),
        ("launch_app", {"bundle_id": "com.apple.Terminal"}, True),
        ("launch_app", {"launch_path": "C:\\Windows\\System32\\cmd.exe"}, True),
        ("page", {"action": "get_text"}, False),
        ("page", {"action": "execute_javascript", "javascript": "1"}, True),
        ("run_steps", {"steps": [{"click": {"pid": 1}}]}, False),
        ("run_steps", {"steps": [{"tool": "kill_app", "args": {"pid": 1}}]}, True),
    ],
)
def test_cua_drivers_shortcuts_are_told_from_its_gui_actions(tool, arguments, bypasses):
    assert load_driver("cua-driver").bypasses_gui(tool, arguments) is bypasses


def test_the_built_in_browser_has_no_shortcuts():
    assert load_driver("browser").bypasses_gui("click", {}) is False
