"""Small pieces of HTML. Text in them is escaped, unless it is `Markup` already."""

from collections.abc import Iterable, Mapping

from markupsafe import Markup, escape


def tag(name: str, *contents: object) -> Markup:
    return Markup("<{0}>{1}</{0}>").format(name, Markup().join(map(escape, contents)))


def bullets(points: Iterable[str]) -> Markup:
    return tag("ul", *(tag("li", point) for point in points))


def headed_bullets(points: Mapping[str, str]) -> Markup:
    """Each opens with a few bold words."""
    return bullets(tag("b", head) + " " + text for head, text in points.items())


def table(headings: Iterable[object], rows: Iterable[Iterable[object]], caption: str = "") -> Markup:
    head = [Markup("<th scope='col'>{}</th>").format(heading) for heading in headings]
    body = [tag("tr", *(tag("td", cell) for cell in row)) for row in rows]
    return tag(
        "table",
        tag("caption", caption) if caption else "",
        tag("thead", tag("tr", *head)) if head else "",
        tag("tbody", *body),
    )
