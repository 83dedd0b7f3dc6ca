"""A big file, which is not copied into Python until code touches `context`. Until then the first
look describes it from samples, and `search` and `sql` read it where it lies."""

import json
import os
from dataclasses import dataclass

from . import files
from .files import File

MIN_BYTES = 4_000_000
SAMPLES = 20
SAMPLE_BYTES = 20_000


@dataclass
class Deferred:
    file: File
    size: int
    # Evenly spaced, from its start to its end.
    samples: list[bytes]

    def lines(self) -> int:
        """An estimate, to two digits."""
        found = sum(sample.count(b"\n") for sample in self.samples)
        estimate = max(1, found * self.size // sum(map(len, self.samples)))
        return round(estimate, 2 - len(str(estimate)))

    def ends(self) -> str:
        """Its start and its end, run together."""
        text = (self.samples[0] + self.samples[-1]).decode("utf-8-sig", errors="ignore")
        return text.replace("\r\n", "\n")

    def records(self) -> list[object]:
        """Whole lines of JSONL from all over the file. Raises ValueError if one is not JSON."""
        first, *others = (sample.split(b"\n")[:-1] for sample in self.samples)
        lines = first[:20] + [line for lines in others for line in lines[1:3]]
        return [json.loads(line) for line in lines if line.strip()]


def defer(file: File) -> Deferred | None:
    """None for a file that is small, or that plainly will not load as its name says."""
    is_small = file.size < MIN_BYTES and not file.converts
    if is_small or file.loads_as not in ("text", "json", "jsonl") or file.table == "parquet":
        return None
    try:
        path, size, _ = files.locate(file)
        if not MIN_BYTES <= size <= files.memory // 2:
            return None
        with open(path, "rb", buffering=0) as opened:
            starts = [(size - SAMPLE_BYTES) * n // (SAMPLES - 1) for n in range(SAMPLES)]
            samples = [os.pread(opened.fileno(), SAMPLE_BYTES, start) for start in starts]
        deferred = Deferred(file, size, samples)
        return deferred if file.loads_as != "jsonl" or deferred.records() else None
    except files.NoText, OSError, ValueError, RecursionError:
        return None
