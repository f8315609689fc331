"""cqa's time against that of the tools which do a part of its work."""

import functools
import json
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common.costs import Cost, measure
from common.speed_figures import Bench, Figure, ceph, ceph_without_debug_file, lowest_costs, openblas, times

ROOT = Path(__file__).resolve().parents[2]
CORE = "neoverse-v2" if platform.machine() == "aarch64" else "znver3"


def loops_of(*command: str | Path) -> list[dict[str, Any]]:
    output = subprocess.run([*command, "--format", "json"], capture_output=True, check=True).stdout
    loops: list[dict[str, Any]] = json.loads(output)["loops"]
    return loops


@functools.cache
def objdump_cost() -> Cost:
    return measure("objdump", "-d", openblas())


def listing(bench: Bench) -> Iterator[Figure]:
    runs: dict[str, list[str]] = {
        "list": [],
        "list as JSON": ["--format", "json"],
        "report one loop": ["--loop", "1000"],
    }
    costs = lowest_costs(3, [[bench.cqa, openblas(), *flags] for flags in runs.values()])
    for name, cost in zip(runs, costs):
        yield from times(f"OpenBLAS: {name} / objdump -d", cost, objdump_cost(), 0.1)


def all_loops(bench: Bench) -> Iterator[Figure]:
    """On two threads whatever the machine, so that having many cores cannot hide slow code."""
    cost, peer = measure(bench.cqa, openblas(), "--all", "--jobs", "2"), objdump_cost()
    yield Figure("OpenBLAS: --all on 2 threads / objdump -d, wall s", cost.wall_seconds, peer.wall_seconds, 1)
    yield Figure("OpenBLAS: --all on 2 threads / objdump -d, CPU s", cost.cpu_seconds, peer.cpu_seconds, 2)
    yield Figure("OpenBLAS: --all, peak MB / 1 GB", cost.megabytes, 1000, 1)


def small_program(bench: Bench) -> Iterator[Figure]:
    """cqa starts from the linked program; llvm-mca gets the loop's instructions alone."""
    program, fragment = bench.scratch / "demo", bench.scratch / "loop.s"
    flags = ["-O3", "-g", "-fopenmp", "-lm"]
    subprocess.run(["gcc", ROOT / "examples" / "demo.c", *flags, "-o", program], check=True)
    loop = loops_of(bench.cqa, program, "--function", "^dot$", "--detail")[0]
    fragment.write_text("".join(f"{line['text']}\n" for line in loop["assembly"]))
    cost, mca = lowest_costs(
        30,
        [
            [bench.cqa, program, "--loop", loop["header"], "--uarch", CORE],
            ["llvm-mca-22", f"-mcpu={CORE}", fragment],
        ],
    )
    yield from times("demo: one loop / llvm-mca", cost, mca, 1)


def debug_file_of(program: Path) -> Path:
    notes = subprocess.run(["readelf", "-n", program], capture_output=True, text=True, check=True).stdout
    build_id = re.findall(r"Build ID: (\w+)", notes)[0]
    path = Path(f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    if not path.exists():
        sys.exit(f"{path} does not exist; install librados2-dbg")
    return path


def large_debug_data(bench: Bench) -> Iterator[Figure]:
    """Ceph's 278 MB of DWARF, as Debian compresses it and as a compiler would leave it."""
    program, stripped, plain = ceph(), ceph_without_debug_file(bench), bench.scratch / "plain"
    packed = debug_file_of(program)
    unpacked = plain / packed.relative_to("/usr/lib/debug")
    unpacked.parent.mkdir(parents=True)
    subprocess.run(["objcopy", "--decompress-debug-sections", packed, unpacked], check=True)

    inlined = [
        loop["header"]
        for loop in loops_of(bench.cqa, program, "--debug-dir", plain)
        if loop["source"] and loop["source"]["inlined_at"]
    ]
    # Units differ in size, so loops are taken from all over the file, and the one that fares worst counts.
    for name, debug_file, count, rounds in (("compressed", packed, 2, 1), ("plain", unpacked, 6, 2)):
        # Unless it is told where to look, llvm-symbolizer reads the installed debug file in any case.
        symbolize = [
            "llvm-symbolizer-22",
            "--no-debuginfod",
            f"--debug-file-directory={debug_file.parents[2]}",
        ]
        figures = []
        for header in inlined[len(inlined) // count // 2 :: len(inlined) // count]:
            cost, bare, symbolizer = lowest_costs(
                rounds,
                [
                    [bench.cqa, program, "--loop", header, "--debug-dir", debug_file.parents[2]],
                    [bench.cqa, stripped, "--loop", header],
                    [*symbolize, f"--obj={debug_file}", header],
                ],
            )
            both = Cost(
                bare.cpu_seconds + symbolizer.cpu_seconds,
                bare.wall_seconds + symbolizer.wall_seconds,
                0,
            )
            figures.append(list(times(f"{name} / (stripped + llvm-symbolizer)", cost, both, 1.5)))
        for by_loop in zip(*figures):
            yield max(by_loop, key=Figure.ratio)
