"""Datasets of single images, and mixtures of datasets, with identities numbered from 0."""

from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from mmdet.registry import DATASETS
from mmengine.dataset import BaseDataset

from ..errors import InputError
from ..formats.image_labels import LabelledImage, read_crowdhuman, read_jde
from .loading import to_instances


class _ImageDataset(BaseDataset):
    METAINFO: ClassVar[dict[str, Any]] = {"classes": ("pedestrian",)}

    def _items(self, images: list[LabelledImage], **flags: bool) -> list[dict[str, Any]]:
        if not images:
            raise InputError(f"{self.ann_file}: lists no images")
        known = np.unique(np.concatenate([each.identities[each.identities >= 0] for each in images]))
        self._metainfo["num_identities"] = len(known)
        items = []
        for index, image in enumerate(images):
            if (image.labels >= len(self._metainfo["classes"])).any():
                raise InputError(
                    f"{image.path}: has class {image.labels.max()}; name all in metainfo.classes"
                )
            identities = np.where(image.identities >= 0, known.searchsorted(image.identities), -1)
            instances = to_instances(image.boxes, image.labels, identities, image.is_ignored)
            items.append({"img_path": str(image.path), "img_id": index, "instances": instances, **flags})
        return items


@DATASETS.register_module()
class CrowdHumanIdentityDataset(_ImageDataset):
    """CrowdHuman's ``ann_file`` (.odgt) and ``image_folder``, both under ``data_root``.

    Args:
        with_identities: Make each box an identity of its own, for pre-training. Otherwise none has one.
    """

    def __init__(self, image_folder: str = "Images", with_identities: bool = True, **kwargs: Any) -> None:
        self.image_folder = image_folder
        self.with_identities = with_identities
        super().__init__(**kwargs)

    def load_data_list(self) -> list[dict[str, Any]]:
        images, count = [], 0
        for image in read_crowdhuman(Path(self.ann_file), Path(self.data_root) / self.image_folder):
            serials = count + np.arange(len(image.boxes))
            has_identity = ~image.is_ignored & self.with_identities
            images.append(replace(image, identities=np.where(has_identity, serials, -1)))
            count += len(image.boxes)
        # The boxes were drawn on the pixels as they are stored.
        return self._items(images, ignore_rotation_tag=True)


@DATASETS.register_module()
class JDEDataset(_ImageDataset):
    """The images that ``ann_file`` lists, such as ``mot17.train``. It and they lie under ``data_root``."""

    def load_data_list(self) -> list[dict[str, Any]]:
        return self._items(
            list(read_jde(Path(self.ann_file), Path(self.data_root))), boxes_are_fractions=True
        )


@DATASETS.register_module()
class IdentityConcatDataset(BaseDataset):
    """Several of our datasets under one ``pipeline``, with no identity shared between two of them."""

    def __init__(self, datasets: list[dict[str, Any]], **kwargs: Any) -> None:
        self.parts = datasets
        super().__init__(**kwargs)

    def load_data_list(self) -> list[dict[str, Any]]:
        items: list[dict[str, Any]] = []
        count = 0
        for dataset in map(DATASETS.build, self.parts):
            classes = tuple(dataset.metainfo["classes"])
            if tuple(self._metainfo.setdefault("classes", classes)) != classes:
                raise InputError(f"cannot mix the classes {self._metainfo['classes']} with {classes}")
            for item in map(dataset.get_data_info, range(len(dataset))):
                for instance in item["instances"]:
                    instance["instance_id"] += count * (instance["instance_id"] >= 0)
                items.append(item)
            count += dataset.metainfo["num_identities"]
        self._metainfo["num_identities"] = count
        return items
