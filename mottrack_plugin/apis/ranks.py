"""Sharing videos among the processes that torchrun starts."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from ..errors import InputError
from ..formats.sources import Remote, Source

# A process waits for the others however long their videos are.
_PATIENCE = timedelta(days=365)


@dataclass(frozen=True)
class Rank:
    number: int = 0
    count: int = 1
    on_this_machine: int = 0

    @classmethod
    def of_this_process(cls) -> "Rank":
        if "RANK" not in os.environ or "WORLD_SIZE" not in os.environ:
            return cls()
        values = [os.environ.get(name, "0") for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK")]
        if not all(map(str.isdecimal, values)) or int(values[0]) >= int(values[1]):
            raise InputError(
                f"the variables RANK, WORLD_SIZE and LOCAL_RANK make no sense: {', '.join(values)}"
            )
        return cls(*map(int, values))

    def share(self, sources: Sequence[Source | Remote]) -> list[Source | Remote]:
        """The longest first, each to the process that has least. All processes work out the same."""
        lengths = [each.footage.length or 1 if isinstance(each, Source) else None for each in sources]
        longest = max(filter(None, lengths), default=1)
        loads, own = [0] * self.count, []
        for index in sorted(range(len(sources)), key=lambda index: -(lengths[index] or longest)):
            taker = loads.index(min(loads))
            loads[taker] += lengths[index] or longest
            own += [index] * (taker == self.number)
        return [sources[index] for index in sorted(own)]

    def device(self, given: str | None) -> str | None:
        """Each process takes a GPU of its own, unless one is named."""
        if self.count == 1 or given not in (None, "cuda"):
            return given
        import torch

        return f"cuda:{self.on_this_machine % count}" if (count := torch.cuda.device_count()) else given

    @contextmanager
    def ending_together(self) -> Iterator[None]:
        """torchrun kills all processes when one fails, so one with a bad file waits for the others."""
        if self.count == 1 or "TORCHELASTIC_RUN_ID" not in os.environ:
            yield
            return
        from torch import distributed

        distributed.init_process_group("gloo", timeout=_PATIENCE)
        try:
            yield
        except (InputError, OSError):
            distributed.barrier()
            raise
        else:
            distributed.barrier()
        finally:
            distributed.destroy_process_group()
