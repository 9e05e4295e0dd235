"""Prints seeded cases with PyTorch's answers and gradients."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from cases import Array, Json, call, case, emit, outputs, top_k, unique
from samples import INFINITY, Sample, samples

# PyTorch cannot rank the wider unsigned dtypes. NumPy covers them.
DTYPES = [*INFINITY, "int8", "int16", "int32", "int64", "uint8"]


def traced(
    name: str,
    ours: Json,
    x: Array,
    forward: Callable[[Array], Array],
    mask: Array = None,
    **expected: Array,
) -> Json:
    """A case whose values and gradient are those of `forward`, unless values are given."""
    operands = {} if mask is None else {"mask": mask}
    leaf = x.clone().requires_grad_(x.is_floating_point())
    values = forward(leaf)
    if leaf.requires_grad:
        # Small whole numbers, whose sums are exact in any order and dtype.
        weights = (torch.arange(values.numel()) % 31 + 1).to(x.dtype)
        operands["weights"] = weights
        (expected["gradient"],) = torch.autograd.grad(values.flatten(), leaf, weights)
    return case(name, ours, x, outputs(**{"values": values, **expected}), **operands)


def gathered(name: str, ours: Json, x: Array, dim: int, indices: Array) -> Json:
    # As ints, because PyTorch's gather can change a bfloat16 NaN's bits.
    bits = x.view(getattr(torch, f"int{8 * x.itemsize}"))
    values = bits.gather(dim, indices).view(x.dtype)
    gather = partial(torch.gather, dim=dim, index=indices)
    return traced(name, ours, x, gather, values=values, indices=indices)


def unstable(
    name: str, ours: Json, x: Array, s: Sample, method: Callable[[Array], Array]
) -> Json:
    """PyTorch picks any index in a tie, which leaves only the values declean."""
    values, indices = method(x)
    if s.pattern == "distinct":
        return traced(name, ours, x, lambda x: method(x).values, indices=indices)
    return case(name, ours, x, outputs(values=values))


def top(x: Array, s: Sample, largest: bool) -> Iterator[Json]:
    k, dim = s.count(0, s.size), s.dim
    ours = top_k(k, dim, largest)
    if s.pattern != "hostile":
        yield unstable("topk", ours, x, s, lambda x: x.topk(k, dim, largest))
    order = x.argsort(dim=dim, descending=largest, stable=True).narrow(dim, 0, k)
    yield gathered("stable argsort", ours, x, dim, order)
    picked = torch.zeros(x.shape, dtype=torch.bool).scatter(dim, order, True)
    ours = top_k(k, dim, largest, "top_k_mask")
    yield case("stable argsort", ours, x, outputs(mask=picked))


def ranks(x: Array, s: Sample) -> Iterator[Json]:
    nth, dim = s.count(0, s.size - 1), s.dim
    yield case(
        "argmax", call("arg_max", dim=dim), x, outputs(indices=x.argmax(dim, True))
    )
    yield case(
        "argmin", call("arg_min", dim=dim), x, outputs(indices=x.argmin(dim, True))
    )
    at_nth, median = call("nth_value", nth=nth, dim=dim), call("lower_median", dim=dim)
    if s.pattern != "hostile":
        yield unstable(
            "kthvalue", at_nth, x, s, lambda x: x.kthvalue(nth + 1, dim, True)
        )
        yield unstable("median", median, x, s, lambda x: x.median(dim, True))
    order = x.argsort(dim=dim, stable=True)
    for ours, rank in [(at_nth, nth), (median, (s.size - 1) // 2)]:
        yield gathered("stable argsort", ours, x, dim, order.narrow(dim, rank, 1))
    below, at, above = order.split([nth, 1, s.size - nth - 1], dim)
    sides = torch.cat([below.sort(dim).values, at, above.sort(dim).values], dim)
    yield gathered("stable argsort", call("partition", nth=nth, dim=dim), x, dim, sides)


def masks(x: Array, s: Sample) -> Iterator[Json]:
    # Each side broadcasts wherever it has size 1.
    shape = [s.rng.choice([1, n, n] if n > 1 else [1, 2]) for n in x.shape]
    wide = torch.from_numpy(s.mask(*shape))
    select = partial(torch.masked_select, mask=wide)
    yield traced("masked_select", call("masked_select"), x, select, wide)

    mask = torch.from_numpy(s.mask(*x.shape))
    yield case("nonzero", call("arg_where"), mask, outputs(indices=mask.nonzero()))
    yield traced(
        "indexing",
        call("partition_by"),
        x,
        lambda x: torch.cat([x[mask], x[~mask]]),
        mask,
        count=mask.sum().reshape(1),
    )

    flags = torch.from_numpy(s.mask(s.size))
    index = (slice(None),) * (s.dim % x.ndim) + (flags,)
    yield traced("indexing", call("compress", dim=s.dim), x, lambda x: x[index], flags)


def grouped(name: str, ours: Json, x: Array, dim: int | None, result: Array) -> Json:
    """PyTorch's unique has no gradient, so that is of selecting the first occurrences."""
    values, inverse, counts = result
    flat = inverse.flatten()
    places = torch.arange(len(flat))
    firsts = counts.scatter_reduce(0, flat, places, "amin", include_self=False)

    def select(x: Array) -> Array:
        return x.flatten()[firsts] if dim is None else x.index_select(dim, firsts)

    expected = {
        "values": values,
        "indices": firsts,
        "inverse": inverse,
        "counts": counts,
    }
    return traced(name, ours, x, select, **expected)


def groups(x: Array, s: Sample) -> Iterator[Json]:
    # The runs of a hostile input still agree on zeros, once its NaNs are gone.
    clean = x[~x.isnan()] if s.pattern == "hostile" else x
    runs = clean.unique_consecutive(True, True)
    yield grouped(
        "unique_consecutive", call("unique_consecutive_all"), clean, None, runs
    )
    heads = outputs(values=clean.unique_consecutive())
    yield case("unique_consecutive", call("unique_consecutive"), clean, heads)
    if s.pattern != "hostile":
        yield case("unique", call("unique"), x, outputs(values=x.unique()))
        yield grouped("unique", call("unique_all"), x, None, x.unique(True, True, True))
        x = x.index_select(s.dim, torch.tensor(s.repeats()))
        ours = unique("indices", "inverse", "counts", dim=s.dim)
        yield grouped("unique", ours, x, s.dim, x.unique(True, True, True, s.dim))


def every_case() -> Iterator[Json]:
    for s in samples(1, DTYPES):
        x = torch.from_numpy(s.bits).view(getattr(torch, s.dtype))
        yield from top(x, s, largest=True)
        yield from top(x, s, largest=False)
        yield from ranks(x, s)
        yield from masks(x, s)
        yield from groups(x, s)


if __name__ == "__main__":
    emit(every_case())
