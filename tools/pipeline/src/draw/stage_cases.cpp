#include "draw/stage_cases.h"

#include <cmath>
#include <random>

#include "embedded_pages.h"

namespace texkiln {
namespace {

/// Replaces the placeholders of stages.json.
void expand_placeholders(Json& json, Size size, std::mt19937_64& random) {
  if (!json.is_structured()) return;
  Json values = Json::array();
  if (const auto range = json.find("random"); range != json.end()) {
    const double low = range->at(1), high = range->at(2);
    // Each is exactly a float, and has a short decimal form.
    while (values.size() < range->at(0))
      values.push_back(std::floor(low * 4096 + (high - low) * static_cast<double>(random() >> 52)) / 4096);
  } else if (const auto limit = json.find("random_integers"); limit != json.end()) {
    while (values.size() < limit->at(0)) values.push_back(random() % limit->at(1).get<std::uint64_t>());
  } else if (const auto eighths = json.find("eighths"); eighths != json.end()) {
    for (const int count : *eighths) values.push_back(count * (values.size() % 2 == 0 ? size.width : size.height) / 8);
  } else {
    for (Json& child : json) expand_placeholders(child, size, random);
    return;
  }
  json = std::move(values);
}

}  // namespace

std::vector<Json> make_stage_cases(std::uint64_t seed, Size size) {
  const Json templates = Json::parse(source::stages_json, nullptr, true, /*ignore_comments=*/true);
  std::mt19937_64 random(seed);
  std::vector<Json> cases;
  for (const Json& stage : templates.at("stages")) {
    Json file = {{"name", ""}, {"description", ""}, {"seed", seed}, {"width", size.width}, {"height", size.height}};
    file.update(templates.at("common"));
    file.update(stage);
    expand_placeholders(file, size, random);
    cases.push_back(std::move(file));
  }
  return cases;
}

}  // namespace texkiln
