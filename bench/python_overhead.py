"""Times what Python adds: to a whole run, to a training loop written by hand, and to start-up.

    PYTHONPATH=build/python python3 bench/python_overhead.py build [train | loop | import] [--repeats N]

The two sides take turns, each in a process of its own. A ratio is the median of the rounds' ratios. It exits
with 1 if a ratio is over its target, or if the two sides do not compute the same bits.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

TRAIN = """
import sys, time
import headlight as hl

start = time.perf_counter()
hl.train("induction", out=sys.argv[1], steps=int(sys.argv[2]), overwrite=True, quiet=True)
print(time.perf_counter() - start)
"""

SAME_WEIGHTS = """
import sys
import headlight as hl

def bits(folder):
    return {name: each.numpy().tobytes() for name, each in hl.load(folder).state_dict().items()}

print(bits(sys.argv[1]) == bits(sys.argv[2]))
"""

# The twin of toy_loop.cpp.
LOOP = """
import sys, time
import headlight as hl

task = hl.Task.from_preset("induction", vocab=64, context=64)
model = hl.nn.Transformer(hl.nn.Config(vocab=64, context=64, layers=2, d_model=64, heads=4), seed=0)
groups = hl.optim.decay_matrices_only(model.parameters())
optimizer = hl.optim.AdamW(groups, lr=3e-3, betas=(0.9, 0.98))
schedule = hl.optim.Schedule(warmup_steps=50)

start = time.perf_counter()
for step in range(int(sys.argv[1])):
    batch = task.batch(0, step, 32)
    with hl.Tape() as tape:
        loss = hl.cross_entropy(model(batch.tokens), batch.targets)
        tape.backward(loss)
    optimizer.step(lr_factor=schedule.factor(step), max_norm=1)
    optimizer.zero_grad()
    last_loss = loss.item()
print(time.perf_counter() - start, last_loss)
"""

IMPORT = "import time; start = time.perf_counter(); import {}; print(time.perf_counter() - start)"


def output(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


def python(code: str, *arguments: object) -> str:
    return output(sys.executable, "-c", code, *arguments)


def cpu_seconds_on_one_core(*commands: list[object]) -> list[float]:
    """They share the core, and so any drift in its speed. Whole processes count, with Python's start."""
    everywhere = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(everywhere)})
    children = [subprocess.Popen(list(map(str, each)), stdout=subprocess.DEVNULL) for each in commands]
    os.sched_setaffinity(0, everywhere)
    ends = [os.wait4(child.pid, 0) for child in children]
    if any(status != 0 for _, status, _ in ends):
        sys.exit("a run failed")
    return [usage.ru_utime + usage.ru_stime for _, _, usage in ends]


def compare(sides: dict[str, Callable[[], float]], repeats: int, target: float) -> bool:
    """Whether the first side's seconds are at most `target` times the second's."""
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    for turn in range(repeats):
        for name in reversed(sides) if turn % 2 else sides:
            seconds[name].append(sides[name]())
    for name, times in seconds.items():
        print(f"  {name:18} {median(times):7.3f} s")
    ratios: list[float] = [ours / theirs for ours, theirs in zip(*seconds.values(), strict=True)]
    print(f"  {'ratio':18} {median(ratios):7.3f}   ({min(ratios):.2f} to {max(ratios):.2f}; the target is {target})")
    return median(ratios) <= target


def train(build: Path, steps: int, repeats: int) -> bool:
    print(f"A run of {steps} steps, as a call and as the command's process:")
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "python"), Path(scratch, "command")

        def command() -> float:
            start = time.perf_counter()
            output(build / "headlight", "train", "--out", theirs, "--steps", steps, "--overwrite", "--quiet")
            return time.perf_counter() - start

        sides = {"hl.train": lambda: float(python(TRAIN, ours, steps)), "headlight train": command}
        fast = compare(sides, repeats, 1.05)
        ours_cpu, theirs_cpu = cpu_seconds_on_one_core(
            [sys.executable, "-c", TRAIN, ours, steps],
            [build / "headlight", "train", "--out", theirs, "--steps", steps, "--overwrite", "--quiet"],
        )
        print(f"  At once on one core, the ratio of the whole processes' CPU times is {ours_cpu / theirs_cpu:.3f}.")
        same = python(SAME_WEIGHTS, ours, theirs).strip() == "True"
    print("  The weights are the same, bit for bit." if same else "  The weights DIFFER.")
    return fast and same


def loop(build: Path, steps: int, repeats: int) -> bool:
    print(f"A loop of {steps} steps, written by hand:")
    losses: set[float] = set()

    def seconds_in(printed: str) -> float:
        seconds, loss = map(float, printed.split())
        losses.add(loss)
        return seconds

    sides = {
        "Python": lambda: seconds_in(python(LOOP, steps)),
        "C++": lambda: seconds_in(output(build / "bench" / "bench_toy_loop", steps)),
    }
    fast = compare(sides, repeats, 1.15)
    print("  The last losses are the same, bit for bit." if len(losses) == 1 else f"  The losses DIFFER: {losses}")
    return fast and len(losses) == 1


def start_up(repeats: int) -> bool:
    print("Importing, in a new interpreter:")
    python("import headlight")  # writes its bytecode, as pip has done for NumPy
    sides = {
        "headlight": lambda: float(python(IMPORT.format("headlight"))),
        "numpy": lambda: float(python(IMPORT.format("numpy"))),
    }
    return compare(sides, 5 * repeats, 2)  # the rounds are short and noisy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path, help="the folder with headlight and bench/bench_toy_loop")
    parser.add_argument("job", nargs="?", choices=["train", "loop", "import"])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--steps", type=int, default=1000)
    given = parser.parse_args()
    jobs: dict[str, Callable[[], bool]] = {
        "train": lambda: train(given.build.absolute(), given.steps, given.repeats),
        "loop": lambda: loop(given.build.absolute(), given.steps, given.repeats),
        "import": lambda: start_up(given.repeats),
    }
    passed = [job() for name, job in jobs.items() if given.job in (name, None)]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
