"""Tracking many sources in one run: files in turn, live sources side by side, and none stopped by another."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass
from http.client import HTTPResponse
from itertools import chain, islice
from pathlib import Path
from threading import Event

from tqdm import tqdm

from ..errors import Failures, InputError
from ..formats.outputs import Origin, OutputGuard
from ..formats.sequence import DEFAULT_FRAME_RATE
from ..formats.sources import Remote, Source
from .frame_loop import with_progress
from .legends import legend_of_detector
from .live_loop import tracked_live
from .track_files import Job, track_source
from .tracker import Tracker
from .writing import write_results

_POLL_SECONDS = 0.2


@dataclass
class Batch:
    """``announce`` gets each source's finished files. Only its answer shows whether an address is a file, so
    ``guard`` is then asked about its outputs, and gives None if they are finished already."""

    tracker: Tracker
    job: Job
    failures: Failures
    announce: Callable[[list[Path]], None]
    guard: Callable[[dict[Path, Origin]], OutputGuard | None]
    reconnect_seconds: float

    def run(self, sources: Sequence[Source | Remote]) -> None:
        remotes = [each for each in sources if isinstance(each, Remote)]
        files = [each for each in sources if isinstance(each, Source)]
        stop, running = Event(), list[Future[None]]()
        with ThreadPoolExecutor(len(remotes) + 1) as pool:
            try:
                # What a live source shows is lost while it waits, so addresses come first.
                for remote in remotes:
                    with self.failures.noting():
                        from .remotes import first_answer

                        response, is_file = first_answer(remote)
                        if is_file and response is not None:
                            self._track_download(remote, response)
                        else:
                            running.append(
                                pool.submit(self._track_live, deepcopy(self.tracker), remote, response, stop)
                            )
                for source, title in zip(files, titles(files), strict=True):
                    with self.failures.noting():
                        self.announce(track_source(self.tracker, source, self.job, title, len(sources) == 1))
                # On Windows, Ctrl-C does not end an endless wait.
                while wait(running, _POLL_SECONDS).not_done:
                    pass
                for each in running:
                    each.result()
            finally:
                stop.set()

    def _track_download(self, remote: Remote, response: HTTPResponse) -> None:
        from .remotes import downloaded

        with response:
            if guard := self.guard(dict.fromkeys(self.job.files.paths(remote.name), (str(remote.place),))):
                with guard, downloaded(remote, response, self.reconnect_seconds) as source:
                    self.announce(track_source(self.tracker, source, self.job))

    def _track_live(
        self, tracker: Tracker, remote: Remote, response: HTTPResponse | None, stop: Event
    ) -> None:
        from ..formats.live import LiveFrames
        from .remotes import require_no_boxes

        feeding = self.job.feeding_of(remote.name)
        with self.failures.noting():
            require_no_boxes(remote)
            if self.job.mender or feeding.split != "all" or feeding.frame_rate:
                raise InputError(
                    f"{remote.place}: is live, so it takes no --offline, --split or --frame-rate"
                )
            legend, tracker.image_size = legend_of_detector(tracker, None), None
            with closing(
                LiveFrames(remote.place, response, self.reconnect_seconds, stop).__iter__()
            ) as frames:
                # A source that never answers leaves no empty files.
                if first := list(islice(frames, 1)):
                    paths = self.job.files.claim(remote.name)
                    tracked = tracked_live(
                        tracker, with_progress(chain(first, frames), None, feeding), feeding
                    )
                    write_results(tracked, paths, legend, DEFAULT_FRAME_RATE, is_live=True)
                    self.announce(paths)


def titles(sources: Sequence[Source]) -> Iterator[str]:
    """For each one's progress bar, asked for as it starts. The time left is by the pace of those before."""
    lengths, start = [each.footage.length or 0 for each in sources], time.monotonic()
    done, total = 0, sum(lengths)
    for number, (source, length) in enumerate(zip(sources, lengths, strict=True), start=1):
        left = (
            f", {tqdm.format_interval((time.monotonic() - start) * (total - done) / done)} left for all"
            if done
            else ""
        )
        yield source.name if len(sources) == 1 else f"{source.name} ({number} of {len(sources)}{left})"
        done += length
