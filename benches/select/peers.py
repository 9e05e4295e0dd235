"""Times PyTorch and NumPy for the benchmark: one JSON request and one reply per line."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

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
    k: int | None
    largest: bool
    backward: bool
    budget: float


def seconds_per_call(call: Call, budget: float) -> float:
    """The median over batches of calls, as the Rust side measures it."""

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return (time.perf_counter() - start) / calls

    batch(1)
    calls = max(1, int(SAMPLE_SECONDS / batch(1)))
    samples: list[float] = []
    while len(samples) < 3 or sum(samples) * calls < budget:
        samples.append(batch(calls))
    return statistics.median(samples)


def torch_calls(x: torch.Tensor, request: Request) -> list[Call]:
    k, largest = request.k, request.largest
    if k is None and largest:
        return [lambda: x.argmax(1, True), lambda: x.max(1, True)]
    if k is None:
        return [lambda: x.argmin(1, True), lambda: x.min(1, True)]
    if request.backward:
        leaf = x.detach().requires_grad_()
        return [lambda: torch.autograd.grad(leaf.topk(k, 1, largest)[0].sum(), leaf)]
    return [lambda: x.topk(k, 1, largest)]


def numpy_calls(x: npt.NDArray[np.generic], request: Request) -> list[Call]:
    k, largest = request.k, request.largest
    if k is None:
        extreme = x.argmax if largest else x.argmin
        return [lambda: extreme(1, keepdims=True)]
    return [lambda: np.top_k(x, k, axis=1, mode="largest" if largest else "smallest")]


def measure(request: Request) -> dict[str, float]:
    raw = torch.from_numpy(np.fromfile(request.path, np.uint8))
    # A last dim of size 1 would only keep the peers off their fast paths.
    x = raw.view(DTYPES[request.dtype]).reshape(request.shape).squeeze(2)
    calls: dict[str, list[Call]] = {}
    if request.dtype != "bf16" and not request.backward:
        calls["NumPy"] = numpy_calls(x.numpy(), request)
    calls["PyTorch"] = torch_calls(x.clone(), request)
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
