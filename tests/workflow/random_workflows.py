"""Random workflows with no races, over mixed layouts, and their results in NumPy."""

import numpy as np
from project import distributed, whole

ROWS, COLUMNS, DATA = 11, 7, 5
ARRAYS = [f"{name}({ROWS},{COLUMNS})" for name in "abc"]
FORMULA = "c{0} = fmod(3 * a{0} + 5 * b{0} + c{0} + salt + 7 * i + j, 1009); a{0} = b{0} = -1;"
IN_XMP = f"""#pragma xmp loop (i,j) on t(%s)
for (int i = 0; i < {ROWS}; i++)
  for (int j = 0; j < {COLUMNS}; j++) {{ {FORMULA.format("[i][j]")} }}"""
IN_C = f"""for (int y = 0; y < heddle_count(c, 0); y++)
for (int x = 0; x < heddle_count(c, 1); x++) {{
  const long i = heddle_index(c, 0, y), j = heddle_index(c, 1, x); {FORMULA.format("[y][x]")} }}"""


def write_component(project, random, name, lang, last_line):
    nodes = random.choice(("1,1", "2,1", "1,2", "3,1", "2,2", "1,3"))
    order = random.choice(("i,j", "j,i"))
    size = f"{ROWS},{COLUMNS}" if order == "i,j" else f"{COLUMNS},{ROWS}"
    formats = ",".join(random.choices(("block", "block", "cyclic", "cyclic(2)", "block(11)"), k=2))
    inside = distributed(formats, size, f"[i][j]:({order})", *ARRAYS)
    header = "#include <math.h>\n#include <unistd.h>\n"
    if lang == "XMP" and "cyclic" not in formats:
        header += "#pragma xmp shadow a[1][2]\n#pragma xmp shadow c[*][0:1]"
    elif lang != "XMP" and random.random() < 0.4:
        replicated = distributed(formats, size, f"[i][j]:({order.replace('j', '*')})", *ARRAYS)
        inside = random.choice((whole(*ARRAYS), replicated))
    inside += f"<header>{header}</header>"
    source = (IN_XMP % order if lang == "XMP" else IN_C) + last_line
    written = "a:Matrix:in b:Matrix:in c:Matrix:inout salt:integer:in"
    project.component(name, written, source, lang=lang, nodes=nodes, inside=inside)


def write_components(project, random, last_line=""):
    languages = {"mix0": "XMP", "mix1": "XMP", "mix2": "XMP", "mix3": "MPI", "mix4": "CXX"}
    for name, lang in languages.items():
        write_component(project, random, name, lang, last_line)
    return list(languages)


def write_application(project, random, components, tasks):
    """Gives what the collection x must become. Its calls are shuffled, and ordered by events."""
    values = [np.array(random.choices(range(999), k=ROWS * COLUMNS), float) for _ in range(DATA)]
    values = [one.reshape(ROWS, COLUMNS) for one in values]
    (project.folder / "inputs").mkdir(exist_ok=True)
    for number, one in enumerate(values):
        np.save(
            project.folder / f"inputs/x[{number}].npy", random.choice((one, np.asfortranarray(one)))
        )
    i, j = np.indices((ROWS, COLUMNS))
    calls, sections = [], []
    for task in range(tasks):
        a, b, c = (
            *random.choices(range(DATA), k=2),
            task if task < DATA else random.randrange(DATA),
        )
        values[c] = (3 * values[a] + 5 * values[b] + values[c] + task + 7 * i + j) % 1009
        earlier = [f"e[{n}]" for n, one in enumerate(calls) if c in one or one[2] in (a, b)]
        wait = f"wait({' and '.join(earlier)}); " if earlier else ""
        call = f"compute {random.choice(components)}(x[{a}], x[{b}], x[{c}], {task});"
        sections.append(f"{wait}{call} notify(e[{task}]);")
        calls.append((a, b, c))
    random.shuffle(sections)
    project.application("par\n" + "\n//\n".join(sections) + "\nendpar", "x:Matrix:inout:yes")
    return values


def assert_results(project, expected):
    for number, one in enumerate(expected):
        np.testing.assert_array_equal(np.load(project.folder / f"out/x[{number}].npy"), one)
