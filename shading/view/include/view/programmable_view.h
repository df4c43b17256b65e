// A view whose shaders need more than the visibility buffer offers is drawn by the programmable pipeline.
#pragma once

#include <functional>
#include <memory>

#include "texkiln/command_list.h"
#include "texkiln/view.h"

namespace texkiln {

/// Returns whether the shader of `options` has a vertex shader, writes depth or a sample mask, or interpolates without
/// perspective.
bool needs_programmable_pipeline(const ViewOptions& options);

/// Returns the draws of such a view, and then reads of its colour and its depth. Call it within run_in_task_arena().
/// Throws InputError.
CommandList make_view_commands(const Scene& scene, const ViewOptions& options, const ViewPlan& plan);

using RendererFactory = std::function<std::unique_ptr<DrawRenderer>(const CommandList&)>;

/// `scene` must outlive the viewer.
std::unique_ptr<Viewer> make_programmable_viewer(const Scene& scene, const ViewOptions& options,
                                                 RendererFactory make_renderer, const Compute& compute);

}  // namespace texkiln
