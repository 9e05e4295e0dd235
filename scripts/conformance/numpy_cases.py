"""Prints seeded cases with NumPy's answers."""

from collections.abc import Iterator

import numpy as np
from cases import Array, Json, call, case, emit, outputs, top_k, unique
from samples import Sample, samples

DTYPES = [
    *(f"float{width}" for width in (16, 32, 64)),
    *(f"{kind}{width}" for kind in ("int", "uint") for width in (8, 16, 32, 64)),
]
PARTS = ["values", "indices", "inverse", "counts"]


def taken(name: str, ours: Json, x: Array, dim: int, indices: Array) -> Json:
    values = np.take_along_axis(x, indices, dim)
    return case(name, ours, x, outputs(values=values, indices=indices))


def tops(x: Array, s: Sample) -> Iterator[Json]:
    k, dim = s.count(0, s.size), s.dim
    order = x.argsort(dim, stable=True).take(np.arange(k), dim)
    yield taken("stable argsort", top_k(k, dim, False), x, dim, order)
    if s.pattern == "hostile":
        return
    for mode in ("largest", "smallest"):
        values, indices = np.top_k(x, k, axis=dim, mode=mode)
        definite = {"indices": indices} if s.pattern == "distinct" else {}
        ours = top_k(k, dim, mode == "largest")
        yield case("top_k", ours, x, outputs(values=values, **definite))


def extremes(x: Array, s: Sample) -> Iterator[Json]:
    for method, find in [("arg_max", np.argmax), ("arg_min", np.argmin)]:
        first = find(x, s.dim, keepdims=True)
        last = s.size - 1 - find(np.flip(x, s.dim), s.dim, keepdims=True)
        for name, indices in [(method, first), (f"{method}_last", last)]:
            ours = call(name, dim=s.dim)
            yield case(find.__name__, ours, x, outputs(indices=indices))


def ranks(x: Array, s: Sample) -> Iterator[Json]:
    nth, dim = s.count(0, s.size - 1), s.dim
    if s.pattern == "distinct":
        name, order = "argpartition", x.argpartition(nth, dim)
    else:
        name, order = "stable argsort", x.argsort(dim, stable=True)
    # NumPy leaves each side in any order.
    sides = [np.sort(side, dim) for side in np.split(order, [nth, nth + 1], dim)]
    ours = call("partition", nth=nth, dim=dim)
    yield taken(name, ours, x, dim, np.concatenate(sides, dim))
    if s.pattern != "hostile":
        at_nth = outputs(values=np.partition(x, nth, dim).take([nth], dim))
        yield case("partition", call("nth_value", nth=nth, dim=dim), x, at_nth)
        median = np.quantile(x, 0.5, dim, method="lower", keepdims=True)
        yield case("quantile", call("lower_median", dim=dim), x, outputs(values=median))


def masks(x: Array, s: Sample) -> Iterator[Json]:
    mask, flags = s.mask(*x.shape), s.mask(s.size)
    yield case("indexing", call("masked_select"), x, outputs(values=x[mask]), mask=mask)
    kept = outputs(values=x.compress(flags, s.dim))
    yield case("compress", call("compress", dim=s.dim), x, kept, mask=flags)
    yield case("argwhere", call("arg_where"), mask, outputs(indices=np.argwhere(mask)))
    flat = outputs(indices=np.flatnonzero(mask))
    yield case("flatnonzero", call("true_indices"), mask, flat)


def groups(x: Array, s: Sample) -> Iterator[Json]:
    def parts(result: Array) -> Json:
        return outputs(**dict(zip(PARTS, result, strict=True)))

    # Asked for indices, NumPy sorts stably, and so returns the first occurrence's bits too.
    yield case("unique", call("unique_all"), x, parts(np.unique(x, True, True, True)))
    apart = [*PARTS[1:], "distinct_nans"]
    yield case("unique_all", unique(*apart), x, parts(np.unique_all(x)))
    x = x.take(s.repeats(), s.dim)
    # Among slices NumPy puts a float16 NaN first, unlike any other NaN.
    keys = x.astype(np.float32) if s.dtype == "float16" else x
    values, *lists = np.unique(keys, True, True, True, s.dim, equal_nan=False)
    slices = [values.astype(x.dtype), *lists]
    yield case("unique", unique(*apart, dim=s.dim), x, parts(slices))


def every_case() -> Iterator[Json]:
    for s in samples(2, DTYPES):
        for family in (tops, extremes, ranks, masks, groups):
            yield from family(s.bits.view(s.dtype), s)


if __name__ == "__main__":
    emit(every_case())
