"""Times `import texkiln`, and calls from Python beside the same calls from C++.

usage: python_calls.py build/release/bench/texkiln_library_calls MODEL [RUNS]

MODEL needs UVs without overlaps. The two sides alternate, and each figure is the median of RUNS, by default 21.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import texkiln

IMPORT_SCRIPT = """import numpy, time
cpu, wall = time.thread_time(), time.perf_counter()
import texkiln
print(time.thread_time() - cpu, time.perf_counter() - wall)"""


def list_calls(model: texkiln.Model) -> dict[str, Callable[[], object]]:
    mesh = (model.positions, model.indices, model.uvs)
    cameras = [{"orbit": (90 * k, 20)} for k in range(4)]
    return {
        "bake-tiny": lambda: texkiln.bake_maps(*mesh, maps=["position", "world-normal"], size=16),
        "bake": lambda: texkiln.bake_maps(*mesh, maps=["position", "world-normal"], size=2048),
        "bake-ao": lambda: texkiln.bake_maps(*mesh, maps=["ao"], size=256),
        "unwrap": lambda: texkiln.unwrap_mesh(model.positions, model.indices),
        "render": lambda: texkiln.render_views(model, cameras, maps="basecolor"),
    }


def time_call(call: Callable[[], object]) -> list[float]:
    cpu, wall = time.process_time(), time.perf_counter()
    call()
    return [time.process_time() - cpu, time.perf_counter() - wall]


def compute_median_ms(samples: list[list[float]]) -> list[float]:
    return [1000 * statistics.median(column) for column in zip(*samples, strict=True)]


def run_benchmark(program: str, path: str, run_count: str = "21") -> None:
    outputs = [subprocess.check_output([sys.executable, "-c", IMPORT_SCRIPT]) for _ in range(5)]
    cpu, wall = compute_median_ms([list(map(float, output.split())) for output in outputs])
    print(f"import texkiln after NumPy: {cpu:.1f} ms of CPU, {wall:.1f} ms")
    print(f"{'ms':10} {'C++ CPU':>9} {'Python':>9} {'more':>7} {'C++ wall':>10} {'Python':>9} {'more':>7}")
    with subprocess.Popen([program, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        for name, call in list_calls(texkiln.load_model(path)).items():
            native, bound = [], []
            for _ in range(int(run_count)):
                print(name, file=server.stdin, flush=True)
                native.append(list(map(float, server.stdout.readline().split())))
                bound.append(time_call(call))
            pairs = zip(compute_median_ms(native), compute_median_ms(bound), strict=True)
            print(f"{name:10}", "  ".join(f"{a:9.2f} {b:9.2f} {b / a - 1:+7.1%}" for a, b in pairs))


if __name__ == "__main__":
    run_benchmark(*sys.argv[1:])
