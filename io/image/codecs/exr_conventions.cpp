#include "exr_conventions.h"

#include <algorithm>
#include <map>
#include <optional>

#include "base/text.h"
#include "decode_error.h"

namespace texkiln {
namespace {

/// Channel indices by upper-case name.
using Layer = std::map<std::string, int>;

std::optional<ChannelSelection> find_color_channels(const Layer& layer) {
  if (layer.contains("RY") || layer.contains("BY")) {
    throw UnsupportedImageError("this EXR stores luminance and chroma (Y, RY, BY). Save it as RGB.");
  }
  for (const std::string_view letters : {"RGB", "XYZ", "RG", "Y", "R"}) {
    if (!std::ranges::all_of(letters, [&](char letter) { return layer.contains({letter}); })) continue;
    ChannelSelection selection = {.alpha = layer.contains("A") ? layer.at("A") : -1};
    for (const char letter : letters) selection.color.push_back(layer.at({letter}));
    return selection;
  }
  return std::nullopt;
}

Matrix make_matrix(Double3 x, Double3 y, Double3 z) {
  return {{x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0, 0, 0, 0, 1}};
}

Matrix make_scaling(Double3 scale) { return make_matrix({scale.x, 0, 0}, {0, scale.y, 0}, {0, 0, scale.z}); }

Matrix invert_matrix(const Matrix& matrix) {
  const double determinant = dot(matrix.axis(0), cross(matrix.axis(1), matrix.axis(2)));
  const auto compute_row = [&](int a, int b) { return cross(matrix.axis(a), matrix.axis(b)) * (1 / determinant); };
  const Double3 x = compute_row(1, 2);
  const Double3 y = compute_row(2, 0);
  const Double3 z = compute_row(0, 1);
  return make_matrix({x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z});
}

/// Returns the matrix from RGB to Bradford cone responses, normalized by those of the white point.
Matrix compute_cones_from_rgb(const std::array<float, 8>& xy) {
  const auto get_xyz = [&](int k) { return Double3{xy[2 * k], xy[2 * k + 1], 1.0 - xy[2 * k] - xy[2 * k + 1]}; };
  const Matrix primaries = make_matrix(get_xyz(0), get_xyz(1), get_xyz(2));
  const Matrix xyz_from_rgb = primaries * make_scaling(transform_direction(invert_matrix(primaries), get_xyz(3)));
  const Matrix cones_from_xyz =
      make_matrix({0.8951, -0.7502, 0.0389}, {0.2664, 1.7135, -0.0685}, {-0.1614, 0.0367, 1.0296});
  return invert_matrix(make_scaling(transform_direction(cones_from_xyz, get_xyz(3)))) * cones_from_xyz * xyz_from_rgb;
}

}  // namespace

ChannelSelection select_exr_channels(std::span<const std::string> names) {
  if (names.size() == 1) return {{0}};
  std::map<std::string, Layer> layers;
  for (int index = 0; const std::string& name : names) {
    const std::size_t start = name.rfind('.') + 1;
    std::string channel = name.substr(start);
    for (char& letter : channel) letter = letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
    layers[name.substr(0, start)][channel] = index++;
  }
  std::vector<ChannelSelection> candidates;
  for (const auto& [prefix, layer] : layers) {
    const std::optional<ChannelSelection> selection = find_color_channels(layer);
    if (selection && prefix.empty()) return *selection;
    if (selection) candidates.push_back(*selection);
  }
  if (candidates.size() == 1) return candidates[0];
  throw UnsupportedImageError(
      format_text("this EXR has {}; its channels are {:.200}. Save the one to read as RGB or Y.",
                  candidates.empty() ? "no R, G and B or Y channel" : "several layers", join_text(names, ", ")));
}

Matrix compute_rec709_conversion(const std::array<float, 8>& chromaticities) {
  constexpr std::array<float, 8> kRec709 = {0.64F, 0.33F, 0.3F, 0.6F, 0.15F, 0.06F, 0.3127F, 0.329F};
  if (std::ranges::equal(chromaticities, kRec709, [](float a, float b) { return std::abs(a - b) < 1e-3F; })) return {};
  const Matrix conversion = invert_matrix(compute_cones_from_rgb(kRec709)) * compute_cones_from_rgb(chromaticities);
  if (!std::ranges::all_of(conversion.values, [](double value) { return std::isfinite(value); })) {
    throw DecodeError("its chromaticities do not define a colour space");
  }
  return conversion;
}

}  // namespace texkiln
