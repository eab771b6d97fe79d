#!/usr/bin/env python3
"""Measure how Headlight's time and memory scale. Each figure is a ratio within this run, over alternating rounds."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from compare import OWN_ENV, PEER_ENV, fastest_peer, measure

ROUNDS = 3


def bench(binary: str, workload: str, *flags: str) -> dict[str, float]:
    return measure([binary, "bench", workload, "--seconds", "1", "--json", *flags], OWN_ENV)


def step_ms(binary: str, workload: str, *flags: str) -> float:
    return bench(binary, workload, *flags)["step_ms"]


def ratio(numerator: Callable[[], float], denominator: Callable[[], float]) -> float:
    return statistics.median(numerator() / denominator() for _ in range(ROUNDS))


def train(binary: str, *flags: str) -> tuple[float, float]:
    """The whole process's seconds, and its last validation loss."""
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder) / "run"
        start = time.perf_counter()
        command = [binary, "train", *flags, "--quiet", "--out", str(run)]
        subprocess.run(command, env=OWN_ENV, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        return seconds, json.loads((run / "log.jsonl").read_text().splitlines()[-1])["val_loss"]


def heads(args: argparse.Namespace) -> None:
    counts = ["1", "2", "4", "8", "16"]
    for workload in ("char", "long"):
        rounds = [[bench(args.binary, workload, "--heads", count) for count in counts] for _ in range(ROUNDS)]
        for place, count in enumerate(counts):
            milliseconds = statistics.median(each[place]["step_ms"] for each in rounds)
            relative = statistics.median(each[place]["step_ms"] / each[0]["step_ms"] for each in rounds)
            memory = rounds[0][place]["peak_rss_mb"]
            print(f"{workload}, {count} heads: {milliseconds:.1f} ms, {relative:.2f}x one head, {memory:.0f} MB")


def threads(args: argparse.Namespace) -> None:
    for workload in ("toy", "char", "long"):
        one, two = (partial(step_ms, args.binary, workload, "--threads", count) for count in "12")
        print(f"{workload}: two threads are {ratio(one, two):.2f}x one")


def sharing(args: argparse.Namespace) -> None:
    """Whole runs, because a median step would hide the stalls."""

    def seconds(_: int = 0) -> float:
        return train(args.binary, "--steps", "600")[0]

    def side_by_side() -> float:
        with ThreadPoolExecutor(2) as pool:
            return max(pool.map(seconds, range(2)))

    print(f"two runs on the same cores each take {ratio(side_by_side, seconds):.2f}x as long as one alone")


def context(args: argparse.Namespace) -> None:
    short, long = (bench(args.binary, "long", "--context", size)["step_memory_mb"] for size in ("1024", "10240"))
    print(f"a step holds {short:.0f} MB at context 1,024 and {long:.0f} MB at 10,240: {long / short:.1f}x")


def overhead(args: argparse.Namespace) -> None:
    # 1,000 steps take as many seconds as one step takes milliseconds.
    cost = ratio(lambda: train(args.binary)[0], partial(step_ms, args.binary, "toy"))
    print(f"the default run costs {cost:.2f}x its 1,000 bare steps")


def char_fast(args: argparse.Namespace) -> None:
    if args.data is None:
        print("char-fast: skipped, since it needs --data")
        return
    _, peer = fastest_peer("char", "f32", "2")
    for seed in "012":
        seconds, loss = train(args.binary, "char-fast", "--data", args.data, "--seed", seed, "--threads", "2")
        theirs = 2 * measure(peer, PEER_ENV)["step_ms"]
        print(f"seed {seed}: loss {loss:.4f} in {seconds:.1f} s, 1/{theirs / seconds:.1f} of PyTorch's {theirs:.0f} s")


def main() -> int:
    studies = {study.__name__: study for study in (heads, threads, sharing, context, overhead, char_fast)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the headlight command")
    parser.add_argument("--only", nargs="+", choices=studies, default=list(studies))
    parser.add_argument("--data", help="Tiny Shakespeare, for char_fast")
    args = parser.parse_args()
    for name in args.only:
        studies[name](args)
        sys.stdout.flush()
    return 0


if __name__ == "__main__":
    sys.exit(main())
