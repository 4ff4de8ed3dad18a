"""Writes, generates, builds and runs Fortran models. The arguments are `heddle` and mpiexec."""

import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import command

MPIEXEC = sys.argv.pop(1)
BUILD = Path(command.HEDDLE).resolve().parent.parent
EXAMPLES = Path(__file__).resolve().parents[2] / "examples/psy"


def grid_kernel(name, entries, arguments, body, over="go_internal_pts", head="", more=""):
    """A module with one GOcean kernel. Arguments that start with `s` are real scalars."""
    names = arguments.split(", ")
    declared = ", ".join(each if each.startswith("s") else f"{each}(:,:)" for each in names)
    listed = ", &\n      ".join(f"go_arg({entry})" for entry in entries)
    return f"""module {name}_mod
  use kind_params_mod
  use kernel_mod
  use grid_mod
  implicit none
  type, extends(kernel_type) :: {name}
    type(go_arg) :: meta_args({len(entries)}) = [{listed}]
    integer :: iterates_over = {over}
    integer :: index_offset = go_offset_any
  contains
    procedure, nopass :: code => {name}_code
  end type
{head}
contains
  subroutine {name}_code(i, j, {arguments})
    integer, intent(in) :: i, j
    real(go_wp) :: {declared}
{body}
  end subroutine
{more}
end module
"""


class Case(command.Case):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def write(self, name, text):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(textwrap.dedent(text).encode())

    def psy(self, *arguments, source="model.f90"):
        outputs = ("-oalg", f"alg{Path(source).suffix}", "-opsy", "psy.f90")
        return command.heddle("psy", *outputs, *arguments, source)

    def generate(self, *arguments, source="model.f90"):
        result = self.psy(*arguments, source=source)
        self.assertEqual(result.returncode, 0, result.stderr)
        for line in Path("psy.f90").read_text().splitlines():
            self.assertLessEqual(len(line), 132)
        return result

    def build(self, *flags, library="gocean", sources=None, name="model"):
        """The kernels' modules are *_mod.f90, and are compiled in the order of their names."""
        sources = sources or [*sorted(Path().glob("*_mod.?90")), "psy.f90", *Path().glob("alg.?90")]
        lib = BUILD / "lib"
        paths = [lib] if "-fopenacc" in flags else [lib, lib / "heddle/openmp"]
        self.succeed(
            *("gfortran", "-ffp-contract=off", f"-I{lib}/heddle/{library}", *flags, *sources),
            *(f"-L{lib}", *(f"-Wl,-rpath,{path}" for path in paths), f"-lheddle-{library}"),
            *("-o", name),
        )
        return f"./{name}"

    def execute(self, *words, ranks=1, threads=1):
        launcher = [MPIEXEC, "-n", ranks] if ranks > 1 else []
        return subprocess.run(
            [*map(str, (*launcher, *words))],
            env={**os.environ, "OMP_NUM_THREADS": str(threads), "HEDDLE_THREADS": str(threads)},
            capture_output=True,
            text=True,
            timeout=200,
            check=False,
        )

    def succeed(self, *words, **how):
        result = self.execute(*words, **how)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout
