#!/usr/bin/env python3
"""Runs the workloads on runnext, Go and Boost.Fiber in turn, and reports them beside their targets.

Each run is a process of its own, and every side must print the same check value. The exit status is 1
if one does not, or fails; a missed target is only reported.
"""

import argparse
import itertools
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import report
from results import FIBER, GO, LINKAGES, MEAN, fill_in_means, read_targets

PROGRAMS = {"static": "bench_static", "shared": "bench_shared", GO: "bench_go", FIBER: "bench_fiber"}
HOW_TO_INSTALL = {
    GO: "install Go 1.26 from https://go.dev/dl/ or conda-forge (go-nocgo)",
    FIBER: "install it with `apt-get install libboost-fiber-dev g++`",
}
RESULT_LINE = re.compile(r"\S+ (?P<value>[-\d.]+) (?P<unit>\S+) check=(?P<check>-?\d+)\n")
TIMEOUT_SECONDS = 300


class Failure(Exception):
    """A run that gave no trustworthy figure."""


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help="workloads or sections of targets.csv (default: all)")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build",
                        help="the CMake build directory, with the target bench_programs built")
    parser.add_argument("--runs", type=int, default=5, help="runs of each side (default: 5)")
    parser.add_argument("--procs", type=int, choices=(1, 2), help="only this GOMAXPROCS")
    parser.add_argument("--scale", type=float, default=1, help="factor on each size, such as 0.1 or 10")
    parser.add_argument("--linkage", choices=LINKAGES, help="only this build of the library")
    parser.add_argument("--no-peers", action="store_true", help="run neither Go nor Boost.Fiber")
    parser.add_argument("--prefix", type=shlex.split, default=[], metavar="COMMAND",
                        help="start each run under this command, such as 'taskset -c 2,3'")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="also write the tables here")
    parser.add_argument("--svg", type=Path, metavar="FILE", help="write a chart of the ratios here")
    arguments = parser.parse_args()
    if arguments.runs < 1 or arguments.scale <= 0:
        parser.error("--runs and --scale must be positive")
    return arguments


def find_sides(build, linkages, peers):
    """Returns {side: (program, {workload: its usual size, where the program tells})}."""
    sides = {}
    for side in (*peers, *linkages):
        program = build.resolve() / "bench" / PROGRAMS[side]
        if program.exists():
            listing = subprocess.run([program], check=True, text=True, stdout=subprocess.PIPE).stdout
            sides[side] = program, dict(line.partition(" ")[::2] for line in listing.splitlines())
        elif side in peers:
            print(f"{side} is left out: {HOW_TO_INSTALL[side]}, then run CMake again.", file=sys.stderr)
        else:
            sys.exit(f"{program} is missing: run `cmake --build {build} --target bench_programs`.")
    return sides


def run_once(command, result):
    environment = {**os.environ, **result.environment, "GOMAXPROCS": str(result.procs)}
    try:
        with tempfile.TemporaryDirectory() as scratch:
            output = subprocess.run(command, env=environment, cwd=scratch, check=True, text=True,
                                    stdout=subprocess.PIPE, timeout=TIMEOUT_SECONDS).stdout
    except subprocess.SubprocessError as error:
        raise Failure(error) from error
    line = RESULT_LINE.fullmatch(output)
    if not line:
        raise Failure(f"{shlex.join(command)} printed {output!r}")
    return float(line["value"]), line["unit"], int(line["check"])


def measure(result, sides, linkages, arguments):
    usual_size = int(sides[linkages[0]][1][result.workload])
    size = max(1, min(round(usual_size * arguments.scale), result.largest))
    commands = {}
    for side, (program, workloads) in sides.items():
        workload = result.go_workload if side == GO else result.workload
        if workload in workloads and (side != FIBER or (result.procs == 1 and not result.environment)):
            commands[side] = [*arguments.prefix, str(program), workload, str(size)]
    outcomes = {}
    # A run can inherit cold memory from the one before, so the sides take every order.
    for order in itertools.islice(itertools.cycle(itertools.permutations(commands)), arguments.runs):
        for side in order:
            value, result.unit, check = run_once(commands[side], result)
            result.samples[side].append(value)
            outcomes[f"check={check} in {result.unit}"] = side
    if len(outcomes) > 1:
        raise Failure("the runs disagree: " + ", ".join(f"{side} {what}" for what, side in outcomes.items()))
    if GO in commands:
        result.ratios = {linkage: result.median(GO) / result.median(linkage) for linkage in linkages}


def choose(targets, arguments):
    known = {word for result in targets for word in (result.section, result.workload)}
    for name in set(arguments.names) - known:
        sys.exit(f"{name} is neither a section nor a workload of targets.csv: {', '.join(sorted(known))}")
    return [result for result in targets
            if result.name != MEAN and arguments.procs in (None, result.procs)
            and (not arguments.names or {result.section, result.workload} & set(arguments.names))]


def main():
    arguments = parse_arguments()
    linkages = [arguments.linkage] if arguments.linkage else LINKAGES
    targets = read_targets()
    chosen = choose(targets, arguments)
    sides = find_sides(arguments.build, linkages, () if arguments.no_peers else (GO, FIBER))
    measured = []
    for result in chosen:
        try:
            if result.workload not in sides[linkages[0]][1]:
                raise Failure("there is no such workload in bench/c")
            measure(result, sides, linkages, arguments)
            measured.append(result)
            outcome = ", ".join(f"{side} {report.figure(result.median(side))}" for side in result.samples)
        except Failure as failure:
            outcome = f"FAILED: {failure}"
        print(f"{result.name}, GOMAXPROCS={result.procs}: {outcome}", file=sys.stderr)

    results = fill_in_means(measured, targets)
    tables = report.markdown(results, linkages)
    print("\n" + tables, end="")
    if arguments.markdown:
        arguments.markdown.write_text(tables, encoding="utf-8")
    if arguments.svg:
        arguments.svg.write_text(report.chart(results, linkages[0]), encoding="utf-8")
    return 0 if len(measured) == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
