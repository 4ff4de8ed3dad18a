"""Small random graphs, and their races by brute force."""

from itertools import combinations


class RandomGraph:
    """Each statement has a line of its own. A node is a list of ways to reach it, each a set."""

    def __init__(self, random):
        self.random = random
        self.lines = []
        self.ways = {"start": [set()]}
        self.calls = []
        self.end = self.sections("start", 2)

    def node(self, ways):
        self.ways[len(self.ways)] = ways
        return len(self.ways) - 1

    def event(self):
        name = f"e[{self.random.randrange(4)}]"
        self.ways.setdefault(name, [])
        return name

    def condition(self, depth):
        if depth == 0 or self.random.random() < 0.5:
            name = self.event()
            return name, name
        (left, one), (right, other) = self.condition(depth - 1), self.condition(depth - 1)
        if self.random.random() < 0.4:
            return f"({left} and {right})", self.node([{one, other}])
        return f"({left} or {right})", self.node([{one}, {other}])

    def statement(self, cursor, depth):
        kind = self.random.choice("cccnnnw" + "p" * depth)
        if kind == "p":
            return self.sections(cursor, depth - 1)
        if kind == "n":
            name = self.event()
            self.lines.append(f"notify({name});")
            self.ways[name].append({cursor})
            return cursor
        if kind == "w":
            text, node = self.condition(2)
            self.lines.append(f"wait({text});")
            return self.node([{cursor, node}])
        datum, writes = f"x[{self.random.randrange(3)}]", self.random.random() < 0.4
        self.lines.append(f"compute {'make' if writes else 'use'}({datum});")
        self.calls.append((len(self.lines) + 1, datum, writes, self.node([{cursor}])))
        return self.calls[-1][-1]

    def sections(self, start, depth):
        ends = set()
        for number in range(self.random.randint(2, 3)):
            self.lines.append("//" if number else "par")
            cursor = start
            for _ in range(self.random.randint(1, 4)):
                cursor = self.statement(cursor, depth)
            ends.add(cursor)
        self.lines.append("endpar")
        return self.node([ends])

    def reached_without(self, withheld):
        reached = set()
        while True:
            passed = reached - withheld
            more = {node for node, ways in self.ways.items() if any(way <= passed for way in ways)}
            if more == reached:
                return reached
            reached = more

    def can_end(self):
        return self.end in self.reached_without(set())

    def races(self):
        """Two calls race if both can be ready while neither has ended."""
        return {
            (one[1], one[0], other[0])
            for one, other in combinations(self.calls, 2)
            if one[1] == other[1]
            and (one[2] or other[2])
            and {one[3], other[3]} <= self.reached_without({one[3], other[3]})
        }
