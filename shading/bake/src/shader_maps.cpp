#include "texkiln/shader_maps.h"

#include <algorithm>
#include <limits>

#include <ranges>
#include "base/text.h"
#include "binding/bound_shader.h"
#include "binding/corner_inputs.h"
#include "binding/resolve_bindings.h"
#include "height_to_normal.h"
#include "material/material_maps.h"
#include "runtime/channel_math.h"
#include "texkiln/error.h"
#include "traced_inputs.h"

namespace texkiln {
namespace {

/// Sanitizes `name` for use in file names: `layers[2]` becomes `layers_2`. SPIR-V names may contain any bytes.
std::string make_map_name(std::string name) {
  if (name == "gl_FragColor" || name == "gl_FragData[0]") return "color";
  if (name.starts_with("gl_FragData")) name.replace(0, 11, "color");
  std::erase(name, ']');
  const auto is_alphanumeric = [](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  std::ranges::replace_if(name, std::not_fn(is_alphanumeric), '_');
  return name;
}

/// A bake has no depth buffer, so gl_FragDepth has no effect on it.
bool is_color_output(const ShaderInterface::Output& output) {
  return !output.is_built_in() || output.name == "gl_FragColor" || output.name.starts_with("gl_FragData");
}

Channels shade_output(ShadingBatch& batch, BoundShader& shader, std::size_t index, MapKind kind) {
  const BoundShader::ThreadState& state = shader.shade_batch(batch);
  const ShaderInterface& interface = shader.resolved.interface;
  if (interface.uses_discard || shader.resolved.reads_attribute(Attribute::kTraced)) {
    for (int entry = 0; entry < batch.get_blocks().count; ++entry)
      batch.mark_unfilled(entry,
                          state.unfilled_lanes[entry] | (interface.uses_discard ? ~state.surviving_lanes[entry] : 0));
  }
  const auto& [r, g, b, a] = state.outputs[index];
  const int component_count = interface.outputs[index].type.row_count;
  if (component_count == 1 && kind == MapKind::kColor) return {r, r, r};
  return {r, g, component_count == 2 ? make_constant_channel(batch, 0) : b, a};
}

Map make_output_map(BoundShader& shader, std::size_t index, const ShaderBindings& bindings) {
  const ResolvedBindings& resolved = shader.resolved;
  const ShaderInterface::Output& output = resolved.interface.outputs[index];
  Map map = {make_map_name(output.name), "an output of " + resolved.name};
  for (const std::string declared_name = map.name; const auto& [name, text] : bindings.renames) {
    if (name == declared_name) map.name = text;
  }
  // Shadertoy's output is sRGB already.
  const auto builtin = std::ranges::find(get_builtin_maps(), map.name, &Map::name);
  if (builtin != get_builtin_maps().end() && builtin->is_averaged() && !resolved.interface.is_shadertoy)
    map.kind = builtin->kind;
  for (const auto& [name, kind] : bindings.kinds) {
    if (name == map.name) map.kind = kind;
  }
  const int component_count = output.type.row_count;
  if (map.kind == MapKind::kDirection && component_count < 3) {
    throw InputError("{}: {} is a {}, but a normal has three components.", resolved.name, output.name,
                     output.type.get_glsl_name());
  }
  map.channels = component_count == 1 && map.kind == MapKind::kData        ? 1
                 : component_count == 4 && map.kind != MapKind::kDirection ? 4
                                                                           : 3;
  const bool is_tangent_normal = map.kind == MapKind::kDirection && builtin != get_builtin_maps().end() &&
                                 builtin->semantic == MapSemantic::kNormal;
  map.shade = [&shader, index, kind = map.kind, is_tangent_normal](ShadingBatch& batch, Depth /*depth*/) {
    const Channels values = shade_output(batch, shader, index, kind);
    return is_tangent_normal ? apply_green_convention(batch, values) : values;
  };
  map.shader_output = {&resolved, index, is_tangent_normal};
  if (resolved.reads_materials())
    map.textures = [&resolved](const Material& material) { return resolved.get_textures(material); };
  const bool is_height = map.name == bindings.height_output;
  if (is_height && component_count != 1)
    throw InputError("{}: --normal-from needs a float, but {} is a {}.", resolved.name, output.name,
                     output.type.get_glsl_name());
  if (is_height || output.type.scalar != ShaderType::Scalar::kFloat) {
    map.greatest = [](const Scene& /*scene*/) { return std::numeric_limits<double>::infinity(); };
  }
  for (const Attribute::Kind kind :
       {Attribute::kNormal, Attribute::kObjectNormal, Attribute::kTangent, Attribute::kBitangent}) {
    if (resolved.reads_attribute(kind)) map.needed |= Map::kNormals;
  }
  if (resolved.reads_attribute(Attribute::kPosition)) map.needed |= Map::kWorldPosition;
  if (resolved.reads_attribute(Attribute::kObjectPosition)) map.needed |= Map::kObjectPosition;
  if (resolved.interface.is_shadertoy) map.needed |= Map::kClamped;  // As on a display.
  if (resolved.interface.uses_discard) map.needed |= Map::kOwnMask;
  if (resolved.reads_attribute(Attribute::kTraced))
    map.needed |= Map::kNormals | Map::kRays | Map::kOwnMask | Map::kTrials;
  map.prepare = [&shader](const PrepareContext& context) { shader.prepare_resources(context); };
  return map;
}

std::vector<float> extract_lane(const auto& channels, int component_count, int index, bool defaults_w_to_one) {
  std::vector<float> values(component_count);
  for (int k = 0; k < component_count; ++k) {
    values[k] = channels[k] != nullptr ? channels[k][index] : defaults_w_to_one && k == 3 ? 1.0F : 0.0F;
  }
  return values;
}

ShaderProbe probe_lane(ShadingBatch& batch, BoundShader& shader, int index) {
  const BoundShader::ThreadState& state = shader.shade_batch(batch);
  const ShaderInterface& interface = shader.resolved.interface;
  ShadingBatch::SurfacePoints points;
  batch.compute_surface_points(points);
  ShaderProbe probe = {.triangle = points.triangles[index],
                       .discarded = (state.surviving_lanes[index / kBlockTexels] >> index % kBlockTexels & 1) == 0};
  for (std::size_t k = 0; k < state.inputs.size(); ++k) {
    const ShaderInterface::Input& input = interface.inputs[k];
    if (!input.is_used) continue;
    const int derivative_count = input.needs_derivatives ? input.type.row_count : 0;
    probe.inputs.push_back({input.name, extract_lane(state.inputs[k].value, input.type.row_count, index, true),
                            extract_lane(state.inputs[k].ddx, derivative_count, index, false),
                            extract_lane(state.inputs[k].ddy, derivative_count, index, false)});
  }
  for (std::size_t k = 0; k < state.outputs.size() && !probe.discarded; ++k) {
    const ShaderInterface::Output& output = interface.outputs[k];
    probe.outputs.push_back({output.name, extract_lane(state.outputs[k], output.type.row_count, index, false)});
  }
  return probe;
}

}  // namespace

ShaderMaps::ShaderMaps(const ShaderSource& source, const ShaderBindings& bindings,
                       const std::optional<ShaderSource>& vertex) {
  Stopwatch stopwatch;
  const Shader shader(source);
  const std::optional<Shader> vertex_shader = vertex ? std::optional(Shader(*vertex)) : std::nullopt;
  translation_ms_ = stopwatch.measure_lap();
  shader_ = std::make_unique<BoundShader>(shader, bindings, vertex_shader);
  for (std::size_t k = 0; const std::optional<Attribute>& input : shader_->resolved.inputs)
    shader_->input_maps[k++] = input && input->kind == Attribute::kTraced ? &find_input_map(input->name) : nullptr;
  const auto outputs = shader.get_interface().outputs |
                       std::views::transform([](const auto& output) { return make_map_name(output.name); });
  for (const auto& [name, text] : bindings.renames) {
    if (!std::ranges::contains(outputs, name))
      throw InputError("{}: has no output {} to rename. It has {}.", shader.get_name(), name, join_text(outputs, ", "));
  }
  const auto add_map = [&](Map map) {
    if (find(map.name) != nullptr) {
      throw InputError("{}: two outputs have the same map name, {}. Rename one.", shader.get_name(), map.name);
    }
    maps_.push_back(std::move(map));
  };
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    if (is_color_output(shader.get_interface().outputs[k])) add_map(make_output_map(*shader_, k, bindings));
  }
  if (maps_.empty())
    throw InputError("{}: the shader has no output. Declare one, such as `out vec4 color;`.", shader.get_name());
  for (const ShaderBindings::Kind& kind : bindings.kinds) get_output(kind.name);
  if (!bindings.height_output.empty())
    add_map(make_normal_map_from_height(*shader_, get_output(bindings.height_output)));
}

const Map& ShaderMaps::get_output(std::string_view name) const {
  if (const Map* const map = find(name)) return *map;
  throw InputError("{}: has no output {}. It has {}.", shader_->resolved.name, name, join_names(maps_));
}

ShaderMaps::~ShaderMaps() = default;

std::span<const Map> ShaderMaps::maps() const { return maps_; }

const Map* ShaderMaps::find(std::string_view name) const {
  const auto match = std::ranges::find(maps_, name, &Map::name);
  return match == maps_.end() ? nullptr : &*match;
}

const std::vector<std::string>& ShaderMaps::warnings() const { return shader_->resolved.warnings; }

std::vector<Vec2> ShaderMaps::compute_layout(const Scene& scene, Simd simd) const {
  const ResolvedBindings* const vertex = shader_->resolved.vertex.get();
  if (vertex == nullptr) return {};
  const std::vector<ShaderInterface::Output>& outputs = vertex->interface.outputs;
  const auto position = std::ranges::find(outputs, "gl_Position", &ShaderInterface::Output::name);
  if (position == outputs.end()) return {};
  for (std::size_t k = 0; k < vertex->uniforms.size(); ++k) {
    const TransformUniform* const transform = vertex->uniforms[k].transform;
    if (vertex->interface.uniforms[k].is_used && transform != nullptr && transform->is_projection) return {};
  }
  const std::vector<Vec4> corners =
      std::move(shade_corners(scene, *vertex, std::array{static_cast<int>(position - outputs.begin())}, simd)[0]);
  std::vector<Vec2> uvs(scene.mesh.positions.size());
  for (std::size_t k = 0; k < corners.size(); ++k) {
    const auto to_uv = [&](double clip) { return static_cast<float>((clip / corners[k].w + 1) / 2); };
    uvs[scene.mesh.triangles[k / 3][k % 3]] = {to_uv(corners[k].x), to_uv(corners[k].y)};
  }
  return uvs;
}

double ShaderMaps::compile(Simd simd) const {
  Stopwatch stopwatch;
  shader_->compile_kernel(simd);
  return translation_ms_ + stopwatch.measure_lap();
}

ShaderCost ShaderMaps::take_cost() const { return shader_->take_cost(); }

// Runs a real bake, so that the results match one, with a map that runs the shader only for the batch of `texel`.
std::vector<ShaderProbe> ShaderMaps::probe(const Scene& scene, BakeOptions options, const BakePlan& plan, Texel texel,
                                           const Compute& compute) const {
  std::optional<ShaderProbe> match;
  Map map = maps_[0];
  map.kind = MapKind::kMask, map.channels = 1;
  map.shade = [&](ShadingBatch& batch, Depth /*depth*/) {
    const Tile& tile = batch.get_location().tile;
    const bool is_probed_tile = tile.origin == Texel{texel.x / kTileSide * kTileSide, texel.y / kTileSide * kTileSide};
    for (int entry = 0; is_probed_tile && entry < batch.get_blocks().count; ++entry) {
      for_each_bit(batch.get_blocks().lanes[entry], [&](int lane) {
        const int index = entry * kBlockTexels + lane;
        if (batch.get_texel(index) == texel) match = probe_lane(batch, *shader_, index);
      });
    }
    return Channels{make_constant_channel(batch, 0)};
  };
  options.maps = {{&map}};
  Baker baker(scene, options, compute);
  BakedPage unused;
  std::vector<ShaderProbe> probes;
  for (std::size_t page = 0; page < plan.pages.size(); ++page) {
    match.reset();
    baker.bake(plan, plan.pages[page], unused);
    if (match) probes.emplace_back(std::move(*match)).page = page;
  }
  return probes;
}

}  // namespace texkiln
