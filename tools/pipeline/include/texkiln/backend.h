#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "texkiln/bake.h"
#include "texkiln/gl_device.h"

namespace TEXKILN_API texkiln {

enum class Backend : std::uint8_t { kCpu, kGl };

/// Selects the rendering back end.
struct BackendOptions {
  Backend backend = Backend::kCpu;
  std::string device;  // For OpenGL; see choose_gl_device().
};

/// Throws InputError if `device` is set for the CPU back end.
void check_backend(const BackendOptions& backend);

/// Creates a baker on `backend` after checking `plan` for UV overlap, which is always done on the CPU.
std::unique_ptr<PageBaker> create_baker(const Scene& scene, const BakeOptions& options, const BakePlan& plan,
                                        const BackendOptions& backend, const Compute& compute);

std::string to_json(std::span<const GlDevice> devices, int default_index);

}  // namespace TEXKILN_API texkiln
