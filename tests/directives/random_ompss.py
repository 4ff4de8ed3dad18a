"""Random OmpSs programs. Each task touches all that it declares, so any missed order shows."""

PRELUDE = """#include <stdio.h>
enum { n = 36 };
static long a[n], b[n];
static long mix(long x, long y) { return (x * 31 + y) % 1000003; }
#pragma omp task copy_deps in([count]from) inout(to[first;count])
static void function(const long* from, long* to, int first, int count) {
  for (int k = 0; k < count; ++k) to[first + k] = mix(to[first + k], from[k]);
}
int main(void) {
  long *pa = a, *pb = b, (*ma)[6] = (long (*)[6])a, (*mb)[6] = (long (*)[6])b, seen = 0;
"""
ENDING = """#pragma omp taskwait
  for (int k = 0; k < n; ++k) seen = mix(mix(seen, a[k]), b[k]);
  printf("%ld\\n", seen);
}
"""
UPDATES = {
    "out": "{0} = value + k;",
    "inout": "{0} = mix({0}, value);",
    "commutative": "{0} += value;",
    "concurrent": "__atomic_fetch_add(&{0}, value, __ATOMIC_RELAXED);",
    "reduction": "{0} += value;",
}


class Region:
    """Its clause's text, and an expression for its k-th element."""

    def __init__(self, random, array, is_plain=False):
        first, self.count = random.randrange(28), random.randint(1, 8)
        name = random.choice((array, f"p{array}"))
        self.element, self.is_openmps = f"{name}[{first} + k]", False
        spelling = random.choice(("length", "shape") if is_plain else range(7))
        if spelling in (0, "length"):
            self.text = f"{name}[{first};{self.count}]"
        elif spelling in (1, "shape"):
            self.text = f"[{self.count}]" + random.choice(
                (f"({name} + {first})", f"&{name}[{first}]")
            )
        elif spelling == 2:
            self.text = f"{name}[{first}:{first + self.count - 1}]"
        elif spelling == 3:
            self.text, self.is_openmps = f"{name}[{first}:{self.count}]", True
        elif spelling == 4:
            self.count, step = random.randint(1, 3), random.randint(1, 4)
            self.text = f"{{{name}[{first} + {step} * j], j = 0;{self.count}}}"
            self.element = f"{name}[{first} + {step} * k]"
        else:
            top, left, rows, columns = (random.randint(low, 3) for low in (0, 0, 1, 1))
            whole = f"m{array}" if spelling == 5 else f"([6][6]{name})"
            self.text, self.count = (
                f"{whole}[{top};{rows}][{left}:{left + columns - 1}]",
                rows * columns,
            )
            row, column = f"{top} + k / {columns}", f"{left} + k % {columns}"
            self.element = (
                f"m{array}[{row}][{column}]" if spelling == 5 else f"{name}[({row}) * 6 + {column}]"
            )

    def clause(self, mode):
        if mode == "reduction":
            return f"reduction(+: {self.text})"
        if self.is_openmps:
            kind = {"commutative": "mutexinoutset", "concurrent": "inoutset"}.get(mode, mode)
            return f"depend({kind}: {self.text})"
        return f"{mode}({self.text})"

    def loop(self, statement):
        return f"for (int k = 0; k < {self.count}; ++k) {statement.format(self.element)}"


def directive(random, words):
    gaps = (" ", " ", "\t", " \\\n    ", " /* a comment */ ", ", ")
    clauses = "".join(
        random.choice(gaps[:-1] if at == 0 else gaps) + word for at, word in enumerate(words[1:])
    )
    return f"#pragma {random.choice(('omp', 'oss'))} {words[0]}{clauses}\n"


def task(random):
    source, target = random.sample("ab", 2)
    mode = random.choice([*UPDATES, "inout"])
    read, written = Region(random, source), Region(random, target, mode == "reduction")
    extras = random.choice(
        ("", "", "priority(1)", "if(0)", "final(1)", "copy_deps", f"node({random.randrange(3)})")
    )
    words = ["task", read.clause("in"), written.clause(mode), *filter(None, [extras])]
    body = f"{read.loop('value = mix(value, {0});')} {written.loop(UPDATES[mode])}"
    return f"{directive(random, words)}  {{ long value = {random.randrange(99)}; {body} }}\n"


def step(random, depth=0):
    source, target = random.sample("ab", 2)
    kind = random.randrange(14)
    if kind == 0:
        shift, first, count = random.randrange(9), random.randrange(9), random.randrange(20)
        return f"  function(p{source} + {shift}, {target}, {first}, {count});\n"
    if kind == 1 and depth == 0:
        region = Region(random, source, True)
        return (
            directive(random, ["taskwait", f"on({region.text})"])
            + region.loop("seen = mix(seen, {0});")
            + "\n"
        )
    if kind == 2 and depth < 2:
        mode = random.choice(("weakinout", "inout"))
        inner = "".join(step(random, depth + 1) for _ in range(4))
        return directive(random, ["task", f"{mode}(a, b)"]) + f"  {{\n{inner}  }}\n"
    if kind == 3:
        header = random.choice(("int i = 1; i < 30; i += 2", "long i = 29; i >= 4; --i"))
        grain = random.choice(("grainsize(4)", "num_tasks(3)"))
        words = [
            "taskloop",
            grain,
            "nogroup",
            f"in({source}[i - 1:i + 1])",
            f"inout(p{target}[i + 2])",
        ]
        return (
            directive(random, words)
            + f"  for ({header}) p{target}[i + 2] += {source}[i - 1] - {source}[i + 1];\n"
        )
    return task(random)


def program(random, steps):
    text = PRELUDE + "".join(step(random) for _ in range(steps)) + ENDING
    return text.replace("\n", "\r\n") if random.randrange(2) else text
