// Inverts a bake's naming scheme: each split mode yields a set of file names to search for.
#include "view/baked_files.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "output_names.h"
#include "texkiln/error.h"
#include "texkiln/memory_file.h"
#include "texkiln/read_file.h"

namespace texkiln {
namespace {

namespace fs = std::filesystem;

struct ImageName {
  std::string base;  // MODEL[_SET]_MAP
  std::optional<int> udim;
  fs::path path;
};

ImageName parse_name(const fs::path& path) {
  const fs::path stem = path.stem();
  const std::string number = stem.extension().string();
  const bool has_udim = number.size() == 5 && number.find_first_not_of("0123456789", 1) == std::string::npos;
  if (!has_udim || std::stoi(number.substr(1)) < get_udim_number({})) return {stem.string(), std::nullopt, path};
  return {stem.stem().string(), std::stoi(number.substr(1)), path};
}

using ImageListing = std::map<std::string, std::vector<ImageName>>;

ImageListing list_images(const fs::path& path) {
  std::set<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().has_extension() && parse_file_format(get_lower_case_extension(*entry).substr(1)))
      files.insert(*entry);
  }
  if (error) throw InputError("{}: cannot be listed: {}.", path.string(), error.message());
  ImageListing listing;
  for (const fs::path& file : files) listing[parse_name(file).base].push_back(parse_name(file));
  return listing;
}

TileFiles index_files_by_udim(const std::vector<ImageName>& images) {
  TileFiles files;
  for (const ImageName& image : images) {
    const auto [entry, is_new] = files.emplace(image.udim, image.path);
    if (is_new && image.udim.has_value() == images[0].udim.has_value()) continue;
    throw InputError("{} and {} are bakes of the same texture set and map. Remove one, or specify a file.",
                     (is_new ? images[0].path : entry->second).string(), image.path.string());
  }
  return files;
}

class BakedFileFinder {
 public:
  BakedFileFinder(const Scene& scene, const BakedRequest& request, const ViewSettings& settings)
      : scene_(scene), request_(request), settings_(settings), stem_(fs::path(scene.name).stem().string()) {}

  BakedLayer match_file() const {
    const fs::path& path = request_.source.path;
    std::string name;
    for (const Map& map : get_builtin_maps()) {
      if (parse_name(path).base.ends_with(format_text("_{}", map.name))) name = map.name;
    }
    const bool uses_set_1 = request_.is_lightmap && !request_.uv_set && is_uv_set_complete(1);
    BakedLayer layer = make_empty_layer(uses_set_1 ? 1 : choose_uv_set(name, Outside::kRepeat));
    layer.map = name;
    add_set(layer, plan_split_atlas(layer.uv_set, Split::kNone).sets[0], {{std::nullopt, path}});
    return layer;
  }

  BakedLayer match_directory() const {
    const ImageListing listing = list_images(request_.source.path);
    const std::string map = choose_map(listing);
    const bool is_tiled = std::ranges::any_of(
        listing, [&](const auto& entry) { return is_image_of_map(entry.first, map) && entry.second[0].udim; });
    const int uv_set = choose_uv_set(map, is_tiled ? Outside::kUdim : Outside::kRepeat);

    std::vector<SplitMatch> matches;
    for (const Split split : {Split::kNone, Split::kMaterial, Split::kObject, Split::kBoth}) {
      if (settings_.baked.split != Split::kAuto && settings_.baked.split != split) continue;
      SplitMatch match = match_split(listing, map, uv_set, split);
      if (!match.names.empty()) matches.push_back(std::move(match));
    }
    if (matches.empty()) throw_no_match(map);
    // A material and an object may have the same name, so the split that matches the most files is preferred.
    const SplitMatch& best =
        *std::ranges::max_element(matches, {}, [](const SplitMatch& match) { return match.names.size(); });
    for (const SplitMatch& other : matches) {
      const bool is_consistent = other.names == best.names ? other.submesh_names == best.submesh_names
                                                           : std::ranges::includes(best.names, other.names);
      if (is_consistent) continue;
      throw InputError(
          "{} {}: contains {} for --split {} (such as {}) and for --split {} ({}). Select one with --split.",
          request_.option, request_.source.path.string(), map, name(best.split), *best.names.begin(), name(other.split),
          *other.names.begin());
    }
    return best.split == Split::kObject || best.split == Split::kBoth ? extend_to_instances(best.layer) : best.layer;
  }

 private:
  struct SplitMatch {
    Split split;
    BakedLayer layer;
    std::set<std::string> names;
    std::map<std::uint32_t, std::string> submesh_names;
  };

  /// Assigns the first instance's file to the others: for such a map, a bake writes only one per group of instances.
  BakedLayer extend_to_instances(BakedLayer layer) const {
    const auto map = std::ranges::find(get_builtin_maps(), layer.map, &Map::name);
    if (map == get_builtin_maps().end() || !map->needs(Map::kSameForInstances) || !is_uv_set_complete(layer.uv_set))
      return layer;
    const AtlasOptions options = {.uv_set = layer.uv_set, .merge_instances = true};
    const Atlas merged_atlas = plan_atlas(scene_, options, settings_.compute);
    if (merged_atlas.split != Split::kObject && merged_atlas.split != Split::kBoth) return layer;
    for (const TextureSet& set : merged_atlas.sets) {
      for (const std::uint32_t part : set.parts) {
        if (layer.submesh_sets[part] < 0) layer.submesh_sets[part] = layer.submesh_sets[set.parts[0]];
      }
    }
    return layer;
  }

  bool is_uv_set_complete(int uv_set) const {
    return std::ranges::all_of(scene_.parts,
                               [&](const Submesh& part) { return part.uv_sets.none() || part.uv_sets[uv_set]; });
  }

  /// Plans the whole model, as a bake does, unless only the viewed objects have `uv_set`.
  Atlas plan_split_atlas(int uv_set, Split split) const {
    AtlasOptions options = {uv_set, split};
    if (!is_uv_set_complete(uv_set)) options.only = settings_.view.only, options.exclude = settings_.view.exclude;
    return plan_atlas(scene_, options, settings_.compute);
  }

  int choose_uv_set(const std::string& map, Outside outside) const {
    if (request_.uv_set) return *request_.uv_set;
    if (!is_uv_set_complete(1)) return 0;
    const auto builtin = std::ranges::find(get_builtin_maps(), map, &Map::name);
    const bool is_lightmap =
        builtin != get_builtin_maps().end() ? builtin->needs(Map::kLightmapUvs) : request_.is_lightmap;
    const Map placeholder = {.needed = is_lightmap ? Map::kLightmapUvs : Map::Need{}};
    const BakeOptions options = {.maps = {{&placeholder}},
                                 .atlas = {.split = settings_.baked.split, .outside = outside}};
    return plan_bake(scene_, options, settings_.compute).atlas.uv_set;
  }

  BakedLayer make_empty_layer(int uv_set) const {
    return {.uv_set = uv_set, .submesh_sets = std::vector(scene_.parts.size(), -1)};
  }

  static void add_set(BakedLayer& layer, const TextureSet& set, TileFiles files) {
    for (const std::uint32_t part : set.parts) layer.submesh_sets[part] = static_cast<int>(layer.sets.size());
    layer.sets.push_back(std::move(files));
  }

  bool is_image_of_map(const std::string& base, const std::string& map) const {
    return base.starts_with(stem_ + "_") && base.ends_with("_" + map);
  }

  [[noreturn]] void throw_no_match(const std::string& map) const {
    throw InputError(
        "{0} {1}: no {2}[_SET]_{3}[.UDIM].EXT matches this model. Bake it with --map {3}, select "
        "another map as {1}:MAP, or specify a file.",
        request_.option, request_.source.path.string(), stem_, map);
  }

  std::string choose_map(const ImageListing& listing) const {
    const auto is_present = [&](const std::string& map) {
      return std::ranges::any_of(listing, [&](const auto& entry) { return is_image_of_map(entry.first, map); });
    };
    if (!request_.source.map.empty()) return request_.source.map;
    if (is_present(request_.default_map)) return request_.default_map;
    std::vector<std::string> maps;
    std::ranges::copy_if(request_.fallback_maps, std::back_inserter(maps), is_present);
    if (maps.empty()) throw_no_match(request_.default_map);
    if (maps.size() == 1) return maps[0];
    throw InputError("{0} {1}: contains {2}. Select one, as in {0} {1}:{3}.", request_.option,
                     request_.source.path.string(), join_text(maps, ", "), maps[0]);
  }

  SplitMatch match_split(const ImageListing& listing, const std::string& map, int uv_set, Split split) const {
    SplitMatch match = {split, make_empty_layer(uv_set)};
    match.layer.map = map;
    const std::vector<TextureSet> sets = plan_split_atlas(uv_set, split).sets;
    const std::vector<std::string> set_names = make_set_file_names(sets);
    for (std::size_t k = 0; k < sets.size(); ++k) {
      const auto entry =
          listing.find(format_text("{}{}{}_{}", stem_, set_names[k].empty() ? "" : "_", set_names[k], map));
      if (entry == listing.end()) continue;
      add_set(match.layer, sets[k], index_files_by_udim(entry->second));
      match.names.insert(entry->first);
      for (const std::uint32_t part : sets[k].parts) match.submesh_names[part] = entry->first;
    }
    return match;
  }

  const Scene& scene_;
  const BakedRequest& request_;
  const ViewSettings& settings_;
  std::string stem_;
};

}  // namespace

BakedLayer find_baked_files(const Scene& scene, const BakedRequest& request, const ViewSettings& settings) {
  const auto throw_error = [&](const std::string& reason) {
    throw InputError("{} {}: {}", request.option, request.source.path.string(), reason);
  };
  std::error_code error;
  const fs::file_status status = fs::status(request.source.path, error);
  if (error && !is_memory_file(request.source.path))
    throw_error(error.message() + ". Specify an image or a bake's output directory.");
  if (request.uv_set && (*request.uv_set < 0 || *request.uv_set >= kMaxUvSets)) {
    throw_error(format_text("UV sets are numbered from 0 to {}.", kMaxUvSets - 1));
  }
  const auto has_uvs = [&](const Submesh& part) {
    return request.uv_set ? part.uv_sets[*request.uv_set] : part.uv_sets.any();
  };
  if (std::ranges::none_of(scene.parts, has_uvs)) {
    throw_error(format_text("{} has no {} to apply it to.", scene.name,
                            request.uv_set ? format_text("UV set {}", *request.uv_set) : "UVs"));
  }
  const BakedFileFinder finder(scene, request, settings);
  if (fs::is_directory(status)) return finder.match_directory();
  if (!request.source.map.empty()) throw_error("a map can be selected only from a directory, not from a file.");
  return finder.match_file();
}

}  // namespace texkiln
