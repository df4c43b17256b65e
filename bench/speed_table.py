#!/usr/bin/python3
"""Times texkiln beside its peers, each pair in turn, and prints the table of docs/performance.md.

Needs the build of `cmake --workflow --preset test`, and Debian's python3-numpy, blender and assimp-testmodels.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

BENCH = Path(__file__).resolve().parent
EXAMPLES = BENCH.parent / "examples"
BUILD = BENCH.parent / "build/release"
CACHE = BENCH.parent / "build/speed_table"
DEBIAN_MODELS = Path("/usr/share/assimp/models")
REAL_MODELS = ("Collada/duck.dae", "OBJ/WusonOBJ.obj", "glTF2/2CylinderEngine-glTF-Binary/2CylinderEngine.glb")
TEXTURE = EXAMPLES / "rock/rock_normal.png"
CENTER_ONLY = ("--coverage", "center", "--margin", 0)
ONE_PAGE = ("--split", "none", "--outside", "clip", "--overlap", "last")
DAYLIGHT = ("--sun=-3,2.2,1", "--sky", 1)

Measure = Callable[[], float]


def run_command(*command: object) -> str:
    environment = os.environ | {"LIBGL_ALWAYS_SOFTWARE": "1"}
    return subprocess.check_output(list(map(str, command)), env=environment, text=True)


def time_command(*command: object) -> float:
    start = time.perf_counter()
    run_command(*command)
    return 1000 * (time.perf_counter() - start)


def make_shape(shape: str, triangle_count: int) -> Path:
    path = CACHE / f"{shape}_{triangle_count}.obj"
    if not path.exists():
        partial = path.with_suffix(".partial")
        with partial.open("w") as file:
            subprocess.run([BENCH / "make_shape.sh", shape, str(triangle_count)], stdout=file, check=True)
        partial.rename(path)
    return path


def make_cycles_command(*arguments: object) -> list[object]:
    script = BENCH / "baselines/cycles_bake.py"
    return ["blender", "-b", "--factory-startup", "--python-exit-code", 1, "-P", script, "--", *arguments]


class Table:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments

    def run_texkiln(self, *arguments: object, simd: str = "auto", command: Path | None = None) -> Any:
        return json.loads(run_command(command or self.arguments.texkiln, *arguments, "--simd", simd, "--json", "-q"))

    def print_row(self, title: str, peer: str, theirs: Measure, ours: Callable[[str], float], rounds: int = 0) -> None:
        """Keeps each side's least time, in milliseconds."""
        measures = [theirs, *(lambda simd=simd: ours(simd) for simd in self.arguments.simd)]
        times = np.min([[measure() for measure in measures] for _ in range(rounds or self.arguments.rounds)], axis=0)
        cells = " | ".join(f"{value:,.1f} | {times[0] / value:.2f}" for value in times[1:])
        print(f"| {title} | {peer} | {times[0]:,.1f} | {cells} |", flush=True)

    def compare_with_llvmpipe(
        self, title: str, model: Path, shader: Path, options: Sequence[object], size: int, passes: int = 0, uv: int = 0
    ) -> None:
        expanded = CACHE / "expanded.frag"
        source = shader.read_text()
        expanded.write_text(re.sub(r'#include "(.*)"', lambda match: (shader.parent / match[1]).read_text(), source))
        run_count = 1 if passes else 5
        filled_counts = []

        def time_baseline() -> float:
            command = (BUILD / "bench/texkiln_gl_bake", model, uv, expanded, TEXTURE, size, passes, run_count)
            report = json.loads(run_command(*command))
            filled_counts.append(report["filled_texels"])
            return float(report["best_ms"])

        def time_bake(simd: str) -> float:
            arguments = ("bench", model, "--uv", uv, "--size", size, "--runs", 5, *ONE_PAGE, *options)
            report = self.run_texkiln(*arguments, simd=simd)
            if not passes and not math.isclose(report["covered_texels"], filled_counts[-1], rel_tol=0.01):
                sys.exit(f"{title}: texkiln covered {report['covered_texels']} texels, llvmpipe {filled_counts[-1]}")
            return float(report["cpu"]["best_ms"])

        self.print_row(title, "llvmpipe", time_baseline, time_bake)

    def time_normals(self) -> None:
        shader, options = BENCH / "baselines/world_normal.frag", ("--map", "world-normal", *CENTER_ONLY)
        title = "`world-normal`, 4096², `center`"
        for count in (5_000, 130_000, 2_000_000):
            self.compare_with_llvmpipe(f"{title}, knot of {count:,}", make_shape("knot", count), shader, options, 4096)
        for name in REAL_MODELS:
            model = CACHE / f"{Path(name).stem}.glb"
            unwrap = ("--unwrap", "--map", "ao", "--rays", 1, "--size", 1024, "--export", model)
            uv = self.run_texkiln("bake", DEBIAN_MODELS / name, *unwrap)["outputs"][0]["uv"]
            self.compare_with_llvmpipe(f"{title}, {model.stem}", model, shader, options, 4096, uv=uv)
        for model in self.arguments.model:
            self.compare_with_llvmpipe(f"{title}, {model.stem}", model, shader, options, 4096)

    def time_margin(self) -> None:
        shader, model = BENCH / "baselines/world_normal.frag", make_shape("knot", 130_000)
        title = "`world-normal`, 4096², `conservative`, margin 16, knot of 130,000"
        self.compare_with_llvmpipe(title, model, shader, ("--map", "world-normal", "--margin", 16), 4096, passes=16)

    def time_shaders(self) -> None:
        for shader in (EXAMPLES / "marble.frag", EXAMPLES / "rock/rock.frag", *self.arguments.shader):
            source = shader.read_text()
            samplers = [name for names in re.findall(r"sampler2D (.*);", source) for name in names.split(", ")]
            first_output = re.findall(r"^out \w+ (\w+)", source, re.MULTILINE)[0]
            options = ["--shader", shader, "--map", first_output, *CENTER_ONLY]
            options += [f"--texture={name}={TEXTURE}" for name in samplers]
            for count in (5_000, 130_000):
                title = f"{shader.name}, 2048², knot of {count:,}"
                self.compare_with_llvmpipe(title, make_shape("knot", count), shader, options, 2048)

    def time_draw(self) -> None:
        for simd in self.arguments.simd:
            options = (f"--benchmark_filter={simd}", "--benchmark_format=json")
            result = json.loads(run_command(BUILD / "bench/texkiln_draw_bench", *options))["benchmarks"][0]
            figures = f"{result['cpu_ms']:.1f} | {result['ratio']:.2f}"
            cells = " | ".join(figures if column == simd else "|" for column in self.arguments.simd)
            print(f"| `draw`, skinned, 1080p | llvmpipe | {result['opengl_ms']:.1f} | {cells} |", flush=True)

    def time_occlusion(self) -> None:
        """The noise is the difference between two seeds. Loading and writing are left out."""
        model, output = make_shape("knot", 130_000), CACHE / "ao.npy"

        def bake_with_cycles(samples: int, seed: int = 0) -> float:
            log = run_command(*make_cycles_command(model, "AO", 512, samples, seed, 0, output))
            return float(re.findall(r"bake_ms=(.*)", log)[0])

        def bake_with_texkiln(rays: int, seed: int = 0, simd: str = "auto") -> float:
            options = ("--rays", rays, "--seed", seed, "--distance", "inf", "--no-denoise", "--no-stitch", *CENTER_ONLY)
            arguments = ("bake", model, "--map", "ao", "--size", 512, "--depth", "float", "--background=-1,-1,-1,0")
            report = self.run_texkiln(*arguments, *options, "-o", output, simd=simd)
            return float(report["total_ms"] - report["stages_ms"]["load"] - report["stages_ms"]["write"])

        def bake_image(bake: Callable[[int, int], float], count: int, seed: int) -> Any:
            bake(count, seed)
            return np.load(output).reshape(512, 512)

        is_covered = bake_image(bake_with_texkiln, 1, 0) >= 0

        def measure_noise(bake: Callable[[int, int], float], count: int) -> float:
            difference = bake_image(bake, count, 0) - bake_image(bake, count, 1)
            return float(np.sqrt(np.mean(difference[is_covered] ** 2) / 2))

        their_noise = measure_noise(bake_with_cycles, 64)
        their_mean = np.load(output)[is_covered].mean()
        rays = next(count for count in range(32, 257, 2) if measure_noise(bake_with_texkiln, count) <= their_noise)
        if abs((our_mean := np.load(output).reshape(512, 512)[is_covered].mean()) - their_mean) > 0.01:
            sys.exit(f"the mean occlusion differs: texkiln {our_mean}, Cycles {their_mean}")
        title = f"`ao`, 512², knot of 130,000: {rays} rays for the {100 * their_noise:.2f}% noise of 64 samples"
        self.print_row(title, "Cycles", lambda: bake_with_cycles(64), lambda simd: bake_with_texkiln(rays, 0, simd), 2)

    def time_whole_command(self) -> None:
        model, output = make_shape("knot", 130_000), CACHE / "normal.png"
        bake = (self.arguments.texkiln, "bake", model, "--map", "world-normal", "--size", 4096, "-o", output)
        self.print_row(
            "a whole command, `world-normal` to a PNG of 4096², knot of 130,000",
            "Blender",
            lambda: time_command(*make_cycles_command(model, "NORMAL", 4096, 1, 0, 16, output)),
            lambda simd: min(time_command(*bake, "--simd", simd, "-q") for _ in range(3)),
            1,
        )

    def time_foliage(self) -> None:
        run_command(sys.executable, BENCH / "make_foliage.py", CACHE)

        def time_light(model: Path, simd: str = "auto") -> float:
            options = ("--map", "light", "--unwrap", "--size", 256, "--rays", 64, "--no-denoise", *DAYLIGHT)
            report = self.run_texkiln("bake", model, *options, "-o", CACHE / "light.exr", simd=simd)
            stages = report["stages_ms"]
            return float(1e5 * (stages["prepare"] + stages["shade"]) / report["covered_texels"])

        self.print_row(
            "`light`, 64 rays, per 100,000 texels of alpha-tested foliage",
            "the hall",
            lambda: time_light(EXAMPLES / "hall/hall.obj"),
            lambda simd: time_light(CACHE / "foliage.gltf", simd),
        )

    def time_stages(self) -> None:
        """These have no peer, and are compared with the command of --before."""
        knot, large_knot = make_shape("knot", 130_000), make_shape("knot", 2_000_000)
        normals = ("--map", "world-normal", "--size")
        rows = (
            ("10M triangles from OBJ to the first texel", ("load", "plan", "prepare", "bin"), "png",
             (make_shape("specks", 10_000_000), *normals, 2048)),
            ("unwrapping 2M triangles", ("unwrap",), "png", (large_knot, "--unwrap", *normals, 2048)),
            ("the BVH of 2M triangles", ("prepare",), "png", (large_knot, "--map", "ao", "--rays", 1, "--size", 64)),
            ("writing a PNG of 4096²", ("write",), "png", (knot, *normals, 4096)),
            ("writing a float EXR of 4096²", ("write",), "exr", (knot, "--map", "position", "--size", 4096)),
        )  # fmt: skip
        for row in rows:
            self.time_stage(*row)

    def time_stage(self, title: str, stages: Sequence[str], extension: str, options: Sequence[object]) -> None:
        def measure_stages(simd: str, command: Path | None = None) -> float:
            output = CACHE / f"stage.{extension}"
            report = self.run_texkiln("bake", *options, "-o", output, simd=simd, command=command)
            return float(sum(report["stages_ms"][stage] for stage in stages))

        before = self.arguments.before
        peer = run_command(before, "--version").split("\n")[0] if before else "none"
        self.print_row(title, peer, lambda: measure_stages("auto", before) if before else math.nan, measure_stages, 2)


def main() -> None:
    parts = ["normals", "margin", "shaders", "draw", "occlusion", "whole_command", "foliage", "stages"]
    has_avx512 = "avx512bw" in Path("/proc/cpuinfo").read_text()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--simd", nargs="+", default=["avx2", "avx512"] if has_avx512 else ["avx2"])
    parser.add_argument("--model", nargs="+", type=Path, default=[], help="further models, with normals and UVs")
    parser.add_argument("--shader", nargs="+", type=Path, default=[], help="further fragment shaders")
    parser.add_argument("--rounds", type=int, default=3, help="how often each pair is timed")
    parser.add_argument("--texkiln", type=Path, default=BUILD / "texkiln")
    parser.add_argument("--before", type=Path, help="the command of an earlier version, for the rows without a peer")
    arguments = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    print("| work | peer | its ms |" + "".join(f" {simd} ms | ratio |" for simd in arguments.simd))
    print("|---" * (3 + 2 * len(arguments.simd)) + "|")
    table = Table(arguments)
    for part in arguments.only:
        getattr(table, f"time_{part}")()


if __name__ == "__main__":
    main()
