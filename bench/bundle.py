"""Packs what gpu_check.py runs, for a machine that can install nothing. `./dev` calls it."""

import argparse
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

MOST_BYTES = 50_000_000
# The other machine has its own C and C++ runtimes, and NVIDIA's large libraries.
LEFT_OUT = re.compile(
    r"lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s|heddle[-a-z]*|cublas\w*|cusolver|cusparse|nvJitLink)\.so"
)
COMPILERS = ("compile", "psy", "libheddle-psy*")  # They would bring LLVM.
FORTRAN = ("libheddle-fortran*", "libheddle-gocean*", "libheddle-gungho*")
PROGRAMS = (
    "default/tests/devices/cuda_tests",
    "default/tests/devices/device_tests",
    "default/tests/grid/grid_cuda_test",
    "bench/gcc/ompss_cholesky_cuda",
    "bench/gcc/ompss_launches_cuda",
    "bench/gcc/ompss_nbody_cuda",
    "bench/gcc/gpu_peers",
    "bench/gcc/grid_kernels",
    "bench/gcc/on_heddle",
    "bench/gcc/on_openmp",
    "bench/gcc/on_tbb",
)


def is_binary(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as start:
        return start.read(4) == b"\x7fELF"


def add_libraries(binary: Path, folder: Path) -> None:
    listing = subprocess.run(["ldd", binary], capture_output=True, text=True, check=False).stdout
    for name, path in re.findall(r"(\S+) => (/\S+)", listing):
        if not LEFT_OUT.match(name) and not (folder / name).exists():
            shutil.copy(path, folder / name)


def gather(build: Path, root: Path) -> None:
    unused = shutil.ignore_patterns(*COMPILERS, *FORTRAN)
    shutil.copytree(build / "prefix", root, symlinks=True, ignore=unused, dirs_exist_ok=True)
    for program in PROGRAMS:
        if not (build / program).exists():
            sys.exit(f"gpu-check: {build / program} was not built; the bundle needs nvcc")
        shutil.copy(build / program, root / "bin")
    binaries = [file for file in root.rglob("*") if is_binary(file)]
    (root / "others").mkdir()
    for binary in binaries:
        add_libraries(binary, root / "others")
    subprocess.run(["strip", "--strip-debug", *binaries], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("bundle", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        gather(arguments.build, Path(root))
        with tarfile.open(arguments.bundle, "w:xz", preset=1) as archive:
            archive.add(root, ".")
    size = arguments.bundle.stat().st_size
    print(f"{arguments.bundle}: {size / 1e6:.1f} MB")
    if size > MOST_BYTES:
        sys.exit(f"gpu-check: the bundle must stay under {MOST_BYTES / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
