"""Scores as text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

COLUMNS = ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW", "FP", "FN", "Frag")


def score_rows(summary: dict[str, Any]) -> list[tuple[str, dict[str, float]]]:
    """A row for each sequence, for each class if there are several, and for everything together."""
    classes = [(f"class {name}", scores) for name, scores in summary.get("classes", {}).items()]
    return [*summary["sequences"].items(), *classes, ("combined", summary["combined"])]


def format_scores(summary: dict[str, Any]) -> str:
    return _table(score_rows(summary))


def format_comparison(summaries: Mapping[Path, dict[str, Any]]) -> str:
    """A row of combined scores for each of several results, and a note if their sequences differ."""
    labelled = dict(zip(distinct_labels(list(summaries)), summaries.values(), strict=True))
    lines = [_table([(label, summary["combined"]) for label, summary in labelled.items()])]
    names = dict.fromkeys(name for summary in labelled.values() for name in summary["sequences"])
    lacking = {
        label: [name for name in names if name not in summary["sequences"]]
        for label, summary in labelled.items()
    }
    if any(lacking.values()):
        lines.append("These rows cover different sequences, so their scores cannot be compared:")
        lines += [
            f"  {label} has no results for {', '.join(each)}" for label, each in lacking.items() if each
        ]
    return "\n".join(lines)


def distinct_labels(paths: list[Path]) -> list[str]:
    """The paths without the folders at their start and the names at their end that all of them share."""
    parts = [path.absolute().parts for path in paths]
    if len(set(parts)) < len(parts):
        return [str(path) for path in paths]
    for shared, rest in ((0, slice(1, None)), (-1, slice(-1))):
        while min(map(len, parts)) > 1 and len({each[shared] for each in parts}) == 1:
            parts = [each[rest] for each in parts]
    return [str(Path(*each)) for each in parts]


def _table(rows: list[tuple[str, dict[str, float]]]) -> str:
    width = max(len(name) for name, _ in rows)
    lines = [" " * width + "".join(f"{column:>8}" for column in COLUMNS)]
    lines += [
        name.ljust(width) + "".join(_cell(scores[column]) for column in COLUMNS) for name, scores in rows
    ]
    return "\n".join(lines)


def _cell(value: float) -> str:
    return f" {value:7d}" if isinstance(value, int) else f" {value:7.2f}"
