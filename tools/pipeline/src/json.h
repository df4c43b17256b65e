#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "texkiln/stopwatch.h"

namespace texkiln {

using Json = nlohmann::ordered_json;

/// Replaces invalid UTF-8, which names from models and paths may contain, with U+FFFD.
inline std::string serialize_json(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace); }

inline Json stage_times_to_json(const StageTimes& times) {
  Json stages = Json::object();
  for (const auto& [stage, value] : times.stages) stages[stage] = value;
  return stages;
}

}  // namespace texkiln
