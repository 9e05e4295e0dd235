"""Times PyTorch, NumPy and CUB for the benchmark: one JSON request and one reply per line."""

import argparse
import itertools
import json
import math
import os
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias, TypedDict

import numpy as np
import numpy.typing as npt
import torch
from cub import Cub

Call = Callable[[], object]
Array: TypeAlias = npt.NDArray[np.generic]
# One spelling of an op, as a call for each copy of the input.
Rotation = Sequence[Call]

DTYPES = {
    "f64": torch.float64,
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "u8": torch.uint8,
    "u32": torch.uint32,
    "u64": torch.uint64,
}
MASK_ONLY_OPS = ("TrueIndices", "ArgWhere")
FLAG_PER_VALUE_OPS = ("Select", "Padded", "Partition", *MASK_ONLY_OPS)
SAMPLE_SECONDS = 1e-3
# Both are well over the size of a GPU's L2 cache.
ROTATION_BYTES = 128 << 20
FLUSH_BYTES = 256 << 20
MAX_COPIES = 16
# Roughly what a flush takes, to fit the samples to the budget.
FLUSH_SECONDS = 1e-4
MAX_DEVICE_SAMPLES = 200


@dataclass
class Request:
    path: str
    dtype: str
    shape: list[int]
    layout: str
    op: str
    k: int
    backward: bool
    budget: float


class Seconds(TypedDict):
    call: float
    device: float | None


def seconds_per_call(rotation: Rotation, budget: float, finish: Call) -> float:
    """The median over batches of calls, as the Rust side measures it."""
    endless = itertools.cycle(rotation)

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for call in itertools.islice(endless, calls):
            call()
        finish()
        return (time.perf_counter() - start) / calls

    first = batch(1)
    if first > 4 * budget:
        return min(first, batch(1)) if first < 1 else first
    calls = max(1, int(SAMPLE_SECONDS / batch(1)))
    samples: list[float] = []
    while len(samples) < 3 or sum(samples) * calls < budget:
        samples.append(batch(calls))
    return statistics.median(samples)


def seconds_on_device(call: Call, samples: int) -> float:
    """The median time between events around one call, from a cold L2 cache."""
    flush = torch.empty(FLUSH_BYTES, dtype=torch.uint8, device="cuda")
    event = partial(torch.cuda.Event, enable_timing=True)
    spans = [(event(), event()) for _ in range(samples)]
    # No wait between samples, so that the flushes give the host a lead over the device.
    for start, end in spans:
        flush.zero_()
        start.record()
        call()
        end.record()
    torch.cuda.synchronize()
    return float(statistics.median(a.elapsed_time(b) for a, b in spans)) / 1e3


def time_on_cpu(rotation: Rotation, budget: float) -> Seconds:
    return {"call": seconds_per_call(rotation, budget, lambda: None), "device": None}


def time_on_cuda(rotation: Rotation, budget: float) -> Seconds:
    # The first call loads its kernels, which can take seconds.
    rotation[-1]()
    torch.cuda.synchronize()
    call = seconds_per_call(rotation, budget, torch.cuda.synchronize)
    samples = min(max(5, int(budget / (call + FLUSH_SECONDS))), MAX_DEVICE_SAMPLES)
    return {"call": call, "device": seconds_on_device(rotation[0], samples)}


def fastest(spellings: list[Rotation], device: str, budget: float) -> Seconds | None:
    """The best of each figure, over the spellings that exist for the dtype."""
    timer = time_on_cuda if device == "cuda" else time_on_cpu
    times = []
    for rotation in spellings:
        try:
            times.append(timer(rotation, budget))
        except RuntimeError as error:
            # PyTorch's dtype dispatch says: "topk_cpu" not implemented for 'UInt32'.
            if "not implemented for '" not in str(error):
                raise
    if not times:
        return None
    on_device = (each["device"] for each in times if each["device"] is not None)
    return {
        "call": min(each["call"] for each in times),
        "device": min(on_device, default=None),
    }


def torch_calls(x: torch.Tensor, mask: torch.Tensor, request: Request) -> list[Call]:
    k, dim = request.k, 1 if x.ndim == 3 else None
    if request.backward:
        if request.op == "Values":
            return []
        x = x.detach().requires_grad_()

    def top_k_mask() -> object:
        flags = torch.zeros(x.shape, dtype=torch.bool, device=x.device)
        return flags.scatter_(1, x.topk(k, 1, True, False)[1], True)

    select: list[Call] = [lambda: x.masked_select(mask), lambda: x[mask]]
    methods: dict[str, list[Call]] = {
        "Largest": [lambda: x.topk(k, 1, True)],
        "Smallest": [lambda: x.topk(k, 1, False)],
        "Unsorted": [lambda: x.topk(k, 1, True, False)],
        "TopKMask": [top_k_mask],
        "ArgMax": [lambda: x.argmax(1, True), lambda: x.max(1, True)],
        "ArgMin": [lambda: x.argmin(1, True), lambda: x.min(1, True)],
        "Select": select,
        "Padded": select,
        "Partition": [lambda: torch.cat([x[mask], x[~mask]])],
        "Compress": [
            lambda: x[:, mask],
            lambda: x.index_select(1, mask.nonzero().view(-1)),
        ],
        "TrueIndices": [mask.view(-1).nonzero],
        "ArgWhere": [mask.nonzero],
        "Nth": [lambda: x.kthvalue(k + 1, 1, True)],
        "PartitionByRank": [lambda: x.sort(1)],
        "Values": [lambda: x.unique(dim=dim)],
        "Inverse": [lambda: x.unique(return_inverse=True, dim=dim)],
        "Counts": [lambda: x.unique(return_inverse=True, return_counts=True, dim=dim)],
        "Consecutive": [x.unique_consecutive],
    }
    if request.backward:
        return [partial(gradient, forward, x) for forward in methods[request.op]]
    return methods[request.op]


def gradient(forward: Call, leaf: torch.Tensor) -> object:
    result = forward()
    values = result[0] if isinstance(result, tuple) else result
    assert isinstance(values, torch.Tensor)
    return torch.autograd.grad(values.sum(), leaf)


def numpy_calls(x: Array, mask: npt.NDArray[np.bool], request: Request) -> list[Call]:
    k, axis, flags = request.k, 1 if x.ndim == 3 else None, mask.ravel()

    def partition(nth: int, kept: slice) -> tuple[Array, npt.NDArray[np.intp]]:
        indices = x.argpartition(nth, 1)[:, kept]
        return np.take_along_axis(x, indices, 1), indices

    def top_k(mode: str) -> object:
        if hasattr(np, "top_k"):
            return np.top_k(x, k, axis=1, mode=mode)
        # Before NumPy 2.6.
        step = -1 if mode == "largest" else 1
        nth, kept = (-k, slice(-k, None)) if step < 0 else (k - 1, slice(k))
        values, indices = partition(nth, kept)
        order = values.argsort(1)[:, ::step]
        return [np.take_along_axis(each, order, 1) for each in (values, indices)]

    def top_k_mask() -> object:
        top = np.zeros(x.shape, np.bool)
        np.put_along_axis(top, x.argpartition(-k, 1)[:, -k:], True, 1)
        return top

    def heads(flat: Array) -> object:
        return flat.compress(np.concatenate([[True], flat[1:] != flat[:-1]]))

    select: list[Call] = [lambda: x[mask], lambda: x.compress(flags)]
    unsorted: list[Call] = [lambda: partition(-k, slice(-k, None))]
    if hasattr(np, "top_k"):
        unsorted.append(lambda: np.top_k(x, k, axis=1, sorted=False))
    methods: dict[str, list[Call]] = {
        "Largest": [lambda: top_k("largest")],
        "Smallest": [lambda: top_k("smallest")],
        "Unsorted": unsorted,
        "TopKMask": [top_k_mask],
        "ArgMax": [lambda: x.argmax(1, keepdims=True)],
        "ArgMin": [lambda: x.argmin(1, keepdims=True)],
        "Select": select,
        "Padded": select,
        "Partition": [
            lambda: np.concatenate([x[mask], x[~mask]]),
            lambda: np.concatenate([x.compress(flags), x.compress(~flags)]),
        ],
        "Compress": [lambda: x[:, mask], lambda: x.compress(mask, 1)],
        "TrueIndices": [flags.nonzero],
        "ArgWhere": [
            lambda: np.argwhere(mask),
            # `nonzero` has its fast path only at rank 1.
            lambda: np.transpose(np.unravel_index(flags.nonzero()[0], mask.shape)),
        ],
        "Nth": [lambda: partition(k, slice(k, k + 1))],
        "PartitionByRank": [lambda: partition(k, slice(None))],
        "Values": [lambda: np.unique(x, axis=axis)],
        "Inverse": [lambda: np.unique(x, return_inverse=True, axis=axis)],
        "Counts": [lambda: np.unique(x, False, True, True, axis)],
        "Consecutive": [lambda: heads(x.ravel())],
    }
    return methods[request.op]


def load(request: Request) -> tuple[torch.Tensor, torch.Tensor]:
    """The buffer behind the input, and the mask that follows the values in the file."""
    raw = torch.from_numpy(np.fromfile(request.path, np.uint8))
    dtype = DTYPES[request.dtype]
    size = math.prod(request.shape) * dtype.itemsize
    dense, mask = raw[:size].view(dtype).view(request.shape), raw[size:]
    rows, length, inner = request.shape
    match request.layout:
        case "Dense":
            buffer = dense
        case "Transposed":
            buffer = dense.transpose(0, 1).contiguous()
        case "Sliced":
            buffer = dense.new_zeros(rows, length + 3, inner)
            buffer[:, 1 : length + 1] = dense
        case _:
            raise ValueError(f"unknown layout {request.layout}")
    if request.op in FLAG_PER_VALUE_OPS and rows > 1:
        mask = mask.view(rows, length)
    return buffer, mask.view(torch.bool)


def view(buffer: torch.Tensor, request: Request) -> torch.Tensor:
    """The input, as it lies in a copy of the buffer from `load`."""
    x = buffer
    if request.layout == "Transposed":
        x = x.transpose(0, 1)
    elif request.layout == "Sliced":
        x = x[:, 1:-2]
    # A last dim of size 1 would only keep the peers off their fast paths.
    x = x.squeeze(2)
    return x.squeeze(0) if request.op in FLAG_PER_VALUE_OPS else x


def copies_to_stay_cold(x: torch.Tensor, mask: torch.Tensor, op: str) -> int:
    read: int = mask.nbytes + (0 if op in MASK_ONLY_OPS else x.nbytes)
    return min(ROTATION_BYTES // max(1, read) + 1, MAX_COPIES)


def measure(request: Request, device: str, cub: Cub | None) -> dict[str, Seconds]:
    buffer, mask = load(request)
    libraries: dict[str, list[Rotation]] = {}
    if device == "cpu" and request.dtype != "bf16" and not request.backward:
        # NumPy's allocator asks for huge pages, so each library gets memory of its own.
        array = view(torch.from_numpy(buffer.numpy().copy()), request).numpy()
        calls = numpy_calls(array, mask.numpy(), request)
        libraries["NumPy"] = [[call] for call in calls]
    copies = 1
    if device == "cuda":
        copies = copies_to_stay_cold(view(buffer, request), mask, request.op)
    inputs = [
        (view(buffer.to(device, copy=True), request), mask.to(device, copy=True))
        for _ in range(copies)
    ]
    by_copy = [torch_calls(*copy, request) for copy in inputs]
    libraries["PyTorch"] = list(zip(*by_copy, strict=True))
    if cub and request.layout == "Dense" and not request.backward:
        rotation = cub.calls(request.op, inputs)
        libraries["CUB"] = [rotation] if rotation else []
    return {
        name: seconds
        for name, spellings in libraries.items()
        if (seconds := fastest(spellings, device, request.budget))
    }


def versions(device: str, cub: Cub | None) -> str:
    other = torch.cuda.get_device_name() if device == "cuda" else None
    names = [f"PyTorch {torch.__version__}", other or f"NumPy {np.__version__}"]
    return ", ".join(names + ([f"CUB {cub.version()}"] if cub else []))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("cub_library", nargs="?", help="the build of cub.cu")
    args = parser.parse_args()
    if args.cub_library and args.device != "cuda":
        parser.error("CUB runs only on cuda")
    # To Rayon, 0 means the default.
    if threads := int(os.environ.get("RAYON_NUM_THREADS") or 0):
        torch.set_num_threads(threads)
    cub = Cub(args.cub_library) if args.cub_library else None
    print(json.dumps(versions(args.device, cub)), flush=True)
    for line in sys.stdin:
        reply = measure(Request(**json.loads(line)), args.device, cub)
        # Before the reply, upon which the Rust side needs the memory.
        if args.device == "cuda":
            torch.cuda.empty_cache()
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
