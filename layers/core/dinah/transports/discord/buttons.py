"""A button's id is the command that it runs, so that the webhook needs no store to know what was pressed."""

import json
from collections.abc import Sequence
from typing import Any

from dinah.core.outgoing import Button

_ROW, _BUTTON, _GREY = 1, 2, 2


def button_rows(buttons: Sequence[Button]) -> list[dict[str, Any]]:
    row = [
        {
            "type": _BUTTON,
            "style": _GREY,
            "label": button.label,
            "custom_id": json.dumps([button.command, button.options], separators=(",", ":")),
        }
        for button in buttons
    ]
    return [{"type": _ROW, "components": row}]


def pressed(custom_id: str) -> tuple[str, dict[str, Any]]:
    """The command and its options. An id that is none of ours names no command."""
    try:
        command, options = json.loads(custom_id)
        return str(command), dict(options)
    except (TypeError, ValueError):
        return "", {}
