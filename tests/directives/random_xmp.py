"""Random XcalableMP programs, for any number of ranks."""

INDICES = "ijk"


class Array:
    """It has a template of its own, with its dimensions in any order and at any offset."""

    def __init__(self, random, name, extents):
        self.random, self.name, self.extents = random, name, extents
        rank = len(extents)
        self.order = random.sample(range(rank), rank)
        self.offsets = [random.choice((0, 0, -2, 3)) for _ in extents]
        self.formats = [
            random.choice(("block", "block", "cyclic", "cyclic(3)", "*")) for _ in extents
        ]
        if set(self.formats) == {"*"}:
            self.formats[0] = "block"
        self.shadows = [
            random.choice(("0", "*") if "cyclic" in rule else ("1", "2:1", "*"))
            if rule != "*"
            else "0"
            for rule in self.formats
        ]

    def spelled(self, subscripts):
        """By the array's dimensions, as the template's list in either spelling."""
        ordered = [subscripts[d] for d in self.order]
        if self.random.randrange(2):
            return "(" + ", ".join(reversed(ordered)) + ")"
        return "".join(f"[{one}]" for one in ordered)

    def on(self):
        shifted = [
            f"{INDICES[d]}{offset:+}" if offset else INDICES[d]
            for d, offset in enumerate(self.offsets)
        ]
        return f"t_{self.name}{self.spelled(shifted)}"

    def element(self, moved=None):
        return self.name + "".join(
            f"[{INDICES[d]}{' - 1' if d == moved else ''}]" for d in range(len(self.extents))
        )

    def declaration(self):
        grid = "[*]" * sum(rule != "*" for rule in self.formats)
        slack = self.random.randrange(3)
        bounds = [
            f"{self.offsets[d] - slack}:{self.offsets[d] + self.extents[d]}"
            for d in reversed(self.order)
        ]
        return f"""#pragma xmp nodes p_{self.name}{grid}
#pragma xmp template t_{self.name}({", ".join(bounds)})
#pragma xmp distribute t_{self.name}{self.spelled(self.formats)} onto p_{self.name}
  static long {self.name}{"".join(f"[{extent}]" for extent in self.extents)};
#pragma xmp align {self.element()} with {self.on()}
#pragma xmp shadow {self.name}{"".join(f"[{width}]" for width in self.shadows)}
"""

    def loop(self, statement, clauses="", is_whole=False):
        headers = []
        for index, extent in zip(INDICES, self.extents, strict=False):
            first, step = (
                (0, 1) if is_whole else (self.random.randint(1, 2), self.random.randint(1, 4))
            )
            upward = f"int {index} = {first}; {index} < {extent}; {index} += {step}"
            downward = f"long {index} = {extent - 1}; {index} >= {first}; {index} -= {step}"
            headers.append(f"  for ({self.random.choice((upward, upward, downward))})\n")
        self.random.shuffle(headers)
        threads = self.random.choice(("", "", "", " threads"))
        directive = f"#pragma xmp loop on {self.on()}{clauses}{threads}"
        return f"{directive}\n{''.join(headers)}    {statement}\n"

    def position(self):
        return " + ".join(f"{INDICES[d]} * {(1, 17, 301)[d]}" for d in range(len(self.extents)))

    def fill(self):
        return self.loop(
            f"{self.element()} = {self.position()} + {self.random.randrange(99)};", is_whole=True
        )

    def add_up(self):
        moved = self.random.randrange(len(self.extents))
        moved = moved if self.shadows[moved] != "0" or self.formats[moved] == "*" else None
        stencil = f"sum += {self.element(moved)} * ({self.position()});"
        whole = f"sum += {self.element()} * ({self.position()} + 1);"
        reduction = " reduction(+:sum)"
        return (
            f"#pragma xmp reflect ({self.name})\n"
            + self.loop(stencil, reduction)
            + self.loop(whole, reduction, True)
        )

    def section(self, counts):
        """Its text, and its element for the loops of the serial build."""
        random = self.random
        kept = sorted(random.sample(range(len(self.extents)), len(counts)))
        text = element = self.name
        for d, extent in enumerate(self.extents):
            count = counts[kept.index(d)] if d in kept else 1
            step = random.choice([one for one in (1, 1, 2, -1) if (count - 1) * abs(one) < extent])
            first = random.randrange(extent - (count - 1) * abs(step)) + (count - 1) * max(-step, 0)
            text += f"[{first}:{count}:{step}]" if d in kept else f"[{first}]"
            element += (
                f"[{first} + {INDICES[kept.index(d)]} * {step}]" if d in kept else f"[{first}]"
            )
        return text, element


def gmove(random, source, target):
    counts = [
        random.randint(1, 4)
        for _ in range(random.randint(0, min(len(source.extents), len(target.extents))))
    ]
    (read, read_element), (written, written_element) = (
        source.section(counts),
        target.section(counts),
    )
    loops = "".join(
        f"for (int {i} = 0; {i} < {count}; ++{i}) "
        for i, count in zip(INDICES, counts, strict=False)
    )
    way = random.choice(("", "", " in", " out"))
    barrier = "#pragma xmp barrier\n"
    return (
        f"#ifdef _XCALABLEMP\n{barrier}#pragma xmp gmove{way}\n  {written} = {read};\n{barrier}"
        f"#else\n  {loops}{written_element} = {read_element};\n#endif\n"
    )


def case(random):
    one, other = (
        Array(random, name, [random.randint(4, 11) for _ in range(random.randint(1, 3))])
        for name in "uv"
    )
    steps = [one.declaration(), other.declaration(), "  long sum = 1;\n", one.fill(), other.fill()]
    steps += [
        one.loop(f"{one.element()} *= 3;"),
        one.add_up(),
        gmove(random, one, other),
        gmove(random, other, one),
    ]
    return (
        "  {\n" + "".join([*steps, one.add_up(), other.add_up()]) + '  SHOW("%ld\\n", sum);\n  }\n'
    )


def program(random, cases):
    return (
        '#include "serial.h"\nint main(void) {\n'
        + "".join(case(random) for _ in range(cases))
        + "}\n"
    )
