#!/usr/bin/env python3
"""Measure the preset `tiny`: how often it finds the circuit, and how long a run and a sweep take as whole processes.

Exit status is 1 when a figure misses its target.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from compare import OWN_ENV

LEAST_ACCURACY = 0.97
SEEDS, LEAST_SEEDS = 20, 19
LEAST_SPEEDUP = 20
SWEEP_RUNS, MOST_SWEEP_COST = 100, 60


def seconds(binary: str, *arguments: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        command = [binary, *arguments, "--quiet", "--out", f"{folder}/out"]
        subprocess.run(command, env=OWN_ENV, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start


def tiny_seconds(binary: str, *flags: str) -> list[float]:
    return [seconds(binary, "train", "tiny", "--seed", str(seed), *flags) for seed in range(5)]


def seeds(args: argparse.Namespace) -> bool:
    span = f"{args.first_seed}..{args.first_seed + SEEDS - 1}"
    with tempfile.TemporaryDirectory() as folder:
        command = [args.binary, "sweep", "tiny", "--vary", f"seed={span}", "--quiet", "--out", folder]
        subprocess.run(command, env=OWN_ENV, check=True, stdout=subprocess.DEVNULL)
        ends = [json.loads(log.read_text().splitlines()[-1]) for log in Path(folder).glob("*/log.jsonl")]
    found = sum(
        end["val_accuracy"] >= LEAST_ACCURACY and {"shift", "induction"} <= {head["label"] for head in end["heads"]}
        for end in ends
    )
    lowest = min(end["val_accuracy"] for end in ends)
    print(f"seeds {span}: {found} have both heads and the accuracy (target {LEAST_SEEDS}); the lowest is {lowest:.3f}")
    return bool(found >= LEAST_SEEDS)


def run(args: argparse.Namespace) -> bool:
    """The machine's load drifts, so the short runs stand on both sides of the long one."""
    before = tiny_seconds(args.binary)
    default = seconds(args.old or args.binary, "train")
    tiny = statistics.median(before + tiny_seconds(args.binary))
    whose = "the old" if args.old else "this"
    print(f"a run: {tiny:.2f} s, 1/{default / tiny:.1f} of {whose} default's {default:.1f} s (target {LEAST_SPEEDUP})")
    return default / tiny >= LEAST_SPEEDUP


def sweep(args: argparse.Namespace) -> bool:
    before = tiny_seconds(args.binary, "--threads", "1")
    many = seconds(args.binary, "sweep", "tiny", "--vary", f"seed=1..{SWEEP_RUNS}")
    one = statistics.median(before + tiny_seconds(args.binary, "--threads", "1"))
    print(
        f"a sweep of {SWEEP_RUNS} seeds: {many:.1f} s, {many / one:.1f}x the {one:.2f} s of a run on one thread "
        f"(target {MOST_SWEEP_COST})"
    )
    return many / one <= MOST_SWEEP_COST


def main() -> int:
    studies = {study.__name__: study for study in (seeds, run, sweep)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the headlight command")
    parser.add_argument("--old", help="an earlier build of it, whose default `train` to compare with")
    parser.add_argument("--first-seed", type=int, default=1000, help="the recipe was tuned on seeds under 100")
    parser.add_argument("--only", nargs="+", choices=studies, default=list(studies))
    args = parser.parse_args()
    if sys.platform == "linux":
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])  # the targets are for two cores
    met = [studies[name](args) for name in args.only]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
