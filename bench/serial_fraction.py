#!/usr/bin/env python3
"""Prints the serial fraction of a command of texkiln: its critical path as a fraction of its work.

The command runs on one thread, so any idle machine will do. Needs the build of `cmake --workflow --preset test`.
"""

import argparse
import bisect
import collections
import json
import re
import subprocess
import tempfile
from pathlib import Path

PROGRAM = Path(__file__).resolve().parent.parent / "build/release/texkiln_critical_path"
SAMPLES_PER_MS = 4


def print_profile(samples_path: str, intervals: list[list[float]], function_count: int) -> None:
    """Prints the functions with the most samples inside `intervals`."""
    boundaries = [time for interval in sorted(intervals) for time in interval]
    samples = subprocess.check_output(["perf", "script", "-i", samples_path, "-F", "time,ip,sym"], text=True)
    counts = collections.Counter(
        function.replace("texkiln::", "").replace("(anonymous namespace)::", "")
        for seconds, function in re.findall(r"^ *([\d.]+): +\w+ (.*)", samples, re.MULTILINE)
        if bisect.bisect(boundaries, float(seconds)) % 2 == 1
    )
    for function, count in counts.most_common(function_count):
        print(f"{count / SAMPLES_PER_MS:8.1f} ms  {function}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", type=int, default=0, metavar="N", help="lists N functions on the path, by perf")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="the arguments of texkiln")
    arguments = parser.parse_args()
    with tempfile.NamedTemporaryFile() as samples:
        perf = ["perf", "record", "-qk", "mono", "-e", "cpu-clock", f"-F{1000 * SAMPLES_PER_MS}", "-o", samples.name]
        command = [*(perf if arguments.profile else []), str(PROGRAM), *arguments.command]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            parser.exit(1, result.stderr.rpartition('{"intervals"')[0] or result.stderr)
        cost = json.loads(result.stderr.splitlines()[-1])
        print(
            f"{1000 * cost['work']:.0f} ms of work, of which {100 * cost['span'] / cost['work']:.1f}% is serial; "
            f"up to {cost['work'] / cost['time_on_16_cores']:.1f} times as fast on 16 cores"
        )
        if arguments.profile:
            print_profile(samples.name, cost["intervals"], arguments.profile)


if __name__ == "__main__":
    main()
