#include <nlohmann/json.hpp>

#include "base/decode_text.h"
#include "base/inverse_transform.h"
#include "base/text.h"
#include "texkiln/exact_math.h"
#include "texkiln/project_files.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::uintmax_t kMaxCameraFileBytes = 64 << 20;

/// A frame, whose missing properties are those of the file.
class FrameReader {
 public:
  FrameReader(const Json& root, const Json& frame) : root_(root), frame_(frame) {}

  const Json* find_value(const char* key) const {
    return frame_.contains(key) ? &frame_[key] : root_.contains(key) ? &root_[key] : nullptr;
  }

  std::optional<double> find_number(const char* key) const {
    const Json* const value = find_value(key);
    if (value == nullptr) return std::nullopt;
    if (!value->is_number()) throw InputError("\"{}\" must be a number.", key);
    return value->get<double>();
  }

  std::string get_text(const char* key) const {
    const Json* const value = find_value(key);
    if (value != nullptr && !value->is_string()) throw InputError("\"{}\" must be a string.", key);
    return value == nullptr ? "" : value->get<std::string>();
  }

 private:
  const Json &root_, &frame_;
};

std::vector<double> read_numbers(const Json& list, std::size_t count, const char* requirement) {
  if (!list.is_array() || list.size() != count || !std::ranges::all_of(list, &Json::is_number))
    throw InputError(requirement);
  return list.get<std::vector<double>>();
}

Matrix read_clip_matrix(const Json& list) {
  Matrix matrix;
  std::ranges::copy(read_numbers(list, 16, "\"clip_from_world\" must be 16 numbers."), matrix.values.begin());
  return matrix;
}

/// `rows` is a world-from-camera matrix in OpenGL's conventions: +Y up and -Z forward.
Matrix read_camera_from_world(const Json* rows) {
  const char* const requirement = "\"transform_matrix\" must be 3 or 4 rows of 4 numbers.";
  if (rows == nullptr || !rows->is_array() || rows->size() < 3 || rows->size() > 4) throw InputError(requirement);
  Matrix world_from_camera, inverse;
  for (int row = 0; row < 3; ++row) {
    const std::vector<double> values = read_numbers((*rows)[row], 4, requirement);
    for (int column = 0; column < 4; ++column)
      world_from_camera(row, column) = column == 1 || column == 2 ? -values[column] : values[column];
  }
  const double determinant = compute_determinant(world_from_camera);
  if (determinant == 0) throw InputError("\"transform_matrix\" is singular.");
  for (int row = 0; row < 3; ++row) {
    const Double3 axis =
        cross(world_from_camera.axis((row + 1) % 3), world_from_camera.axis((row + 2) % 3)) * (1 / determinant);
    const std::array values = {axis.x, axis.y, axis.z, -dot(axis, world_from_camera.axis(3))};
    for (int column = 0; column < 4; ++column) inverse(row, column) = values[column];
  }
  return inverse;
}

PinholeCamera read_pinhole_camera(const FrameReader& frame) {
  const std::string model = frame.get_text("camera_model");
  if (!std::ranges::contains(std::array{"", "OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "RADIAL", "SIMPLE_RADIAL"}, model) ||
      frame.find_number("k4").value_or(0) != 0)
    throw InputError("only pinhole cameras with k1, k2, k3, p1 and p2 are supported. Undistort the images.");
  PinholeCamera camera = {.camera_from_world = read_camera_from_world(frame.find_value("transform_matrix")),
                          .center_x = frame.find_number("cx"),
                          .center_y = frame.find_number("cy"),
                          .width = frame.find_number("w"),
                          .height = frame.find_number("h")};
  if (const std::optional<double> focal_x = frame.find_number("fl_x")) {
    camera.focal_x = *focal_x;
  } else if (const std::optional<double> angle = frame.find_number("camera_angle_x")) {
    if (!(*angle > 0 && *angle < std::numbers::pi))
      throw InputError("\"camera_angle_x\" must be from 0 to pi radians.");
    if (!camera.width && (camera.center_x || camera.center_y || camera.height))
      throw InputError("\"camera_angle_x\" needs \"w\" if there is \"cx\", \"cy\" or \"h\".");
    camera.width = camera.width.value_or(1);
    camera.focal_x = *camera.width / 2 * exact::cos(*angle / 2) / exact::sin(*angle / 2);
  } else {
    throw InputError(R"(expected "fl_x", "camera_angle_x" or "clip_from_world".)");
  }
  camera.focal_y =
      frame.find_value("fl_x") != nullptr ? frame.find_number("fl_y").value_or(camera.focal_x) : camera.focal_x;
  std::ranges::transform(std::array{"k1", "k2", "p1", "p2", "k3"}, camera.distortion.begin(),
                         [&](const char* key) { return frame.find_number(key).value_or(0); });
  return camera;
}

ViewFile read_frame(InputFiles& inputs, const fs::path& path, const FrameReader& frame) {
  fs::path image = frame.get_text("file_path");
  if (image.empty()) throw InputError("\"file_path\" is missing.");
  if (!image.has_extension()) image += ".png";  // As in NeRF's synthetic scenes.
  ViewFile view = {inputs.resolve_name(path, image.string())};
  if (const std::string mask = frame.get_text("mask_path"); !mask.empty()) view.mask = inputs.resolve_name(path, mask);
  if (const Json* const matrix = frame.find_value("clip_from_world")) {
    view.camera.options.clip_from_world = read_clip_matrix(*matrix);
  } else {
    view.camera.pinhole = read_pinhole_camera(frame);
  }
  return view;
}

/// The report has the image's path as it was given to `view`, so the image is first sought beside the report.
ViewFile read_view_report(const fs::path& path, const Json& report) {
  const Json::json_pointer image_pointer("/outputs/0/path"), matrix_pointer("/camera/clip_from_world");
  if (!report.contains(image_pointer) || !report[image_pointer].is_string() || !report.contains(matrix_pointer))
    throw InputError("expected \"frames\", as in a transforms.json, or a report of `texkiln view --json`.");
  const fs::path image = report[image_pointer].get<std::string>(), sibling = path.parent_path() / image.filename();
  std::error_code ignored;
  return {fs::exists(sibling, ignored) ? sibling : image,
          {{.clip_from_world = read_clip_matrix(report[matrix_pointer])}}};
}

}  // namespace

std::vector<ViewFile> read_camera_file(InputFiles& inputs, const fs::path& path) {
  const Json root =
      Json::parse(decode_text(inputs.read_file(path, kMaxCameraFileBytes), path.string()), nullptr, false);
  std::vector<ViewFile> views;
  std::string location = path.string();
  try {
    if (!root.is_object()) throw InputError("expected a JSON object.");
    if (!root.contains("frames")) return {read_view_report(path, root)};
    if (!root["frames"].is_array() || root["frames"].empty()) throw InputError("\"frames\" must be a nonempty list.");
    for (const Json& frame : root["frames"]) {
      location = format_text("{}: frames[{}]", path.string(), views.size());
      views.push_back(read_frame(inputs, path, {root, frame}));
    }
  } catch (const InputError& error) {
    throw InputError("{}: {}", location, error.what());
  }
  return views;
}

}  // namespace texkiln
