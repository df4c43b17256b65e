// Inserts a scene into viewer.html. viewer.js declares the type of the data.
#include "view/viewer_page.h"

#include "base/text.h"
#include "embedded_pages.h"
#include "file/real_path.h"
#include "file/scene_files.h"
#include "json.h"
#include "texkiln/error.h"
#include "texkiln/staged_files.h"
#include "view/view_shader.h"

namespace texkiln {
namespace {

/// Close to the string length limit of browsers.
constexpr std::size_t kMaxDataBytes = std::size_t{384} << 20;

Json to_array(Vec3 v) { return {v.x, v.y, v.z}; }
Json to_array(Double3 v) { return {v.x, v.y, v.z}; }

/// Returns `image` with 8 bits per channel. Float colours become RGBE.
Image convert_to_bytes(const Image& image, bool is_rgbe) {
  Image bytes(image.size(), {4, Depth::kUint8});
  parallel_for_each(image.height(), [&](int y) {
    for (int x = 0; x < image.width(); ++x) {
      Vec4 v = image.texel(x, y);
      if (is_rgbe) v = encode_light({v.x, v.y, v.z}, LightEncoding::kRgbe);
      for (int k = 0; const float value : {v.x, v.y, v.z, v.w})
        bytes.row<std::uint8_t>(y)[4 * x + k++] = value > 0 ? std::lround(std::min(value, 1.0F) * 255) : 0;
    }
  });
  return bytes;
}

class PageData {
 public:
  explicit PageData(const OpenView& view) : view_(view), scene_(view.scene) {}

  Json build_json() {
    Json draws = Json::array();
    for (const std::uint32_t part : view_.plan.parts) draws.push_back(add_draw(scene_.parts[part]));
    const Camera& camera = view_.plan.camera;
    const Bounds bounds = compute_bounds(scene_.mesh);
    const Vec4 background = view_.options.background;
    return {{"name", std::filesystem::path(scene_.name).filename().string()},
            {"glsl", make_pbr_glsl(list_shown_lights(scene_))},
            {"pbr", view_.options.look.shading == Shading::kPbr},
            {"eye", to_array(camera.eye)},
            {"forward", to_array(camera.forward)},
            {"up", to_array(get_camera_axes(camera)[1])},
            {"focalLength", camera.clip_from_camera && !camera.orthographic ? (*camera.clip_from_camera)(1, 1) : 2.75},
            {"center", to_array((to_double(bounds.min) + to_double(bounds.max)) * 0.5)},
            {"radius", length(to_double(bounds.max) - to_double(bounds.min)) / 2},
            {"exposure", view_.options.look.exposure},
            {"toneMap", std::to_underlying(view_.options.look.tone_map)},
            {"background", {background.x, background.y, background.z, background.w}},
            {"images", images_},
            {"draws", draws}};
  }

 private:
  std::string encode_bytes(std::string_view bytes) {
    byte_count_ += bytes.size() * 4 / 3;
    if (byte_count_ > kMaxDataBytes)
      throw InputError("{}: the page would exceed {} MiB. Select objects with --only.", scene_.name,
                       kMaxDataBytes >> 20);
    return encode_base64(bytes);
  }

  template <typename T>
  std::string encode_values(const std::vector<T>& values) {
    return encode_bytes({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
  }

  Json add_texture(const TextureRef& ref, bool srgb, int channel = -1) {
    const auto [entry, is_new] = image_indices_.try_emplace({ref.image, srgb}, images_.size());
    if (is_new) {
      // A page is made to be shared, and an untrusted model could name any image.
      for (const std::filesystem::path& file : list_image_files(scene_, ref.image)) {
        if (is_in_model_directory(scene_.name, file)) continue;
        throw InputError(
            "{} is outside the model's directory, so it is not copied into a page. If it belongs to the model, "
            "move it there, or make the page of an export with --copy-outside-images.",
            file.string());
      }
      const Image image = scene_.images[ref.image].decode();
      const bool is_rgbe = !is_integer(image.format().depth) && image.format().channels < 4;
      const bool is_copied = image.format().depth == Depth::kUint8;
      images_.push_back({{"png", encode_bytes(is_copied ? encode_image(image, {})
                                                        : encode_image(convert_to_bytes(image, is_rgbe), {}))},
                         {"rgbe", is_rgbe},
                         {"srgb", srgb && is_integer(image.format().depth)},
                         {"alpha", image.format().channels == 4}});
    }
    const auto& [u, v] = ref.transform;
    return {{"image", entry->second},
            {"uvSet", ref.uv_set},
            {"channel", channel},
            {"transform", {u[0], v[0], u[1], v[1], u[2], v[2]}},
            {"wrap", {std::to_underlying(ref.sampler.wrap_u), std::to_underlying(ref.sampler.wrap_v)}},
            {"nearest", ref.sampler.magnify == Filter::kNearest},
            {"mips", ref.sampler.mip != MipFilter::kNone}};
  }

  Json add_textures(const Material& material) {
    Json textures = Json::object();
    const auto add_plain = [&](const char* slot, const std::optional<TextureRef>& ref, bool srgb) {
      if (ref) textures[slot] = add_texture(*ref, srgb);
    };
    const auto add_channel = [&](const char* slot, const std::optional<ChannelRef>& ref) {
      if (ref) textures[slot] = add_texture(ref->texture, false, ref->channel);
    };
    const auto add_baked = [&](const char* slot, const BakedTexture& baked) {
      if (baked.tiles.size() > 1) throw InputError("{}: a page cannot show UDIM tiles. Render an image.", scene_.name);
      if (baked) textures[slot] = add_texture(baked.tiles[0], baked.srgb);
    };
    material.baked_color ? add_baked("basecolor", material.baked_color)
                         : add_plain("basecolor", material.base_color_texture, true);
    material.baked_normal ? add_baked("normal", material.baked_normal)
                          : add_plain("normal", material.normal_texture, false);
    add_plain("opacity", material.opacity_texture, false);
    add_plain("emissive", material.emissive_texture, true);
    add_channel("metallic", material.metallic_texture);
    add_channel("roughness", material.roughness_texture);
    add_channel("occlusion", material.occlusion_texture);
    add_channel("transmission", material.transmission_texture);
    add_baked("light", material.lightmap);
    add_baked("direction", material.light_direction);
    add_baked("mask", material.shadow_mask);
    return textures;
  }

  /// Tangents are per corner, so vertices are not shared where there is a normal map.
  Json add_geometry(const Submesh& part, const Material& material, const Json& textures) {
    const Mesh& mesh = scene_.mesh;
    const bool has_tangents = textures.contains("normal");
    std::vector<std::uint32_t> indices, vertices;
    std::unordered_map<std::uint32_t, std::uint32_t> index_by_vertex;
    for (const Triangle& triangle : std::span(mesh.triangles).subspan(part.first_triangle, part.triangle_count)) {
      for (const std::uint32_t vertex : triangle) {
        indices.push_back(has_tangents ? vertices.size()
                                       : index_by_vertex.try_emplace(vertex, vertices.size()).first->second);
        if (indices.back() == vertices.size()) vertices.push_back(vertex);
      }
    }
    Json attributes = Json::object();
    const auto add_attribute = [&]<typename T>(const std::string& name, const std::vector<T>& values) {
      std::vector<T> selected(vertices.size());
      std::ranges::transform(vertices, selected.begin(), [&](std::uint32_t vertex) { return values[vertex]; });
      attributes[name] = encode_values(selected);
    };
    add_attribute("position", mesh.positions);
    add_attribute("normal", mesh.normals);
    if (!mesh.colors.empty() && !material.baked_color) add_attribute("color", mesh.colors);
    if (material.has_vertex_light) add_attribute("light", mesh.vertex_light);
    for (int set = 0; set < kMaxUvSets; ++set) {
      if (part.uv_sets[set]) add_attribute(format_text("uv{}", set), mesh.uvs[set]);
    }
    if (has_tangents) {
      const int set = textures["normal"]["uvSet"];
      if (tangents_[set].empty()) tangents_[set] = compute_corner_tangents(scene_, set);
      const auto first = tangents_[set].begin() + std::ptrdiff_t{3} * part.first_triangle;
      attributes["tangent"] = encode_values(std::vector(first, first + std::ssize(vertices)));
    }
    return {{"indices", encode_values(indices)}, {"attributes", attributes}};
  }

  Json add_draw(const Submesh& part) {
    const Material& material = scene_.materials[part.material];
    const ViewOptions& options = view_.options;
    const Vec4 color = material.baked_color ? Vec4{1, 1, 1, 1} : material.base_color;
    const float normal_scale = material.baked_normal ? 1 : material.normal_scale;
    const bool has_transmission = is_transmissive(material, options);
    Json probe = Json::array();
    for (const auto [r, g, b] : to_light_polynomial(material.probe.value_or(SphericalHarmonics())))
      probe.insert(probe.end(), {r, g, b});
    const Json textures = add_textures(material);
    Json draw = add_geometry(part, material, textures);
    draw.update(
        {{"textures", textures},
         {"color", {color.x, color.y, color.z, color.w}},
         {"emissive", to_array(shows_emission(material) ? material.emissive : Vec3{})},
         {"factors",
          {material.metallic, material.roughness, material.occlusion_strength,
           has_transmission ? material.transmission : 0}},
         {"normalScale", {normal_scale, material.baked_normal && options.look.directx_normals ? -1 : normal_scale}},
         {"cutoff", alpha_cutoff(material, options).value_or(-1)},
         {"probe", probe},
         {"unlit", material.unlit},
         {"blends", has_transmission || is_blended(material, options)},
         {"usesAlpha", is_blended(material, options)},
         {"culls", options.cull && !material.double_sided}});
    return draw;
  }

  const OpenView& view_;
  const Scene& scene_;
  Json images_ = Json::array();
  std::map<std::pair<std::uint32_t, bool>, std::size_t> image_indices_;
  std::array<std::vector<Vec4>, kMaxUvSets> tangents_;
  std::size_t byte_count_ = 0;
};

std::string make_page(const Json& data) {
  // Without '<', no name can end the script element.
  std::string text;
  for (const char c : data.dump(-1, ' ', false, Json::error_handler_t::replace))
    c == '<' ? text += "\\u003c" : text += c;
  return format_text(
      "{}<script type=\"application/json\" id=\"data\">{}</script>\n<script type=\"x-shader\" "
      "id=\"shader\">{}</script>\n"
      "<script type=\"module\">{}</script>\n",
      source::viewer_html, text, source::viewer_glsl, source::viewer_js);
}

}  // namespace

ViewReport write_viewer_page(const ViewJob& job) {
  Stopwatch stopwatch;
  ViewSettings settings = job.settings;
  const Look& look = settings.view.look;
  if (!settings.map.empty() || !settings.shader.path.empty() || job.depth_output || look.combine != Combine::kLinear)
    throw InputError("a page has its own menu of maps. Omit --map, --shader, --combine and --save-depth.");
  if (settings.view.camera.clip_from_world) throw InputError("a page needs a camera that it can move. Omit --matrix.");
  settings.view.blends = true;
  OutputGuard guard;
  OpenView view = open_view(job.model, settings, guard.inputs);
  guard.reserve_output(job.output);
  StagedFiles files(guard);
  run_in_task_arena(settings.compute, [&] {
    set_normals(view.scene, settings.normals);
    files.add(job.output, make_page(PageData(view).build_json()));
  });
  settings.compute.throw_if_cancelled();
  files.commit();
  return {.model = job.model,
          .triangles = view.scene.mesh.triangles.size(),
          .camera = translate_camera(view.plan.camera, to_double(view.scene.origin)),
          .color = {job.output},
          .baked = view.baked,
          .warnings = view.scene.warnings,
          .total_ms = stopwatch.measure_lap()};
}

}  // namespace texkiln
