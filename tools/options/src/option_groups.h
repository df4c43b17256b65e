// The options that several jobs share.
#pragma once

#include "options/job_options.h"
#include "options/option_builders.h"
#include "texkiln/command_list.h"

namespace texkiln {

inline constexpr OptionTraits kRequired = {.is_required = true};
inline constexpr OptionTraits kRepeatable = {.is_repeatable = true};
inline constexpr OptionTraits kAtlasOnly = {.scope = OptionScope::kAtlas};
inline constexpr OptionTraits kNoOutputEffect = {.affects_output = false};
inline constexpr OptionTraits kRequiredDestination = {.is_required = true, .affects_output = false};
inline constexpr OptionTraits kMergeOverride = {.applies_to_merge = true};
inline constexpr OptionTraits kExecutionControl = {.affects_output = false, .applies_to_merge = true};

inline constexpr Sampler kBilinearSampler = {.mip = MipFilter::kNone};
inline constexpr Sampler kNearestSampler = {
    .magnify = Filter::kNearest, .minify = Filter::kNearest, .mip = MipFilter::kNone};

Option make_model_option(std::filesystem::path& model);
Option make_size_option(const char* help, Size& size);
Option make_samples_option(const char* help, int& samples);
Option make_depth_option(const char* help, std::optional<Depth>& depth);
Option make_split_option(const char* help, Split& split);
Option make_normals_option(NormalOptions& normals);
Option make_attachment_option(const char* help, ReadCommand& attachment);
Option make_copy_outside_images_option(bool& copies);
Option make_device_option(std::string& device);
Option make_assignment_option(const char* name, const char* placeholder, const char* help,
                              const std::function<void(ShaderBindings::Text)>& assign,
                              ValueKind kind = ValueKind::kAssignment, bool is_once_per_name = true);

template <typename Field>
Option make_color_option(const char* names, const char* placeholder, const char* help, Field& field,
                         const char* expected = "three or four numbers, such as 1,0.5,0") {
  const Vec4 color = std::optional<Vec4>(field).value_or(Vec4{});
  return {names, placeholder, insert_default(help, join_text(std::array{color.x, color.y, color.z, color.w}, ",")),
          ValueKind::kNumberList, [&field, expected](const std::string& text) {
            const std::vector<float> rgba = parse_numbers<float>(text, {3, 4}, expected);
            field = Vec4{rgba[0], rgba[1], rgba[2], rgba.size() == 4 ? rgba[3] : 1};
          }};
}

/// `on_shader` is called when a shader is given.
std::vector<Option> make_shader_options(ShaderSettings& shader, std::function<void()> on_shader = [] {});
OptionGroup make_map_options(BakeSettings& settings, bool has_size_option = true);
/// `on_margin` is called when a margin is given.
OptionGroup make_coverage_options(BakeOptions& options, std::function<void()> on_margin = [] {});
/// `overlap` is null for a job that shades nothing.
OptionGroup make_layout_options(AtlasOptions& atlas, Overlap* overlap);
OptionGroup make_backend_options(BackendOptions& backend);
OptionGroup make_compute_options(Compute& compute, bool has_simd_option = true);
OptionGroup make_ray_options(BakeSettings& settings);
OptionGroup make_light_options(BakeSettings& settings);
/// Returns the names of the light encodings.
Keywords<LightEncoding> list_light_encodings();
OptionGroup make_high_poly_options(BakeSettings& settings);
/// Each option sets `unwrap`.
OptionGroup make_unwrap_options(bool& unwrap, UnwrapOptions& options);

/// Appends the atlas, view and compute options to `groups`. `view` is set if an option of OptionScope::kView is given.
OptionSet add_atlas_and_view_options(std::vector<OptionGroup> groups, BakeSettings& settings,
                                     std::optional<ViewSettings>& view);

}  // namespace texkiln
