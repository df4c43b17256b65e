#include "base/text.h"
#include "command.h"
#include "texkiln/backend.h"

namespace texkiln::cli {
namespace {

std::string describe_device(const GlDevice& device, bool is_default) {
  if (!device.fault.empty()) return format_text("{}: cannot be used: {}", device.index, device.fault);
  return format_text("{}: {}{}\n   {}; OpenGL {}; up to {} a side; {} subpixel bits; conservative coverage by {}",
                     device.index, device.renderer, is_default ? " (default)" : "",
                     device.software ? "software" : "GPU", device.version, device.max_size, device.subpixel_bits,
                     device.conservative_extension.empty() ? "shaders" : device.conservative_extension);
}

ExitStatus run_devices(Console& console) {
  const std::vector<GlDevice> devices = gl_devices();
  const int default_index = choose_gl_device(devices, {}).index;
  for (const GlDevice& device : devices) console.log_info(describe_device(device, device.index == default_index));
  if (console.json) console.print_json(to_json(devices, default_index));
  return kSuccess;
}

}  // namespace

Command make_devices_command() {
  return {"devices",
          "List the OpenGL devices that --device can select.",
          "  texkiln devices\n"
          "  texkiln bake chair.glb --backend gl --device llvmpipe -o out",
          {},
          run_devices};
}

}  // namespace texkiln::cli
