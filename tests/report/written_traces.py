"""Writes traces from docs/traces.md alone, so that tests can choose every time exactly."""

import struct
import zlib
from collections import defaultdict

EVENTS = (
    "access run site source device alive finish thread leave spawn start end wait resume "
    "hand_over fork member piece share steal sleep wake launch land transfer arrive"
).split()
MS = 1_000_000
EXCLUSIVE, READERS, CONCURRENT, COMMUTATIVE = range(4)
TASK, LOOP, REGION = range(3)
SINGLE, STATIC_LOOP, DYNAMIC_LOOP, MASTER = range(1, 5)
FOR_TASKS, FOR_DATA, FOR_ROOM, BARRIER, LOCK = range(5)


def number(value):
    low, high = value & 0x7F, value >> 7
    return bytes([low | 0x80]) + number(high) if high else bytes([low])


def block(stream, events, rank=0):
    header = struct.pack("<4I", len(events), rank, stream, zlib.adler32(events))
    return header + struct.pack("<I", zlib.adler32(header)) + events


def access(address, group, width=8):
    return (address, width, 1, 0, 1, 0, group, 1 if group == READERS else 3)


class Stream:
    def __init__(self):
        self.bytes = b""
        self.time = 0
        self.last = defaultdict(lambda: [0] * 8)

    def add_row(self, name, fields):
        steps = [new - old for new, old in zip(fields, self.last[name], strict=False)]
        self.last[name][: len(fields)] = fields
        self.bytes += bytes([sum(1 << index for index, step in enumerate(steps) if step)])
        self.bytes += b"".join(number(2 * s if s > 0 else -2 * s - 1) for s in steps if s)

    def add(self, ms, name, *fields, texts=(), accesses=()):
        self.bytes += bytes([EVENTS.index(name)]) + number(round(ms * MS) - self.time)
        self.time = round(ms * MS)
        self.add_row(name, fields)
        for text in texts:
            encoded = text if isinstance(text, bytes) else text.encode()
            self.bytes += number(len(encoded)) + encoded
        if name in ("spawn", "wait"):
            self.bytes += number(len(accesses))
            for each in accesses:
                self.add_row("access", each)

    def spawn(self, ms, task, *accesses, scope=1, site=0, label=""):
        self.add(ms, "spawn", task, scope, site, 0, texts=[label], accesses=accesses)

    def run(self, task, start, end):
        self.add(start, "start", task)
        self.add(end, "end")


class Trace:
    def __init__(self, workers=1, command="program"):
        self.process = Stream()
        self.process.add(0, "run", workers, 64, 1, texts=[command])
        self.sites = 0
        self.threads = [Stream() for _ in range(workers)]
        for worker, thread in enumerate(self.threads):
            thread.add(0, "thread", 2 if worker == 0 else 0, worker)
        self.main = self.threads[0]

    def site(self, symbol, construct=TASK, file="main.cpp", named=""):
        self.process.add(0, "site", construct, texts=[named, "", ""])
        self.process.add(0, "source", self.sites, 10 + self.sites, texts=[symbol, file])
        self.sites += 1
        return self.sites - 1

    def finish(self, ms):
        self.process.add(ms, "finish", round(ms * MS))
        streams = enumerate([self.process, *self.threads])
        return b"HEDDLETR" + struct.pack("<I", 1) + b"".join(block(n, s.bytes) for n, s in streams)


def in_order(tasks, labels=None, trace=None):
    """One worker creates the tasks, which are (milliseconds, accesses...), and then runs them."""
    if trace is None:
        trace = Trace()
        trace.site("body")
    for task, (_, *accesses) in enumerate(tasks):
        trace.main.spawn(0, 100 + task, *accesses, label=labels[task] if labels else "")
    trace.main.add(0, "wait", 1, FOR_TASKS)
    now = 0
    for task, (length, *_) in enumerate(tasks):
        trace.main.run(100 + task, now, now + length)
        now += length
    trace.main.add(now, "resume")
    return trace.finish(now)


def diamond(labels=None, trace=None):
    """Work 100 ms. The critical path is the first, third and fourth: 80 ms."""
    a, b, c = 4096, 4104, 4112
    tasks = [
        (10, access(a, EXCLUSIVE)),
        (20, access(a, READERS), access(b, EXCLUSIVE)),
        (30, access(a, READERS), access(c, EXCLUSIVE)),
        (40, access(b, READERS, width=16)),
    ]
    return in_order(tasks, labels or ["top", "left", "right", "bottom"], trace)


HOSTILE = '</script><img src=x onerror="window.pwned=1">&amp; \\N \\" {data} \x1b[2J'


def hostile():
    trace = Trace(command=HOSTILE)
    trace.site(HOSTILE, file=HOSTILE)
    return diamond([HOSTILE, "", b"\xff\xfe caf\xc3\xa9", "end\\"], trace)
