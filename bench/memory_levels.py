#!/usr/bin/env python3
"""Times compiled streaming kernels in L2, L3 and DRAM, and prints the error of the predictions.

They are predicted with the built-in model and with a fresh calibration, which uses other kernels.
Exits with 1 unless all calibrated predictions are within 25%.
"""

import argparse
import math
import os
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common.scoring import ROOT, cqa_json, run

PROGRAMS = ROOT / "bench" / "programs"
TOLERANCE = 0.25
BUILDS = {"vector": "-O3 -march=native -ffast-math", "scalar": "-O2 -fno-tree-vectorize"}


@dataclass(frozen=True)
class Kernel:
    name: str
    arrays: int
    element_bytes: int = 8
    stride: int = 1
    stores: bool = True
    guided: bool = False  # Its times were looked at while the model was designed.

    def iterations_in(self, loop: Any) -> float:
        """Source iterations in one iteration of a machine-code loop."""
        moved = loop["bytes_stored"] if self.stores else loop["bytes_loaded"] / self.arrays
        return float(moved / self.element_bytes)


KERNELS = [
    Kernel("triad", 3, guided=True),
    Kernel("schoenauer", 4, guided=True),
    Kernel("daxpy", 2, guided=True),
    Kernel("scale", 2, guided=True),
    Kernel("dot", 2, stores=False, guided=True),
    Kernel("stride16", 2, stride=16, guided=True),
    Kernel("stencil3", 2, guided=True),
    Kernel("polynomial", 2),
    Kernel("saxpby", 2, element_bytes=4, guided=True),
    Kernel("add", 3, element_bytes=4),
    Kernel("distance", 3, element_bytes=4, stores=False),
    Kernel("multiply_add", 4),
    Kernel("stencil5", 2, element_bytes=4, guided=True),
    Kernel("stride4", 2, stride=4),
    Kernel("stride24", 3, stride=24, guided=True),
    Kernel("quotient", 3),
    Kernel("stencil7", 2),
    Kernel("divergence", 4),
    Kernel("relax", 2, element_bytes=4),
    Kernel("negate", 1, guided=True),
    Kernel("fill", 1),
    Kernel("norm", 1, element_bytes=4, stores=False),
    Kernel("rotate", 2, element_bytes=16),
    Kernel("blend", 4, element_bytes=4),
    Kernel("stride12", 3, stride=12),
    Kernel("stride40", 2, stride=40),
]


@dataclass(frozen=True)
class Case:
    kernel: Kernel
    library: Path
    level: str


def compile_kernels(compiler: str, folder: Path) -> list[Path]:
    libraries = []
    for name, flags in BUILDS.items():
        code = folder / f"{name}.o"
        run(
            compiler,
            *flags.split(),
            "-fPIC",
            "-falign-loops=64",
            "-c",
            PROGRAMS / "stream_kernels.c",
            "-o",
            code,
        )
        libraries.append(folder / f"{name}.so")
        run(compiler, "-shared", code, "-o", libraries[-1])
    return libraries


def data_sizes(cqa: Path, library: Path, model: Path) -> dict[str, int]:
    """Well inside each level, and well outside the one before."""
    levels = cqa_json(cqa, library, "--all", "--model", model)["cores"][0]["bandwidths"]
    l2 = levels["L2"]["bytes_per_thread"]
    if "L3" not in levels:
        return {"L2": l2 // 2, "DRAM": 512 << 20}
    l3 = levels["L3"]["bytes_per_thread"]
    return {
        "L2": l2 // 2,
        "L3": min(int(1.5 * math.sqrt(l2 * l3)), 60 << 20),
        "DRAM": max(16 * l3, 512 << 20),
    }


def measure(
    timer: Path, cases: list[Case], sizes: dict[str, int], seconds: float
) -> tuple[float, list[float]]:
    """The clock, and each case's cycles for a source iteration."""
    words: list[object] = []
    for case in cases:
        kernel = case.kernel
        words += [
            case.library,
            kernel.name,
            kernel.arrays,
            kernel.element_bytes * kernel.stride,
            sizes[case.level],
        ]
    ghz, *cycles = map(float, run(timer, seconds, *words).split())
    return ghz, cycles


def predict(cqa: Path, cases: list[Case], *options: object) -> list[float]:
    reports = {
        library: cqa_json(cqa, library, "--all", *options) for library in {case.library for case in cases}
    }
    cycles = []
    for case in cases:
        loops = [loop for loop in reports[case.library]["loops"] if loop["function"] == case.kernel.name]
        main = max(loops, key=case.kernel.iterations_in)
        cycles.append(main["memory"][case.level]["cycles"] / case.kernel.iterations_in(main))
    return cycles


def print_table(
    cases: list[Case], levels: list[str], measured: list[float], errors: list[list[float]]
) -> None:
    print("Measured cycles for a source iteration, and the errors of the built-in and the calibrated model\n")
    print(" " * 26 + "".join(f"{level:>22}" for level in levels))
    for first in range(0, len(cases), len(levels)):
        kernel, build = cases[first].kernel, cases[first].library.stem
        cells = (
            f"{measured[n]:10.2f}" + "".join(f"{model[n]:+6.0%}" for model in errors)
            for n in range(first, first + len(levels))
        )
        print(f"{kernel.name:13}{build:7}{'guide' if kernel.guided else 'check':6}" + "".join(cells))
    print()


def score(errors: list[float]) -> str:
    close = sum(abs(error) <= TOLERANCE for error in errors)
    mean = statistics.mean(abs(error) for error in errors)
    return f"{close:3} of {len(errors)} within 25%, mean error {mean:5.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cqa", type=Path, default=ROOT / "build" / "cqa")
    parser.add_argument("--compiler", default="gcc")
    parser.add_argument("--seconds", type=float, default=60, help="for timing all kernels")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        libraries = compile_kernels(options.compiler, folder)
        timer, model = folder / "timer", folder / "model.toml"
        run("gcc", "-O2", PROGRAMS / "stream_timer.c", "-o", timer, "-ldl")
        print(run(options.cqa, "calibrate", "--forms", "memory", "-o", model), file=sys.stderr)
        sizes = data_sizes(options.cqa, libraries[0], model)
        cases = [
            Case(kernel, library, level) for kernel in KERNELS for library in libraries for level in sizes
        ]
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        ghz, measured = measure(timer, cases, sizes, options.seconds)
        predictions = [
            predict(options.cqa, cases, "--ghz", ghz),
            predict(options.cqa, cases, "--ghz", ghz, "--model", model),
        ]
    errors = [[cycles / truth - 1 for cycles, truth in zip(each, measured)] for each in predictions]

    print(
        f"{ghz:.2f} GHz; data of "
        + ", ".join(f"{size >> 10} KiB for {level}" for level, size in sizes.items())
    )
    print_table(cases, list(sizes), measured, errors)
    groups = {level: [case.level == level for case in cases] for level in sizes}
    groups["check"] = [not case.kernel.guided for case in cases]
    groups["all"] = [True] * len(cases)
    for title, members in groups.items():
        built_in, calibrated = ([error for error, is_in in zip(each, members) if is_in] for each in errors)
        print(f"{title:6} built in: {score(built_in)}   calibrated: {score(calibrated)}")
    if any(abs(error) > TOLERANCE for error in errors[1]):
        sys.exit(1)


if __name__ == "__main__":
    main()
