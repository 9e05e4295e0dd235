"""Seeded inputs, made as bits so that every dtype gets its extremes and subnormals."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from cases import Array

# "distinct" has no ties along the dim, so a peer's indices are definite. "tied" ties only equal
# bits, so its values are. "hostile" adds NaNs and `-0.0`, where only a stable method is definite.
Pattern = Literal["distinct", "tied", "hostile"]

INFINITY = {
    "float16": 0x7C00,
    "bfloat16": 0x7F80,
    "float32": 0x7F80 << 16,
    "float64": 0x7FF0 << 48,
}


@dataclass
class Sample:
    rng: random.Random
    dtype: str
    pattern: Pattern
    bits: Array
    dim: int

    @property
    def size(self) -> int:
        return int(self.bits.shape[self.dim])

    def count(self, low: int, high: int) -> int:
        """Within the bounds, and often at one."""
        inner = self.rng.randint(low, high)
        return self.rng.choice([low, high, min(low + 5, high), inner, inner, inner])

    def mask(self, *shape: int) -> Array:
        density = self.rng.choice([0, 0.1, 0.5, 0.5, 0.9, 1])
        flags = [self.rng.random() < density for _ in np.ndindex(shape)]
        return np.array(flags).reshape(shape)

    def repeats(self) -> list[int]:
        """Indices along the dim that make whole slices recur."""
        return self.rng.choices(range(self.size // 2 + 1), k=self.size)


def numbers(rng: random.Random, dtype: str, width: int, count: int) -> list[int]:
    """The bits of distinct numbers, without NaN and `-0.0`."""
    sign, infinity = 1 << width - 1, INFINITY.get(dtype)
    edges = [0, 1, sign - 1, sign, 2 * sign - 1]
    if infinity:
        edges = [0, 1, sign | 1, infinity - 1, infinity, sign | infinity]
    chosen = set(rng.sample(edges, min(len(edges), count // 2)))
    while len(chosen) < count:
        bits = rng.getrandbits(width)
        if not infinity or 0 < bits % sign < infinity:
            chosen.add(bits)
    return sorted(chosen)


def sample(rng: random.Random, dtype: str, pattern: Pattern, limit: int) -> Sample:
    width = int("".join(filter(str.isdigit, dtype)))
    size = min(rng.randint(limit // 40 + 1, limit), 1 << width)
    others = [rng.randint(1, 3) for _ in range(rng.randrange(3))]
    if pattern == "distinct":
        pool = numbers(rng, dtype, width, size)
        rows = [rng.sample(pool, size) for _ in np.ndindex(*others)]
    else:
        pool = numbers(rng, dtype, width, rng.choice([1, 3, 12, 100]))
        if pattern == "hostile":
            sign, nan = 1 << width - 1, INFINITY[dtype] | INFINITY[dtype] >> 1
            pool += [0, sign, nan, nan | 1, sign | nan]
        rows = [rng.choices(pool, k=size) for _ in np.ndindex(*others)]
    bits = np.array(rows, f"uint{width}").reshape(*others, size)
    dim = rng.randrange(-bits.ndim, bits.ndim)
    return Sample(rng, dtype, pattern, np.moveaxis(bits, -1, dim).copy(), dim)


def samples(seed: int, dtypes: list[str]) -> Iterator[Sample]:
    rng = random.Random(seed)
    patterns: list[Pattern] = ["distinct", "tied", "hostile"]
    for dtype, pattern, limit in itertools.product(dtypes, patterns, [8, 70, 3000]):
        if pattern != "hostile" or dtype in INFINITY:
            yield sample(rng, dtype, pattern, limit)
