#include "view/view_warnings.h"

#include <algorithm>

#include "base/text.h"
#include "view/view_shader.h"

namespace texkiln {

std::vector<std::string> collect_warnings(const OpenView& view, const View& frame) {
  const Scene& scene = view.scene;
  std::vector<std::string> warnings = scene.warnings;
  const auto warn_if_any = [&](const char* text, const auto& predicate) {
    const auto part = std::ranges::find_if(
        view.plan.parts, [&](std::uint32_t index) { return predicate(scene.materials[scene.parts[index].material]); });
    if (part == view.plan.parts.end()) return;
    warnings.push_back(
        format_text("{}: material \"{}\" {}", scene.name, get_material_name(scene, scene.parts[*part].material), text));
  };
  if (view.options.alpha_test) {
    warn_if_any("is transparent, but this view does not blend: it is drawn opaque where its alpha is at least 0.5.",
                [&](const Material& material) {
                  return material.alpha_mode == AlphaMode::kBlend && !is_blended(material, view.options);
                });
  }
  if (view.options.look.combine == Combine::kDual) {
    warn_if_any(
        "lacks a base colour texture or a lightmap, which --combine dual reads as black. See --image and --lightmap.",
        [](const Material& material) {
          return !material.lightmap || !(material.baked_color || material.base_color_texture);
        });
  }
  if (frame.covered == 0)
    warnings.push_back(scene.name + ": nothing is in view. Check the camera, --near, --far and --cull.");
  return warnings;
}

}  // namespace texkiln
