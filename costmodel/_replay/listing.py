"""What `inspect` gives back: lines that can be pasted into a task, and the task with its new expects."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import cast

import yaml
from msgspec import Struct

from costmodel._drivers.actions.elements import CONTROLS, ITEMS, Element, Expect, Layout, Target, folded, squashed, tidy
from costmodel._inputs.model import Model, plain_key
from costmodel._inputs.secrets import hide
from costmodel._show.document import Block, Heading, Note
from costmodel._show.words import counted

_USABLE_UNNAMED = (*CONTROLS, "dialog")
_USED_WHOLE = ("button", "tab", "menuitem", "option")
"""What one of these holds is part of its name."""
_LONGEST_NAME = 120
_EXAMPLES, _LAST_EXAMPLES = 3, 2
_MOST_NAMESAKES, _MOST_ITEMS, _MOST_OF_A_ROLE, _MOST_OPTIONS = 6, 20, 60, 20


class Listed(Struct):
    """An element on the screen, with the target or the expect to paste for it."""

    role: str
    name: str
    value: str
    checked: bool
    disabled: bool
    hidden: bool
    """A person cannot see it now, so it can be acted on but not expected."""
    options: list[str]
    target: str | None
    expect: str | None
    repeats: bool
    """It is one of many alike, and not among those printed as examples."""


class NewExpect(Struct):
    step: int
    expect: str


class InspectionData(Struct):
    driver: str
    after: int
    """How many of the task's steps were taken."""
    elements: list[Listed]
    find: str | None
    all: bool
    expects: list[NewExpect]
    screenshot: str | None
    out: str | None
    failure: str | None
    warnings: list[str]


def in_one_line(keys: Model) -> str:
    content = keys.model_dump(exclude_defaults=True)
    return yaml.safe_dump(content, default_flow_style=True, sort_keys=False, allow_unicode=True, width=1 << 20).strip()


def _masked(elements: Sequence[Element]) -> list[Element]:
    return [each._replace(name=hide(tidy(each.name)), value=hide(tidy(each.value))) for each in elements]


def _targets(elements: Sequence[Element], layout: Layout) -> dict[int, Target]:
    """By the element's place. Namesakes are told apart by what holds them, where that is enough."""
    namesakes, of_role = defaultdict(list), defaultdict(list)
    for index, each in enumerate(elements):
        text = each.name or each.value
        if each.ref:
            of_role[each.role].append(each)
            # A cell that only holds a control says nothing that the control's own line does not.
            holds_control = each.role == "cell" and any(
                inner.role in CONTROLS and inner.name == each.name for inner in elements[index + 1 : layout.ends[index]]
            )
            if holds_control:
                continue
            if 0 < len(text) <= _LONGEST_NAME or each.role in _USABLE_UNNAMED:
                namesakes[each.role, squashed(each.name or each.own_text)].append(index)
    targets = {}
    for (role, _), places in namesakes.items():
        alike = [elements[index] for index in places]
        while places:
            first = elements[places[0]]
            has_name = first.own_text or (first.name and first.name != first.value)
            target = Target.of(first, alike if has_name else of_role[role]).model_copy(update={"nth": None})
            matches = target.matches(alike if has_name else of_role[role])
            insides = layout.told_apart(matches) if len(matches) > 1 else [None]
            ranks = {id(each): rank for rank, each in enumerate(matches)}
            for index in places:
                if (rank := ranks.get(id(elements[index]))) is not None:
                    inside = hide(insides[rank] or "")
                    which = {"inside": inside} if 0 < len(inside) <= _LONGEST_NAME else {"nth": rank + 1}
                    targets[index] = target.model_copy(update=which) if len(matches) > 1 else target
            places = [index for index in places[1:] if index not in targets]
    return targets


def _beyond_examples(groups: Mapping[object, list[int]], most: int) -> Iterator[int]:
    for places in groups.values():
        if len(places) > most:
            yield from places[max(_EXAMPLES, most // 6) : -_LAST_EXAMPLES]


def _repeats(elements: Sequence[Element], layout: Layout, listed: Sequence[int]) -> set[int]:
    """The middle of a long table or list, and, for a driver that lists no rows, of a long run of one name or role."""
    siblings: dict[object, list[int]] = defaultdict(list)
    for index, each in enumerate(elements):
        if each.role in ITEMS:
            siblings[next(layout.holders(index), None), each.role].append(index)
    repeats = {inner for item in _beyond_examples(siblings, _MOST_ITEMS) for inner in range(item, layout.ends[item])}
    for parts, most in ((2, _MOST_NAMESAKES), (1, _MOST_OF_A_ROLE)):
        groups: dict[object, list[int]] = defaultdict(list)
        for index in listed:
            each = elements[index]
            if index not in repeats and (each.name or parts == 1):
                groups[each[:parts]].append(index)
        repeats.update(_beyond_examples(groups, most))
    return repeats


def listing(targets: Sequence[Element], as_seen: Sequence[Element | None], find: str | None = None) -> list[Listed]:
    """What can be acted on or expected, from a look's `Sight`. With `find`, only the lines that have that text."""
    elements = _masked(targets)
    layout, rows = Layout(elements), dict[int, Listed]()
    target_at = _targets(elements, layout)
    for index, (each, shown) in enumerate(zip(elements, as_seen, strict=True)):
        text = hide(tidy(shown.legible_text)) if shown else ""
        # Hidden text is left out, though a driver gives it a reference.
        is_target = index in target_at and (each.role in CONTROLS or (shown and shown.value == targets[index].value))
        holders = (elements[holder] for holder in layout.holders(index))
        is_part = each.role not in CONTROLS and any(outer.role in _USED_WHOLE and outer.name for outer in holders)
        if not is_part and (is_target or (text and each.role != "option" and not each.composed)):
            following = elements[index + 1 :] if each.role in ("combobox", "listbox") else []
            options = takewhile(lambda other: other.role in ("option", "menulistpopup"), following)
            rows[index] = Listed(
                role=each.role,
                name=each.name,
                value=each.value,
                checked=each.checked,
                disabled=each.disabled,
                hidden=not shown,
                options=[option.name for option in options if option.name],
                target=in_one_line(target_at[index]) if is_target else None,
                expect=None if is_target else in_one_line(Expect(text=text[:_LONGEST_NAME])),
                repeats=False,
            )
    if find:
        rows = {index: row for index, row in rows.items() if folded(find) in folded(_line(row, whole=True))}
    for index in rows.keys() & (
        set() if find and len(rows) <= _MOST_OF_A_ROLE else _repeats(elements, layout, list(rows))
    ):
        rows[index].repeats = True
    return list(rows.values())


def _line(element: Listed, whole: bool) -> str:
    if not (target := element.target):
        return str(element.expect)
    options = element.options if whole else element.options[:_MOST_OPTIONS]
    more = f" and {left} more" if (left := len(element.options) - len(options)) else ""
    notes = [
        *["checked"] * element.checked,
        *["disabled"] * element.disabled,
        *["not visible"] * element.hidden,
        *([f"shows {element.value}"] if element.value and element.value not in target else []),
        *([f"options: {', '.join(options)}{more}"] if options else []),
    ]
    return target + (f"  # {'; '.join(notes)}" if notes else "")


def inspection_document(data: InspectionData) -> list[Block]:
    when = f"after step {data.after}" if data.after else "before the first step"
    blocks: list[Block] = [Note(f"This is what {data.driver} sees {when}.")]
    for title, is_target in (("Targets, to act on or to expect", True), ("Text, to expect", False)):
        own = [each for each in data.elements if bool(each.target) == is_target]
        lines = list(dict.fromkeys(_line(each, data.all) for each in own if data.all or not each.repeats))
        if left := 0 if data.all else sum(each.repeats for each in own):
            lines.append(f"# and {left:,} more like these; add --find TEXT, or --all")
        blocks += [Heading(title), Note("\n".join(lines), commands=True)] if lines else []
    if data.find and not data.elements:
        blocks.append(Note(f"Nothing on the screen has “{data.find}”."))
    if data.screenshot:
        blocks.append(Note(f"The screenshot is in {data.screenshot}."))
    if data.out:
        blocks.append(Note(f"The task is in {data.out}, with {counted(len(data.expects), 'new expect')}."))
    return blocks + ([Note(f"It stopped here, because {data.failure}")] if data.failure else [])


# Adding to a task file as its author wrote it, so that its comments and its layout stay.


def with_expects(text: str, expects: Mapping[int, Expect]) -> str:
    """`expects` is by the step's number. A step that an alias repeats is left alone, as it has no text of its own."""
    root = cast("yaml.MappingNode", yaml.compose(text, yaml.SafeLoader))
    steps: list[yaml.Node] = next((value.value for key, value in root.value if plain_key(key.value) == "steps"), [])
    for number in sorted(expects, reverse=True):
        if steps.count(step := steps[number - 1]) == 1:
            text = _with_key(text, step, f"expect: {in_one_line(expects[number])}")
    return text


def _with_key(text: str, step: yaml.Node, entry: str) -> str:
    start, end = step.start_mark.index, step.end_mark.index
    if isinstance(step, yaml.ScalarNode):
        return f"{text[:start]}{{{step.value}: true, {entry}}}{text[end:]}"
    if isinstance(step, yaml.MappingNode) and step.flow_style:
        return f"{text[: end - 1].rstrip().rstrip(',')}, {entry}{text[end - 1 :]}"
    # A step in lines ends where the next thing starts, which is after any comments and blank lines between.
    lines, newline = text[:end].splitlines(keepends=True), "\r\n" if "\r\n" in text else "\n"
    while lines[-1].strip()[:1] in ("", "#"):
        lines.pop()
    own, indent = "".join(lines), " " * step.value[0][0].start_mark.column
    return f"{own.rstrip(newline)}{newline}{indent}{entry}{newline}{text[len(own) :]}"
