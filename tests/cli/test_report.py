import re
from html.parser import HTMLParser

import numpy as np
import pytest
from helpers import mottrack, write_rows, write_sequence

from mottrack_plugin.evaluation.events import MISSED, Stretch, trace
from mottrack_plugin.evaluation.files import compare_file, score_folder
from mottrack_plugin.evaluation.table import COLUMNS
from mottrack_plugin.formats.sequence import read_sequence


def rows(track, left, frames):
    return [f"{frame},{track},{left},5,10,30" for frame in frames]


def traced(tmp_path, gt, results):
    sequence = read_sequence(write_sequence(tmp_path / "a", gt, length=6, images=False))
    return trace(compare_file(sequence, write_rows(tmp_path / "a.txt", results), "all")["pedestrian"])


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts += [data] * bool(data.strip())


ALL, BEFORE, AFTER = range(1, 7), (1, 2), (5, 6)


@pytest.mark.parametrize(
    ("gt", "results", "causes"),
    [
        (rows(1, 0, ALL), rows(7, 0, BEFORE) + rows(8, 0, AFTER), ["new id after being missed"]),
        (
            rows(1, 0, BEFORE + AFTER),
            rows(7, 0, BEFORE) + rows(8, 0, AFTER),
            ["new id after leaving the scene"],
        ),
        (
            rows(1, 0, ALL) + rows(2, 4, [3, 4]),
            rows(7, 0, BEFORE) + rows(8, 0, AFTER),
            ["new id after an occlusion"],
        ),
        (
            rows(1, 0, ALL),
            rows(7, 0, BEFORE) + rows(7, 40, AFTER) + rows(8, 0, AFTER),
            ["its track drifted away"],
        ),
        (
            rows(1, 0, ALL),
            rows(7, 0, [1, 3]) + rows(8, 0, [2]),
            ["new id in plain view", "back to an earlier id"],
        ),
        (
            rows(1, 0, ALL) + rows(2, 30, ALL),
            rows(7, 0, [1]) + rows(8, 30, [1]) + rows(7, 30, [2]) + rows(8, 0, [2]),
            ["swapped with a neighbour"] * 2,
        ),
    ],
)
def test_likely_causes(gt, results, causes, tmp_path):
    assert [each.cause for each in traced(tmp_path, gt, results)[1]] == causes


def test_a_timeline_by_hand(tmp_path):
    timelines, (switch,) = traced(tmp_path, rows(4, 0, ALL), rows(7, 0, BEFORE) + rows(0, 0, AFTER))
    assert timelines == {4: [Stretch(1, 2, 7), Stretch(3, 4, MISSED), Stretch(5, 6, 0)]}
    assert (switch.before.frame, switch.before.track, switch.after.frame, switch.after.track) == (2, 7, 5, 0)


@pytest.mark.parametrize("with_frames", [True, False])
def test_the_page_is_whole_has_evals_totals_and_keeps_names_as_text(with_frames, tmp_path):
    name, random = "<img src=x onerror=alert(1)> é & {{ 7*7 }}", np.random.default_rng(0)
    gt = [row for track in range(5) for row in rows(track, 2 * track, range(1, 31))]
    results = [
        f"{n},{k},{random.uniform(0, 9)},5,10,30"
        for n in range(1, 31)
        for k in range(6)
        if random.random() < 0.8
    ]
    write_sequence(tmp_path / "gt" / name, gt, length=30, images=with_frames)
    write_rows(tmp_path / "results" / f"{name}.txt", results)
    assert mottrack("report", tmp_path / "gt", tmp_path / "results", "--out", tmp_path / "r.html") == 0

    page, scores = Page(tmp_path / "r.html"), score_folder(tmp_path / "gt", tmp_path / "results")["combined"]
    totals = page.texts[page.texts.index("combined") + 1 :][: len(COLUMNS)]
    assert [*map(float, totals)] == [round(scores[column], 2) for column in COLUMNS]
    assert page.tags.count("figure") == scores["IDSW"] > 20
    assert page.tags.count("img") == 2 * scores["IDSW"] * with_frames
    assert page.texts.count(name) == 2 and "script" not in page.tags
    assert all(re.match("data:|#", link) for link in page.links)
