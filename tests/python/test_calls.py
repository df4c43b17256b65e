"""Options, progress, threads and signals."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import texkiln
from scenes import EXAMPLES, SQUARE

SLOW_BAKE = {"maps": "ao", "size": 2048, "rays": 512}  # Takes minutes.


def run_script(source):
    return subprocess.run([sys.executable, "-c", source], capture_output=True, text=True, timeout=60, check=False)


def test_docstrings_have_the_help_and_defaults_of_the_command(run_command):
    help_text = run_command("bake", "--help")
    for text in (
        "The dilation of islands in texels, to hide seams. Default: 16.",
        "The random seed of the ray samples.",
    ):
        assert text in help_text
        assert text in texkiln.bake_maps.__doc__
    assert "least_width (N)" in texkiln.unwrap_mesh.__doc__
    assert "--" not in texkiln.bake_maps.__doc__


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"sise": 4}, TypeError, "unexpected keyword argument 'sise'"),
        ({"output": "x.png"}, TypeError, "unexpected keyword argument 'output'"),
        ({"size": 0}, ValueError, "size"),
        ({"size": 1.5}, ValueError, "size 1.5: expected"),
        ({"size": object()}, TypeError, "size: expected"),
        ({"margin": -1}, ValueError, "margin must be 0 or more"),
        ({"maps": ["shiny"]}, ValueError, "shiny"),
        ({"maps": []}, ValueError, "maps: expected at least one"),
        ({"stitch": "no"}, TypeError, "stitch: expected True or False"),
        ({"curvature_radius": float("nan")}, ValueError, "curvature_radius nan"),
        ({"shader": "a\0b"}, ValueError, "shader: contains a null"),
        ({"high": np.zeros((2, 2))}, ValueError, "high: expected a model"),
        ({"progress": 1}, TypeError, "progress: expected a callable"),
    ],
)
def test_invalid_option_is_named(options, error, message):
    with pytest.raises(error, match=re.escape(message)):
        texkiln.bake_maps(*SQUARE, **options)


def test_missing_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"missing-.*\.obj"):
        texkiln.load_model(tmp_path / os.fsdecode(b"missing-\xff.obj"))


def test_progress_is_reported_on_the_calling_thread(rock):
    reports = []
    texkiln.bake_maps(
        rock, maps="ao", size=128, progress=lambda *report: reports.append((*report, threading.get_ident()))
    )
    stages, fractions, threads = zip(*reports, strict=True)
    assert set(threads) == {threading.get_ident()}
    assert all(isinstance(stage, str) and stage for stage in stages)
    assert fractions[-1] == max(fractions) == 1


def test_exception_in_progress_cancels(rock):
    def stop_bake(stage, fraction):
        raise StopIteration

    with pytest.raises(StopIteration):
        texkiln.bake_maps(rock, **SLOW_BAKE, progress=stop_bake)


def test_call_releases_the_gil_and_stops_on_sigint(rock):
    interrupt_times = []

    def interrupt():  # Runs only if the bake releases the GIL.
        interrupt_times.append(time.monotonic())
        os.kill(os.getpid(), signal.SIGINT)

    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores SIGINT.
    threading.Timer(0.3, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        texkiln.bake_maps(rock, **SLOW_BAKE)
    signal.signal(signal.SIGINT, previous_handler)
    assert time.monotonic() - interrupt_times[0] < 10
    assert texkiln.bake_maps(*SQUARE, maps="mask", size=1)["mask"].all()


def test_concurrent_calls_give_the_same_texels(rock):
    def bake(threads):
        return texkiln.bake_maps(rock, maps="normal", size=128, threads=threads)["normal"]

    with ThreadPoolExecutor(4) as pool:
        for image in pool.map(bake, [1, 2, 3, 0] * 3):
            assert_array_equal(image, bake(1))


def test_interpreter_exits_during_the_call_of_a_daemon_thread():
    result = run_script(f"""
import threading, texkiln
started = threading.Event()
options = dict({SLOW_BAKE}, progress=lambda stage, fraction: started.set())
threading.Thread(target=texkiln.bake_maps, args=["{EXAMPLES}/rock/rock.obj"], kwargs=options, daemon=True).start()
started.wait()
""")
    assert (result.returncode, result.stderr) == (0, "")


def test_forked_process_bakes():
    result = run_script(f"""
import os, sys, texkiln
def bake():
    return texkiln.bake_maps("{EXAMPLES}/rock/rock.obj", maps="ao", size=128, rays=4)["ao"].tobytes()
expected = bake()
if os.fork() == 0:
    sys.exit(bake() != expected)
sys.exit(os.wait()[1] != 0)
""")
    assert result.returncode == 0, result.stderr
