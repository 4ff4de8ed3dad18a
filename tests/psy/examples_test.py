"""The examples, as the CMake function has built them, against the reference values."""

import struct
import unittest
from pathlib import Path

from models import BUILD, Case

PROGRAMS = BUILD / "tests/psy/examples"
# From the original benchmark: the sums of |u| and |v|, and the hash of p, u and v.
REFERENCES = {
    (64, 64, 1): (1628.438086919986, 1628.438086919981, "dd358a7aeef1de3e"),
    (64, 64, 2): (1628.438755801478, 1628.438755801481, "f536cf36199d00e6"),
    (64, 64, 4000): (1628.447762371784, 1628.447762371812, "56ef19195b1ae1d7"),
    (48, 32, 100): (1217.356965303793, 814.5397602207528, "8a878e7e03c54e39"),
    (256, 256, 100): (6518.659856542695, 6518.659856542670, "745f71a920d073d4"),
}
POINT = (5.0000287757245067e04, -3.3113156574562658e-01, 1.0017460626661545e00)  # At (3, 5).


def fnv_1a(data):
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return f"{value:016x}"


class Shallow(Case):
    def state_of(self, variant, size, **how):
        printed = self.succeed(PROGRAMS / f"shallow_{variant}", *size, "state", **how)
        sums = dict(line.split() for line in printed.splitlines())
        for name, wanted in zip(("sum_u", "sum_v"), REFERENCES[size][:2], strict=True):
            self.assertAlmostEqual(float(sums[name]) / wanted, 1, delta=1e-12)
        return Path("state").read_bytes()

    def test_the_optimised_layer_gives_the_reference_bits(self):
        for size, (_, _, wanted) in REFERENCES.items():
            self.assertEqual(fnv_1a(self.state_of("optimised", size, threads=2)), wanted, size)

    def test_every_layer_agrees_on_one_rank_and_on_three(self):
        size = (48, 32, 100)
        plain = self.state_of("plain", size)
        values = struct.unpack(f"{3 * 48 * 32}d", plain)
        for found, wanted in zip(values[5 * 48 + 3 :: 48 * 32], POINT, strict=True):
            self.assertAlmostEqual(found / wanted, 1, delta=1e-12)
        for variant in ("plain", "bounds", "inlined", "fused", "optimised"):
            for ranks in (1, 3):
                self.assertEqual(self.state_of(variant, size, ranks=ranks), plain, (variant, ranks))

    def test_bands_that_are_swept_agree_on_ranks(self):
        size = (256, 256, 100)
        self.assertEqual(
            self.state_of("optimised", size, ranks=3), self.state_of("optimised", size, threads=3)
        )

    def test_its_threads_are_heddles(self):
        self.assertIn("heddle/openmp/libgomp", self.succeed("ldd", PROGRAMS / "shallow_optimised"))


class Galerkin(Case):
    def test_it_converges_alike_on_threads_and_ranks(self):
        plain = self.succeed(PROGRAMS / "galerkin_plain")
        self.assertLess(float(plain.split()[-1]), 0.01)
        self.assertEqual(self.succeed(PROGRAMS / "galerkin_plain", ranks=3), plain)
        self.assertEqual(self.succeed(PROGRAMS / "galerkin_optimised", threads=3), plain)
        self.assertEqual(self.succeed(PROGRAMS / "galerkin_optimised", ranks=3, threads=2), plain)


if __name__ == "__main__":
    unittest.main()
