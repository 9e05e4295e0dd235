"""The kit's verdicts, with shell scripts standing in for the suite and for NVIDIA's tools."""

import os
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

from run import FAILED, OUT_OF_TIME, PASSED, UNAVAILABLE, Kit

SUITE = """
case "$*" in
  *--ignored) ;;
  --list*) printf 'scans::%s: test\\n' $TESTS ;;
  *hangs*) sleep 60 ;;
  *the_device*) grep -q libEGL_nvidia "${VK_DRIVER_FILES:-/dev/null}" ;;
esac
"""


class Verdicts(unittest.TestCase):
    def kit(self, tests: str, sanitizer: str = "") -> Kit:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        scripts = {"suite": SUITE, "nvcc": "", "compute-sanitizer": sanitizer}
        for name, script in scripts.items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)
        environment = {"PATH": f"{folder}:{os.environ['PATH']}", "TESTS": tests}
        self.enterContext(mock.patch.dict(os.environ, environment))
        end = time.time() + 30
        return Kit(folder, folder, ["cuda"], [], end, deadline=end, folder=folder)

    def test_a_test_that_hangs_past_its_stage_fails(self) -> None:
        kit = self.kit("hangs")
        kit.deadline, kit.stall_seconds = time.time() + 2, 3
        kit.stages()["checks"]()
        self.assertEqual(kit.checks, {"tests on cuda": {"scans::hangs": FAILED}})
        self.assertFalse(kit.succeeded())

    def test_a_test_that_never_started_is_out_of_time(self) -> None:
        kit = self.kit("passes")
        kit.deadline = 0
        kit.stages()["checks"]()
        self.assertEqual(kit.checks, {"tests on cuda": {"scans::passes": OUT_OF_TIME}})
        self.assertFalse(kit.succeeded())

    def test_a_sanitizer_that_cannot_start_is_no_failure(self) -> None:
        kit = self.kit("passes", "echo '========= Error: Device not supported'; exit 9")
        for stage in ("checks", "sanitizer"):
            kit.stages()[stage]()
        self.assertEqual(kit.checks["tests on cuda"], {"scans::passes": PASSED})
        self.assertEqual(kit.checks["memcheck"], {"all": UNAVAILABLE})
        self.assertIn(f"| racecheck | {UNAVAILABLE} |", kit.verdicts())
        self.assertTrue(kit.succeeded())

    def test_a_sanitizers_finding_is_a_failure(self) -> None:
        kit = self.kit("passes", 'case "$*" in *suite*) exit 9 ;; esac')
        kit.stages()["sanitizer"]()
        self.assertEqual(kit.checks["memcheck"], {"scans::passes": FAILED})

    def test_nvidias_vulkan_driver_is_tried(self) -> None:
        kit = self.kit("")
        kit.find_vulkan()
        self.assertEqual(list(kit.environment), ["VK_DRIVER_FILES"])
        self.assertIn("libEGL_nvidia", kit.environment["VK_DRIVER_FILES"])
