"""Bakes a lightmap with Blender Cycles, under the light that texkiln would use.

usage: blender -b --factory-startup -P cycles_lightmap.py -- MODEL.glb OUT.exr SIZE SAMPLES SEED [LIGHT OPTION...]

The last UV set is baked. Materials become Lambertian, as texkiln takes dielectrics to be.
"""

import argparse
import math
import sys
from typing import Any

import bpy
import mathutils
import numpy

DEFAULT_ALBEDO = 0.5


def parse_numbers(text: str) -> list[float]:
    return [float(word) for word in text.split(",")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    for name, kind in (("model", str), ("output", str), ("size", int), ("samples", int), ("seed", int)):
        parser.add_argument(name, type=kind)
    parser.add_argument("--sky", type=parse_numbers, default=[0.0])
    parser.add_argument("--sun", type=parse_numbers, action="append", default=[], help="X,Y,Z,LUX")
    parser.add_argument("--point", type=parse_numbers, action="append", default=[], help="X,Y,Z,CANDELA")
    return parser.parse_args(sys.argv[sys.argv.index("--") + 1 :])


def import_as_one_object(path: str) -> Any:
    """Cycles would synchronize the scene again for each object that it bakes."""
    vars(numpy)["bool"] = bool  # Blender 3.4's importer predates NumPy 1.24.
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=path)
    bpy.ops.object.select_all(action="DESELECT")
    for item in bpy.context.scene.objects:
        if item.type == "MESH":
            item.data = item.data.copy()
            item.data.uv_layers[-1].name = "lightmap"
            item.select_set(True)
            bpy.context.view_layer.objects.active = item
    bpy.ops.object.transform_apply()
    bpy.ops.object.join()
    return bpy.context.view_layer.objects.active


def prepare_materials(mesh: Any, image: Any) -> None:
    for material in mesh.materials:
        nodes, links = material.node_tree.nodes, material.node_tree.links
        principled = next(node for node in nodes if node.type == "BSDF_PRINCIPLED")
        diffuse, emission, total = map(
            nodes.new, ("ShaderNodeBsdfDiffuse", "ShaderNodeEmission", "ShaderNodeAddShader")
        )
        for source, target in (("Base Color", diffuse), ("Emission", emission)):
            target.inputs["Color"].default_value = principled.inputs[source].default_value
            for link in principled.inputs[source].links:
                links.new(link.from_socket, target.inputs["Color"])
        if principled.inputs["Metallic"].default_value == 1:  # glTF's default material.
            diffuse.inputs["Color"].default_value = [DEFAULT_ALBEDO] * 3 + [1]
        emission.inputs["Strength"].default_value = principled.inputs["Emission Strength"].default_value
        links.new(diffuse.outputs[0], total.inputs[0])
        links.new(emission.outputs[0], total.inputs[1])
        links.new(total.outputs[0], next(node for node in nodes if node.type == "OUTPUT_MATERIAL").inputs[0])
        nodes.active = nodes.new("ShaderNodeTexImage")
        nodes.active.image = image


def add_light(kind: str, numbers: list[float]) -> None:
    x, y, z, intensity = numbers
    light = bpy.data.lights.new(kind, kind)
    item = bpy.data.objects.new(kind, light)
    item.location = mathutils.Vector((x, -z, y))
    if kind == "SUN":
        light.energy, light.angle = intensity, 0
        item.rotation_euler = item.location.to_track_quat("Z", "Y").to_euler()
    else:
        light.energy, light.shadow_soft_size = 4 * math.pi * intensity, 0
    bpy.context.scene.collection.objects.link(item)


def bake_lightmap(arguments: argparse.Namespace) -> None:
    mesh = import_as_one_object(arguments.model).data
    mesh.uv_layers.active = mesh.uv_layers["lightmap"]
    image = bpy.data.images.new("light", arguments.size, arguments.size, float_buffer=True, is_data=True)
    prepare_materials(mesh, image)
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    cycles = scene.cycles
    cycles.samples, cycles.seed = arguments.samples, arguments.seed
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    cycles.max_bounces = cycles.diffuse_bounces = 12
    cycles.sample_clamp_indirect = cycles.light_sampling_threshold = 0
    scene.world = bpy.data.worlds.new("sky")
    scene.world.color = (arguments.sky * 3)[:3]
    for kind, lights in (("SUN", arguments.sun), ("POINT", arguments.point)):
        for numbers in lights:
            add_light(kind, numbers)
    bpy.ops.object.bake(type="DIFFUSE", pass_filter={"DIRECT", "INDIRECT"}, margin=16, margin_type="EXTEND")
    image.filepath_raw, image.file_format = arguments.output, "OPEN_EXR"
    image.save()


bake_lightmap(parse_arguments())
