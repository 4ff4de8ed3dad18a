"""Unmodified programs from both compilers, on an install. Argument: the build."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = sys.argv.pop(1)
PROGRAMS = Path(__file__).with_name("programs")
COMPILERS = ("g++", "clang++-19")
SPACE = "omp_large_cap_mem_space"


def run(*command, **environment):
    clean = {name: value for name, value in os.environ.items() if "MP_" not in name}
    return subprocess.run(
        list(map(str, command)),
        env={**clean, "HEDDLE_THREADS": "3", **environment},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=120,
    )


def output_of(*command, **environment):
    result = run(*command, **environment)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


def build(compiler, source, name, *options):
    output_of(compiler, "-std=c++20", "-fopenmp", PROGRAMS / source, *options, "-o", SCRATCH / name)
    return SCRATCH / name


def own_runtime(compiler):
    if compiler == "g++":
        return Path(output_of(compiler, "-print-file-name=libgomp.so.1").strip()).resolve()
    return Path(output_of(compiler, "-print-resource-dir").strip()).parents[1] / "libomp.so.5"


def setUpModule():
    global SCRATCH, PREFIX, HEDDLE, LIBRARY, REPORTS
    SCRATCH = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    output_of("cmake", "--install", BUILD, "--prefix", SCRATCH / "first")
    PREFIX = (SCRATCH / "first").rename(SCRATCH / "moved")
    HEDDLE, LIBRARY = PREFIX / "bin/heddle", PREFIX / "lib/heddle/openmp"
    REPORTS = [build(compiler, "report.cpp", f"report_{compiler}") for compiler in COMPILERS]


class Case(unittest.TestCase):
    def report(self, *command, warning="", **environment):
        result = run(*command, **environment)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, warning or "^$")
        figures = dict(line.split("=") for line in result.stdout.splitlines())
        self.assertIn("/heddle/openmp/", figures.pop("runtime"))
        return figures

    def with_settings(self, **environment):
        return self.report(REPORTS[0], LD_LIBRARY_PATH=str(LIBRARY), **environment)


class Redirection(Case):
    def test_the_library_path_is_enough(self):
        for program in REPORTS:
            self.assertEqual(self.report(program, LD_LIBRARY_PATH=str(LIBRARY))["members"], "3")

    def test_run_copes_with_an_rpath_and_loads_no_other_runtime(self):
        for compiler in COMPILERS:
            rpath = f"-Wl,--disable-new-dtags,-rpath,{own_runtime(compiler).parent}"
            program = build(compiler, "report.cpp", "with_rpath", rpath)
            self.assertNotIn("heddle", output_of(program, LD_LIBRARY_PATH=str(LIBRARY)))
            self.assertEqual(self.report(HEDDLE, "run", "--", program)["members"], "3")
            loaded = output_of(HEDDLE, "run", "--", "ldd", program).splitlines()
            self.assertEqual(
                [line for line in loaded if "omp" in line and "heddle" not in line], []
            )

    def test_run_reaches_the_children_of_a_script(self):
        self.report(HEDDLE, "run", "sh", "-c", '"$0"; true', REPORTS[1])

    def test_run_works_from_a_path_with_a_space_and_refuses_a_colon(self):
        spaced = shutil.copytree(PREFIX, SCRATCH / "my prefix", symlinks=True)
        self.report(spaced / "bin/heddle", "run", "--", REPORTS[1])
        refused = run(spaced.rename(SCRATCH / "a:b") / "bin/heddle", "run", "--", REPORTS[1])
        self.assertEqual((refused.returncode, refused.stdout), (1, ""))
        self.assertIn("has a colon", refused.stderr)

    def test_run_leaves_an_interpreter_its_own_cxx_library(self):
        own = SCRATCH / "environment"
        own.mkdir()
        shutil.copy(output_of("g++", "-print-file-name=libstdc++.so.6").strip(), own)
        (own / "main.c").write_text("int main(void) { return 0; }")
        output_of(
            "gcc", own / "main.c", f"-Wl,--disable-new-dtags,-rpath,{own}", "-o", own / "main"
        )
        loaded = output_of(HEDDLE, "run", "--", "ldd", own / "main")
        self.assertIn(f"libstdc++.so.6 => {own}/", loaded)

    def test_run_takes_a_program_with_address_sanitizer(self):
        program = build("g++", "report.cpp", "sanitized", "-fsanitize=address")
        self.report(HEDDLE, "run", "--", program)

    def test_run_says_what_it_cannot_redirect(self):
        archive = output_of("g++", "-print-file-name=libgomp.a").strip()
        cases = {"it is statically linked": ["-static"], "linked into it": [archive, "-s"]}
        for reason, options in cases.items():
            result = run(HEDDLE, "run", "--", build("g++", "report.cpp", "static", *options))
            self.assertRegex(result.stderr, f"static cannot be redirected to Heddle: .*{reason}")
            self.assertIn("members=", result.stdout)
        self.assertEqual(run(HEDDLE, "run", "--", HEDDLE, "info").stderr, "")
        foreign = bytearray(REPORTS[0].read_bytes())
        foreign[18] = 2  # The machine: SPARC.
        (SCRATCH / "static").write_bytes(foreign)
        self.assertIn("another architecture", run(HEDDLE, "run", SCRATCH / "static").stderr)


class Launching(Case):
    def test_arguments_and_status_pass_through(self):
        arguments = ["--help", "", "a b", "--", "$HOME", "[x,y]"]
        result = run(HEDDLE, "run", "--", "sh", "-c", 'printf "%s|" "$@"; exit 7', "sh", *arguments)
        self.assertEqual((result.returncode, result.stdout), (7, "|".join(arguments) + "|"))

    def test_signals_reach_the_program(self):
        script = "trap 'exit 9' USR1; echo ready; while :; do sleep 0.01; done"
        for number, status in ((signal.SIGUSR1, 9), (signal.SIGTERM, -signal.SIGTERM)):
            command = [HEDDLE, "run", "--", "sh", "-c", script]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                process.stdout.readline()
                process.send_signal(number)
                self.assertEqual(process.wait(timeout=60), status)

    def test_a_bad_command_is_explained(self):
        cases = [
            (["--", "no-such-program"], 127, "cannot run no-such-program: No such file"),
            ([PROGRAMS / "report.cpp"], 126, "report.cpp: Permission denied"),
            ([PROGRAMS], 126, "programs: Permission denied"),
            ([], 2, "name a program"),
            (["--"], 2, "name a program"),
            (["--fast", "--", "true"], 2, "--fast"),
        ]
        for arguments, status, message in cases:
            result = run(HEDDLE, "run", *arguments)
            self.assertEqual(result.returncode, status, arguments)
            self.assertIn(message, result.stderr)


class Libraries(Case):
    def test_a_plugin_can_be_closed_after_its_region(self):
        host = SCRATCH / "host"
        output_of("g++", PROGRAMS.parents[1] / "process/plugin_host.cpp", "-o", host)
        for compiler in COMPILERS:
            plugin = build(compiler, "plugin.cpp", "plugin.so", "-shared", "-fPIC")
            result = run(host, plugin, LD_LIBRARY_PATH=str(LIBRARY), LD_DEBUG="files")
            self.assertEqual((result.returncode, result.stdout), (0, "call 499500\n" * 3))
            self.assertIn(f"calling init: {LIBRARY}", result.stderr)

    def test_both_compilers_and_the_api_share_teams_and_one_pool(self):
        api = (f"-I{PREFIX}/include", f"-L{PREFIX}/lib", "-lheddle", f"-Wl,-rpath,{PREFIX}/lib")
        for outer, inner in (COMPILERS, reversed(COMPILERS)):
            plugin = build(inner, "plugin.cpp", "inner.so", "-shared", "-fPIC")
            program = build(outer, "mixed.cpp", "mixed", plugin, *api)
            expected = "1 2 3 1 2 3 sums 4950 4950 threads 3\n"
            self.assertEqual(output_of(HEDDLE, "run", "--", program), expected)
            self.assertEqual(output_of(program, LD_LIBRARY_PATH=str(LIBRARY)), expected)


class Symbols(Case):
    def exports(self, library):
        lines = output_of("nm", "-D", "--defined-only", library).splitlines()
        return {line.split()[-1].replace("@@", "@") for line in lines}

    def test_has_all_of_libgomp(self):
        missing = self.exports(own_runtime("g++")) - self.exports(LIBRARY / "libgomp.so.1")
        self.assertEqual(missing, set())

    def test_has_what_libomps_header_declares_and_intels_atomics(self):
        resources = Path(output_of("clang++-19", "-print-resource-dir").strip())
        declared = set(re.findall(r"(\w+) *\(", (resources / "include/omp.h").read_text()))
        wanted = {
            symbol
            for symbol in self.exports(own_runtime("clang++-19"))
            if symbol.endswith("@VERSION")
            and (symbol.startswith("__kmpc_atomic_") or symbol.split("@")[0] in declared)
        }
        self.assertGreater(len(wanted), 400)
        for name in ("libomp.so.5", "libiomp5.so"):
            self.assertEqual(wanted - self.exports(LIBRARY / name), set())

    def test_openacc_stops_with_the_name_of_the_call(self):
        call = "import ctypes; ctypes.CDLL('libgomp.so.1').acc_malloc(8)"
        result = run(sys.executable, "-c", call, LD_LIBRARY_PATH=str(LIBRARY))
        self.assertEqual(result.returncode, 1)
        self.assertIn("called acc_malloc", result.stderr)


class Environment(Case):
    def test_values_count_however_they_are_typed(self):
        cpu = min(os.sched_getaffinity(0))
        cases = [
            ("OMP_NUM_THREADS", ["5", " 5 ", "5\r", "+5", "5,2", "5 , 2"], "members", "5"),
            ("OMP_SCHEDULE", ["guided,4", "GUIDED, 4", "monotonic : guided,4"], "schedule", "3,4"),
            ("OMP_DYNAMIC", ["true", "TRUE", "1", "on", ".TRUE.", "T"], "dynamic", "1"),
            ("OMP_MAX_ACTIVE_LEVELS", ["4"], "levels", "4"),
            ("OMP_THREAD_LIMIT", ["2"], "members", "2"),
            ("KMP_ALL_THREADS", ["2"], "members", "2"),
            ("KMP_LIBRARY", ["serial"], "members", "1"),
            ("OMP_PROC_BIND", ["spread", "Spread,close"], "binding", "4"),
            ("OMP_PLACES", [f"{{{cpu}}}:3:0", f"{{ {cpu} }}, {cpu},{{{cpu}:1}}"], "places", "3"),
            ("GOMP_CPU_AFFINITY", [f"{cpu} {cpu}", f"{cpu},{cpu}-{cpu}"], "places", "2"),
            ("KMP_AFFINITY", ["granularity=fine,compact,1,0"], "binding", "3"),
            ("OMP_CANCELLATION", ["true"], "cancellation", "1"),
            ("OMP_MAX_TASK_PRIORITY", ["7"], "priority", "7"),
            ("OMP_ALLOCATOR", ["OMP_HIGH_BW_MEM_ALLOC", SPACE], "megabyte", "1"),
            ("OMP_ALLOCATOR", [f"{SPACE}:pool_size=64, fallback=null_fb"], "megabyte", "0"),
            ("OMP_ALLOCATOR", [f"{SPACE}:pool_size=64,fallback=allocator_fb"], "megabyte", "1"),
            ("OMP_NUM_TEAMS", ["6"], "teams", "6"),
            ("OMP_STACKSIZE", ["64M", "64 m", "65536", "1G", "64MB"], "members", "3"),
            ("OMP_NUM_THREADS", ["", " "], "members", "3"),
        ]
        for name, values, figure, expected in cases:
            for value in values:
                with self.subTest(name=name, value=value):
                    self.assertEqual(self.with_settings(**{name: value})[figure], expected)

    def test_a_malformed_value_gets_a_warning_and_then_the_default(self):
        usual = self.with_settings()
        cases = {
            "OMP_NUM_THREADS": ["0", "-2", "four", "2.5", "2,", "99999999999", "'2'"],
            "OMP_SCHEDULE": ["fast", "dynamic,", "guided,-1", "static;4", "staticky"],
            "OMP_DYNAMIC": ["maybe"],
            "OMP_NESTED": ["2"],
            "OMP_MAX_ACTIVE_LEVELS": ["-1"],
            "OMP_THREAD_LIMIT": ["0"],
            "OMP_PROC_BIND": ["near", "true,close", "close,false"],
            "OMP_PLACES": ["{0", "cores(0)", "{8000}", "{0}:999999999", "cpus"],
            "OMP_STACKSIZE": ["big", "1X", "99999999999999999999G"],
            "OMP_WAIT_POLICY": ["busy"],
            "OMP_CANCELLATION": ["truest"],
            "OMP_MAX_TASK_PRIORITY": ["high"],
            "OMP_ALLOCATOR": ["malloc", f"{SPACE}:", f"{SPACE}:alignment=3", f"{SPACE}:pinned=all"],
            "OMP_TARGET_OFFLOAD": ["yes"],
            "GOMP_SPINCOUNT": ["1e6"],
            "KMP_BLOCKTIME": ["%s%n"],
        }
        for name, values in cases.items():
            for value in values:
                with self.subTest(name=name, value=value):
                    warning = f'^heddle: {name} is "{re.escape(value)}", but must be [^\n]*\n$'
                    self.assertEqual(self.with_settings(warning=warning, **{name: value}), usual)

    def test_the_default_team_keeps_to_a_containers_cpu_quota(self):
        (SCRATCH / "mountinfo").write_text(f"1 0 0:1 / {SCRATCH} rw - cgroup2 cgroup2 rw\n")
        (SCRATCH / "cgroup").write_text("0::/\n")
        mock = SCRATCH / "fake_cgroup.so"
        output_of("g++", PROGRAMS / "fake_cgroup.cpp", "-shared", "-fPIC", "-o", mock)
        container = {"LD_PRELOAD": str(mock), "FAKE_PROC": str(SCRATCH), "HEDDLE_THREADS": ""}
        for quota, members in (("50000", 1), ("max", len(os.sched_getaffinity(0)))):
            (SCRATCH / "cpu.max").write_text(f"{quota} 100000\n")
            self.assertEqual(self.with_settings(**container)["members"], str(members))


if __name__ == "__main__":
    unittest.main()
