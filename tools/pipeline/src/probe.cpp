#include "texkiln/probe.h"

#include <cmath>

#include "base/text.h"
#include "conformance/report_builder.h"
#include "json.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

using Variable = ShaderProbe::Variable;

void append_variables(std::string_view qualifier, const std::vector<Variable>& variables,
                      std::vector<std::string>& lines) {
  for (const auto& [name, value, ddx, ddy] : variables) {
    lines.push_back(format_text("  {} {} = {}", qualifier, name, join_text(value, ", ")));
    if (ddx.empty()) continue;
    lines.push_back(format_text("    dFdx = {}", join_text(ddx, ", ")));
    lines.push_back(format_text("    dFdy = {}", join_text(ddy, ", ")));
  }
}

/// Writes NaN and infinity as strings, since JSON numbers cannot represent them.
Json floats_to_json(const std::vector<float>& values) {
  Json list = Json::array();
  for (const float value : values) list.push_back(std::isfinite(value) ? Json(value) : Json(format_text("{}", value)));
  return list;
}

Json variables_to_json(const std::vector<Variable>& variables) {
  Json object = Json::object();
  for (const auto& [name, value, ddx, ddy] : variables) {
    Json& entry = object[name] = {{"value", floats_to_json(value)}};
    if (!ddx.empty()) entry["dfdx"] = floats_to_json(ddx), entry["dfdy"] = floats_to_json(ddy);
  }
  return object;
}

}  // namespace

ProbeReport probe_texel(const std::filesystem::path& model, const BakeSettings& settings, Texel texel) {
  const Size size = settings.bake.size;
  if (settings.shader.path.empty()) throw InputError("--probe shows a shader's values. Add --shader FILE.");
  if (settings.backend.backend != Backend::kCpu) throw InputError("--probe runs on the CPU. Omit --backend.");
  if (texel.x < 0 || texel.y < 0 || texel.x >= size.width || texel.y >= size.height) {
    throw InputError("--probe {},{}: the image is {}x{}, and texel coordinates start at 0,0.", texel.x, texel.y,
                     size.width, size.height);
  }
  const OpenModel loaded_model = open_model(model, settings);
  const BakePlan plan = plan_bake(loaded_model.scene, loaded_model.options, settings.compute);
  ProbeReport report = {.model = model, .texel = texel, .warnings = loaded_model.scene.warnings};
  const Scene& shaded_scene = loaded_model.options.shaded_scene(loaded_model.scene, loaded_model.shader->maps()[0]);
  for (ShaderProbe& probe :
       loaded_model.shader->probe(loaded_model.scene, loaded_model.options, plan, texel, settings.compute)) {
    report.hits.push_back(
        {get_page_name(plan, plan.pages[probe.page]), describe_face(shaded_scene, probe.triangle), probe});
  }
  return report;
}

std::vector<std::string> describe_probe(const ProbeReport& report) {
  const std::string location = format_text("{}: texel {},{}", report.model.string(), report.texel.x, report.texel.y);
  if (report.hits.empty()) return {location + " is not shaded: no surface covers it."};
  std::vector<std::string> lines;
  for (const auto& [page, face, values] : report.hits) {
    lines.push_back(
        format_text("{}{}{} is on {}, triangle {}", location, page.empty() ? "" : " of ", page, face, values.triangle));
    append_variables("in", values.inputs, lines);
    append_variables("out", values.outputs, lines);
    if (values.discarded) lines.emplace_back("  discarded");
  }
  return lines;
}

std::string to_json(const ProbeReport& report) {
  Json hits = Json::array();
  for (const auto& [page, face, values] : report.hits) {
    hits.push_back({{"page", page},
                    {"face", face},
                    {"triangle", values.triangle},
                    {"inputs", variables_to_json(values.inputs)},
                    {"outputs", variables_to_json(values.outputs)},
                    {"discarded", values.discarded}});
  }
  return serialize_json({{"model", report.model.string()},
                         {"x", report.texel.x},
                         {"y", report.texel.y},
                         {"hits", hits},
                         {"warnings", report.warnings}});
}

}  // namespace texkiln
