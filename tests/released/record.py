"""usage: record.py PREFIX FOLDER

Records, in a new folder, what the release that is installed in PREFIX offers. Needs python3-clang and python3-h5py.
"""

import hashlib
import json
import shutil
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

from record_headers import record_headers
from surface import last_line, observe, run

# Runs store absolute paths, so they are written in a place that says nothing of the machine.
WORK = Path("/tmp/headlight-released")

TINY = "--layers 1 --d-model 8 --heads 2 --d-ff 8 --context 16 --batch 4 --warmup 2 --lr 0.01 --dropout 0.1"
SHORT = "--steps 8 --probe-every 4 --checkpoint-every 4 --quiet"
RUNS = {
    "finished": f"{TINY} --vocab 20 {SHORT}",
    "forked": "--fork runs/finished/checkpoints/step-000004.h5 --ablate 0.1 --lr 0.02 --quiet",
    "text": f"char --data data/sums.txt {TINY} {SHORT}",
    "records": f"char-fast --data data/sums.jsonl --field line {TINY} {SHORT}",
    "table": f"char --data data/sums.csv {TINY} {SHORT}",
    "tokens": f"char --data data/tokens {TINY} {SHORT}",
    "fine-tuned": f"--from runs/text --data data/sums.txt --window 12 {SHORT}",
}

SUBCOMMANDS = ["train", "inspect", "eval", "report", "generate", "export", "sweep", "describe", "bench"]
PRESETS = ["induction", "char", "char-fast", "grammar", "markov", "fine-tune"]
FILES = ["", "/config.json", "/log.jsonl", "/model.h5", "/patterns.h5", "/checkpoints/step-000004.h5"]
STEPS = [
    "--version",
    "--help",
    *(f"{subcommand} --help" for subcommand in SUBCOMMANDS),
    *(f"describe {preset} --vocab 64 --json" for preset in PRESETS),
    "bench toy --seconds 0.05 --json",
    "train --out toy --steps 600 --quiet",
    "inspect toy --all --sample 512 --json",
    "inspect toy --scores-only --head 1.0 --ablate 0.1 --json",
    "inspect toy --tokens 0,1,2,3,1,2 --corrupt-tokens 0,1,2,4,1,2 --answer-token 3 --all --json",
    "eval toy --ablate 0.0 --json",
    f"train char --data data/sums.txt {TINY} {SHORT} --tensorboard --out text",
    *(f"< text{file}" for file in FILES),
    "inspect text --text '1 and 2 make' --dump dump.h5 --json",
    "< dump.h5",
    "inspect text --data data/sums.conllu --json",
    "eval text --data data/sums.txt --json",
    "export text --out exported",
    "< exported",
    "< exported/config.json",
    f"train grammar {TINY} --context 32 {SHORT} --out grammar",
    "inspect grammar --json",
    "< grammar/log.jsonl",
    f"sweep {TINY} --vocab 20 {SHORT} --vary seed=1,2 --out sweep",
    *(f"< sweep{file}" for file in ["", "/sweep.json", "/results.csv"]),
]


def write_data(folder: Path) -> None:
    (folder / "tokens").mkdir(parents=True)
    lines = [f"{i} and {i + 1} make {2 * i + 1}." for i in range(40)]
    (folder / "sums.txt").write_text("".join(f"{line}\n" for line in lines))
    (folder / "sums.jsonl").write_text("".join(json.dumps({"line": line}) + "\n" for line in lines))
    (folder / "sums.csv").write_text("id,text\n" + "".join(f"{i},{line}\n" for i, line in enumerate(lines)))
    tree = [(1, "1", 4, "nsubj"), (2, "and", 3, "cc"), (3, "2", 1, "conj"), (4, "make", 0, "root")]
    sentence = "".join(f"{i}\t{word}\t_\t_\t_\t_\t{head}\t{relation}\t_\t_\n" for i, word, head, relation in tree)
    (folder / "sums.conllu").write_text(f"{sentence}\n" * 60)
    for stride, name in enumerate(["train", "val", "test"], 1):
        (folder / f"tokens/{name}.bin").write_bytes(struct.pack("<200H", *(i * stride % 19 for i in range(200))))


def train_and_interrupt(command: Path, name: str) -> None:
    flags = f"{TINY} --vocab 20 --steps 1000000 --log-every 100 --probe-every 500 --checkpoint-every 500 --quiet"
    with subprocess.Popen([command, "train", *flags.split(), "--out", f"runs/{name}"], cwd=WORK) as process:
        while process.poll() is None and not (WORK / f"runs/{name}/checkpoints/step-000500.h5").exists():
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)


def record_run(command: Path, name: str) -> dict[str, object]:
    """What the release itself makes of a stored run."""
    folder = WORK / "runs" / name
    steps = max(int(file.stem.removeprefix("step-")) for file in folder.glob("checkpoints/*.h5")) + 8
    loss = json.loads(run(command, f"eval {folder} --json", WORK))["loss"]
    run(command, f"train --resume {folder} --steps {steps}", WORK)
    data = json.loads((folder / "config.json").read_text())["data"].removeprefix(f"{WORK}/")
    return {"data": data, "loss": loss, "resumed_step": steps, "resumed_loss": last_line(folder)["val_loss"]}


def record(prefix: Path, out: Path) -> None:
    command = prefix / "bin/headlight"
    out.mkdir()
    WORK.mkdir()
    write_data(WORK / "data")
    for name, flags in RUNS.items():
        run(command, f"train {flags} --out runs/{name}", WORK)
    train_and_interrupt(command, "interrupted")
    run(command, f"sweep {TINY} --vocab 20 {SHORT} --vary seed=1,2 --out runs/sweep", WORK)
    # Nothing reads a report back, and each is larger than all the rest.
    shutil.copytree(WORK, out, ignore=shutil.ignore_patterns("report.html"), dirs_exist_ok=True)

    runs = {name: record_run(command, name) for name in [*RUNS, "interrupted", "sweep/seed-1"]}
    (out / "runs.json").write_text(json.dumps(runs, indent=1) + "\n")
    (out / "command.json").write_text(json.dumps(observe(command, STEPS, WORK), indent=1) + "\n")
    shutil.rmtree(WORK)

    shutil.copytree(prefix / "share/doc/headlight/examples", out / "examples")
    record_headers(prefix / "include", out / "headers")
    subprocess.run(["clang-format", "-i", *out.glob("headers/**/*.cpp")], check=True)
    files = sorted(file for file in out.rglob("*") if file.is_file())
    sums = (f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.relative_to(out)}\n" for file in files)
    (out / "SHA256SUMS").write_text("".join(sums))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    record(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
