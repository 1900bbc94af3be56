import numpy as np
import pytest
from helpers import write_rows, write_sequence
from mmdet.registry import DATASETS
from mmengine.dataset import Compose

from mottrack_plugin import InputError
from mottrack_plugin.datasets import MOTSequenceDataset
from mottrack_plugin.datasets.labelled_video import LabelledVideo
from mottrack_plugin.datasets.walkers import write_scene
from mottrack_plugin.formats.sequence import read_sequence

LOAD = [dict(type="LoadFrame"), dict(type="LoadIdentityAnnotations")]
PACK = [dict(type="PackIdentityInputs")]


def identities(dataset):
    return [
        dataset[index]["data_samples"].gt_instances.instances_ids.tolist() for index in range(len(dataset))
    ]


def dataset_of(root, **options):
    return MOTSequenceDataset(str(root), pipeline=LOAD + PACK, **options)


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 0, 2, 1)])
def test_identities_are_counted_across_sequences_in_any_row_order(order, tmp_path):
    rows = [f"{frame},{track},{10 * track},5,8,20,1,1,1" for frame in (1, 2) for track in (1, 2)]
    write_sequence(tmp_path / "train" / "a", [rows[at] for at in order], length=2)
    write_sequence(tmp_path / "train" / "b", rows[:1], length=2)
    dataset = dataset_of(tmp_path)
    assert dataset.metainfo["num_identities"] == 3
    assert identities(dataset) == [[0, 1], [0, 1], [2], []]


def test_each_mot17_video_is_used_once_and_split_in_halves(tmp_path):
    for copy in ("DPM", "FRCNN", "SDP"):
        write_sequence(tmp_path / "train" / f"MOT17-02-{copy}", ["1,1,1,1,8,20", "6,2,1,1,8,20"], length=6)
    train, val = (dataset_of(tmp_path, split=split) for split in ("train-half", "val-half"))
    assert identities(train) == [[0], [], [], []]
    assert train.metainfo["num_identities"] == 1
    frames = [val.get_data_info(index) for index in range(len(val))]
    assert [(each["frame_id"], each["frame_number"]) for each in frames] == [(0, 5), (1, 6)]


def test_which_rows_are_targets(tmp_path):
    kinds = ["1,1,1", "1,1,0.2", "1,1,0", "0,7,1", "0,1,1", "0,3,1"]
    rows = [f"1,{track},{track},1,8,20,{kind}" for track, kind in enumerate(kinds, 1)]
    write_sequence(tmp_path / "train" / "a", rows, length=1)
    sample = dataset_of(tmp_path, min_visibility=0.1, min_identity_visibility=0.3)[0]["data_samples"]
    assert sample.gt_instances.instances_ids.tolist() == [0, -1]
    assert sample.ignored_instances.bboxes.tensor[:, 0].tolist() == [3, 4, 5]


def test_a_box_past_the_edge_stays_whole(tmp_path):
    write_sequence(tmp_path / "train" / "a", ["1,1,-40,100,120,300"], length=1, size=(640, 360))
    still = dict(scale_range=(1, 1), max_rotate_degree=0, max_shear_degree=0, max_shift_ratio=0)
    pipeline = [*LOAD, dict(type="CenteredRandomAffine", size=(640, 360), **still), *PACK]
    sample = MOTSequenceDataset(str(tmp_path), pipeline=pipeline)[0]["data_samples"]
    assert sample.gt_instances.bboxes.tensor.tolist() == [[-40, 100, 80, 400]]


def test_a_wrong_root_or_video_is_named(tmp_path):
    with pytest.raises(InputError, match="--data-root"):
        dataset_of(tmp_path)
    write_sequence(tmp_path / "train" / "a", [])
    with pytest.raises(InputError, match="no video b; it has a"):
        dataset_of(tmp_path, videos=["b"])


def painted_frame():
    """Three boxes, each filled with the colour channel that is its identity."""
    image, boxes = (
        np.zeros((200, 400, 3), np.uint8),
        [[2, 2, 22, 42], [180, 70, 220, 150], [330, 110, 390, 190]],
    )
    for identity, (x1, y1, x2, y2) in enumerate(boxes):
        image[y1:y2, x1:x2, identity] = 255
    instances = [dict(bbox=box, bbox_label=0, ignore_flag=0, instance_id=n) for n, box in enumerate(boxes)]
    return {"img": image, "instances": instances}


@pytest.mark.parametrize(
    "transform",
    [
        dict(type="CenteredRandomAffine", size=(256, 160), scale_range=(0.8, 1.6)),
        dict(type="RandomZoomCrop", size=(160, 160), test_size=(400, 200)),
        dict(type="RandomAffine", max_translate_ratio=0.3, scaling_ratio_range=(0.9, 1.2)),
        dict(type="FilterAnnotations", min_gt_bbox_wh=(30, 30)),
    ],
)
def test_survivors_keep_their_identity_and_their_pixels(transform):
    np.random.seed(0)
    extras = [dict(type="RandomSaturationValue", strength=0.1), dict(type="RandomFlip", prob=0.5)]
    pipeline, survivors = Compose([*LOAD, transform, *extras, *PACK]), set()
    for _ in range(40):
        packed = pipeline(painted_frame())
        image, instances = packed["inputs"].numpy(), packed["data_samples"].gt_instances
        survivors.add(tuple(instances.instances_ids.tolist()))
        for box, identity in zip(instances.bboxes.tensor.numpy(), instances.instances_ids, strict=True):
            x1, y1, x2, y2 = box.round().astype(int).clip(0)
            inside = image[:, y1:y2, x1:x2]
            if min(inside.shape[1:]) > 12:
                assert inside.mean(axis=(1, 2)).argmax() == identity
                assert inside[identity].mean() > 120
    assert any(kept and kept[0] != 0 for kept in survivors)


def test_mmdets_mosaic_keeps_identities(tmp_path):
    write_sequence(tmp_path / "train" / "a", ["1,1,10,10,12,24", "2,2,10,10,24,12"], length=2, size=(64, 64))
    inner = dict(type="MOTSequenceDataset", data_root=str(tmp_path), pipeline=LOAD)
    mosaic = dict(type="Mosaic", img_scale=(64, 64), center_ratio_range=(1, 1))
    mixed = DATASETS.build(dict(type="MultiImageMixDataset", dataset=inner, pipeline=[mosaic, *PACK]))
    for index in (0, 1):
        instances = mixed[index]["data_samples"].gt_instances
        assert len(instances) == 4
        assert instances.instances_ids.tolist() == (instances.bboxes.widths > 20).tolist()


def test_saturation_and_value_change_and_hue_does_not():
    np.random.seed(0)
    jitter = Compose([dict(type="RandomSaturationValue")])
    colors = np.array(
        [jitter({"img": np.full((1, 1, 3), (50, 50, 100), np.uint8)})["img"][0, 0] for _ in range(200)]
    )
    saturation = 1 - colors[:, 0] / colors[:, 2]
    assert (colors[:, 0] == colors[:, 1]).all()
    assert [colors[:, 2].min(), colors[:, 2].max()] == pytest.approx([50, 150], abs=3)
    assert [saturation.min(), saturation.max()] == pytest.approx([0.25, 0.75], abs=0.03)


def test_demo_scenes_have_eight_walkers_and_five_full_occlusions(tmp_path):
    write_scene(tmp_path, seed=200)
    rows = read_sequence(tmp_path).read_ground_truth()
    hidden = {
        (frame, track)
        for frame, track, seen in zip(rows.frames, rows.ids, rows.visibility, strict=True)
        if not seen
    }
    assert len(set(rows.ids)) == 8
    assert sum((frame - 1, track) not in hidden and frame > 1 for frame, track in hidden) >= 5


@pytest.mark.parametrize("has_seqinfo", [False, True])
def test_a_box_that_cvat_calls_occluded_is_trained_on(has_seqinfo, tmp_path):
    root = write_sequence(
        tmp_path / "train" / "a", ["1,1,1,1,8,20,1,1,0.0", "1,2,9,1,8,20,1,1,1.0"], length=1
    )
    write_rows(root / "gt/labels.txt", ["cat"])
    if not has_seqinfo:
        (root / "seqinfo.ini").unlink()
    assert identities(dataset_of(tmp_path, min_visibility=0.25, min_identity_visibility=0.25)) == [[0, 1]]
    video = LabelledVideo.read(read_sequence(root), "all", [1], min_visibility=0.25, clip=False)
    assert video.slots.tolist() == [[0, 1]]


def test_an_ignored_region_is_no_target(tmp_path):
    root = write_sequence(
        tmp_path / "train" / "a", ["1,0,1,1,8,20,0,0,0,0", "1,0,9,1,8,20,1,2,0,1"], length=1
    )
    write_rows(root / "gt/labels.txt", ["pedestrian", "people"])
    sample = dataset_of(tmp_path, min_visibility=0.25)[0]["data_samples"]
    assert (sample.gt_instances.labels.tolist(), sample.ignored_instances.labels.tolist()) == ([1], [0])
    assert LabelledVideo.read(read_sequence(root), "all", [1], 0.25, False).boxes.tolist() == [[9, 1, 17, 21]]
