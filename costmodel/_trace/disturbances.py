"""The counts of a `checks` event, which are also columns of a trials CSV."""

WINDOW_COUNTS = ("focus_switches", "windows_raised", "popups")
POINTER_COUNTS = ("cursor_moves", "cursor_travel_px")
KEY_COUNTS = ("keys_typed", "keys_lost", "keys_misdirected")
DISTURBANCES = (*WINDOW_COUNTS, *POINTER_COUNTS, *KEY_COUNTS)
SCREEN_HARMS = (*WINDOW_COUNTS, "cursor_moves")
HARMS = (*SCREEN_HARMS, "keys_lost", "keys_misdirected")
"""The counts of which a single one disturbs the user."""
