"""A regression verdict as JUnit XML, with a test case for each check."""

from collections.abc import Callable, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from costmodel._terminal import printable
from costmodel._views.document import Row
from costmodel._views.regression import doubt

# Not `skipped` for an inconclusive check: most CI pages show that as a pass.
_TAGS = {"slower": "failure", "inconclusive": "error"}


def as_junit(data: Row, sentence_of: Callable[[Row, Row], str], answer: Sequence[str], printed: str) -> str:
    cases = [(check["name"], check["verdict"], sentence_of(data, check)) for check in data["checks"]]
    if reason := doubt(data):
        cases = [(name, "inconclusive", reason) for name, _, _ in cases]
    verdicts = [verdict for _, verdict, _ in cases]
    counts = {"tests": str(len(cases))} | {f"{tag}s": str(verdicts.count(each)) for each, tag in _TAGS.items()}
    name = printable(f"costmodel.regress.{data['candidate']['task'] or 'run'}")
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, name=name)
    for check, verdict, sentence in cases:
        case = SubElement(suite, "testcase", classname=name, name=check)
        if verdict in _TAGS:
            details = printable("\n".join(answer))
            SubElement(case, _TAGS[verdict], type=verdict, message=sentence).text = details
    SubElement(suite, "system-out").text = printed
    SubElement(suite, "system-err").text = printable("\n".join(data["warnings"]))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
