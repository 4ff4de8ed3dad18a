"""Work for Debian's own builds of programs that use libgomp. The benchmarks time it too."""

import random
import subprocess
from pathlib import Path

PROGRAMS = Path(__file__).with_name("programs")


def write_catalogue(path: Path, seed: int, translated: bool) -> None:
    words = "open close file cannot read write the a new old table row of in is not found".split()
    chance = random.Random(seed)
    entries = ['msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n']
    for number in range(600):
        text = f"{' '.join(chance.choices(words, k=7))} {number}"
        entries.append(f'msgid "{text}"\nmsgstr "{text.upper() if translated else ""}"\n')
    path.write_text("\n".join(entries))


def prepare(folder: Path, threads: int) -> dict[str, list[str]]:
    """Gives a command for each program, which prints its result."""
    old, new, fft, solve = (folder / name for name in ("old.po", "new.pot", "fft", "solve"))
    write_catalogue(old, 1, translated=True)
    write_catalogue(new, 2, translated=False)
    blas = next(Path("/usr/lib").glob("*/openblas-openmp/libopenblas.so.0"))
    for program, libraries in (
        (fft, ["-lfftw3_omp", "-lfftw3"]),
        (solve, [str(blas), f"-Wl,-rpath,{blas.parent}"]),
    ):
        source = PROGRAMS / f"{program.name}.cpp"
        subprocess.run(["g++", "-O2", source, *libraries, "-o", program], check=True)
    # Debian's build asks for one thread in most filters, but not in these conversions.
    image = ["-size", "600x600", "gradient:red-blue", "-blur", "0x1"]
    image += "-colorspace Log -colorspace sRGB -colorspace Rec709YCbCr".split() * 4
    return {
        "gettext": ["msgmerge", "--quiet", str(old), str(new)],
        "ImageMagick": ["convert-im6", *image, "ppm:-"],
        "FFTW": [str(fft), str(threads)],
        "primecount": ["primecount", "1e14"],
        "OpenBLAS": [str(solve)],
    }
