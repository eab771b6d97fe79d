"""Times GPT-2 in Headlight beside TransformerLens (heads), transformers (generating) and PyTorch (a circuit).

    PYTHON bench/gpt2_peers.py build/headlight [inspect | scores | generate | circuit] [--repeats N]

PYTHON needs the packages of checks/requirements.txt, and openai-community/gpt2 in its cache. Each figure is
the best of the repeats. The two sides take turns, each as a whole process on all cores.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

MODEL = "openai-community/gpt2"
PROMPT = "The most important thing about attention heads is"
NEW_TOKENS = "128"
PEER = [sys.executable, str(Path(__file__).with_name("gpt2_peer_jobs.py"))]


@dataclass
class Run:
    seconds: float
    peak_mb: float
    stdout: str
    stderr: str


def measure(command: list[str]) -> Run:
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        # Offline, so that the peer is not timed while it asks the hub for updates.
        process = subprocess.Popen(command, stdout=stdout, stderr=stderr, env=os.environ | {"HF_HUB_OFFLINE": "1"})
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        stdout.seek(0)
        stderr.seek(0)
        if status != 0:
            sys.exit(f"{' '.join(command)} failed:\n{stderr.read()}")
        return Run(seconds, usage.ru_maxrss / 1024, stdout.read(), stderr.read())


def compare(commands: dict[str, list[str]], repeats: int) -> dict[str, list[Run]]:
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            runs[name].append(measure(command))
    for name, results in runs.items():
        seconds, peak_mb = (min(run.seconds for run in results), min(run.peak_mb for run in results))
        print(f"  {name:16} {seconds:6.2f} s {peak_mb:6.0f} MB")
    return runs


def inspect(binary: str, repeats: int, *flags: str) -> None:
    print("Every head's attention scores:" if flags else "Every head's attention scores and copying score:")
    ours = [binary, "inspect", MODEL, "--json", *flags]
    runs = compare({"Headlight": ours, "TransformerLens": [*PEER, "inspect", MODEL, *flags]}, repeats)
    for name, results in runs.items():
        heads = sorted(json.loads(results[0].stdout)["heads"], key=lambda head: -head["scores"]["induction"])
        print(f"  {name:16} induction heads:", *(f"{head['layer']}.{head['head']}" for head in heads[:5]))


def scores(binary: str, repeats: int) -> None:
    inspect(binary, repeats, "--scores-only")


def generate(binary: str, repeats: int) -> None:
    print(f"Generating {NEW_TOKENS} tokens greedily:")
    ours = [binary, "generate", MODEL, "--prompt", PROMPT, "--max-tokens", NEW_TOKENS, "--temperature", "0"]
    runs = compare({"Headlight": ours, "transformers": [*PEER, "generate", MODEL, PROMPT, NEW_TOKENS]}, repeats)
    for name, results in runs.items():
        rates = re.findall(r"tokens, ([\d.]+) a second", "".join(run.stderr for run in results))
        print(f"  {name:16} {max(map(float, rates)):6.1f} tokens a second, once loaded")
    texts = {run.stdout for results in runs.values() for run in results}
    print("  The texts are the same." if len(texts) == 1 else "  The texts DIFFER.")


def greater_than_pair(draw: random.Random) -> dict[str, object]:
    """The task of Hanna et al. (2023): the second year must be later than the first."""
    noun = draw.choice(["war", "reign", "voyage", "marriage", "project", "siege", "journey", "contract", "dispute"])
    century, year = draw.choice([16, 17]), draw.randrange(2, 99)  # each such year is two tokens
    prompt = f"The {noun} lasted from the year {century}{{:02d}} to the year {century}"
    years = [f"{each:02d}" for each in range(100)]
    return {
        "clean": prompt.format(year),
        "corrupted": prompt.format(1),
        "answer": years[year + 1 :],
        "wrong": years[: year + 1],
    }


def circuit(binary: str, repeats: int) -> None:
    print("Scoring every edge on 100 pairs, and testing the 200 largest:")
    draw = random.Random(0)
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as pairs:
        pairs.writelines(json.dumps(greater_than_pair(draw)) + "\n" for _ in range(100))
        pairs.flush()
        flags = ["--bos", "--metric", "prob-diff", "--edges", "200", "--json"]
        ours = [binary, "circuit", MODEL, "--pairs", pairs.name, *flags]
        peer = [sys.executable, str(Path(__file__).with_name("torch_edges.py")), MODEL, pairs.name]
        runs = compare({"Headlight": ours, "PyTorch": peer}, repeats)
    found, expected = ([json.loads(run.stdout) for run in results] for results in runs.values())
    print(f"  PyTorch's work alone takes {min(each['seconds'] for each in expected):.1f} s.")
    scores = {(edge["from"], edge["to"]): edge["score"] for edge in found[0]["edges"]}
    error = max(abs(scores.get((edge["from"], edge["to"]), 0) - edge["score"]) for edge in expected[0]["edges"])
    print(f"  The circuits give {found[0]['circuit']:.4f} and {expected[0]['circuit']:.4f}.")
    print(f"  The 20 largest scores differ by {error:.1e} at most.")


def main() -> None:
    jobs: dict[str, Callable[[str, int], None]] = {job.__name__: job for job in (inspect, scores, generate, circuit)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("job", nargs="?", choices=jobs)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for name in [arguments.job] if arguments.job else jobs:
        jobs[name](arguments.binary, arguments.repeats)


if __name__ == "__main__":
    main()
