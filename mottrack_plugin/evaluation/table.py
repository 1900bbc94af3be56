"""Scores as text."""

from typing import Any

COLUMNS = ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW", "FP", "FN", "Frag")


def score_rows(summary: dict[str, Any]) -> list[tuple[str, dict[str, float]]]:
    """A row for each sequence, for each class if there are several, and for everything together."""
    classes = [(f"class {name}", scores) for name, scores in summary.get("classes", {}).items()]
    return [*summary["sequences"].items(), *classes, ("combined", summary["combined"])]


def format_scores(summary: dict[str, Any]) -> str:
    rows = score_rows(summary)
    width = max(len(name) for name, _ in rows)
    lines = [" " * width + "".join(f"{column:>8}" for column in COLUMNS)]
    lines += [
        name.ljust(width) + "".join(_cell(scores[column]) for column in COLUMNS) for name, scores in rows
    ]
    return "\n".join(lines)


def _cell(value: float) -> str:
    return f" {value:7d}" if isinstance(value, int) else f" {value:7.2f}"
