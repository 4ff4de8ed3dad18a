"""The demos on two PoCL devices, and the simulator. Arguments: the command, the example policy."""

import json
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from command import Case, heddle

DEVICES_FIRST = sys.argv.pop(1)
ALL_ON_ONE = {"HEDDLE_DEVICES": "opencl:1", "HEDDLE_POLICY": DEVICES_FIRST}
SMALL = {
    "cholesky": ("--size", 203, "--tile", 48),
    "gemm": ("--size", 101, "--tile", 24),
    "nbody": ("--bodies", 300, "--block", 70, "--steps", 3),
    "stream": ("--size", 10001, "--block", 3000),
}
MACHINE = {
    "version": 1,
    "cpus": {"count": 1, "gflops": {"potrf": 1}},
    "devices": [{"name": "g", "count": 1, "memory": "1G", "link_gb_per_second": 8, "gflops": 2}],
}


class InFolder(Case):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))


class Demos(Case):
    def test_cholesky_is_right_on_cpus_and_two_small_devices_under_every_policy(self):
        settings = {"HEDDLE_DEVICES": "opencl", "HEDDLE_DEVICE_MEMORY": "512K"}
        for policy in ("steal", "fifo", "locality", "heft", "dada"):
            with self.subTest(policy):
                arguments = ("demo", "cholesky", "--size", 2000, "--tile", 128)
                result = self.figures(*arguments, HEDDLE_POLICY=policy, **settings)
                self.assertLess(result["residual"], 1e-14)
                self.assertEqual(result["devices"], 2)
                self.assertGreater(result["device_tasks"], 0)

    def test_every_kernel_is_right_and_a_small_cache_evicts(self):
        for (demo, options), cache in zip(SMALL.items(), ("56K", "14K", "7K", "72K"), strict=True):
            with self.subTest(demo):
                result = self.figures(
                    "demo", demo, *options, **ALL_ON_ONE, HEDDLE_DEVICE_MEMORY=cache
                )
                self.assertGreater(result["evictions"], 0)

    def test_data_that_fits_goes_up_once_and_results_come_down_once(self):
        lower_tiles = (203**2 + 4 * 48**2 + 11**2) // 2
        for demo, elements in (
            ("cholesky", 2 * lower_tiles),
            ("gemm", 4 * 101**2),
            ("stream", 4 * 10001),
        ):
            result = self.figures("demo", demo, *SMALL[demo], **ALL_ON_ONE)
            self.assertEqual((result["bytes_moved"], result["evictions"]), (8 * elements, 0), demo)

    def test_the_counts_are_there_with_no_device(self):
        for demo, options in SMALL.items():
            result = self.figures("demo", demo, *options, HEDDLE_DEVICES="none")
            counts = [result[name] for name in ("device_tasks", "bytes_moved", "evictions")]
            self.assertEqual(counts, [0, 0, 0])


class Settings(Case):
    def test_only_gpus_are_used_by_default(self):
        for device in self.figures("info")["devices"]:
            self.assertTrue(device["gpu"] or not device["used"])
        devices = self.figures("info", HEDDLE_DEVICES="opencl:1")["devices"]
        self.assertEqual([each["name"] for each in devices if each["used"]], ["opencl:1"])

    def test_without_a_driver_it_runs_on_the_cpus(self):
        hidden = {"CUDA_VISIBLE_DEVICES": "", "OCL_ICD_VENDORS": "/nonexistent"}
        result = heddle("demo", "gemm", *SMALL["gemm"], HEDDLE_DEVICES="cuda,opencl", **hidden)
        self.assertRegex(result.stdout, r"correct +yes")
        self.assertRegex(result.stderr, "asks for cuda, but .*\n.*asks for opencl, but")

    def test_bad_values_are_named(self):
        for name, value, message in (
            ("HEDDLE_DEVICES", "gpu", 'HEDDLE_DEVICES is "gpu"'),
            ("HEDDLE_DEVICES", "opencl:99", "asks for opencl:99, but the last"),
            ("HEDDLE_DEVICE_MEMORY", "lots", 'HEDDLE_DEVICE_MEMORY is "lots"'),
            ("HEDDLE_POLICY", "best", 'HEDDLE_POLICY is "best"'),
            ("HEDDLE_POLICY", "./missing.so", 'cannot load the policy "./missing.so"'),
        ):
            self.assert_refused(heddle("demo", "gemm", "--size", 1, **{name: value}), message)


class CostFile(InFolder):
    def run_demo(self, demo, costs, **settings):
        return heddle("demo", demo, *SMALL[demo], **ALL_ON_ONE, HEDDLE_COSTS=str(costs), **settings)

    def test_each_program_has_one_by_default(self):
        self.run_demo("stream", "auto", XDG_CACHE_HOME=str(self.folder))
        self.assertIn('"triad" "opencl 0"', (self.folder / "heddle/stream.costs").read_text())

    def test_two_processes_save_at_the_same_time(self):
        file = self.folder / "costs"
        with ThreadPoolExecutor(2) as pool:
            results = list(pool.map(self.run_demo, ("gemm", "stream"), (file, file)))
        self.assertEqual([result.stderr for result in results], ["", ""])
        self.assertRegex(file.read_text(), r'(?s)^heddle-costs 1\n.*"gemm".*"triad".*\nend\n$')

    def test_a_damaged_one_is_reported_and_left_alone(self):
        file = self.folder / "costs"
        file.write_text("heddle-costs 1\nrubbish\n")
        result = self.run_demo("stream", file)
        self.assertEqual(result.returncode, 0)
        self.assertIn(f"{file} is damaged at line 2", result.stderr)
        self.assertEqual(file.read_text(), "heddle-costs 1\nrubbish\n")


class Simulate(InFolder):
    def simulate(self, text, *options):
        file = self.folder / "a machine.json"
        file.write_bytes(text.encode())
        return heddle("simulate", *options, "--machine", file, "--json")

    def test_heft_and_dada_come_near_the_bound_on_eight_gpus(self):
        result = self.figures("simulate", "cholesky", "--policy", "heft,dada")
        bound = max(result["work_bound"], result["critical_path_bound"])
        heft, dada = result["policies"].values()
        self.assertIs(result["simulated"], True)
        for run in (heft, dada):
            self.assertTrue(bound <= run["seconds"] <= 1.25 * bound, run)
        self.assertLess(dada["bytes_moved"], heft["bytes_moved"])

    def test_machine_files_of_version_1_open(self):
        samples = Path(__file__).resolve().parents[1] / "policy/version_1"
        for file in ("devices.json", "nodes.json"):
            result = self.figures("simulate", "lu", "--size", 4096, "--machine", samples / file)
            self.assertIs(result["simulated"], True)

    def test_one_task_takes_its_copies_and_its_kernel(self):
        plain = json.dumps(MACHINE, indent=1)
        for text in (plain, "\ufeff// Saved on Windows\r\n" + plain.replace("\n", "\r\n")):
            result = json.loads(self.simulate(text, "gemm", "--size", 1000, "--tile", 1000).stdout)
            self.assertAlmostEqual(result["critical_path_bound"], 1)
            for run in result["policies"].values():
                self.assertAlmostEqual(run["seconds"], 1 + 4 * 0.001)
                self.assertEqual(run["bytes_moved"], 32_000_000)

    def test_a_cache_of_one_task_is_enough_and_a_smaller_one_is_named(self):
        options = ("lu", "--size", 600, "--tile", 100)
        result = self.simulate(json.dumps(MACHINE).replace('"1G"', "240000"), *options)
        for run in json.loads(result.stdout)["policies"].values():
            self.assertGreater(run["evictions"], 0)
        result = self.simulate(json.dumps(MACHINE).replace('"1G"', "239999"), *options)
        self.assert_refused(result, "a cache of 239999 bytes, and the task needs 240000")

    def test_it_takes_a_policy_of_ones_own(self):
        result = self.figures("simulate", "lu", "--size", 4096, "--policy", DEVICES_FIRST)
        self.assertEqual(result["policies"][DEVICES_FIRST]["device_tasks"], result["tasks"])

    def simulate_cluster(self, *options, **changes):
        nodes = {"count": 2, "memory": "1G", "link_gb_per_second": 1, **changes}
        return self.simulate(
            json.dumps({"cpus": {"count": 1, "gflops": 2}, "nodes": nodes}), *options
        )

    def test_a_spread_product_moves_only_its_factors(self):
        options = ("gemm", "--size", 2000, "--tile", 1000, "--spread", "--nodes", "1,4")
        alone, four = json.loads(self.simulate_cluster(*options).stdout)["clusters"]
        self.assertEqual((alone["seconds"], alone["efficiency"], alone["bytes_moved"]), (8, 1, 0))
        self.assertEqual(four["bytes_moved"], 4 * 2 * 8_000_000)
        self.assertTrue(2 < four["seconds"] < 2.1, four)

    def test_rank_zero_limits_a_cluster_when_its_orders_are_slow(self):
        options = ("cholesky", "--size", 8000, "--tile", 500, "--nodes", 4)
        quick, slow = (
            json.loads(self.simulate_cluster(*options, task_order_us=cost).stdout)["clusters"][0]
            for cost in (1, 500_000)
        )
        self.assertGreater(quick["efficiency"], 0.9)
        self.assertLess(quick["rank_0_thread"], 0.01)
        self.assertGreater(slow["seconds"], 1.5 * quick["seconds"])
        self.assertGreater(slow["rank_0_thread"], 0.5)

    def test_a_bad_cluster_is_explained(self):
        small = ("lu", "--size", 2000, "--tile", 500)
        self.assert_refused(self.simulate_cluster(*small, count=0), "nodes.count must be")
        self.assert_refused(self.simulate_cluster(*small, "--spread", memory="1M"), "does not fit")
        self.assert_refused(self.simulate(json.dumps(MACHINE), "gemm", "--nodes", 2), "has none")
        both = json.dumps({**MACHINE, "nodes": {}})
        self.assert_refused(self.simulate(both, "gemm"), "cluster has no devices")

    def test_a_bad_machine_is_explained(self):
        for old, new, message in (
            ('"version": 1', '"version": 2', "version must be 1"),
            ('"count": 1, "m', '"count": 1.5, "m', "devices[0].count must be a whole number"),
            ('"1G"', '"big"', "devices[0].memory must be a size"),
            ('"gflops": 2', '"gflops": "2"', "devices[0].gflops must be"),
            ('"gflops": 2', '"gflops": {}', 'no speed for "gemm"'),
            ('"gflops": 2', '"gflops": 2, "gflops": 3', '"gflops" is given twice'),
            ("link_gb", "link_mb", 'unknown key "link_mb_per_second"'),
            ("}]", "},]", "line 1"),
        ):
            text = json.dumps(MACHINE).replace(old, new)
            self.assert_refused(self.simulate(text, "gemm", "--size", 1), message)
        self.assert_refused(heddle("simulate", "gemm", "--machine", "/missing"), "No such file")
        self.assert_refused(heddle("simulate", "gemm", "--tile", 1), "choose a larger --tile")


if __name__ == "__main__":
    unittest.main()
