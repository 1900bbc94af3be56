import numpy as np
from mmdet.structures.bbox import HorizontalBoxes

from mottrack_plugin.datasets import RandomCameraEffects, RandomPaste

RED, BLUE = (0, 0, 255), (255, 0, 0)


def scene(box, colour, identity):
    image = np.zeros((400, 400, 3), np.uint8)
    image[box[1] : box[3], box[0] : box[2]] = colour
    return dict(
        img=image,
        gt_bboxes=HorizontalBoxes(np.array([box], np.float32)),
        gt_bboxes_labels=np.array([[0, identity]]),
        gt_ignore_flags=np.array([False]),
    )


def primed(**options):
    np.random.seed(0)
    paste = RandomPaste(prob=0, **options)
    for _ in range(20):
        paste(scene([10, 10, 50, 130], RED, 7))
    paste.prob = 1
    return paste


def test_a_pasted_box_lies_on_its_person_and_keeps_the_identity():
    paste = primed(max_count=1, background_share=0, crowding=0)
    for _ in range(20):
        result = paste(scene([200, 200, 220, 220], BLUE, 3))
        box = result["gt_bboxes"].numpy()[1]
        rows, columns = np.nonzero(result["img"][..., 2] > 127)
        drawn = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        np.testing.assert_allclose(drawn, box.clip(0, 400), atol=2)
        assert result["gt_bboxes_labels"][1].tolist() == [0, 7]


def test_a_covered_box_stays_whole_but_loses_its_identity_and_then_its_weight():
    paste, states = primed(max_count=3, background_share=1, crowding=1), set()
    for _ in range(200):
        result = paste(scene([180, 180, 200, 240], BLUE, 3))
        seen = (result["img"][180:240, 180:200, 0] > 0).mean()
        state = (result["gt_bboxes_labels"][0, 1] == 3, result["gt_ignore_flags"][0])
        assert result["gt_bboxes"].numpy().tolist() == [[180, 180, 200, 240]]
        assert seen > 0.5 if state[0] else seen < 0.7
        assert seen < 0.3 if state[1] else seen > 0.1
        states.add(state)
    assert states == {(True, False), (False, False), (False, True)}


def test_an_image_without_colour_teaches_no_identity():
    np.random.seed(0)
    for grey_prob, identity in ((0, 7), (1, -1)):
        result = RandomCameraEffects(grey_prob=grey_prob, jpeg_prob=0)(scene([10, 10, 50, 130], RED, 7))
        assert result["gt_bboxes_labels"][0, 1] == identity
        assert (np.ptp(result["img"][70, 30]) == 0) == bool(grey_prob)
