#!/usr/bin/env python3
"""Writes foliage.gltf: a broadleaf tree of alpha-tested leaf cards above a ground plane, in metres."""

import argparse
import json
import math
import random
import struct
import zlib
from dataclasses import dataclass, field
from pathlib import Path

Vector = tuple[float, float, float]

TEXTURE_SIZE = 512
BRANCH_DEPTH = 4
CHILDREN_PER_BRANCH = 3
BRANCH_SIDE_COUNT = 6
CARDS_PER_TWIG = 50
CARD_SIZE = 0.4
GROUND_SIZE = 12.0
GL_FLOAT = 5126


@dataclass
class Mesh:
    """Unindexed triangles."""

    positions: list[Vector] = field(default_factory=list)
    uvs: list[tuple[float, float]] = field(default_factory=list)

    def add_quad(self, corners: list[Vector]) -> None:
        for index in (0, 1, 2, 0, 2, 3):
            self.positions.append(corners[index])
            self.uvs.append(((0, 1), (1, 1), (1, 0), (0, 0))[index])


def add_scaled(origin: Vector, direction: Vector, scale: float) -> Vector:
    return (origin[0] + scale * direction[0], origin[1] + scale * direction[1], origin[2] + scale * direction[2])


def normalize_vector(vector: Vector) -> Vector:
    return add_scaled((0, 0, 0), vector, 1 / math.hypot(*vector))


def compute_unit_normal(a: Vector, b: Vector) -> Vector:
    return normalize_vector((a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]))


def sample_direction(rng: random.Random) -> Vector:
    return normalize_vector((rng.gauss(0, 1), rng.gauss(0, 1), rng.gauss(0, 1)))


def add_leaf_card(leaves: Mesh, rng: random.Random, base: Vector, twig_axis: Vector) -> None:
    axis = normalize_vector(add_scaled(sample_direction(rng), twig_axis, 0.5))
    # Leaves tend to face upwards.
    side = compute_unit_normal(axis, add_scaled(sample_direction(rng), (0, 1, 0), 1))
    size = CARD_SIZE * rng.uniform(0.75, 1.25)
    left, right = add_scaled(base, side, -size / 2), add_scaled(base, side, size / 2)
    leaves.add_quad([left, right, add_scaled(right, axis, size), add_scaled(left, axis, size)])


def add_branch(bark: Mesh, leaves: Mesh, rng: random.Random, start: Vector, axis: Vector, depth: int) -> None:
    length, radius = 2 * 0.75**depth, 0.18 * 0.55**depth
    end = add_scaled(start, axis, length)
    tangent = compute_unit_normal(axis, sample_direction(rng))
    bitangent = compute_unit_normal(axis, tangent)

    def get_ring_point(center: Vector, ring_radius: float, turns: float) -> Vector:
        point = add_scaled(center, tangent, ring_radius * math.cos(math.tau * turns))
        return add_scaled(point, bitangent, ring_radius * math.sin(math.tau * turns))

    for side in range(BRANCH_SIDE_COUNT):
        turns = [side / BRANCH_SIDE_COUNT, (side + 1) % BRANCH_SIDE_COUNT / BRANCH_SIDE_COUNT]
        bottom = [get_ring_point(start, radius, turn) for turn in turns]
        bark.add_quad(bottom + [get_ring_point(end, 0.6 * radius, turn) for turn in reversed(turns)])
    if depth == BRANCH_DEPTH:
        for _ in range(CARDS_PER_TWIG):
            on_twig = add_scaled(start, axis, length * rng.random())
            add_leaf_card(leaves, rng, add_scaled(on_twig, sample_direction(rng), 0.4 * rng.random()), axis)
        return
    for child in range(CHILDREN_PER_BRANCH):
        tilted = get_ring_point(axis, rng.uniform(0.5, 1), (child + 0.3 * rng.random()) / CHILDREN_PER_BRANCH)
        add_branch(bark, leaves, rng, end, normalize_vector(tilted), depth + 1)


def compute_sprig_distance(u: float, v: float) -> float:
    """Returns an approximate signed distance to a stem with seven leaves, negative inside. `v` is 0 at the base."""
    distance = max(abs(u - 0.5) - 0.006, v - 0.65)
    for base, angle in ((0.1, 1.15), (0.32, 1.0), (0.53, 0.85), (0.62, 0.0)):
        x, y = abs(u - 0.5), v - base
        along = (x * math.sin(angle) + y * math.cos(angle)) / 0.37
        across = x * math.cos(angle) - y * math.sin(angle)
        if 0 < along < 1:
            distance = min(distance, abs(across) - 0.085 * math.sin(math.pi * along**0.85))
    return distance


def encode_leaf_texture() -> bytes:
    rows = bytearray()
    for y in range(TEXTURE_SIZE):
        rows.append(0)  # No PNG filter.
        for x in range(TEXTURE_SIZE):
            distance = TEXTURE_SIZE * compute_sprig_distance((x + 0.5) / TEXTURE_SIZE, 1 - (y + 0.5) / TEXTURE_SIZE)
            shade = round(min(max(-distance, 0), 40))
            rows += bytes((60 + shade, 110 + shade, 40, round(255 * min(max(0.5 - distance, 0), 1))))
    header = struct.pack(">IIBBBBB", TEXTURE_SIZE, TEXTURE_SIZE, 8, 6, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def write_gltf(output_directory: Path, meshes: dict[str, Mesh], materials: list[dict[str, object]]) -> None:
    """Writes one node for each of `meshes`, with the material of the same index."""
    buffer = bytearray()
    views: list[dict[str, int]] = []
    accessors: list[dict[str, object]] = []
    for mesh in meshes.values():
        for values in (mesh.positions, mesh.uvs):
            data = b"".join(struct.pack(f"<{len(value)}f", *value) for value in values)
            columns = list(zip(*struct.iter_unpack(f"<{len(values[0])}f", data), strict=True))
            accessors.append(
                {
                    "bufferView": len(views),
                    "componentType": GL_FLOAT,
                    "count": len(values),
                    "type": f"VEC{len(columns)}",
                    "min": [min(column) for column in columns],
                    "max": [max(column) for column in columns],
                }
            )
            views.append({"buffer": 0, "byteOffset": len(buffer), "byteLength": len(data)})
            buffer += data
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": list(range(len(meshes)))}],
        "nodes": [{"name": name, "mesh": index} for index, name in enumerate(meshes)],
        "meshes": [
            {"primitives": [{"attributes": {"POSITION": 2 * index, "TEXCOORD_0": 2 * index + 1}, "material": index}]}
            for index in range(len(meshes))
        ],
        "materials": materials,
        "textures": [{"source": 0}],
        "images": [{"uri": "leaves.png"}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"uri": "foliage.bin", "byteLength": len(buffer)}],
    }
    (output_directory / "foliage.bin").write_bytes(buffer)
    (output_directory / "foliage.gltf").write_text(json.dumps(document))


def make_diffuse_material(name: str, **base_color: object) -> dict[str, object]:
    return {"name": name, "pbrMetallicRoughness": {"metallicFactor": 0, **base_color}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    output_directory: Path = parser.parse_args().output_directory
    output_directory.mkdir(parents=True, exist_ok=True)
    ground, bark, leaves = Mesh(), Mesh(), Mesh()
    half = GROUND_SIZE / 2
    ground.add_quad([(-half, 0, half), (half, 0, half), (half, 0, -half), (-half, 0, -half)])
    add_branch(bark, leaves, random.Random(1), (0, 0, 0), (0, 1, 0), 0)
    materials = [
        make_diffuse_material("ground", baseColorFactor=[0.25, 0.22, 0.15, 1]),
        make_diffuse_material("bark", baseColorFactor=[0.2, 0.13, 0.08, 1]),
        make_diffuse_material("leaves", baseColorTexture={"index": 0}) | {"alphaMode": "MASK", "doubleSided": True},
    ]
    write_gltf(output_directory, {"ground": ground, "bark": bark, "leaves": leaves}, materials)
    (output_directory / "leaves.png").write_bytes(encode_leaf_texture())


if __name__ == "__main__":
    main()
