#!/usr/bin/env python3
"""Times GPT-2's cached generation and short prompts beside llama.cpp, both in f32, in alternating rounds.

    bench/llama_peer.py build/bench/bench_inference FOLDER

FOLDER holds GPT-2's config.json and model.safetensors. llama.cpp is installed with micromamba into the user's cache
folder on first use. Exit status is 1 unless generation is level with llama.cpp's, or reads the weights at 80% of the
memory's bandwidth.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from compare import CACHE

NEW_TOKENS = "128"
PROMPTS = ["4", "16", "64"]
SHARE_OF_BANDWIDTH = 0.8


def peer_programs() -> Path:
    prefix = CACHE / "llama.cpp"
    if not (prefix / "bin/llama-bench").exists():
        create = ["micromamba", "create", "-y", "-p", str(prefix), "-c", "conda-forge"]
        subprocess.run([*create, "llama.cpp=*=cpu*", "gguf", "safetensors"], check=True, stdout=sys.stderr)
    return prefix / "bin"


def peer_rates(programs: Path, model: str) -> dict[str, float]:
    """Tokens a second. Like Headlight, it makes logits for a prompt's last token alone."""
    command = [str(programs / "llama-bench"), "-m", model, "-t", str(len(os.sched_getaffinity(0))), "-o", "json"]
    jobs = [["-n", NEW_TOKENS, "-p", "0", "-r", "1"], ["-n", "0", "-p", ",".join(PROMPTS), "-r", "3"]]
    rows = [row for job in jobs for row in json.loads(subprocess.check_output([*command, *job]))]
    return {f"prompt of {row['n_prompt']}" if row["n_prompt"] else "generation": row["avg_ts"] for row in rows}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("folder")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    programs = peer_programs()
    own = [arguments.binary, arguments.folder, NEW_TOKENS, *PROMPTS]
    with tempfile.NamedTemporaryFile(suffix=".gguf") as model:
        convert = [programs / "python", Path(__file__).with_name("write_gguf.py")]
        subprocess.run([*convert, arguments.folder, model.name], check=True)
        rounds = [
            (json.loads(subprocess.check_output(own)), peer_rates(programs, model.name))
            for _ in range(arguments.rounds)
        ]

    ratios = {job: statistics.median(ours[job] / theirs[job] for ours, theirs in rounds) for job in rounds[0][1]}
    for job, ratio in ratios.items():
        rate, peer = (statistics.median(side[job] for side in sides) for sides in zip(*rounds, strict=True))
        print(f"{job}: {rate:.0f} tokens a second, llama.cpp {peer:.0f}; {ratio:.2f}x")
    bandwidth = max(ours["bandwidth"] for ours, _ in rounds)
    share = statistics.median(ours["generation"] * ours["weight_bytes"] for ours, _ in rounds) / bandwidth
    print(f"Generation reads the weights at {share:.0%} of the memory's bandwidth, {bandwidth / 1e9:.0f} GB/s.")
    return int(ratios["generation"] < 1 and share < SHARE_OF_BANDWIDTH)


if __name__ == "__main__":
    sys.exit(main())
