"""Runs the entry points of cub.cu on PyTorch's buffers."""

import ctypes
from collections.abc import Callable
from pathlib import Path

import torch

# PyTorch indexes and compares these on every device, and as bits NaN equals itself.
BITS = {2: torch.int16, 4: torch.int32, 8: torch.int64}


class Job(ctypes.Structure):
    """Mirrors `Job` in cub.cu. As a single argument, it costs ctypes little per call."""

    _fields_ = (
        ("temp", ctypes.c_void_p),
        ("temp_bytes", ctypes.c_size_t),
        ("input", ctypes.c_void_p),
        ("flags", ctypes.c_void_p),
        ("row_starts", ctypes.c_void_p),
        ("values", ctypes.c_void_p),
        ("numbers", ctypes.c_void_p),
        ("stream", ctypes.c_void_p),
        ("items", ctypes.c_int),
        ("rows", ctypes.c_int),
        ("width", ctypes.c_int),
    )


class Cub:
    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(str(Path(path).resolve()))

    def version(self) -> str:
        number = self.library.cub_version()
        return f"{number // 100_000}.{number // 100 % 1000}.{number % 100}"

    def entry_point(self, op: str, x: torch.Tensor) -> str | None:
        """The function that does `op` on a dense `x`, if there is one."""
        if x.itemsize not in BITS or not 0 < x.numel() < 2**31:
            return None
        f32 = x.dtype == torch.float32
        match op:
            case "Select" | "Padded":
                return "cub_select"
            case "Partition":
                return "cub_partition"
            case "Consecutive" if not x.is_floating_point():
                return "cub_unique_int"
            case "Consecutive" if f32:
                return "cub_unique_f32"
            case "ArgMax" if f32 and x.ndim == 2:
                return "cub_argmax" if len(x) == 1 else "cub_argmax_rows"
        return None

    def calls(
        self, op: str, inputs: list[tuple[torch.Tensor, torch.Tensor]]
    ) -> list[Callable[[], object]]:
        """A checked call for each copy of the input, or none if CUB lacks the op."""
        x = inputs[0][0]
        name = self.entry_point(op, x)
        if name is None:
            return []
        # Shared, as PyTorch's allocator also hands every call the same output.
        buffers = Buffers(x)
        launches = [Launch(self.library, name, *copy, buffers) for copy in inputs]
        for launch in launches:
            launch.run()
            if not buffers.agree_with_torch(name, launch.x, launch.mask):
                raise RuntimeError(f"{name} and PyTorch disagree on {x.shape}")
        return [launch.run for launch in launches]


class Buffers:
    def __init__(self, x: torch.Tensor) -> None:
        self.rows = len(x) if x.ndim > 1 else 1
        starts = torch.arange(self.rows + 1, dtype=torch.int32, device=x.device)
        self.row_starts = starts * (x.numel() // self.rows)
        self.values = x.new_empty(x.numel())
        self.numbers = x.new_empty(self.rows, dtype=torch.int64)
        self.temp = x.new_empty(0, dtype=torch.uint8)

    def agree_with_torch(self, name: str, x: torch.Tensor, mask: torch.Tensor) -> bool:
        bits = BITS[x.itemsize]
        given, values, numbers = x.view(bits), self.values.view(bits), self.numbers
        first = int(numbers[0])
        match name:
            case "cub_select":
                pairs = [(values[:first], given[mask])]
            case "cub_partition":
                # CUB writes the rejected values from the end backwards.
                rejected = values[first:].flip(0)
                pairs = [(values[:first], given[mask]), (rejected, given[~mask])]
            case "cub_unique_int":
                pairs = [(values[:first], given.unique_consecutive())]
            case "cub_unique_f32":
                pairs = [(values[:first], x.unique_consecutive().view(bits))]
            case "cub_argmax":
                pairs = [(numbers[:1], x.argmax(1))]
            case "cub_argmax_rows":
                pairs = [(numbers.view(torch.int32)[::2].long(), x.argmax(1))]
            case _:
                raise ValueError(f"no check for {name}")
        return all(torch.equal(*pair) for pair in pairs)


class Launch:
    """One call's arguments, holding the tensors that they point into."""

    def __init__(
        self,
        library: ctypes.CDLL,
        name: str,
        x: torch.Tensor,
        mask: torch.Tensor,
        buffers: Buffers,
    ) -> None:
        self.name, self.x, self.mask, self.buffers = name, x, mask, buffers
        self.function = library[name]
        job = Job(
            input=x.data_ptr(),
            flags=mask.data_ptr(),
            row_starts=buffers.row_starts.data_ptr(),
            values=buffers.values.data_ptr(),
            numbers=buffers.numbers.data_ptr(),
            stream=torch.cuda.current_stream().cuda_stream,
            items=x.numel(),
            rows=buffers.rows,
            width=x.itemsize,
        )
        self.job = ctypes.byref(job)
        # Without temp storage, a call only says how much it needs: the same for every copy.
        self.run()
        job.temp = buffers.temp.resize_(max(1, job.temp_bytes)).data_ptr()

    def run(self) -> None:
        if status := self.function(self.job):
            raise RuntimeError(f"{self.name} failed with CUDA error {status}")
