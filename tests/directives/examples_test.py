"""The examples, from their Makefiles and a moved install, and the manual's programs."""

import os
import shutil
import tempfile
import unittest
from pathlib import Path

from building import BUILD, InFolder


class Examples(InFolder):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.prefix = cls.scratch / "moved"
        os.environ["PATH"] = f"{cls.prefix}/bin:{os.environ['PATH']}"
        os.environ["PKG_CONFIG_PATH"] = f"{cls.prefix}/lib/pkgconfig"

    def setUp(self):
        super().setUp()
        if not self.prefix.exists():
            self.output("cmake", "--install", BUILD, "--prefix", self.scratch / "first")
            (self.scratch / "first").rename(self.prefix)

    def make(self, topic, *arguments):
        shutil.copytree(
            self.prefix / "share/heddle/examples" / topic, self.folder, dirs_exist_ok=True
        )
        self.output("make", "-B", *arguments)

    def expected(self, topic, *commands):
        self.make(topic)
        outputs = [self.output(*command) for command in commands]
        for output in outputs:
            self.assertRegex(output, r"correct +yes")
        return outputs

    def test_the_apis(self):
        self.expected("c", ["./heat"])
        self.expected("fortran", ["./membrane"])

    def test_ompss_on_cpus_a_device_and_ranks(self):
        commands = (["./nbody", 1003, 4], ["./cholesky", 5, 37])
        outputs = self.expected("ompss", *commands)
        self.make("ompss", "CC=heddle cc --ompss")
        policy = self.prefix / "libexec/heddle/devices_first.so"
        for command, expected in zip(commands, outputs, strict=True):
            self.assertEqual(self.output(*command), expected)
            self.assertEqual(
                self.output(
                    *command, HEDDLE_DEVICES="opencl", HEDDLE_POLICY=policy, HEDDLE_TRACE="device"
                ),
                expected,
            )
            self.assertEqual(self.on_ranks(3, *command, HEDDLE_TRACE="ranks"), expected)
            for trace in ("device", "ranks"):
                self.assertGreater(
                    self.figures("report", self.folder / trace, "-o", os.devnull)["bytes_moved"], 0
                )

    @unittest.skipUnless(shutil.which("nvcc"), "it needs nvcc")
    def test_ompss_builds_with_cuda(self):
        self.make("ompss", "CC=heddle cc --ompss", "CUDA=yes")
        self.assertIn("advance_cuda", self.output("nm", "nbody"))
        for command in (["./nbody", 100, 2], ["./cholesky", 3, 10]):
            self.assertRegex(self.output(*command), r"correct +yes")

    def test_xmp(self):
        outputs = self.expected("xmp", ["./laplace"], ["./dgemm"])
        self.make("xmp", "CC=heddle cc --xmp")
        self.assertEqual([self.on_ranks(2, "./laplace"), self.on_ranks(6, "./dgemm")], outputs)


if __name__ == "__main__":
    unittest.main()
