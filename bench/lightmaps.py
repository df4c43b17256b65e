#!/usr/bin/python3
"""Compares `--map light` with Open Image Denoise, and with Blender Cycles followed by it.

usage: bench/lightmaps.py denoise|speed MODEL [LIGHT OPTION...] [--size N] [--keep DIRECTORY]

denoise: the error of both denoisers on the same noisy image.
speed: the time of both whole commands at equal error, and how well their converged images agree.

Needs python3-numpy, python3-openimageio, blender, and Open Image Denoise 2, whose library OIDN may name. TEXKILN names
the command. Light options are --sky, --sun and --point, with all their numbers.
Exits with 1 if a figure misses its goal.
"""

import argparse
import ctypes
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO as oiio

BENCH_DIRECTORY = Path(__file__).resolve().parent
TEXKILN = os.environ.get("TEXKILN", str(BENCH_DIRECTORY / "../build/release/texkiln"))
REFERENCE_RAYS, REFERENCE_SAMPLES = 768, 384
MIN_SPEEDUP, MAX_DISAGREEMENT = 20, 0.01
Pixels = np.ndarray[Any, Any]


def time_command(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run([str(argument) for argument in arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def read_pixels(path: Path) -> Pixels:
    return np.asarray(oiio.ImageInput.open(str(path)).read_image("float"))[..., :3]


def run_oidn(path: Path) -> float:
    """Denoises the image in place. Returns the seconds without reading and writing it."""
    pixels = np.ascontiguousarray(np.nan_to_num(read_pixels(path)), np.float32)
    start = time.perf_counter()
    oidn = ctypes.CDLL(os.environ.get("OIDN", "libOpenImageDenoise.so.2"))
    oidn.oidnNewDevice.restype = oidn.oidnNewFilter.restype = ctypes.c_void_p
    cpu_type, float3_format = 1, 3
    device = ctypes.c_void_p(oidn.oidnNewDevice(cpu_type))
    oidn.oidnCommitDevice(device)
    denoiser = ctypes.c_void_p(oidn.oidnNewFilter(device, b"RTLightmap"))
    layout = [ctypes.c_size_t(value) for value in (pixels.shape[1], pixels.shape[0], 0, 0, 0)]
    for name in (b"color", b"output"):
        oidn.oidnSetSharedFilterImage(denoiser, name, ctypes.c_void_p(pixels.ctypes.data), float3_format, *layout)
    oidn.oidnCommitFilter(denoiser)
    oidn.oidnExecuteFilter(denoiser)
    seconds = time.perf_counter() - start
    if oidn.oidnGetDeviceError(device, None) != 0:
        raise RuntimeError("Open Image Denoise failed")
    oiio.ImageBuf(pixels).write(str(path))
    return seconds


class Comparison:
    def __init__(self, model: Path, lights: list[str], size: int, directory: Path) -> None:
        self.lights, self.size, self.directory = lights, size, directory
        # Both bakers get one file with the same UVs.
        self.model = directory / "unwrapped.glb"
        if not self.model.exists():
            options = ("--unwrap", "--size", size, "--map", "ao", "--rays", 8, "--quiet")
            time_command(TEXKILN, "bake", model, *options, "--export", self.model)
        self.uv_set = max(k for k in range(4) if f'"TEXCOORD_{k}"'.encode() in self.model.read_bytes())
        mask = directory / "mask.exr"
        self.run_texkiln(
            mask, "--rays", 16, "--bounces", 0, "--coverage", "center", "--margin", 0, "--background=-1,-1,-1,1"
        )
        self.references = self.load_references("texkiln", self.bake_reference)
        brightness = sum(reference.sum(-1) for reference in self.references)
        self.mask = read_pixels(mask)[..., 0] >= 0
        self.mask &= brightness <= np.percentile(brightness[self.mask], 99)

    def run_texkiln(self, output: Path, *options: object) -> float:
        settings = (
            "--map",
            "light",
            "--size",
            self.size,
            "--uv",
            self.uv_set,
            "--simd",
            "avx2",
            "--no-stitch",
            "--quiet",
        )
        return time_command(TEXKILN, "bake", self.model, *settings, *self.lights, *options, "-o", output)

    def run_cycles(self, output: Path, samples: int, seed: int) -> float:
        blender = (
            "blender",
            "-b",
            "--factory-startup",
            "--python-exit-code",
            1,
            "-P",
            BENCH_DIRECTORY / "cycles_lightmap.py",
        )
        return time_command(*blender, "--", self.model, output, self.size, samples, seed, *self.lights)

    def bake_reference(self, output: Path, seed: int) -> float:
        return self.run_texkiln(output, "--rays", REFERENCE_RAYS, "--bounces", 64, "--seed", seed)

    def load_references(self, name: str, bake: Callable[[Path, int], float]) -> list[Pixels]:
        paths = [self.directory / f"{name}_{seed}.exr" for seed in (1, 2)]
        for seed, path in enumerate(paths, 1):
            if not path.exists():
                bake(path, seed)
        return [read_pixels(path) for path in paths]

    def measure_error(self, path: Path, references: list[Pixels]) -> float:
        """The RMS error over the mean. The noise of two independent references cancels in the product."""
        image, first, second = (pixels[self.mask] for pixels in (read_pixels(path), *references))
        # Cycles leaves a few texels NaN.
        return float(np.sqrt(np.nanmean((image - first) * (image - second))) / np.nanmean(first))

    def compare_denoisers(self) -> bool:
        output, is_met, previous_error = self.directory / "light.exr", True, np.inf
        for rays in (16, 64, 256):
            self.run_texkiln(output, "--rays", rays)
            noisy_error = self.measure_error(output, self.references)
            run_oidn(output)
            oidn_error = self.measure_error(output, self.references)
            self.run_texkiln(output, "--rays", rays, "--denoise")
            error = self.measure_error(output, self.references)
            bias = (
                read_pixels(output)[self.mask].mean() / np.mean([pixels[self.mask] for pixels in self.references]) - 1
            )
            print(
                f"{rays:3} rays: noisy {noisy_error:.2%}, texkiln {error:.2%} (bias {bias:+.2%}), OIDN {oidn_error:.2%}"
            )
            is_met &= error <= oidn_error and error < previous_error
            previous_error = error
        return is_met

    def compare_speed(self) -> bool:
        cycles_references = self.load_references(
            "cycles", lambda path, seed: self.run_cycles(path, REFERENCE_SAMPLES, seed)
        )
        images = np.array([np.mean(pair, 0).sum(-1) for pair in (self.references, cycles_references)])
        # Noise is skewed, and so would shift a median of single texels. Blocks of 8x8 average it out.
        blocks = np.where(self.mask & np.isfinite(images[1]), images, 0).reshape(2, self.size // 8, 8, -1, 8)
        ours, theirs = blocks.sum((2, 4))
        is_lit = ours > ours.mean() / 10
        disagreement = np.median(theirs[is_lit] / ours[is_lit]) - 1
        print(f"converged, Cycles differs by {disagreement:+.2%} in the median lit block,", end=" ")
        print(f"and by {theirs.mean() / ours.mean() - 1:+.2%} in the mean")
        output = self.directory / "light.exr"
        seconds = self.run_texkiln(output)
        error = self.measure_error(output, self.references)
        print(f"texkiln, by default: {seconds:.2f} s, error {error:.2%}")
        min_speedup = 0.0  # From the slowest run of the peer that is still worse.
        for samples in (64, 128, 256, 512, 1024, 2048):
            peer_seconds = self.run_cycles(output, samples, 0) + run_oidn(output)
            peer_error = self.measure_error(output, cycles_references)
            print(f"Cycles and OIDN, {samples} samples: {peer_seconds:.2f} s, error {peer_error:.2%}", flush=True)
            if peer_error <= error:
                print(f"less than {peer_seconds / seconds:.1f} times as fast")
                break
            min_speedup = peer_seconds / seconds
            if min_speedup >= MIN_SPEEDUP:
                break
        print(f"more than {min_speedup:.1f} times as fast")
        return bool(min_speedup >= MIN_SPEEDUP and abs(disagreement) <= MAX_DISAGREEMENT)


def run_comparison() -> bool:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("part", choices=("denoise", "speed"))
    parser.add_argument("model", type=Path)
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--keep", type=Path, help="keeps the images there, and reuses the converged ones")
    arguments, lights = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as temporary:
        directory = arguments.keep or Path(temporary)
        directory.mkdir(parents=True, exist_ok=True)
        comparison = Comparison(arguments.model, lights, arguments.size, directory.resolve())
        return comparison.compare_denoisers() if arguments.part == "denoise" else comparison.compare_speed()


if __name__ == "__main__":
    sys.exit(0 if run_comparison() else 1)
