#include "bake/packed_map.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "texkiln/error.h"

namespace texkiln {
namespace {

using MapResolver = std::function<const Map&(const std::string&)>;

std::vector<PackedChannel> parse_source(std::string_view text, const MapResolver& resolve_map) {
  if (text == "0" || text == "1") return {{.is_inverted = text == "1"}};
  const bool is_inverted = text.starts_with("1-");
  if (is_inverted) text.remove_prefix(2);
  const std::size_t dot = text.find('.');
  const Map& map = resolve_map(std::string(text.substr(0, dot)));
  if (map.kind == MapKind::kId) throw InputError("{} holds IDs, which cannot share an image.", map.name);
  const std::string_view valid_letters("rgba", map.channels);
  const std::string_view letters = dot == std::string_view::npos ? valid_letters : text.substr(dot + 1);
  if (letters.empty() || letters.find_first_not_of(valid_letters) != std::string_view::npos)
    throw InputError("\"{}\" is not a channel of {}, which has \"{}\".", letters, map.name, valid_letters);
  std::vector<PackedChannel> channels;
  for (const char letter : letters)
    channels.push_back({&map, static_cast<int>(valid_letters.find(letter)), is_inverted});
  return channels;
}

/// Gives `map` the requirements with which it is planned.
void combine_requirements(const std::vector<const Map*>& sources, Map& map) {
  // These hold for a pack only if they hold for every source.
  constexpr std::uint16_t kSharedNeeds = Map::kLightmapUvs | Map::kLowMesh | Map::kSameForInstances;
  map.needed = kSharedNeeds;
  for (const Map* source : sources) {
    map.needed = (map.needed & source->needed) | ((map.needed | source->needed) & ~kSharedNeeds);
    if (source->stitching == Stitching::kByDefault) map.stitching = Stitching::kByDefault;
  }
  if (std::ranges::none_of(sources, [](const Map* source) { return source->textures != nullptr; })) return;
  map.textures = [sources](const Material& material) {
    std::vector<TextureUse> uses;
    for (const Map* source : sources) {
      if (source->textures) uses.append_range(source->textures(material));
    }
    return uses;
  };
}

/// Returns the index of `request` in `requests`, or their count.
std::size_t find_request(const std::vector<MapRequest>& requests, const MapRequest& request) {
  const auto is_equal = [&](const MapRequest& other) {
    return other.map == request.map && other.depth == request.depth;
  };
  return std::ranges::find_if(requests, is_equal) - requests.begin();
}

/// `source` is null for a constant. `one` is the stored value of 1.
template <typename Value>
void copy_values(const Image* source, const PackedChannel& channel, Value one, Image& target, int target_channel) {
  const int source_stride = source == nullptr ? 0 : source->format().stored_channels();
  const int target_stride = target.format().stored_channels();
  for (int y = 0; y < target.height(); ++y) {
    for (int x = 0; x < target.width(); ++x) {
      const Value value =
          source == nullptr ? Value() : source->row<Value>(y)[x * source_stride + channel.source_channel];
      target.row<Value>(y)[x * target_stride + target_channel] =
          channel.is_inverted ? static_cast<Value>(one - value) : value;
    }
  }
}

void copy_channel(const Image* source, const PackedChannel& channel, Image& target, int target_channel) {
  switch (target.format().depth) {
    case Depth::kUint8: return copy_values<std::uint8_t>(source, channel, 0xFF, target, target_channel);
    case Depth::kUint16: return copy_values<std::uint16_t>(source, channel, 0xFFFF, target, target_channel);
    case Depth::kHalf: return copy_values<_Float16>(source, channel, 1, target, target_channel);
    case Depth::kFloat: return copy_values<float>(source, channel, 1, target, target_channel);
  }
}

BakedMap pack_channels(const PackedMap& pack, Depth depth,
                       const std::function<const BakedMap&(const Map*)>& get_baked) {
  const std::vector<const Map*> sources = pack.list_sources();
  BakedMap result;
  for (const Map* source : sources) {
    const BakedMap& baked = get_baked(source);
    result.non_finite.add(baked.non_finite);
    result.unfilled = std::max(result.unfilled, baked.unfilled);
    result.clipped = std::max(result.clipped, baked.clipped);
  }
  const auto get_level = [](auto& map, std::size_t level) { return level == 0 ? &map.image : &map.mips[level - 1]; };
  result.mips.resize(get_baked(sources[0]).mips.size());
  parallel_for_each(1 + result.mips.size(), [&](std::size_t level) {
    Image& target = *get_level(result, level);
    target.reshape(get_level(get_baked(sources[0]), level)->size(), {pack.map.channels, depth});
    for (int c = 0; c < target.format().stored_channels(); ++c) {
      const PackedChannel& channel = pack.channels[c];
      copy_channel(channel.source == nullptr ? nullptr : get_level(get_baked(channel.source), level), channel, target,
                   c);
    }
  });
  return result;
}

}  // namespace

std::vector<const Map*> PackedMap::list_sources() const {
  std::vector<const Map*> sources;
  for (const PackedChannel& channel : channels) {
    if (channel.source != nullptr && !std::ranges::contains(sources, channel.source)) sources.push_back(channel.source);
  }
  return sources;
}

PackedMap make_packed_map(const ChannelPack& pack, const MapResolver& resolve_map) try {
  PackedMap result = {{.name = pack.name}};
  std::vector<PackedChannel>& channels = result.channels;
  for (const std::string& source : pack.sources) channels.append_range(parse_source(source, resolve_map));
  if (channels.size() > 4)
    throw InputError("it has {} channels, and an image at most 4. Select them as in normal.rg.", channels.size());
  if (result.list_sources().empty()) throw InputError("at least one channel must come from a map.");
  const auto is_color = [](const PackedChannel& channel) {
    return channel.source != nullptr && channel.source->kind == MapKind::kColor && channel.source_channel < 3;
  };
  if (std::ranges::all_of(channels | std::views::take(3), is_color)) result.map.kind = MapKind::kColor;
  if (channels.size() == 2) channels.emplace_back();
  result.map.channels = static_cast<int>(channels.size());
  if (channels.size() == 3) channels.push_back({.is_inverted = true});  // RGB is padded with opaque alpha.
  combine_requirements(result.list_sources(), result.map);
  return result;
} catch (const InputError& error) {
  throw InputError("--pack {}: {}", pack.name, error.what());
}

const PackedMap* find_pack(const OpenModel& model, const Map& map) {
  const auto pack = std::ranges::find(model.packs, &map, [](const auto& candidate) { return &candidate->map; });
  return pack == model.packs.end() ? nullptr : pack->get();
}

BakeOptions expand_packs(const OpenModel& model, BakeOptions options) {
  for (const auto& [map, depth] : std::exchange(options.maps, {})) {
    const PackedMap* const pack = find_pack(model, *map);
    for (const Map* source : pack == nullptr ? std::vector{map} : pack->list_sources()) {
      if (find_request(options.maps, {source, depth}) == options.maps.size()) options.maps.push_back({source, depth});
    }
  }
  return options;
}

void assemble_packs(const OpenModel& model, const BakeOptions& options, std::vector<BakedMap>& maps) {
  if (model.packs.empty()) return;
  const std::vector<MapRequest> baked_requests = expand_packs(model, options).maps;
  std::vector<BakedMap> assembled(options.maps.size());
  for (const auto& [request, result] : std::views::zip(options.maps, assembled)) {
    const auto get_baked = [&](const Map* source) -> const BakedMap& {
      return maps[find_request(baked_requests, {source, request.depth})];
    };
    if (const PackedMap* pack = find_pack(model, *request.map)) result = pack_channels(*pack, request.depth, get_baked);
  }
  // Moved last, since a pack may read them.
  for (const auto& [request, result] : std::views::zip(options.maps, assembled)) {
    if (find_pack(model, *request.map) == nullptr) result = std::move(maps[find_request(baked_requests, request)]);
  }
  maps = std::move(assembled);
}

}  // namespace texkiln
