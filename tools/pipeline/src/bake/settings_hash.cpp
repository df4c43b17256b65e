// The hash visits every field of every aggregate, so a new field needs no edit here. A field of a type that cannot be
// hashed fails to compile, and a field is skipped only where this file names it.
#include "bake/settings_hash.h"

#include <bitset>
#include <ranges>

#include "base/digest.h"
#include "texkiln/error.h"

// For structured binding packs.
#pragma GCC diagnostic ignored "-Wc++26-extensions"

namespace texkiln {
namespace {

/// Types without padding or pointers. Vertex arrays are hashed in one call.
template <typename T>
concept BytewiseHashable = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::same_as<T, Vec2> ||
                           std::same_as<T, Vec3> || std::same_as<T, Vec4> || std::same_as<T, Triangle>;

class SettingsHasher {
 public:
  explicit SettingsHasher(InputFiles& inputs) : inputs_(inputs) {}

  std::uint64_t get_hash() const { return digest_.get_hash(); }

  template <typename... Values>
  void add_values(const Values&... values) {
    (add_value(values), ...);
  }

 private:
  template <typename T>
  void add_value(const T& value) {
    if constexpr (BytewiseHashable<T>) {
      digest_.add_bytes({reinterpret_cast<const char*>(&value), sizeof value});
    } else if constexpr (std::ranges::sized_range<T>) {
      digest_.add_number(value.size());
      if constexpr (std::ranges::contiguous_range<T> && BytewiseHashable<std::ranges::range_value_t<T>>) {
        digest_.add_bytes({reinterpret_cast<const char*>(value.data()), std::span(value).size_bytes()});
      } else {
        for (const auto& element : value) add_value(element);
      }
    } else if constexpr (requires { *value; }) {
      add_value(static_cast<bool>(value));
      if (value) add_value(*value);
    } else {
      static_assert(std::is_aggregate_v<T> || requires { value.first; }, "This type needs an overload of add_value().");
      const auto& [... fields] = value;
      add_values(fields...);
    }
  }

  template <std::size_t kCount>
  void add_value(const std::bitset<kCount>& bits) {
    add_value(bits.to_ullong());
  }

  /// Hashes the contents, since machines may spell the path differently.
  void add_value(const std::filesystem::path& path) { add_value(path.empty() ? 0 : inputs_.get_hash(path)); }

  void add_value(const Image& image) { add_values(image.size(), image.format(), hash_texels(image)); }

  void add_value(const SceneImage& image) {
    try {
      add_value(image.decode());
    } catch (const InputError&) {
      add_value(false);  // A bake that needs it fails.
    }
  }

  /// Skips the fields that contain paths.
  void add_value(const Scene& scene) {
    const auto& [name, mesh, parts, objects, materials, images, cameras, lights, missing_normals, warnings, files,
                 origin, has_baked_light] = scene;
    add_values(mesh, parts, objects, materials, images, lights, origin);
  }

  void add_value(const decltype(OverOptions::earlier)& load_base_image) {
    if (!load_base_image) return;
    throw InputError("shards and incremental bakes cannot hash OverOptions::earlier. Use BakeJob::over.");
  }

  void add_value(const Compute&) {}                  // Has no effect on texels.
  void add_value(const std::vector<MapRequest>&) {}  // Derived from BakeSettings.

  InputFiles& inputs_;
  Digest digest_;
};

template <typename... Fields>
void reset_fields(Fields&... fields) {
  ((fields = Fields()), ...);
}

}  // namespace

std::uint64_t hash_settings(BakeJob job, InputFiles& inputs) {
  const bool is_blending = !job.over.empty();
  // CacheKeyBuilder hashes these per model or per output, so that a change leaves the other outputs up to date.
  BakeSettings& settings = job.settings;
  reset_fields(job.models, job.over, settings.maps, settings.format, settings.depth, settings.shader.depths,
               settings.compression, job.directional);
  // These affect texels only through the settings and the atlas, which are hashed.
  reset_fields(job.export_to, job.exporting, job.keeps_margin, job.given, job.manifest);
  // These have no effect on texels.
  reset_fields(job.output, job.dry_run, job.strict, job.incremental, job.shard, job.merge_from, job.job_id,
               job.name_template);
  SettingsHasher hasher(inputs);
  hasher.add_values(job, is_blending);
  return hasher.get_hash();
}

}  // namespace texkiln
