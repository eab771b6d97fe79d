#!/usr/bin/env python3
"""Time a training step of layers that are written from public ops, in alternating rounds.

A step is forward, backward and AdamW. Five layers are timed beside the fastest PyTorch. With --before, three
layers of plain ops are also timed beside the same source on an older Headlight. Both sides must first give the
same loss and gradients from the same weights.
Exit status is 1 when they do not, when a ratio is below its target, or when peak memory has grown.
"""

import argparse
import json
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from compare import BUILDS, OWN_ENV, PEER_ENV, measure, peer_python

SOURCES = Path(__file__).resolve().with_suffix("")
SIZES = {
    "toy": {"batch": 32, "context": 64, "width": 64, "heads": 4},
    "large": {"batch": 8, "context": 256, "width": 256, "heads": 4},
}
LAYERS = [
    "mixture_of_experts",
    "gated_linear_attention",
    "sigmoid_attention",
    "short_convolution",
    "sparse_autoencoder",
]
PLAIN_LAYERS = ["masked_attention", "recurrent_attention", "norm_and_mlp"]
TARGET_OVER_PYTORCH = 1.5
TARGET_OVER_BEFORE = 1.3
TOLERANCE = 1e-4  # of a tensor's largest magnitude
MEMORY_NOISE_MB = 1

Result = dict[str, float]
Worker = Callable[..., Result]


@contextmanager
def torch_worker(python: str) -> Iterator[Worker]:
    """A process that imports PyTorch once. It is stopped between its turns, since its idle threads spin."""
    command = [python, str(SOURCES / "torch_worker.py")]
    with subprocess.Popen(command, env=PEER_ENV, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(**request: object) -> Result:
            assert process.stdin and process.stdout
            process.send_signal(signal.SIGCONT)
            print(json.dumps(request), file=process.stdin, flush=True)
            answer: Result = json.loads(process.stdout.readline() or sys.exit(f"{python} ended without an answer"))
            process.send_signal(signal.SIGSTOP)
            return answer

        try:
            ask()  # waits for the import
            yield ask
        finally:
            process.kill()


def build_against(build: Path, program: Path) -> None:
    """Compiles the plain layers against the libraries in another version's build folder."""
    folders = ("nn", "optim", "autograd")
    # The OpenBLAS that it was configured with, since the system's default may be another build.
    (blas,) = re.findall(r"openblas_openblas:FILEPATH=(.*)", (build / "CMakeCache.txt").read_text())
    packages = subprocess.check_output(["pkg-config", "--libs", "libhwy", "fmt"], text=True).split()
    command = [os.environ.get("CXX", "c++"), "-std=c++20", "-O2", "-fopenmp", "-o", str(program)]
    command += [f"-I{build}/include/{folder}" for folder in folders]
    command += [str(SOURCES / "main.cpp"), str(SOURCES / "plain_layers.cpp")]
    command += [f"{build}/{folder}/libheadlight_{folder}.a" for folder in folders]
    subprocess.run([*command, blas, f"-Wl,-rpath,{Path(blas).parent}", *packages], check=True)


@dataclass
class Case:
    layer: str
    size: str
    seconds: float
    rounds: int

    def run(self, program: Path) -> Result:
        return measure([*self._command(program), str(self.seconds)], OWN_ENV)

    def save_first_step(self, program: Path, file: Path) -> str:
        measure([*self._command(program), "0", str(file)], OWN_ENV)
        return str(file)

    def _command(self, program: Path) -> list[str]:
        return [str(program), self.layer, *map(str, SIZES[self.size].values())]

    def race(self, ours: Callable[[], Result], theirs: Callable[[], Result]) -> tuple[float, Result, Result]:
        """The round whose ratio is the median."""
        rounds = [(ours(), theirs()) for _ in range(self.rounds)]
        ratios = [other["step_ms"] / own["step_ms"] for own, other in rounds]
        ratio = statistics.median_low(ratios)
        return ratio, *rounds[ratios.index(ratio)]

    def report(self, figures: str, ratio: float, target: float, error: float, memory_grew: bool = False) -> bool:
        faults = {"OTHER RESULTS": not error <= TOLERANCE, "TOO SLOW": ratio < target, "MORE MEMORY": memory_grew}
        found = "".join(f"  {fault}" for fault, is_there in faults.items() if is_there)
        print(
            f"{self.layer}, {self.size}: {ratio:.2f}x (target {target}); {figures}; error {error:.0e}{found}",
            flush=True,
        )
        return not found


def beats_pytorch(case: Case, program: Path, workers: dict[str, Worker], folder: Path) -> bool:
    file = case.save_first_step(program, folder / "ours")
    request = {"layer": case.layer, "file": file, "heads": SIZES[case.size]["heads"], "seconds": case.seconds}
    peers = {name: partial(worker, **request) for name, worker in workers.items()}
    fastest = min(peers, key=lambda name: peers[name]()["step_ms"])
    ratio, ours, theirs = case.race(partial(case.run, program), peers[fastest])
    figures = f"{ours['step_ms']:.2f} ms, PyTorch ({fastest}) {theirs['step_ms']:.2f} ms"
    return case.report(figures, ratio, TARGET_OVER_PYTORCH, theirs["error"])


def beats_before(case: Case, program: Path, old_program: Path, worker: Worker, folder: Path) -> bool:
    files = [case.save_first_step(program, folder / "ours"), case.save_first_step(old_program, folder / "old")]
    error = worker(compare=files)["error"]
    ratio, new, old = case.race(partial(case.run, program), partial(case.run, old_program))
    figures = ", before ".join(f"{side['step_ms']:.2f} ms and {side['peak_rss_mb']:.0f} MB" for side in (new, old))
    memory_grew = new["peak_rss_mb"] > old["peak_rss_mb"] + MEMORY_NOISE_MB
    return case.report(figures, ratio, TARGET_OVER_BEFORE, error, memory_grew)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with the targets bench_layers and bench_plain_layers")
    parser.add_argument("layers", nargs="*", help=f"default: all of {', '.join(LAYERS + PLAIN_LAYERS)}")
    parser.add_argument("--before", type=Path, help="the build folder of an older version, such as a9b3eda")
    parser.add_argument("--size", choices=SIZES, action="append", help="default: both")
    parser.add_argument("--python", action="append", help="one that has PyTorch; default: the two of compare.py")
    parser.add_argument("--threads", default=str(len(os.sched_getaffinity(0))))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.3, help="of each turn")
    args = parser.parse_args()
    known = LAYERS + (PLAIN_LAYERS if args.before else [])
    args.layers = args.layers or known
    if unknown := [layer for layer in args.layers if layer not in known]:
        parser.error(f"{unknown[0]} is not one of {', '.join(known)}; the plain layers need --before")
    return args


def main() -> int:
    args = parse_arguments()
    for env in (OWN_ENV, PEER_ENV):
        env["OMP_NUM_THREADS"] = args.threads
    pythons = {path: path for path in args.python} if args.python else {name: peer_python(name) for name in BUILDS}
    cases = [Case(layer, size, args.seconds, args.rounds) for layer in args.layers for size in args.size or SIZES]

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        old_program = folder / "bench_plain_layers"
        if any(case.layer in PLAIN_LAYERS for case in cases):
            build_against(args.before.resolve(), old_program)
        workers = {name: stack.enter_context(torch_worker(python)) for name, python in pythons.items()}
        any_worker = next(iter(workers.values()))
        passed = [
            beats_pytorch(case, args.build / "bench/bench_layers", workers, folder)
            if case.layer in LAYERS
            else beats_before(case, args.build / "bench/bench_plain_layers", old_program, any_worker, folder)
            for case in cases
        ]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
