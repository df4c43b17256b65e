// The probe file, and the report of `probes`.
#include "probes/probe_json.h"

#include "base/decode_text.h"
#include "base/text.h"
#include "json.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

constexpr int kVersion = 1;

/// Keeps the shortest digits of a float, which as a double would print 17.
double to_short_number(float value) { return Json::parse(format_text("{}", std::isfinite(value) ? value : 0)); }

template <typename T, std::size_t kCount>
std::array<T, kCount> parse_array(const Json& json) {
  if (!json.is_array() || json.size() != kCount) throw InputError("expected a list of {} values", kCount);
  return json;
}

ProbeSet parse_probes(const Json& root) {
  if (root.at("version") != kVersion) throw InputError("its version is not {}", kVersion);
  ProbeSet set;
  for (const Json& entry : root.at("probes")) {
    const auto [x, y, z] = parse_array<double, 3>(entry.at("position"));
    LightProbe& probe =
        set.probes.emplace_back(LightProbe{.position = {x, y, z}, .is_valid = entry.value("valid", true)});
    for (int k = 0; const Json& coefficient : parse_array<Json, 9>(entry.at("sh"))) {
      const auto [r, g, b] = parse_array<double, 3>(coefficient);
      if (!(std::max({std::abs(r), std::abs(g), std::abs(b)}) < 1e36)) throw InputError("a coefficient exceeds 1e36");
      probe.sh[k++] = to_float({r, g, b});
    }
  }
  if (!std::ranges::contains(set.probes, true, &LightProbe::is_valid)) throw InputError("it has no valid probe");
  if (!root.contains("grid")) return set;
  const Json& grid = root["grid"];
  const auto [x, y, z] = parse_array<double, 3>(grid.at("counts"));
  if (std::min({x, y, z}) < 1 || x * y * z > static_cast<double>(set.probes.size()))
    throw InputError("the counts of its grid do not match its probes");
  set.grid = {parse_array<int, 3>(grid["counts"]), parse_array<double, 3>(grid.at("origin")),
              parse_array<double, 3>(grid.at("spacing"))};
  return set;
}

}  // namespace

std::string probes_to_json(const ProbeSet& set, std::span<const std::vector<std::filesystem::path>> cube_files) {
  std::string text = format_text("{{\"version\":{},\n", kVersion);
  if (set.grid) {
    text += format_text(
        "\"grid\":{},\n",
        Json{{"counts", set.grid->counts}, {"origin", set.grid->origin}, {"spacing", set.grid->spacing}}.dump());
  }
  std::vector<std::string> lines;
  const std::size_t first_cube = set.probes.size() - cube_files.size();
  for (const LightProbe& probe : set.probes) {
    Json entry = {{"position", {probe.position.x, probe.position.y, probe.position.z}}, {"valid", probe.is_valid}};
    for (const auto [r, g, b] : probe.sh)
      entry["sh"].push_back({to_short_number(r), to_short_number(g), to_short_number(b)});
    if (lines.size() >= first_cube) {
      for (const std::filesystem::path& file : cube_files[lines.size() - first_cube])
        entry["cube"].push_back(file.filename().string());
    }
    lines.push_back(entry.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  return text + "\"probes\":[\n" + join_text(lines, ",\n") + "\n]}\n";
}

ProbeSet read_probes(InputFiles& inputs, const std::filesystem::path& path) {
  const std::string text = decode_text(inputs.read_file(path), path.string());
  const auto limit_depth = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > 16) throw InputError("it is nested too deeply");
    return true;
  };
  try {
    return parse_probes(Json::parse(text, limit_depth));
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError("{}: not a file of `texkiln probes`: {:.200}.", path.string(), cause.substr(cause.find("] ") + 2));
  } catch (const InputError& error) {
    throw InputError("{}: not a usable file of `texkiln probes`: {}.", path.string(), error.what());
  }
}

std::string to_json(const ProbesReport& report) {
  Json json = {{"model", report.model.string()}, {"files", Json::array()},          {"probes", report.probe_count},
               {"moved", report.moved_count},    {"invalid", report.invalid_count}, {"up_to_date", report.up_to_date},
               {"white_sky", report.white_sky},  {"warnings", report.warnings},     {"total_ms", report.total_ms}};
  for (const std::filesystem::path& file : report.files) json["files"].push_back(file.string());
  if (report.shard) json["shard"] = {{"path", report.shard->path.string()}, {"up_to_date", report.shard->up_to_date}};
  return serialize_json(json);
}

}  // namespace texkiln
