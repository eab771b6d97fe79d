"""PyTorch's side of bench/ops.py. It answers each line on standard input with one line; tabs separate fields.

rows                              the names of the rows that have a twin
exemptions                        "ROW: reason" for those that need none
layouts ROW                       the layouts in which it is timed
load ROW SIZE LAYOUT [FOLDER]     draws inputs, writes them to the folder, and describes them to bench/ops.cpp
check FOLDER                      "same", or how FOLDER/output differs from the twin's
time SECONDS                      the median seconds of a pass, over about that long
"""

import statistics
import sys
import time
from pathlib import Path

import numpy as np
import torch
from ops_twins import EXEMPT, SIZES, Tensor, Twin, twins_at

TWINS = {name: twins_at(size) for name, size in SIZES.items()}
TOLERANCE = 1e-3  # of the largest value: this only has to tell one function from another


def layouts(twin: Twin) -> list[str]:
    return ["contiguous", *["transposed"] * twin.transposes, *(f"broadcast {name}" for name in twin.broadcasts)]


class Case:
    def __init__(self, twin: Twin, layout: str) -> None:
        torch.manual_seed(0)
        self.twin = twin
        self.inputs = twin.broadcasts.get(layout.removeprefix("broadcast "), twin.inputs)()
        self.transposed = None
        if layout == "transposed":
            self.transposed = next((i for i, x in enumerate(self.inputs) if x.is_floating_point()), 0)
            self.inputs[self.transposed] = self.inputs[self.transposed].mT.contiguous().mT
        self.output = twin.function(*self.inputs).detach()
        self.leaves = [x.requires_grad_() for x in self.inputs if x.is_floating_point()]

    def write_inputs(self, folder: Path) -> list[str]:
        def write(index: int, x: Tensor) -> str:
            (x.detach() if x.is_floating_point() else x.int()).contiguous().numpy().tofile(folder / str(index))
            layout = "transposed" if index == self.transposed else "contiguous"
            return " ".join(["f32" if x.is_floating_point() else "i32", layout, *map(str, x.shape)])

        return [write(index, x) for index, x in enumerate(self.inputs)]

    def check(self, folder: Path) -> str:
        theirs = torch.from_numpy(np.fromfile(folder / "output", np.float32))
        expected = self.output.float().flatten()
        if len(theirs) != len(expected):
            return f"{len(theirs)} values, where the twin has {len(expected)}"
        difference = float((theirs - expected).abs_().max())
        agrees = self.twin.is_random or difference <= TOLERANCE * float(expected.abs().max())
        return "same" if agrees else f"a difference of {difference}"

    def timed_pass(self) -> float:
        upstream = torch.full(self.output.shape, 0.5) if self.output.is_floating_point() else None
        start = time.perf_counter()
        output = self.twin.function(*self.inputs)
        if upstream is not None:
            output.backward(upstream)
        del output
        for leaf in self.leaves:
            leaf.grad = None
        return time.perf_counter() - start

    def median_seconds(self, duration: float) -> float:
        """The first pass only warms the caches and wakes the threads."""
        end = time.perf_counter() + duration
        self.timed_pass()
        times = [self.timed_pass()]
        while time.perf_counter() < end:
            times.append(self.timed_pass())
        return statistics.median_high(times)


def main() -> None:
    for line in sys.stdin:
        match line.rstrip("\n").split("\t"):
            case ["rows"]:
                answer = list(TWINS["toy"])
            case ["exemptions"]:
                answer = [f"{row}: {reason}" for row, reason in EXEMPT.items()]
            case ["layouts", row]:
                answer = layouts(TWINS["toy"][row])
            case ["load", row, size, layout, *folder]:
                loaded = Case(TWINS[size][row], layout)
                answer = loaded.write_inputs(Path(folder[0])) if folder else []
            case ["check", path]:
                answer = [loaded.check(Path(path))]
            case ["time", seconds]:
                answer = [str(loaded.median_seconds(float(seconds)))]
            case request:
                sys.exit(f"there is no request {request}")
        print("\t".join(answer), flush=True)


if __name__ == "__main__":
    main()
