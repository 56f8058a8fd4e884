"""Gives each dataset a label of its own. The first that was called `mine` has that, and the next is `mine#2`."""

import itertools
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from parsefleet.datasets.lineage import distinctive_files, short_name, source_of
from parsefleet.v1.run_pb2 import Dataset, Manifest


@dataclass
class _Known:
    """A dataset, with the files that its runs have used."""

    label: str
    files_by_split: dict[str, set[int]]


class DatasetLabels:
    """Two runs are of one dataset if it came from the same place, and they have a file in common.

    The place alone does not do, since two laptops can have the same path. A purge leaves the manifests, so no label
    passes to another dataset, and every scorer works out the same ones.
    """

    def __init__(self) -> None:
        self._files: dict[str, array[int]] = {}

    def note(self, dataset: Dataset) -> None:
        """Remembers a dataset's files in 8 bytes each, so that its manifests need not keep their lists."""
        if dataset.digest not in self._files:
            hashes = distinctive_files(dataset.documents)
            self._files[dataset.digest] = array("q", map(hash, hashes))

    def of(self, oldest_first: Iterable[Manifest]) -> dict[str, str]:
        """The label of each run's dataset, by run id."""
        by_source: dict[tuple[str, str], list[_Known]] = defaultdict(list)
        by_version: dict[tuple[str, ...], str] = {}
        taken: dict[str, set[str]] = defaultdict(set)
        labels = {}
        for manifest in oldest_first:
            suite, split, dataset = manifest.suite, manifest.split, manifest.dataset
            source = source_of(dataset)
            if (version := (suite, source, split, dataset.digest)) not in by_version:
                files, candidates = set(self._files[dataset.digest]), by_source[suite, source]
                if not (known := _same_dataset(candidates, split, files)):
                    candidates.append(known := _Known(_free_label(short_name(dataset), taken[suite]), {}))
                    taken[suite].add(known.label)
                known.files_by_split.setdefault(split, set()).update(files)
                by_version[version] = known.label
            labels[manifest.run_id] = by_version[version]
        return labels


def _same_dataset(candidates: list[_Known], split: str, files: set[int]) -> _Known | None:
    """The one that shares a file. Else one that has had no run on this split, as splits need share none."""
    sharing = (one for one in candidates if not all(map(files.isdisjoint, one.files_by_split.values())))
    return next(itertools.chain(sharing, (one for one in candidates if split not in one.files_by_split)), None)


def _free_label(name: str, taken: set[str]) -> str:
    labels = itertools.chain([name], (f"{name}#{number}" for number in itertools.count(2)))
    return next(label for label in labels if label not in taken)
