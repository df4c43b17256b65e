#!/usr/bin/env python3
"""Runs piglit's GLSL tests through `texkiln draw`, and prints the table of docs/draw.md.

Fails if any test gives a wrong image, if under 95% pass, or if one is refused without naming a feature.
"""

import argparse
import collections
import itertools
import json
import os
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BATCH_SIZE = 100
NAMED_CAUSE = re.compile("not supported|too large|No function definition")
# These expect one of several results that GLSL allows; docs/draw.md has the reasons.
KNOWN_DIFFERENCES = re.compile(r"/fs-underflow-(mul|pow)-compare-zero\.shader_test")


def download_tests(directory):
    """Extracts the scripts from Debian's package, which would take 2 GB if installed."""
    directory.mkdir(parents=True)
    subprocess.run(["apt-get", "download", "-qq", "piglit"], cwd=directory, check=True)
    package = next(directory.glob("*.deb"))
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE) as archive:
        command = ["tar", "-x", "--strip-components=5", "--wildcards", "*/spec/glsl-*.shader_test"]
        subprocess.run(command, stdin=archive.stdout, cwd=directory, check=True)
    package.unlink()


def is_selected(path):
    """Selects tests that probe one vertex and one fragment stage, without 64-bit types, images or buffers."""
    text = re.sub(r"/\*.*?\*/|//[^\n]*|^#[ \t][^\n]*", "", path.read_text(errors="replace"), flags=re.S | re.M)
    return (
        re.search(r"^[ \t]*(relative )?probe", text, re.M)
        and not re.search(r"^\[(geometry|tessellation|compute)", text, re.M)
        and not re.search(r"\b(double|dvec\d|dmat\w+|u?int64_t|[iu]64vec\d|[iu]?image\dD|buffer)\b", text)
    )


def draw_files(arguments, paths):
    command = [arguments.texkiln, "draw", "--json", "--threads", "1", "--backend", arguments.backend, *paths]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode in (0, 1, 2) and "files" in json.loads(result.stdout):
        return json.loads(result.stdout)["files"]
    if len(paths) > 1:
        return draw_files(arguments, paths[: len(paths) // 2]) + draw_files(arguments, paths[len(paths) // 2 :])
    outcome = "refused" if result.returncode == 2 else "fail"
    return [{"path": str(paths[0]), "result": outcome, "error": result.stderr, "failures": [result.stderr]}]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texkiln", default=ROOT / "build/release/texkiln")
    parser.add_argument("--piglit", type=Path, default=ROOT / "build/piglit", help="downloaded if it does not exist")
    parser.add_argument("--sample", type=int, help="run only this many tests, always the same ones")
    parser.add_argument("--backend", default="cpu")
    arguments = parser.parse_args()
    if not arguments.piglit.exists():
        download_tests(arguments.piglit)
    candidates = sorted(arguments.piglit.glob("*tests/spec/glsl-*/**/*.shader_test"))
    random.Random(1).shuffle(candidates)
    paths = list(itertools.islice(filter(is_selected, candidates), arguments.sample))
    batches = [paths[start : start + BATCH_SIZE] for start in range(0, len(paths), BATCH_SIZE)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(itertools.chain.from_iterable(pool.map(lambda batch: draw_files(arguments, batch), batches)))

    counts = collections.defaultdict(collections.Counter)
    for result in results:
        if result["result"] == "refused" and not NAMED_CAUSE.search(result["error"]):
            result["result"] = "fail"
        elif result["result"] == "fail" and KNOWN_DIFFERENCES.search(result["path"]):
            result["result"] = "differ"
        if result["result"] != "pass":
            print(result["result"], (result["error"] or result["failures"][0]).strip(), file=sys.stderr)
        for row in (re.search(r"/spec/(glsl-[^/]+)", result["path"])[1], "total"):
            counts[row][result["result"]] += 1
    print("| directory | pass | refused | differ | wrong |\n|---|---|---|---|---|")
    for row, count in sorted(counts.items()):
        print(f"| {row} | {count['pass']} | {count['refused']} | {count['differ']} | {count['fail']} |")
    return 0 if results and counts["total"]["fail"] == 0 and counts["total"]["pass"] >= 0.95 * len(results) else 1


sys.exit(main())
