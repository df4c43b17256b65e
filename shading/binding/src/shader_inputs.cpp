#include "shader_inputs.h"

#include <bit>

#include "binding/corner_inputs.h"
#include "runtime/channel_math.h"

namespace texkiln {
namespace {

Channels compute_texture_uv(ShadingBatch& batch, const MaterialTexture& texture, Derivative derivative) {
  const TextureRef ref = texture.get_texture(batch.get_material()).value_or(TextureUse{}).ref;
  const Channels uv = batch.interpolate_uv(ref.uv_set, derivative);
  if (ref.transform == UvTransform{}) return uv;
  const auto apply_row = [&](const std::array<float, 3>& row) {
    const float* const linear_term =
        compute_sum(batch, scale_and_offset(batch, uv[0], row[0]), scale_and_offset(batch, uv[1], row[1]));
    return derivative == Derivative::kNone ? scale_and_offset(batch, linear_term, 1, row[2]) : linear_term;
  };
  return {apply_row(ref.transform.u), apply_row(ref.transform.v)};
}

Channels compute_attribute_channels(ShadingBatch& batch, const Attribute& attribute, Derivative derivative) {
  const SceneCache& scene_cache = batch.scene_cache;
  switch (attribute.kind) {
    case Attribute::kPosition: return batch.compute_world_position(derivative);
    case Attribute::kNormal: return batch.interpolate_normal(derivative);
    case Attribute::kTangent: return batch.interpolate_tangent(attribute.index, derivative);
    case Attribute::kUv: return batch.interpolate_uv(attribute.index, derivative);
    case Attribute::kObjectPosition:
      return batch.interpolate_attribute(scene_cache.shared.object_positions, derivative);
    case Attribute::kObjectNormal: return batch.interpolate_attribute(scene_cache.shared.object_normals, derivative);
    case Attribute::kTextureUv: return compute_texture_uv(batch, get_material_textures()[attribute.index], derivative);
    case Attribute::kBitangent:
    case Attribute::kVarying:
    case Attribute::kTraced: return {};  // BoundShader runs the map.
    case Attribute::kVertexColor: break;
  }
  if (derivative == Derivative::kNone) return batch.interpolate_color();
  return scene_cache.scene.mesh.colors.empty() ? Channels{}
                                               : batch.interpolate_attribute(scene_cache.scene.mesh.colors, derivative);
}

}  // namespace

void prepare_inputs(const ResolvedBindings& bindings, SceneCache& scene_cache) {
  SceneCache::SharedData& shared = scene_cache.shared;
  if (bindings.reads_attribute(Attribute::kObjectPosition) && shared.object_positions.empty())
    shared.object_positions = compute_object_positions(scene_cache.scene);
  if (bindings.reads_attribute(Attribute::kObjectNormal) && shared.object_normals.empty())
    shared.object_normals = compute_object_normals(scene_cache.scene);
  for (const std::optional<Attribute>& input : bindings.inputs) {
    if (input && input->kind == Attribute::kTangent) scene_cache.prepare_tangents(input->index);
  }
  if (!shared.corner_inputs.contains(&bindings))
    shared.corner_inputs[&bindings] = compute_corner_inputs(scene_cache.scene, bindings, scene_cache.simd);
}

ShaderLanes::Input interpolate_input(ShadingBatch& batch, const ResolvedBindings& bindings, std::size_t index,
                                     bool with_derivatives) {
  const Attribute& attribute = bindings.inputs[index].value();
  const std::vector<Vec4>* const corners =
      bindings.is_corner_input(index) ? &batch.scene_cache.shared.corner_inputs.at(&bindings)[index] : nullptr;
  if (corners != nullptr && bindings.is_flat_input(index)) {
    ShaderLanes::Input input;
    for (int k = 0; k < attribute.component_count; ++k) {
      input.value[k] = batch.compute_flat_attribute(
          [&](std::size_t triangle) { return std::bit_cast<std::array<float, 4>>((*corners)[3 * triangle])[k]; });
    }
    return input;
  }
  const auto get_channels = [&](Derivative derivative) {
    Channels channels = corners != nullptr ? batch.interpolate_corners(*corners, derivative)
                                           : compute_attribute_channels(batch, attribute, derivative);
    std::fill(channels.begin() + attribute.component_count, channels.end(), nullptr);
    return channels;
  };
  if (!with_derivatives) return {get_channels(Derivative::kNone)};
  return {get_channels(Derivative::kNone), get_channels(Derivative::kX), get_channels(Derivative::kY)};
}

void shift_input(ShadingBatch& batch, Vec2 texels, ShaderLanes::Input& input) {
  for (int k = 0; k < 4; ++k) {
    if (input.ddx[k] == nullptr) continue;
    input.value[k] = compute_sum(batch, input.value[k],
                                 compute_sum(batch, scale_and_offset(batch, input.ddx[k], texels.x),
                                             scale_and_offset(batch, input.ddy[k], texels.y)));
  }
}

Channels compute_frag_coord(ShadingBatch& batch, Vec2 shift) {
  const SampleOffset offset = batch.get_location().offset;
  std::array<float, kBlockTexels> x_offsets{}, y_offsets{};
  for (int lane = 0; lane < kBlockTexels; ++lane) {
    const Texel texel = Tile().texel(0, lane);
    x_offsets[lane] = static_cast<float>(texel.x) + 0.5F + static_cast<float>(offset.x) / kSubpixels + shift.x;
    y_offsets[lane] = static_cast<float>(texel.y) + 0.5F + static_cast<float>(offset.y) / kSubpixels + shift.y;
  }
  float *const x = batch.allocate_channel(), *const y = batch.allocate_channel();
  for (int first = 0; first < batch.get_blocks().get_value_count(); first += kBlockTexels) {
    const Texel corner = batch.get_texel(first);
    for (int lane = 0; lane < kBlockTexels; ++lane) x[first + lane] = static_cast<float>(corner.x) + x_offsets[lane];
    for (int lane = 0; lane < kBlockTexels; ++lane) y[first + lane] = static_cast<float>(corner.y) + y_offsets[lane];
  }
  return {x, y, make_constant_channel(batch, 0.5F)};
}

void add_camera_inputs(ShadingBatch& batch, const ShaderInterface& interface, ShaderLanes& lanes) {
  const Matrix& matrix = batch.scene_cache.clip_from_world.value();
  const auto apply_row = [&](int row, Double3 point, double w) {
    return dot({matrix(row, 0), matrix(row, 1), matrix(row, 2)}, point) + matrix(row, 3) * w;
  };
  if (interface.uses_front_facing) {
    const Mesh& mesh = batch.scene_cache.scene.mesh;
    lanes.is_back_facing =
        reinterpret_cast<const std::int32_t*>(batch.compute_flat_attribute([&](std::uint32_t triangle) {
          const auto get_xyw = [&](int corner) {
            const Double3 point = to_double(mesh.positions[mesh.triangles[triangle][corner]]);
            return Double3{apply_row(0, point, 1), apply_row(1, point, 1), apply_row(3, point, 1)};
          };
          return std::bit_cast<float>(dot(get_xyw(0), cross(get_xyw(1), get_xyw(2))) < 0 ? 1 : 0);
        }));
  }
  if (!interface.uses_frag_coord_depth) return;
  const Channels positions = batch.interpolate_position();
  const auto compute_depths = [&](Derivative derivative, Channels& target) {
    const Channels steps = batch.interpolate_position(derivative);
    float *const depths = batch.allocate_channel(), *const inverse_ws = batch.allocate_channel();
    for (int k = 0; k < batch.get_blocks().get_value_count(); ++k) {
      const Double3 point = {positions[0][k], positions[1][k], positions[2][k]},
                    step = {steps[0][k], steps[1][k], steps[2][k]};
      const double inverse_w = 1 / apply_row(3, point, 1), z = apply_row(2, point, 1) * inverse_w;
      const bool is_value = derivative == Derivative::kNone;
      depths[k] =
          static_cast<float>((is_value ? z + 1 : (apply_row(2, step, 0) - z * apply_row(3, step, 0)) * inverse_w) / 2);
      inverse_ws[k] = static_cast<float>(is_value ? inverse_w : -apply_row(3, step, 0) * inverse_w * inverse_w);
    }
    target[2] = depths;
    target[3] = inverse_ws;
  };
  compute_depths(Derivative::kNone, lanes.frag_coord);
  compute_depths(Derivative::kX, lanes.frag_coord_ddx);
  compute_depths(Derivative::kY, lanes.frag_coord_ddy);
}

// The integers are bit-cast: channels only copy them, and only the JIT code reads them.
const std::int32_t* compute_primitive_id(ShadingBatch& batch) {
  return reinterpret_cast<const std::int32_t*>(
      batch.compute_flat_attribute([](std::uint32_t triangle) { return std::bit_cast<float>(triangle); }));
}

}  // namespace texkiln
