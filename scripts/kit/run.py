#!/usr/bin/env python3
"""Checks and times burn-select on this machine's GPU, within a time limit.

Writes results.json, summary.md and log.txt. Every test and every run of the benchmark is a process
of its own, so a crash or a hang costs one case.
"""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

# In order of importance, since the time may run out.
TESTS = "plans:: scans:: groups:: hard_inputs::cube gradients::cube install:: producers:: cube"
SANITIZED = "plans::window plans::lists plans::radix plans::groups scans:: groups::"

NVCC = "nvcc -O3 -std=c++17 -arch=native -shared -Xcompiler -fPIC"

# A sanitizer that fails on this cannot run on the machine.
EMPTY_KERNEL = """
__global__ void nothing() {}
int main() { nothing<<<1, 1>>>(); return cudaDeviceSynchronize(); }
"""

DEVICE_TEST = "plans::the_device_is_the_one_asked_for"

# Where the packages and containers of NVIDIA put the file that names their Vulkan driver.
DRIVER_FILES = [
    f"{root}/vulkan/icd.d/nvidia_icd.json"
    for root in ("/usr/share", "/etc", "/usr/local/nvidia/share")
]
DRIVER_LIBRARIES = ["libGLX_nvidia.so.0", "libEGL_nvidia.so.0"]

# In the order that they run. What a stage leaves of its share goes to the later ones.
SHARES = {
    "checks": 24,
    "sanitizer": 8,
    "time": 26,
    "vulkan": 10,
    "burn": 8,
    "sweep": 12,
    "fused": 4,
    "installed": 4,
    "costs": 4,
}

PASSED, FAILED, OUT_OF_TIME = "passed", "FAILED", "out of time"
UNAVAILABLE = "cannot run here"


@dataclass
class Kit:
    out: Path
    scratch: Path
    # The first is the one to time beside the peers.
    devices: list[str]
    bench_options: list[str]
    # When the whole run ends, and when the stage does.
    end: float
    deadline: float = 0
    # A case that takes longer than this has hung.
    stall_seconds: float = 90
    folder: Path = Path(__file__).resolve().parent
    environment: dict[str, str] = field(default_factory=dict)
    checks: dict[str, dict[str, str]] = field(default_factory=dict)
    records: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, str] = field(default_factory=dict)

    def run(
        self,
        command: list[str],
        device: str,
        progress: Path | None = None,
        must_finish: bool = False,
    ) -> tuple[str, str]:
        """The outcome, and what it printed. It has hung if it stops writing to `progress`.

        What `must_finish` may outlast its stage, and fails if it is cut off.
        """
        started = time.time()
        if started >= self.deadline:
            return OUT_OF_TIME, ""
        libraries = f"{os.environ.get('LD_LIBRARY_PATH', '')}:{self.folder / 'lib'}"
        environment = self.environment | {
            "BURN_DEVICE": device,
            "LD_LIBRARY_PATH": libraries.lstrip(":"),
        }
        with tempfile.TemporaryFile("w+") as output, self.log() as log:
            try:
                process = subprocess.Popen(
                    command,
                    env=os.environ | environment,
                    stdout=output,
                    stderr=log,
                    start_new_session=True,
                )
            except OSError as error:
                print(error, file=log)
                return FAILED, ""
            deadline = min(started + self.stall_seconds, self.end)
            if not must_finish:
                deadline = self.deadline
            outcome = self.wait(process, deadline, progress)
            if must_finish and outcome == OUT_OF_TIME:
                print(f"cut off after {time.time() - started:.0f} s", file=log)
                outcome = FAILED
            output.seek(0)
            printed = output.read()
            # A sanitizer that is cut off has no exit status to tell of what it found.
            if re.search(r"^=+ (Error|Invalid)", printed, re.MULTILINE):
                outcome = FAILED
            if outcome != PASSED:
                print(
                    f"{outcome} on {device}: {' '.join(command)}\n{printed}", file=log
                )
            return outcome, printed

    def wait(
        self, process: subprocess.Popen[bytes], deadline: float, progress: Path | None
    ) -> str:
        started = time.time()
        while process.poll() is None:
            if progress and progress.exists():
                started = max(started, progress.stat().st_mtime)
            stalled = progress and time.time() > started + self.stall_seconds
            if stalled or time.time() > deadline:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                return OUT_OF_TIME if time.time() > deadline else FAILED
            time.sleep(0.05)
        return PASSED if process.returncode == 0 else FAILED

    def log(self) -> Any:
        return (self.out / "log.txt").open("a")

    def test(self, filters: str, runners: dict[str, tuple[str, list[str]]]) -> None:
        """Runs each test under each runner: a device, and a command to put before the test."""
        suite = str(self.folder / "suite")
        listed = subprocess.check_output(
            [suite, "--list", "--format", "terse"], text=True
        )
        ignored = subprocess.check_output(
            [suite, "--list", "--format", "terse", "--ignored"], text=True
        )
        lines = [it for it in listed.splitlines() if it not in ignored.splitlines()]
        names = dict.fromkeys(
            line.removesuffix(": test")
            for wanted in filters.split()
            for line in lines
            if wanted in line
        )

        def run_one(job: tuple[str, str]) -> None:
            runner, name = job
            device, prefix = runners[runner]
            # A sanitizer slows a test so much that time says nothing of a hang.
            command = [*prefix, suite, name, "--exact"]
            outcome, _ = self.run(command, device, must_finish=not prefix)
            self.checks.setdefault(runner, {})[name] = outcome

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(run_one, [(it, name) for name in names for it in runners]))

    def sanitize(self) -> None:
        source, empty = self.scratch / "empty.cu", str(self.scratch / "empty")
        source.write_text(EMPTY_KERNEL)
        self.run(["nvcc", "-arch=native", str(source), "-o", empty], "cuda")
        runners = {}
        for tool in ("memcheck", "racecheck"):
            prefix = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "9"]
            outcome, _ = self.run([*prefix, empty], "cuda")
            if outcome == FAILED:
                self.checks[tool] = {"all": UNAVAILABLE}
            else:
                runners[tool] = ("cuda", prefix)
        self.test(SANITIZED, runners)

    def find_vulkan(self) -> None:
        """Points the loader at NVIDIA's driver, if it does not find that by itself."""
        files = [path for path in map(Path, DRIVER_FILES) if path.exists()]
        for library in DRIVER_LIBRARIES:
            files.append(self.scratch / f"{library}.json")
            driver = {"library_path": library, "api_version": "1.3.0"}
            described = {"file_format_version": "1.0.0", "ICD": driver}
            files[-1].write_text(json.dumps(described))
        command = [str(self.folder / "suite"), DEVICE_TEST, "--exact"]
        for found in [{}, *({"VK_DRIVER_FILES": str(path)} for path in files)]:
            self.environment = found | {"BURN_SELECT_EXPECT_DEVICE": "NVIDIA"}
            if self.run(command, "vulkan", must_finish=True)[0] == PASSED:
                self.environment = found
                return
        self.environment = {}

    def bench(self, stage: str, device: str, *options: str) -> None:
        """Starts the benchmark again after each case that ends it."""
        path, bench = self.scratch / f"{stage}.json", str(self.folder / "select")
        command = [bench, "--device", device, "--cases", "gpu"]
        command += ["--record", str(path), "--resume", *options, *self.bench_options]
        record: dict[str, Any] = {"steps": []}
        while True:
            begun = len(record["steps"])
            outcome, printed = self.run(command, device, path)
            record = json.loads(path.read_text()) if path.exists() else record
            if outcome != FAILED or len(record["steps"]) == begun:
                break

        steps = record["steps"]
        checks = self.checks[stage] = {
            step["case"]: FAILED if step["outcome"] == "Failed" else PASSED
            for step in steps
            if step["outcome"] != "Skipped"
        }
        if (
            outcome == OUT_OF_TIME
            and len(steps) > begun
            and steps[-1]["outcome"] == "Failed"
        ):
            del checks[steps.pop()["case"]]
            path.write_text(json.dumps(record))
        if outcome != PASSED or not steps:
            checks["the rest" if steps else "all"] = outcome
        if steps:
            self.records[stage] = record
            show = [bench, "--task", "show", "--record", str(path)]
            printed = subprocess.check_output(show, text=True)
        self.tables[stage] = printed

    def time_beside_peers(self) -> None:
        device, options = self.devices[0], ["--no-burn", "--python", sys.executable]
        if device == "cuda":
            library = str(self.scratch / "libcub.so")
            nvcc = NVCC.split()
            outcome, _ = self.run(
                [*nvcc, str(self.folder / "cub.cu"), "-o", library], device
            )
            self.checks["nvcc"] = {"cub.cu": outcome}
            options += ["--cub", library] if outcome == PASSED else []
        self.bench("time", device, *options)

    def stages(self) -> dict[str, Callable[[], None]]:
        # The oracle takes seconds on the largest inputs, which the short stages cannot spare.
        first, smaller = self.devices[0], ["--max-values", "20000000"]
        on_devices = {f"tests on {it}": (it, list[str]()) for it in self.devices}
        stages: dict[str, Callable[[], None]] = {
            "checks": partial(self.test, TESTS, on_devices),
            "sanitizer": self.sanitize,
            "time": self.time_beside_peers,
            "vulkan": partial(self.bench, "vulkan", "vulkan", "--no-burn"),
            "burn": partial(self.bench, "burn", first, *smaller),
            "sweep": partial(self.bench, "sweep", first, "--task", "sweep", *smaller),
            "fused": partial(self.bench, "fused", first, "--task", "fused"),
            "installed": partial(
                self.bench, "installed", first, "--install", "k=", "argmax", *smaller
            ),
            "costs": partial(self.bench, "costs", first, "--task", "costs", *smaller),
        }
        if first != "cuda":
            del stages["sanitizer"]
        return stages

    def verdicts(self) -> str:
        rows = ["| Stage | Passed | Failed | Out of time |", "|---|--:|---|--:|"]
        for stage, outcomes in self.checks.items():
            counts = Counter(outcomes.values())
            failed = ", ".join(name for name, it in outcomes.items() if it == FAILED)
            passed = UNAVAILABLE if counts[UNAVAILABLE] else counts[PASSED]
            rows.append(f"| {stage} | {passed} | {failed} | {counts[OUT_OF_TIME]} |")
        return "\n".join(rows) + "\n"

    def succeeded(self) -> bool:
        outcomes = [it for stage in self.checks.values() for it in stage.values()]
        return PASSED in outcomes and FAILED not in outcomes

    def write(self) -> None:
        commit = (self.folder / "commit").read_text().strip()
        results = {"commit": commit, "checks": self.checks, "records": self.records}
        (self.out / "results.json").write_text(json.dumps(results))
        tables = "".join(f"\n## {stage}\n\n{it}" for stage, it in self.tables.items())
        summary = f"# burn-select {commit}\n\n{self.verdicts()}{tables}"
        (self.out / "summary.md").write_text(summary)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for the results")
    parser.add_argument("--seconds", type=float, default=510)
    parser.add_argument("--stages", nargs="+", choices=SHARES, default=list(SHARES))
    parser.add_argument(
        "--rehearse",
        action="store_true",
        help="without a GPU: Vulkan alone, small inputs, and PyTorch on the CPU",
    )
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    end = time.time() + arguments.seconds

    with tempfile.TemporaryDirectory() as scratch:
        devices, options = ["cuda", "vulkan"], ["--budget", "0.02"]
        kit = Kit(arguments.out, Path(scratch), devices, options, end, deadline=end)
        if arguments.rehearse:
            kit.devices = ["vulkan"]
            kit.bench_options += ["--max-values", "2000000"]
        else:
            kit.find_vulkan()
        stages = {
            name: it for name, it in kit.stages().items() if name in arguments.stages
        }
        shares = sum(SHARES[name] for name in stages)
        for name, stage in stages.items():
            seconds = (end - time.time()) * SHARES[name] / shares
            print(f"{name}: up to {seconds:.0f} s", flush=True)
            kit.deadline, shares = time.time() + seconds, shares - SHARES[name]
            stage()
            kit.write()

    print(kit.tables.get("time", ""), kit.verdicts(), sep="\n")
    sys.exit(not kit.succeeded())


if __name__ == "__main__":
    main()
