// The maps `shadow` and `light`, and those of the light's direction.
#include "denoiser.h"
#include "light_direction.h"
#include "light_kernel.h"

namespace texkiln::rays {
namespace {

const Map& get_feature_map(LightOutput output, LightFeature feature) {
  constexpr int kFeatureCount = std::to_underlying(LightFeature::kCount);
  static const auto maps = [] {
    std::array<Map, std::size_t{3} * kFeatureCount> result;
    for (int k = 0; k < std::ssize(result); ++k) {
      const auto shade = [k](ShadingBatch& batch, Depth /*depth*/) {
        return get_light_feature(batch, static_cast<LightOutput>(k / kFeatureCount),
                                 static_cast<LightFeature>(k % kFeatureCount));
      };
      result[k] = {.name = "light",
                   .channels = 4,
                   .shade = shade,
                   .needed = Map::kOwnMask | Map::kIntegratesTexel,
                   .stitching = Stitching::kNever};
    }
    return result;
  }();
  return maps[std::to_underlying(output) * kFeatureCount + std::to_underlying(feature)];
}

/// Every map here lists its features in the order of LightFeature, from kGeometry on if it is a direction.
Vec4 read_feature(const FloatPage& page, std::size_t index, Texel texel) {
  return page.features[index].image.row<Vec4>(texel.y)[texel.x];
}

Denoiser make_denoiser(const FloatPage& page, std::size_t geometry_index) {
  const LightSet* const lights = page.scene_cache.shared.lights.get();  // Null with a high-poly model.
  return {page, [&](Texel texel, std::uint32_t face) {
            const Vec4 geometry = read_feature(page, geometry_index, texel);
            return SampleAdjustment{to_rgb(geometry), lights != nullptr ? lights->sides.get_sign(face) : 1,
                                    geometry.w < 0};
          }};
}

/// Denoises each noisy part on its own, so that the edges of one do not preserve the noise of another.
void denoise_light(FloatPage& page, LightOutput output) {
  const auto get_feature = [&](LightFeature feature, Texel texel) {
    return read_feature(page, std::to_underlying(feature), texel);
  };
  Denoiser denoiser = make_denoiser(page, std::to_underlying(LightFeature::kGeometry));
  const int channel_count = output == LightOutput::kShadow ? 1 : 3;
  for (const LightFeature feature : {LightFeature::kDirect, LightFeature::kGathered}) {
    denoiser.filter_signal(channel_count, std::bind_front(get_feature, feature), [&](Texel texel, Vec3 change) {
      float* const values = page.get_texel_data(texel);
      for (int k = 0; k < channel_count; ++k)
        values[k] =
            std::clamp(values[k] + change.*kAxes<Vec3>[k], 0.0F, output == LightOutput::kShadow ? 1 : kInfinity);
    });
  }
  if (output != LightOutput::kLightAndOcclusion) return;
  denoiser.filter_signal(
      1,
      [&](Texel texel) {
        return Vec4{page.get_texel_data(texel)[3], 0, 0, get_feature(LightFeature::kGeometry, texel).w};
      },
      [&](Texel texel, Vec3 change) {
        page.get_texel_data(texel)[3] = std::clamp(page.get_texel_data(texel)[3] + change.x, 0.0F, 1.0F);
      });
}

Map make_lit_map(std::string name, std::string description, LightOutput output) {
  Map map = make_monte_carlo_map(
      std::move(name), std::move(description),
      [output](ShadingBatch& batch, Depth /*depth*/) { return shade_light(batch, output); },
      std::bind_back(prepare_light, output));
  map.needed |= Map::kLightmapUvs | Map::kIntegratesTexel;
  map.denoise = std::bind_back(denoise_light, output);
  for (const LightFeature feature : {LightFeature::kDirect, LightFeature::kGathered, LightFeature::kGeometry})
    map.features.push_back(&get_feature_map(output, feature));
  return map;
}

/// Returns a texel's value from its light direction, its vertex normal, and the value of any further input.
using DirectionFunction = Vec3 (*)(Vec3 direction, Vec3 normal, Vec3 input);

/// Returns a map that is a function of the light's direction. Its moments are denoised, since they are linear.
Map make_direction_map(std::string name, std::string description, DirectionFunction function, const Map* input) {
  const auto shade = [function, input](ShadingBatch& batch, Depth depth) {
    shade_light(batch, LightOutput::kLight);
    const Channels moments = get_light_feature(batch, LightOutput::kLight, LightFeature::kMoment),
                   normals = get_light_feature(batch, LightOutput::kLight, LightFeature::kNormal),
                   inputs = input != nullptr ? input->shade(batch, depth) : normals;
    const std::array out = {batch.allocate_channel(), batch.allocate_channel(), batch.allocate_channel()};
    for (int i = 0; i < batch.get_blocks().get_value_count(); ++i) {
      const auto load_vector = [i](const Channels& values) { return Vec3{values[0][i], values[1][i], values[2][i]}; };
      const Vec3 normal = load_vector(normals);
      const Vec3 value = function(solve_light_direction(load_vector(moments), normal), normal, load_vector(inputs));
      for (int k = 0; k < 3; ++k) out[k][i] = value.*kAxes<Vec3>[k];
    }
    return Channels{out[0], out[1], out[2]};
  };
  Map map =
      make_monte_carlo_map(std::move(name), std::move(description), shade, [input](const PrepareContext& context) {
        prepare_light(context, LightOutput::kLight);
        context.scene_cache.shared.needs_light_direction = true;
        if (input != nullptr) input->prepare(context);
      });
  map.needed |= Map::kLightmapUvs | Map::kIntegratesTexel;
  for (const LightFeature feature : {LightFeature::kGeometry, LightFeature::kMoment, LightFeature::kNormal})
    map.features.push_back(&get_feature_map(LightOutput::kLight, feature));
  if (input != nullptr) map.features.push_back(input);
  map.denoise = [function](FloatPage& page) {
    const auto apply_change = [&](Texel texel, Vec3 change) {
      const auto read_vector = [&](std::size_t index) { return to_rgb(read_feature(page, index, texel)); };
      const Vec3 normal = read_vector(2);
      const Vec3 value = function(solve_light_direction(read_vector(1) + change, normal), normal,
                                  read_vector(page.features.size() - 1));
      for (int k = 0; k < page.request.map->channels; ++k) page.get_texel_data(texel)[k] = value.*kAxes<Vec3>[k];
    };
    make_denoiser(page, 0).filter_signal(3, [&](Texel texel) { return read_feature(page, 1, texel); }, apply_change);
  };
  return map;
}

}  // namespace

Map make_light_direction_map() {
  Map map = make_direction_map(
      "light-direction", "0.5 + 0.5 d, where d points to the dominant light and is as long as its fraction",
      [](Vec3 direction, Vec3, Vec3) { return direction * 0.5F + Vec3{0.5F, 0.5F, 0.5F}; }, nullptr);
  map.channels = 3;
  map.needed |= Map::kClamped;
  return map;
}

Map make_light_relief_map() {
  static const Map mapped_normals = {.name = "light-relief",
                                     .shade = shade_mapped_normal,
                                     .textures = get_normal_textures,
                                     .needed = Map::kIntegratesTexel,
                                     .prepare = prepare_normal_texture_tangents,
                                     .stitching = Stitching::kNever};
  const auto compute_value = [](Vec3 direction, Vec3 normal, Vec3 mapped_normal) {
    const Vec3 unit = normalize_or(mapped_normal, normal);
    return Vec3{compute_relief(direction, normal, dot(unit, normal) < 0 ? -unit : unit)};
  };
  Map map = make_direction_map("light-relief", "the factor by which the material's normal map changes light",
                               compute_value, &mapped_normals);
  map.textures = get_normal_textures;
  map.greatest = get_infinite_maximum;
  return map;
}

Map make_shadow_map() {
  Map map = make_lit_map("shadow", "the unoccluded fraction of direct light", LightOutput::kShadow);
  map.semantic = MapSemantic::kShadow;
  return map;
}

Map make_encoded_light_map(LightEncoding encoding) {
  const bool is_linear = encoding == LightEncoding::kLinear;
  Map map = make_lit_map("light", "irradiance / pi, direct and bounced: 1 under an open white sky",
                         encoding == LightEncoding::kDual ? LightOutput::kLightAndOcclusion : LightOutput::kLight);
  map.channels = is_linear || encoding == LightEncoding::kMonoGame ? 3 : 4;
  map.kind = is_linear ? MapKind::kColor : MapKind::kData;
  if (is_linear) map.greatest = get_infinite_maximum;
  map.refine = [encoding](FloatPage& page) { count_clipped(page, encoding); };
  if (!is_linear) map.pack = std::bind_back(encode_page, encoding);
  map.semantic = MapSemantic::kLight;
  map.stitching = Stitching::kByDefault;
  return map;
}

Map make_light_map() { return make_encoded_light_map(LightEncoding::kLinear); }

}  // namespace texkiln::rays
