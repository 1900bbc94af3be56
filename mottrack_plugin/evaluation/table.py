"""Scores as text."""

from typing import Any

_COLUMNS = ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW", "FP", "FN", "Frag")


def format_scores(summary: dict[str, Any]) -> str:
    """A line for each sequence and one for all of them together."""
    rows = [*summary["sequences"].items(), ("combined", summary["combined"])]
    width = max(len(name) for name, _ in rows)
    lines = [" " * width + "".join(f"{column:>8}" for column in _COLUMNS)]
    lines += [
        name.ljust(width) + "".join(_cell(scores[column]) for column in _COLUMNS) for name, scores in rows
    ]
    return "\n".join(lines)


def _cell(value: float) -> str:
    return f" {value:7d}" if isinstance(value, int) else f" {value:7.2f}"
