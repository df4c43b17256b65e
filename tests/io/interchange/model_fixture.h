#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>

#include "support/files.h"
#include "support/scenes.h"
#include "texkiln/image_file.h"
#include "texkiln/model_file.h"

namespace texkiln::test {

inline std::string replace_text(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

template <typename... Values>
std::string pack_values(std::endian order, Values... values) {
  std::string bytes;
  const auto append_value = [&](auto value) {
    auto buffer = std::bit_cast<std::array<char, sizeof value>>(value);
    if (order != std::endian::native) std::ranges::reverse(buffer);
    bytes.append_range(buffer);
  };
  (append_value(values), ...);
  return bytes;
}

inline std::string encode_solid_png(Rgba8 color) {
  return encode_image(make_image({2, 2}, [&](int, int) { return color; }), {});
}

inline Vec3 get_corner_position(const Scene& scene, int triangle, int corner) {
  return scene.mesh.positions.at(scene.mesh.triangles.at(triangle)[corner]);
}

class ModelFixture : public ::testing::Test {
 protected:
  explicit ModelFixture(std::string name) : name_(std::move(name)) {}

  Scene load_bytes(std::string_view bytes) {
    inputs_ = std::make_shared<InputFiles>();
    return load_model(directory_.write_file(name_, bytes), inputs_);
  }

  std::string get_load_error(std::string_view bytes) {
    return get_error_message([&] { load_bytes(bytes); });
  }

  /// Checks every `stride`th prefix of `bytes` that is shorter than `end`.
  void expect_truncation_errors(std::string_view bytes, std::size_t end, std::size_t stride) {
    for (std::size_t size = 0; size < end; size += stride)
      EXPECT_THAT(get_load_error(bytes.substr(0, size)), ::testing::HasSubstr(name_ + ": ")) << size;
  }

  TempDirectory directory_;
  std::string name_;
  std::shared_ptr<InputFiles> inputs_;
};

}  // namespace texkiln::test
