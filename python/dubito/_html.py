"""Pieces of HTML for a notebook. Every string given here may be a user's text."""

from collections.abc import Iterable, Sequence
from html import escape


def _cell(tag: str, value: object) -> str:
    if isinstance(value, float):
        text = f"{value:.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:#.4g}"
    else:
        text = "" if value is None else str(value)
    side = "left" if isinstance(value, str) and tag == "td" else "right"
    return f'<{tag} style="padding: 0.2em 0.6em; text-align: {side}">{escape(text)}</{tag}>'


def table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> str:
    head = f"<thead><tr>{''.join(_cell('th', name) for name in header)}</tr></thead>"
    body = "".join(f"<tr>{''.join(_cell('td', value) for value in row)}</tr>" for row in rows)
    return f"<table>{head if header else ''}<tbody>{body}</tbody></table>"


def side_by_side(*tables: str) -> str:
    style = "display: flex; flex-wrap: wrap; align-items: flex-start; gap: 0 2em"
    return f'<div style="{style}">{"".join(f"<div>{each}</div>" for each in tables)}</div>'


def paragraphs(sentences: Iterable[str], lead: str = "") -> str:
    start = f"<strong>{escape(lead)}</strong> " if lead else ""
    return "".join(f"<p>{start}{escape(sentence)}</p>" for sentence in sentences)


def block(*pieces: str) -> str:
    """The classes keep Jupyter from reading text between dollar signs as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(pieces)}</div>'
