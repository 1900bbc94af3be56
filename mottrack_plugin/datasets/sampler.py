"""The order of frames in testing, and of episodes in training."""

from collections.abc import Iterator

from mmdet.datasets.samplers import TrackImgSampler
from mmdet.registry import DATA_SAMPLERS
from mmengine.dataset import BaseDataset
from mmengine.dist import get_dist_info, sync_random_seed
from torch.utils.data import Sampler


@DATA_SAMPLERS.register_module()
class WholeVideoSampler(TrackImgSampler):
    """Gives each process whole videos, frame by frame. A process may get none.

    It shares no code with its base class, by which ``TrackVisualizationHook`` knows that frames come singly.
    """

    def __init__(self, dataset: BaseDataset, seed: int | None = None) -> None:
        rank, world_size = get_dist_info()
        self.indices = [
            index
            for index in range(len(dataset))
            if dataset.get_data_info(index)["video_id"] % world_size == rank
        ]

    def __iter__(self) -> Iterator[int]:
        return iter(self.indices)

    def __len__(self) -> int:
        return len(self.indices)


@DATA_SAMPLERS.register_module()
class StepSampler(Sampler[tuple[int, ...]]):
    """Yields (seed, step, rank, world size) for the ``steps`` that the loop sets.

    An item follows from these alone, so that a step's data survives a resume.
    """

    def __init__(self, dataset: object, seed: int | None = None) -> None:
        self.rank, self.world_size = get_dist_info()
        self.seed = (sync_random_seed() if seed is None else seed) * self.world_size + self.rank
        self.steps = range(1)

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return ((self.seed, step, self.rank, self.world_size) for step in self.steps)

    def __len__(self) -> int:
        return len(self.steps)
