"""Bakes object-space normals, or occlusion without a distance limit, with Blender Cycles. Prints the bake's time.

usage: blender -b --factory-startup -P cycles_bake.py -- MODEL.obj NORMAL|AO SIZE SAMPLES SEED MARGIN OUTPUT

OUTPUT is a PNG file, or a .npy file of the first channel with the top row first.
"""

import sys
import time

import bpy
import numpy


def bake_map(model: str, kind: str, size: int, samples: int, seed: int, margin: int, output: str) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.wm.obj_import(filepath=model, forward_axis="Y", up_axis="Z")
    is_array = output.endswith(".npy")
    image = bpy.data.images.new("target", size, size, float_buffer=is_array, is_data=True)
    material = bpy.data.materials.new("target")
    material.use_nodes = True
    nodes = material.node_tree.nodes
    nodes.active = nodes.new("ShaderNodeTexImage")
    nodes.active.image = image
    scene = bpy.context.scene
    for item in scene.objects:
        item.data.materials.clear()
        item.data.materials.append(material)
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.seed = samples, seed
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    scene.world = bpy.data.worlds.new("world")
    scene.world.light_settings.distance = 1e6

    start = time.perf_counter()
    bpy.ops.object.bake(type=kind, normal_space="OBJECT", margin=margin, margin_type="EXTEND")
    print(f"bake_ms={1000 * (time.perf_counter() - start)}")
    if is_array:
        numpy.save(output, numpy.array(image.pixels).reshape(size, size, 4)[::-1, :, 0])
    else:
        image.filepath_raw, image.file_format = output, "PNG"
        image.save()


model_path, map_kind, *numbers, output_path = sys.argv[sys.argv.index("--") + 1 :]
image_size, sample_count, random_seed, margin_texels = map(int, numbers)
bake_map(model_path, map_kind, image_size, sample_count, random_seed, margin_texels, output_path)
