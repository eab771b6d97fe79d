#!/usr/bin/env python3
"""Time every row of the op table, forward and backward, beside the fastest PyTorch.

Each row runs at a toy's size and a large one: contiguous, with an input transposed, and broadcast if it broadcasts.
The sides get the same inputs, must give the same output, and take turns.
Exit status is 1 when a case takes over 1.25 times PyTorch's time, or when the geometric mean of the speedups, with
each row counting once, is below 1.5. It is 2 when a row has no twin, or its twin computes something else.
"""

import argparse
import contextlib
import fnmatch
import itertools
import math
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from compare import BUILDS, OWN_ENV, PEER_ENV, peer_python

HERE = Path(__file__).resolve().parent
SIZES = ("toy", "large")
SLOWEST = 1 / 1.25
MEAN_TARGET = 1.5


class BenchmarkError(Exception):
    pass


class Side:
    """A process that answers requests. It is stopped in between, or its idle threads would spin on another's time."""

    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        self.name = " ".join(command)
        self.process = subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, *request: str) -> list[str]:
        assert self.process.stdin and self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        print(*request, sep="\t", file=self.process.stdin, flush=True)
        answer: str = self.process.stdout.readline()
        if not answer:
            raise BenchmarkError(f"{self.name} gave no answer to {' '.join(request)}")
        self.process.send_signal(signal.SIGSTOP)
        return answer.rstrip("\n").split("\t")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


@dataclass(frozen=True)
class Timing:
    own_seconds: float
    peer_seconds: float

    @property
    def speedup(self) -> float:
        return self.peer_seconds / self.own_seconds


@dataclass(frozen=True)
class Bench:
    own: Side
    peers: list[Side]
    folder: str  # for inputs and outputs
    rounds: int
    turn_seconds: float

    def rows(self, patterns: list[str]) -> list[str]:
        table = self.own.ask("rows")
        exemptions = dict(text.split(": ", 1) for text in self.peers[0].ask("exemptions"))
        if unpaired := set(table) ^ {*self.peers[0].ask("rows"), *exemptions}:
            raise BenchmarkError(f"these are in only one of op_table.cpp and ops_twins.py: {sorted(unpaired)}")
        for pattern in patterns:
            if not fnmatch.filter(table, pattern):
                raise BenchmarkError(f"no row of the op table matches {pattern!r}")
        chosen = [row for row in table if any(fnmatch.fnmatch(row, pattern) for pattern in patterns)]
        for row in chosen:
            if row in exemptions:
                print(f"{row} is left out: {exemptions[row]}")
        if all(row in exemptions for row in chosen):
            raise BenchmarkError("there is nothing to time")
        return [row for row in chosen if row not in exemptions]

    def load(self, row: str, size: str, layout: str) -> None:
        first, *others = self.peers
        self.own.ask("load", self.folder, row, *first.ask("load", row, size, layout, self.folder))
        if (verdict := first.ask("check", self.folder)[0]) != "same":
            raise BenchmarkError(f"{row} ({size}, {layout}) and its twin disagree: {verdict}")
        for peer in others:
            peer.ask("load", row, size, layout)

    def time(self, row: str, size: str, layout: str) -> Timing:
        """Each side's best turn, since noise only adds time. A case that looks too slow gets more rounds."""
        self.load(row, size, layout)
        best = Timing(math.inf, math.inf)
        for rounds_done in range(3 * self.rounds):
            if rounds_done >= self.rounds and best.speedup >= SLOWEST:
                break
            own, *peers = (float(side.ask("time", str(self.turn_seconds))[0]) for side in [self.own, *self.peers])
            best = Timing(min(best.own_seconds, own), min(best.peer_seconds, *peers))
        return best


@contextlib.contextmanager
def open_bench(args: argparse.Namespace) -> Iterator[Bench]:
    # Unbound threads often wake on one core, and a turn is over before they part.
    threads = {"OMP_NUM_THREADS": args.threads, "OMP_PROC_BIND": "true"}
    pythons = args.python or [peer_python(build) for build in BUILDS]
    with contextlib.ExitStack() as stack:

        def start(command: list[str], env: dict[str, str]) -> Side:
            return stack.enter_context(contextlib.closing(Side(command, env | threads)))

        peers = [start([python, str(HERE / "ops_peer.py")], PEER_ENV) for python in pythons]
        for peer in peers:
            peer.ask("rows")  # so that none is still starting when the clock runs
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        yield Bench(start([args.binary], OWN_ENV), peers, folder, args.rounds, args.milliseconds / 1000)


def time_row(bench: Bench, row: str) -> dict[str, float]:
    """The speedup in each of its cases."""
    speedups = {}
    for size, layout in itertools.product(SIZES, bench.peers[0].ask("layouts", row)):
        case, timing = f"{row}, {size}, {layout}", bench.time(row, size, layout)
        speedups[case] = timing.speedup
        microseconds = f"{timing.own_seconds * 1e6:9.1f} us {timing.peer_seconds * 1e6:9.1f} us"
        print(f"{microseconds} {timing.speedup:7.2f}x  {case}", flush=True)
    return speedups


def meets_targets(rows: list[dict[str, float]]) -> bool:
    slow = {case: speedup for row in rows for case, speedup in row.items() if speedup < SLOWEST}
    mean = statistics.geometric_mean(statistics.geometric_mean(row.values()) for row in rows)
    for case, speedup in slow.items():
        print(f"{case} takes {1 / speedup:.2f} times PyTorch's time")
    print(f"geometric mean {mean:.2f}x (target {MEAN_TARGET}); {len(slow)} of {sum(map(len, rows))} cases too slow")
    return not slow and mean >= MEAN_TARGET


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the bench_ops program")
    parser.add_argument("rows", nargs="*", default=["*"], help="names or patterns, such as 'max*'; default: all")
    parser.add_argument("--python", action="append", help="one that has PyTorch; default: compare.py's two")
    parser.add_argument("--threads", default=str(len(os.sched_getaffinity(0))))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--milliseconds", type=float, default=8, help="of each side's turn")
    args = parser.parse_args()
    try:
        with open_bench(args) as bench:
            rows = bench.rows(args.rows)
            print(f"{'Headlight':>12} {'PyTorch':>12} {'speedup':>8}")
            return 0 if meets_targets([time_row(bench, row) for row in rows]) else 1
    except BenchmarkError as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
