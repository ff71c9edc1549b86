"""What `inspect` prints: lines that can be pasted into a task."""

from costmodel._show.document import Block, Heading, Note, Row
from costmodel._show.words import counted


def _line(element: Row) -> str:
    if not element["target"]:
        return str(element["expect"])
    notes = [
        *["checked"] * element["checked"],
        *([f"shows {element['value']}"] if element["value"] and element["value"] not in element["target"] else []),
        *([f"options: {', '.join(element['options'])}"] if element["options"] else []),
    ]
    return str(element["target"]) + (f"  # {'; '.join(notes)}" if notes else "")


def inspection_document(data: Row) -> list[Block]:
    when = f"after step {data['after']}" if data["after"] else "before the first step"
    blocks: list[Block] = [Note(f"This is what {data['driver']} sees {when}.")]
    for title, is_target in (("Targets, to act on or to expect", True), ("Text, to expect", False)):
        lines = dict.fromkeys(_line(each) for each in data["elements"] if bool(each["target"]) == is_target)
        blocks += [Heading(title), Note("\n".join(lines), commands=True)] if lines else []
    if data["screenshot"]:
        blocks.append(Note(f"The screenshot is in {data['screenshot']}."))
    if data["out"]:
        blocks.append(Note(f"The task is in {data['out']}, with {counted(len(data['expects']), 'new expect')}."))
    return blocks + ([Note(f"It stopped here, because {data['failure']}")] if data["failure"] else [])
