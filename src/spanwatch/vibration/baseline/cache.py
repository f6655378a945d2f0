"""Arrays that take long to work out from a baseline, and so are saved with it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Raise this whenever a cached array would come out differently. Saved ones are then worked out afresh.
CACHE_VERSION = 2


@dataclass(frozen=True, eq=False)
class Cache:
    arrays: dict[str, NDArray[Any]]
    prefix: str = ""

    def within(self, name: object) -> Cache:
        return Cache(self.arrays, f"{self.prefix}{name}/")

    def get(self, name: str, work_out: Callable[[], ArrayLike]) -> NDArray[Any]:
        if self.prefix + name not in self.arrays:
            self.arrays[self.prefix + name] = np.asarray(work_out())
        return self.arrays[self.prefix + name]
