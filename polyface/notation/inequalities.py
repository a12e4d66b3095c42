"""Tables of inequalities, as HTML and as entries of a `latex.table`."""

import html
from collections.abc import Iterable, Sequence

from polyface.notation import latex


def html_table(header: Sequence[str], rows: Iterable[Sequence[str]], caption: str) -> str:
    """A table of plain text, which is escaped.

    >>> html_table(["a"], [["<38"]], "Ages")
    '<table><caption>Ages</caption><tr><th ...>a</th></tr><tr><td ...>&lt;38</td></tr></table>'
    """

    def line(tag: str, entries: Sequence[str]) -> str:
        # MathJax would read the dollars in a label.
        start = f'<{tag} style="text-align:left" class="tex2jax_ignore mathjax_ignore">'
        return "<tr>" + "".join(f"{start}{html.escape(entry)}</{tag}>" for entry in entries) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table><caption>{html.escape(caption)}</caption>{line('th', header)}{body}</table>"


def inequality_entry(terms: Sequence[str]) -> str:
    """That a sum is non-negative, for a paragraph column that is not the last. TeX breaks it before a sign."""
    no_other_breaks = r"\binoppenalty=10000 \relpenalty=10000"
    return rf"\raggedright\hangindent=1em{no_other_breaks} ${latex.breakable(terms)} \geq 0$"


def prose_entry(sentence: str) -> str:
    """Plain text for a paragraph column that is not the last. A list of variables may break after a comma."""
    return r"\raggedright " + latex.prose(sentence).replace(",", r",\allowbreak{}")
