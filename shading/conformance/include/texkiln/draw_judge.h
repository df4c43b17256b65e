// Verifies GPU output for a CommandList. docs/checking.md derives the bounds.
#pragma once

#include <memory>

#include "texkiln/command_list.h"
#include "texkiln/judge.h"

namespace TEXKILN_API texkiln {

/// All images have their top row first. A pixel is Duty::kFree where snapping or the depth test's rounding may change
/// its fragments, and Duty::kCovered elsewhere.
class DrawJudge {
 public:
  /// `list` must outlive this object. Throws as make_cpu_renderer() does.
  DrawJudge(const CommandList& list, const Compute& compute = {});
  ~DrawJudge();

  /// Returns the CPU's image for the ReadCommand at `readback` among those of the list.
  const Image& get_reference(std::size_t readback) const;
  /// Verifies `image`. For an integer target, it holds bit-cast integers. `driver.ties` refers to the top of the image,
  /// and is checked only if it is the rule of the CPU: top-left in the framebuffer's own rows.
  Ruling verify_image(std::size_t readback, const Image& image, const DriverModel& driver);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace TEXKILN_API texkiln
