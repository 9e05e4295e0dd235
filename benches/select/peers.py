"""Times PyTorch and NumPy for the benchmark: one JSON request and one reply per line."""

import json
import math
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import numpy.typing as npt
import torch

Call = Callable[[], object]

DTYPES = {
    "f64": torch.float64,
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "i32": torch.int32,
    "i64": torch.int64,
}
SAMPLE_SECONDS = 1e-3


@dataclass
class Request:
    path: str
    dtype: str
    shape: list[int]
    op: str
    k: int
    backward: bool
    budget: float


def seconds_per_call(call: Call, budget: float) -> float:
    """The median over batches of calls, as the Rust side measures it."""

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return (time.perf_counter() - start) / calls

    first = batch(1)
    if first > 4 * budget:
        return min(first, batch(1)) if first < 1 else first
    calls = max(1, int(SAMPLE_SECONDS / batch(1)))
    samples: list[float] = []
    while len(samples) < 3 or sum(samples) * calls < budget:
        samples.append(batch(calls))
    return statistics.median(samples)


def torch_calls(x: torch.Tensor, mask: torch.Tensor, request: Request) -> list[Call]:
    k, dim = request.k, 1 if x.ndim == 3 else None
    if request.backward:
        x = x.requires_grad_()
        forwards: list[Callable[[], torch.Tensor]] = [lambda: x.topk(k, 1)[0]]
        if request.op == "Select":
            forwards = [lambda: x.masked_select(mask), lambda: x[mask]]
        return [partial(gradient, forward, x) for forward in forwards]
    methods: dict[str, list[Call]] = {
        "Largest": [lambda: x.topk(k, 1, True)],
        "Smallest": [lambda: x.topk(k, 1, False)],
        "ArgMax": [lambda: x.argmax(1, True), lambda: x.max(1, True)],
        "ArgMin": [lambda: x.argmin(1, True), lambda: x.min(1, True)],
        "Select": [lambda: x.masked_select(mask), lambda: x[mask]],
        "Partition": [lambda: torch.cat([x[mask], x[~mask]])],
        "Compress": [
            lambda: x[:, mask],
            lambda: x.index_select(1, mask.nonzero().view(-1)),
        ],
        "TrueIndices": [mask.nonzero],
        "Nth": [lambda: x.kthvalue(k + 1, 1, True)],
        "PartitionByRank": [lambda: x.sort(1)],
        "Values": [lambda: x.unique(dim=dim)],
        "Inverse": [lambda: x.unique(return_inverse=True, dim=dim)],
        "Counts": [lambda: x.unique(return_inverse=True, return_counts=True, dim=dim)],
        "Consecutive": [x.unique_consecutive],
    }
    return methods[request.op]


def gradient(forward: Callable[[], torch.Tensor], leaf: torch.Tensor) -> object:
    return torch.autograd.grad(forward().sum(), leaf)


def numpy_calls(
    x: npt.NDArray[np.generic], mask: npt.NDArray[np.bool], request: Request
) -> list[Call]:
    k, axis = request.k, 1 if x.ndim == 3 else None

    def partition(kept: slice) -> object:
        indices = x.argpartition(k, 1)[:, kept]
        return np.take_along_axis(x, indices, 1), indices

    def heads(flat: npt.NDArray[np.generic]) -> object:
        return flat.compress(np.concatenate([[True], flat[1:] != flat[:-1]]))

    methods: dict[str, list[Call]] = {
        "Largest": [lambda: np.top_k(x, k, axis=1, mode="largest")],
        "Smallest": [lambda: np.top_k(x, k, axis=1, mode="smallest")],
        "ArgMax": [lambda: x.argmax(1, keepdims=True)],
        "ArgMin": [lambda: x.argmin(1, keepdims=True)],
        "Select": [lambda: x[mask], lambda: x.compress(mask)],
        "Partition": [
            lambda: np.concatenate([x[mask], x[~mask]]),
            lambda: np.concatenate([x.compress(mask), x.compress(~mask)]),
        ],
        "Compress": [lambda: x[:, mask], lambda: x.compress(mask, 1)],
        "TrueIndices": [mask.nonzero],
        "Nth": [lambda: partition(slice(k, k + 1))],
        "PartitionByRank": [lambda: partition(slice(None))],
        "Values": [lambda: np.unique(x, axis=axis)],
        "Inverse": [lambda: np.unique(x, return_inverse=True, axis=axis)],
        "Counts": [lambda: np.unique(x, False, True, True, axis)],
        "Consecutive": [lambda: heads(x.ravel())],
    }
    return methods[request.op]


def measure(request: Request) -> dict[str, float]:
    """The file holds the values, then the mask if there is one."""
    raw, dtype = (
        torch.from_numpy(np.fromfile(request.path, np.uint8)),
        DTYPES[request.dtype],
    )
    size = math.prod(request.shape) * dtype.itemsize
    x, mask = raw[:size].view(dtype), raw[size:].view(torch.bool)
    if request.op not in ("Select", "Partition", "TrueIndices"):
        # A last dim of size 1 would only keep the peers off their fast paths.
        x = x.reshape(request.shape).squeeze(2)
    calls: dict[str, list[Call]] = {}
    if request.dtype != "bf16" and not request.backward:
        calls["NumPy"] = numpy_calls(x.numpy(), mask.numpy(), request)
    calls["PyTorch"] = torch_calls(x.clone(), mask.clone(), request)
    return {
        name: min(seconds_per_call(call, request.budget) for call in methods)
        for name, methods in calls.items()
    }


def main() -> None:
    print(
        json.dumps(f"PyTorch {torch.__version__}, NumPy {np.__version__}"), flush=True
    )
    for line in sys.stdin:
        print(json.dumps(measure(Request(**json.loads(line)))), flush=True)


if __name__ == "__main__":
    main()
