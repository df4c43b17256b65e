#include "view/programmable_view.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "binding/corner_inputs.h"
#include "passthrough_shader.h"
#include "runtime/scene_cache.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

class ViewCommandBuilder {
 public:
  ViewCommandBuilder(const Scene& scene, const ViewOptions& options, const ViewPlan& plan)
      : scene_(scene),
        options_(options),
        camera_(translate_camera(plan.camera, to_double(scene.origin))),
        fragment_(*options.map->shader_output.value().bindings),
        vertex_(fragment_.vertex ? fragment_.vertex
                                 : std::make_shared<ResolvedBindings>(make_passthrough_shader(fragment_))),
        first_draw_(std::make_shared<ShaderProgram>(vertex_->shader, fragment_.shader)) {
    fragment_.check_uv_sets(scene, plan.parts);
    if (fragment_.reads_attribute(Attribute::kTraced))
      throw InputError("{}: traced inputs are not supported in a view with a vertex shader.", fragment_.name);
    for (std::size_t k = 0; k < vertex_->inputs.size(); ++k) {
      if (!vertex_->inputs[k]) continue;
      // The inputs of a shader without a vertex shader are in world space.
      const std::vector<Vec4> corners = compute_corner_attribute(
          scene, vertex_->inputs[k].value(), fragment_.vertex ? ShaderStage::kVertex : ShaderStage::kFragment);
      const auto* const words = reinterpret_cast<const std::uint32_t*>(corners.data());
      first_draw_.attributes.push_back(
          {vertex_->interface.inputs[k].name, 4, 0,
           std::make_shared<std::vector<std::uint32_t>>(words, words + 4 * corners.size())});
    }
    first_draw_.state.depth_test = CompareOp::kLessOrEqual;
    first_draw_.state.sample_shading = options.samples > 1;
    first_draw_.state.clip_distance_mask = get_clip_distance_mask(vertex_->interface);
  }

  DrawCommand make_draw(const Submesh& submesh) {
    const Material& material = scene_.materials[submesh.material];
    if (!fragment_.vertex && alpha_cutoff(material, options_)) {
      throw InputError(
          "{}: the alpha test of material \"{}\" is not supported with gl_FragDepth or noperspective. "
          "Use --no-alpha-test.",
          fragment_.name, get_material_name(scene_, submesh.material));
    }
    DrawCommand draw = first_draw_;
    draw.first = 3 * submesh.first_triangle;
    draw.count = 3 * submesh.triangle_count;
    if (options_.cull && !material.double_sided) draw.state.cull = CullMode::kBack;
    const Transforms transforms = {scene_.objects[submesh.object].world_from_object,
                                   camera_.camera_from_world.value_or(Matrix()),
                                   camera_.clip_from_camera.value_or(camera_.clip_from_world), camera_.eye};
    vertex_->write_uniforms(material, options_.size, transforms, draw.vertex_values);
    fragment_.write_uniforms(material, options_.size, transforms, draw.fragment_values);
    // The built-in matrices of the compatibility profile follow these two.
    draw.state.compatibility.projection = transforms.clip_from_camera;
    draw.state.compatibility.model_view = transforms.camera_from_world * transforms.world_from_object;
    for (const ResolvedBindings* stage : {vertex_.get(), &fragment_}) {
      for (std::size_t k = 0; k < stage->samplers.size(); ++k) {
        if (stage->interface.samplers[k].is_used) draw.textures.push_back(bind_texture(*stage, k, material));
      }
    }
    return draw;
  }

 private:
  TextureBinding bind_texture(const ResolvedBindings& stage, std::size_t index, const Material& material) {
    const ResolvedBindings::SamplerSource& source = stage.samplers[index];
    const ShaderInterface::SamplerUniform& sampler = stage.interface.samplers[index];
    if (source.layered)
      return {sampler.name, source.layered, source.layered->restrict_sampler(to_sampler_state(source.sampler))};
    const std::optional<TextureUse> use = source.get_material_texture(material);
    const bool srgb = use ? use->srgb : source.srgb;
    std::shared_ptr<LayeredTexture>& texture =
        textures_[{use ? static_cast<const void*>(&scene_.images[use->ref.image]) : &source, srgb}];
    if (!texture) {
      const Image decoded = use            ? scene_.images[use->ref.image].decode()
                            : source.image ? Image()
                                           : source.builtin->make_fallback_image();
      const Image& image = source.image ? *source.image : decoded;
      check_texture_size(image, sampler.name);
      texture = std::make_shared<LayeredTexture>(LayeredTexture::make_for_sampler(sampler, srgb));
      texture->levels.emplace_back();
      texture->add_layers(image, 1, sampler.name);
      texture->generate_mips();
    }
    return {sampler.name, texture, to_sampler_state(use ? use->ref.sampler : source.sampler)};
  }

  const Scene& scene_;
  const ViewOptions& options_;
  Camera camera_;
  const ResolvedBindings& fragment_;
  std::shared_ptr<const ResolvedBindings> vertex_;
  DrawCommand first_draw_;
  std::map<std::pair<const void*, bool>, std::shared_ptr<LayeredTexture>> textures_;
};

/// Returns the targets up to that of the view's map.
std::vector<TargetFormat> choose_targets(const ViewOptions& options) {
  const Map& map = *options.map;
  const ResolvedBindings& bindings = *map.shader_output.value().bindings;
  const ShaderInterface& interface = bindings.interface;
  const ShaderType& type = interface.outputs[map.shader_output->index].type;
  const bool is_color = map.kind == MapKind::kColor;
  if (type.scalar != ShaderType::Scalar::kFloat || map.kind == MapKind::kDirection ||
      (is_color && (options.depth == Depth::kUint16 || type.row_count == 1))) {
    throw InputError(
        "{0}: {1} is an integer, a normal, or a grey or 16-bit colour, which is not supported in this view. "
        "Use a float output and --store {1}=data.",
        bindings.name, map.name);
  }
  std::vector<TargetFormat> targets(get_target_index(interface, map.shader_output->index) + 1);
  for (std::size_t k = 0; k < interface.outputs.size(); ++k) {
    const int target = get_target_index(interface, k);
    if (target >= 0 && target < std::ssize(targets))
      targets[target] = {{4, Depth::kFloat}, false, interface.outputs[k].type.scalar};
  }
  targets.back() = {{map.channels == 1 ? 1 : 4, options.depth}, is_color && options.depth == Depth::kUint8};
  return targets;
}

class ProgrammableViewer : public Viewer {
 public:
  ProgrammableViewer(const Scene& scene, ViewOptions options, RendererFactory make_renderer, Compute compute)
      : scene_(scene),
        options_(std::move(options)),
        make_renderer_(std::move(make_renderer)),
        compute_(std::move(compute)) {
    if (options_.depth_output == DepthOutput::kDistance || options_.triangle_ids)
      throw InputError("--depth-kind distance and triangle IDs are not supported in a view with this shader.");
  }

  void draw(const ViewPlan& plan, View& result) override {
    Stopwatch stopwatch;
    result.times = {};
    if (!renderer_ || plan.parts != plan_.parts || plan.camera.clip_from_world != plan_.camera.clip_from_world) {
      renderer_.reset();
      run_in_task_arena(compute_, [&] { list_ = make_view_commands(scene_, options_, plan); });
      renderer_ = make_renderer_(list_);
      plan_ = plan;
    }
    result.times.add("prepare", stopwatch.measure_lap());
    renderer_->render_frame(readbacks_);
    const Image& depth = readbacks_[1];
    result.covered = 0;
    for (int y = 0; y < depth.height(); ++y)
      result.covered +=
          std::ranges::count_if(std::span(depth.row<float>(y), depth.width()), [](float z) { return z < 1; });
    std::swap(result.color, readbacks_[0]);
    result.color.reshape(options_.size, options_.format());  // RGB is stored as RGBA, so the texels stay.
    if (options_.depth_output != DepthOutput::kNone) std::swap(result.depth, readbacks_[1]);
    result.times.add("draw", stopwatch.measure_lap());
  }

 private:
  const Scene& scene_;
  ViewOptions options_;
  RendererFactory make_renderer_;
  Compute compute_;
  ViewPlan plan_;
  CommandList list_;
  std::unique_ptr<DrawRenderer> renderer_;
  std::vector<Image> readbacks_;
};

}  // namespace

bool needs_programmable_pipeline(const ViewOptions& options) {
  if (options.map == nullptr || !options.map->shader_output) return false;
  const ResolvedBindings& bindings = *options.map->shader_output->bindings;
  const auto needs_interpolator = [](const ShaderInterface::Input& input) {
    return input.is_used && input.interpolation == ShaderInterface::Interpolation::kNoPerspective;
  };
  const auto affects_coverage = [](const ShaderInterface::Output& output) {
    return output.name == "gl_FragDepth" || output.name.starts_with("gl_SampleMask");
  };
  return bindings.vertex || std::ranges::any_of(bindings.interface.inputs, needs_interpolator) ||
         std::ranges::any_of(bindings.interface.outputs, affects_coverage);
}

CommandList make_view_commands(const Scene& scene, const ViewOptions& options, const ViewPlan& plan) {
  CommandList list = {scene.name, options.size, options.samples, {.is_bottom_up = false}, choose_targets(options)};
  Vec4 background = options.shaded_background();
  if (options.format().channels == 3) background.w = 1;
  list.commands.emplace_back(ClearCommand{background});
  ViewCommandBuilder builder(scene, options, plan);
  for (const std::uint32_t submesh : plan.parts) {
    DrawCommand draw = builder.make_draw(scene.parts[submesh]);
    if (options.format().channels == 3) draw.state.color_mask = 0b0111;
    list.commands.emplace_back(std::move(draw));
  }
  list.commands.emplace_back(ReadCommand{.target = static_cast<int>(list.targets.size()) - 1});
  list.commands.emplace_back(ReadCommand{ReadCommand::Attachment::kDepth});
  return list;
}

std::unique_ptr<Viewer> make_programmable_viewer(const Scene& scene, const ViewOptions& options,
                                                 RendererFactory make_renderer, const Compute& compute) {
  return std::make_unique<ProgrammableViewer>(scene, options, std::move(make_renderer), compute);
}

}  // namespace texkiln
