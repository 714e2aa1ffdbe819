"""The audit as one SVG: a row for each metric, and in it a panel for each change."""

import itertools
import textwrap
from collections.abc import Iterable, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..report.charts import Axis
from . import wording
from .changes import CHANGES, GRADES
from .verdicts import MARGIN, RULE, Audit, Findings, Response

TITLE = "How each metric responds to faults and to harmless changes"

_LEFT, _PANEL, _GAP, _HEIGHT, _LINE = 56, 92, 10, 110, 16
_WIDTH = _LEFT + len(CHANGES) * (_PANEL + _GAP) + _GAP
_CHARACTERS = 165
_MOST_CLIPS = 30
_INK, _GREY, _GOOD = "#1f2328", "#656d76", "#0969da"
_COLOURS = {
    **dict.fromkeys(["caught", "stable"], _GOOD),
    **dict.fromkeys(["missed", "sensitive"], "#9a6700"),
    **dict.fromkeys(["rewarded", "failed"], "#cf222e"),
}
_KEY = (
    f"Each panel runs from the clip as given through the grades {', '.join(GRADES)}. Thick line: "
    f"the mean change of score. Thin lines: single clips, up to {_MOST_CLIPS}. Band: {MARGIN:g} "
    "points either way. A cross marks a grade at which the metric failed on a clip."
)


def draw(audit: Audit) -> bytes:
    """A file that needs no other, and holds no script."""
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "role": "img"})
    svg.attrib |= {"font-family": "sans-serif", "font-size": "12", "fill": _INK}
    _add(svg, "title", TITLE)
    _add(svg, "rect", width="100%", height="100%", fill="white")
    top = 0
    for name, findings in audit.metrics.items():
        top += 2 * _LINE
        title = _add(svg, "text", x=_GAP, y=top)
        _add(title, "tspan", name, font_size=14, font_weight="bold")
        _add(title, "tspan", wording.method(findings), dx=_GAP, fill=_GREY)
        if findings.responses:
            top = _row(svg, findings, top + 2 * _LINE)
        top = _paragraphs(svg, findings.notes, top)
    height = _paragraphs(svg, [_KEY, RULE], top + _LINE) + _LINE
    svg.attrib |= {"width": str(_WIDTH), "viewBox": f"0 0 {_WIDTH} {height}"}
    content: bytes = ElementTree.tostring(svg, encoding="utf-8")
    return content + b"\n"


def _row(svg: Element, findings: Findings, top: int) -> int:
    """Draw one metric's panels on one scale. Return where they end."""
    steps = [step for response in findings.responses.values() for step in response.steps]
    reach = 2.5 * MARGIN if findings.normalization else 0.0
    values = [-reach, reach, *(change for step in steps for change in step.changes.values())]
    y = Axis.around(values, top + _HEIGHT, top, margin=0.05)
    for tick in dict.fromkeys([0.0, min(values), max(values)]):
        if not tick or abs(y(tick) - y(0.0)) >= 12:
            label = wording.number(tick, findings, "+") if tick else "0"
            _add(svg, "text", label, x=_LEFT - 6, y=y(tick), dy=4, text_anchor="end", fill=_GREY)
    for column, (name, response) in enumerate(findings.responses.items()):
        left = _LEFT + column * (_PANEL + _GAP)
        panel = _add(svg, "g", text_anchor="middle")
        _add(panel, "text", name.replace("_", " "), x=left + _PANEL / 2, y=top - 6)
        _add(panel, "rect", x=left, y=top, width=_PANEL, height=_HEIGHT, fill="#f6f8fa")
        _panel(panel, findings, response, left, y)
    return top + _HEIGHT + _LINE + 4


def _panel(panel: Element, findings: Findings, response: Response, left: int, y: Axis) -> None:
    x = Axis(0, len(response.steps), left + 6, left + _PANEL - 6)
    colour = _COLOURS.get(response.verdict or "", _GREY)
    if response.verdict:
        band = round(y(-MARGIN) - y(MARGIN), 1)
        _add(panel, "rect", x=left, y=y(MARGIN), width=_PANEL, height=band, fill="#dde2e7")
        place = {"x": left + _PANEL / 2, "y": y.start + _LINE}
        _add(panel, "text", response.verdict, fill=colour, font_weight="bold", **place)
    clips = (clip for clip, one in findings.originals.items() if one.value is not None)
    for clip in itertools.islice(clips, _MOST_CLIPS):
        path = _path([step.changes.get(clip) for step in response.steps], x, y)
        _add(_add(panel, "path", d=path, fill="none", stroke="#a8b1ba"), "title", clip)
    path = _path([step.change for step in response.steps], x, y)
    _add(panel, "path", d=path, fill="none", stroke=colour, stroke_width=2)
    for place_number, step in enumerate(response.steps, start=1):
        mark = _add(panel, "g")
        _add(mark, "title", wording.step_text(step, findings))
        if step.change is not None:
            _add(mark, "circle", cx=x(place_number), cy=y(step.change), r=3, fill=colour)
        if step.failed_count:
            cross = {"x": x(place_number), "y": y.end + 12, "fill": _COLOURS["failed"]}
            _add(mark, "text", "\N{MULTIPLICATION SIGN}", font_size=16, **cross)


def _path(changes: Sequence[float | None], x: Axis, y: Axis) -> str:
    """A line from the original through each step, broken where there is no number."""
    points = [None, 0.0, *changes]
    return "".join(
        f"{'M' if before is None else 'L'}{x(index)} {y(value)}"
        for index, (before, value) in enumerate(itertools.pairwise(points))
        if value is not None
    )


def _paragraphs(svg: Element, texts: Iterable[str], top: int) -> int:
    for line in (line for text in texts for line in textwrap.wrap(text, _CHARACTERS)):
        top += _LINE
        _add(svg, "text", line, x=_GAP, y=top, fill=_GREY)
    return top


def _add(parent: Element, tag: str, text: str = "", /, **attributes: object) -> Element:
    """ElementTree escapes markup. Characters that XML cannot hold are spelled out here."""
    names = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    element = ElementTree.SubElement(parent, tag, names)
    element.text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    return element
