#include "texkiln/backend.h"

#include "json.h"
#include "texkiln/error.h"
#include "texkiln/gl_baker.h"

namespace texkiln {

void check_backend(const BackendOptions& backend) {
  if (backend.backend == Backend::kCpu && !backend.device.empty()) {
    throw InputError("--device chooses an OpenGL device. Add --backend gl.");
  }
}

std::unique_ptr<PageBaker> create_baker(const Scene& scene, const BakeOptions& options, const BakePlan& plan,
                                        const BackendOptions& backend, const Compute& compute) {
  check_backend(backend);
  std::unique_ptr<PageBaker> gl;
  if (backend.backend == Backend::kGl)
    gl = std::make_unique<GlBaker>(scene, options, GlOptions{backend.device}, compute);
  auto cpu = std::make_unique<Baker>(scene, options, compute);
  cpu->check_overlap(plan);
  return gl ? std::move(gl) : std::move(cpu);
}

std::string to_json(std::span<const GlDevice> devices, int default_index) {
  Json list = Json::array();
  for (const GlDevice& device : devices) {
    if (!device.fault.empty()) {
      list.push_back({{"index", device.index}, {"error", device.fault}});
      continue;
    }
    list.push_back({{"index", device.index},
                    {"renderer", device.renderer},
                    {"vendor", device.vendor},
                    {"version", device.version},
                    {"software", device.software},
                    {"subpixel_bits", device.subpixel_bits},
                    {"max_size", device.max_size},
                    {"conservative_extension", device.conservative_extension}});
  }
  return serialize_json({{"default", default_index}, {"devices", list}});
}

}  // namespace texkiln
