"""Show a user's own text where Streamlit renders Markdown: labels, captions, tabs, warnings and help."""

import re

_HARMLESS = re.compile(r"(?!\d+\.( |$))(?:[^\W_]|[ ,;'“”()?%]|\.(?!\w)|(?<=\w)-(?=\w))*")


def literal(text: str) -> str:
    """Markdown that shows exactly `text`, on one line.

    Backslashes would not do: Streamlit still turns `->` into an arrow and addresses into links. A code span does.
    """
    text = " ".join(text.split())
    if _HARMLESS.fullmatch(text):
        return text
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"


def literal_names(sentence: str) -> str:
    """For a sentence of ours that has the user's names in quotation marks: all from the first to the last of them."""
    return re.sub("“.*”", lambda names: literal(names[0]), sentence, flags=re.DOTALL)
