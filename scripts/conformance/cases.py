"""The JSON that tests/suite/conformance/case.rs reads."""

import json
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

# A NumPy array or a PyTorch tensor. The ONNX cases do without importing PyTorch.
Array = Any
Json = dict[str, object]

DTYPES = {
    "bool": "Bool",
    "bfloat16": "BF16",
    **{f"float{width}": f"F{width}" for width in (16, 32, 64)},
    **{f"int{width}": f"I{width}" for width in (8, 16, 32, 64)},
    **{f"uint{width}": f"U{width}" for width in (8, 16, 32, 64)},
}


def encode(array: Array) -> tuple[str, list[int], list[int]]:
    """The dtype, the shape and each value's bits, in row-major order."""
    dtype = str(array.dtype).removeprefix("torch.")
    if not isinstance(array, np.ndarray | np.generic):
        import torch

        # NumPy has no bfloat16.
        array = array.detach().view(getattr(torch, f"int{8 * array.itemsize}")).numpy()
    bits = array.ravel().view(f"u{array.itemsize}")
    return DTYPES[dtype], list(array.shape), bits.tolist()


def outputs(**arrays: Array) -> Json:
    return {"outputs": {name: encode(array) for name, array in arrays.items()}}


def refusal(phrase: str) -> Json:
    return {"refusal": phrase}


def call(method: str, **arguments: object) -> Json:
    return {"method": method, **arguments}


def top_k(k: int, dim: int = -1, largest: bool = True, method: str = "top_k") -> Json:
    return call(method, k=k, options={"dim": dim, "largest": largest})


def unique(*flags: str, dim: int | None = None) -> Json:
    """The flags are the methods of `UniqueOptions`."""
    options = dict.fromkeys(flags, True)
    if dim is None:
        return call("unique_with", options=options)
    return call("unique_slices", dim=dim, options=options)


def case(name: str, ours: Json, x: Array, expected: Json, **operands: Array) -> Json:
    """The operands are `mask` and `weights`."""
    return {
        "name": f"{name}, as {ours} of {x.dtype} {list(x.shape)}",
        "call": ours,
        "input": encode(x),
        "expected": expected,
        **{operand: encode(array) for operand, array in operands.items()},
    }


def emit(cases: Iterable[Mapping[str, object]]) -> None:
    sys.stdout.write(json.dumps(list(cases), separators=(",", ":")))
