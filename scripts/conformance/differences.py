"""Prints a case for each row of the differences in docs/migrating.md that is not about Burn.

A case holds what this crate must answer and what a peer answers now, which must be something else.
Where the guide says what the peer answers, that is asserted here.
"""

from collections.abc import Callable, Iterator
from functools import partial
from math import nan

import numpy as np
import torch
from cases import Array, Json, call, case, emit, outputs, refusal, top_k, unique


def floats(*values: object) -> Array:
    return torch.tensor(values, dtype=torch.float32)


def ints(*values: int) -> Array:
    return torch.tensor(values)


def differs(
    topic: str, ours: Json, x: Array, expected: Json, *peers: Json, **operands: Array
) -> Iterator[Json]:
    for theirs in peers:
        difference = {"topic": topic, "theirs": theirs}
        yield case(topic, ours, x, expected, **operands) | {"difference": difference}


def stated(result: Array, *claim: object) -> Array:
    """The peer's result, having checked that it is what the guide says."""
    np.testing.assert_array_equal(np.asarray(result), np.array(claim), "a stale guide")
    return result


def raised(attempt: Callable[[], object], phrase: str) -> Json:
    try:
        attempt()
    except RuntimeError as error:
        assert phrase in str(error), error
        return refusal(phrase)
    raise AssertionError(f"the peer no longer raises {phrase!r}")


def gradient(forward: Callable[[Array], Array], x: Array) -> Array:
    leaf = x.clone().requires_grad_()
    return torch.autograd.grad(forward(leaf).sum(), leaf)[0]


def ties() -> Iterator[Json]:
    # Long enough that an unstable method will not come out stable by chance.
    x = (torch.arange(1000) % 2).float()
    yield from differs(
        "Ties in top-k",
        top_k(100),
        x,
        outputs(indices=torch.arange(1, 200, 2)),
        outputs(indices=x.topk(100).indices),
        outputs(indices=np.top_k(x.numpy(), 100)[1]),
    )
    yield from differs(
        "Ties at a rank",
        call("nth_value", nth=100, dim=0),
        x,
        outputs(indices=ints(200)),
        outputs(indices=x.kthvalue(101, 0, True).indices),
    )
    yield from differs(
        "Order within a partition",
        call("partition", nth=500, dim=0),
        x,
        outputs(indices=torch.arange(1000).view(500, 2).T.flatten()),
        outputs(indices=x.numpy().argpartition(500)),
    )
    x = floats(4, 4)
    yield from differs(
        "The gradient of a tied median",
        call("lower_median", dim=0),
        x,
        outputs(gradient=floats(1, 0)),
        outputs(gradient=stated(gradient(torch.median, x), 0.5, 0.5)),
        weights=floats(1),
    )


def ranks() -> Iterator[Json]:
    x, median = floats(7, 2, 9, 4), call("lower_median", dim=0)
    yield from differs(
        "Counting ranks",
        call("nth_value", nth=1, dim=0),
        x,
        outputs(values=floats(4)),
        outputs(values=stated(x.kthvalue(1, 0, True).values, 2)),
    )
    yield from differs(
        "The median of an even count",
        median,
        x,
        outputs(values=floats(4)),
        outputs(values=stated(np.median(x.numpy(), keepdims=True), 5.5)),
    )
    yield from differs(
        "The reduced dim",
        call("arg_max", dim=1),
        x.view(2, 2),
        outputs(indices=ints(0, 0).view(2, 1)),
        outputs(indices=stated(x.view(2, 2).argmax(1), 0, 0)),
        outputs(indices=stated(x.view(2, 2).numpy().argmax(1), 0, 0)),
    )
    x = floats(1, nan, 2)
    yield from differs(
        "NaN in top-k",
        top_k(3),
        x,
        outputs(indices=stated(x.topk(3).indices, 1, 2, 0)),
        outputs(indices=stated(np.top_k(x.numpy(), 3)[1], 2, 0, 1)),
    )
    yield from differs(
        "NaN in a median",
        median,
        x,
        outputs(values=floats(2)),
        outputs(values=stated(x.median(0, True).values, nan)),
        outputs(values=stated(np.median(x.numpy(), keepdims=True), nan)),
    )


def masks() -> Iterator[Json]:
    x, mask = floats(5, 6, 7), np.array([False, True])
    yield from differs(
        "A short mask",
        call("compress", dim=0),
        x,
        refusal("2 flags for 3 values"),
        outputs(values=stated(x.numpy().compress(mask), 6)),
        mask=mask,
    )


def unique_nans() -> Iterator[Json]:
    x = floats(nan, nan, 1)
    yield from differs(
        "NaN in unique",
        call("unique"),
        x,
        outputs(values=stated(np.unique(x.numpy()), 1, nan)),
        outputs(values=stated(x.unique(), 1, nan, nan)),
        outputs(values=stated(np.unique_all(x.numpy()).values, 1, nan, nan)),
    )
    yield from differs(
        "NaN in runs",
        call("unique_consecutive"),
        x,
        outputs(values=floats(nan, 1)),
        outputs(values=stated(x.unique_consecutive(), nan, nan, 1)),
    )
    x = floats([nan, 1], [nan, 1])
    yield from differs(
        "NaN in unique slices",
        unique(dim=0),
        x,
        outputs(values=x[:1]),
        outputs(values=stated(x.unique(dim=0), *x.tolist())),
        outputs(values=stated(np.unique(x.numpy(), axis=0), *x.tolist())),
    )
    x = floats([nan], [1]).half()
    yield from differs(
        "The order of f16 slices",
        unique(dim=0),
        x,
        outputs(values=x.flip(0)),
        outputs(values=stated(np.unique(x.numpy(), axis=0), [nan], [1])),
    )


def a_later_zero(distinct: Callable[[Array], Array]) -> Iterator[Json]:
    """Which input makes a peer pass over the first zero depends on its sort, so this searches."""
    for size in range(2, 200):
        x = floats(*range(size, 0, -1), -0.0, *[0.0] * size)
        if not np.signbit(np.asarray(distinct(x))[0]):
            expected = outputs(values=floats(-0.0, *range(1, size + 1)))
            theirs = outputs(values=distinct(x))
            topic = "Which zero unique returns"
            return differs(topic, call("unique"), x, expected, theirs)
    raise AssertionError("the peer now returns the first zero")


def uniques() -> Iterator[Json]:
    yield from a_later_zero(torch.unique)
    yield from a_later_zero(lambda x: np.unique(x.numpy()))
    x = (torch.arange(50) * 7 % 50).int()
    yield from differs(
        "Unsorted unique",
        unique("first_occurrence"),
        x,
        outputs(values=x),
        outputs(values=x.unique(sorted=False)),
        outputs(values=np.unique(x.numpy(), sorted=False)),
    )
    empty = torch.zeros(3, 0)
    yield from differs(
        "Unique of empty slices",
        unique(dim=0),
        empty,
        outputs(values=empty[:1]),
        raised(lambda: empty.unique(dim=0), "0 sized dimensions"),
    )
    x = floats(3, 3, 8)
    for method in ("unique", "unique_consecutive"):
        backward = partial(gradient, getattr(torch, method), x)
        yield from differs(
            "The gradient of unique",
            call(method),
            x,
            outputs(gradient=floats(1, 0, 2)),
            raised(backward, "is not implemented"),
            weights=floats(1, 2),
        )


if __name__ == "__main__":
    emit([*ties(), *ranks(), *masks(), *unique_nans(), *uniques()])
