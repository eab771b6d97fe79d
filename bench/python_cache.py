"""Times run_with_cache on GPT-2, with each side's default hooks, beside TransformerLens.

    PYTHONPATH=build/python PYTHON bench/python_cache.py [prompt | batch | long] [--repeats N]

PYTHON needs the packages of checks/requirements.txt, and openai-community/gpt2 in its cache. The two sides take
turns, each in a process of its own, and TransformerLens records no gradients. A process makes one call to warm
up, and reports the median of the calls that follow. Memory is its peak, with its imports and the model. A ratio is
the median of the rounds' ratios, and it exits with 1 unless each is below 1.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import Any

MODEL = "openai-community/gpt2"
# Rows, positions, and calls to time
WORKLOADS = {"prompt": (1, 16, 15), "batch": (16, 32, 3), "long": (1, 1024, 3)}

Call = Callable[[], tuple[Any, Any]]


def headlight_call(tokens: list[list[int]]) -> Call:
    import headlight as hl

    model, rows = hl.load(MODEL), hl.tensor(tokens)
    return lambda: model.run_with_cache(rows)


def lens_call(tokens: list[list[int]]) -> Call:
    import torch
    from transformer_lens import TransformerBridge

    torch.set_grad_enabled(False)
    model, rows = TransformerBridge.boot_transformers(MODEL, device="cpu"), torch.tensor(tokens)
    return lambda: model.run_with_cache(rows)


SIDES = {"Headlight": headlight_call, "TransformerLens": lens_call}


def measure(side: str, workload: str) -> dict[str, float]:
    rows, positions, calls = WORKLOADS[workload]
    draw = random.Random(0)
    call = SIDES[side]([[draw.randrange(50_000) for _ in range(positions)] for _ in range(rows)])
    times = []
    for _ in range(1 + calls):
        start = time.perf_counter()
        logits, cache = call()
        times.append(time.perf_counter() - start)
        names, logit = len(cache), logits[-1, -1].max().item()
        del logits, cache  # or two caches would be alive at the peak
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"ms": 1000 * median(times[1:]), "mb": peak_mb, "names": names, "logit": logit}


def in_new_process(side: str, workload: str) -> dict[str, float]:
    command = [sys.executable, __file__, workload, "--side", side]
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=offline, check=False)
    if done.returncode != 0:
        sys.exit(f"{side} failed:\n{done.stderr}")
    return dict(json.loads(done.stdout.splitlines()[-1]))


def compare(workload: str, repeats: int) -> bool:
    rows, positions, _ = WORKLOADS[workload]
    print(f"{workload}: {rows} x {positions} tokens")
    runs: dict[str, list[dict[str, float]]] = {side: [] for side in SIDES}
    for turn in range(repeats):
        for side in reversed(SIDES) if turn % 2 else SIDES:
            runs[side].append(in_new_process(side, workload))
    for side, results in runs.items():
        ms, mb = (median(each[key] for each in results) for key in ("ms", "mb"))
        print(f"  {side:16} {ms:8.0f} ms {mb:6.0f} MB  {results[0]['names']} names")
    rounds = list(zip(runs["Headlight"], runs["TransformerLens"], strict=True))
    duration, memory = (median(ours[key] / theirs[key] for ours, theirs in rounds) for key in ("ms", "mb"))
    print(f"  {'ratio':16} {duration:8.2f}    {memory:6.2f}")
    if any(abs(ours["logit"] - theirs["logit"]) > 0.01 for ours, theirs in rounds):
        sys.exit("The two sides' logits differ.")
    return duration < 1 and memory < 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workload", nargs="?", choices=WORKLOADS)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--side", choices=SIDES, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.side:
        print(json.dumps(measure(given.side, given.workload)))
        return
    passed = [compare(name, given.repeats) for name in WORKLOADS if given.workload in (name, None)]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
