// `check` and `verify` for draw files, and for views that the programmable pipeline draws.
#pragma once

#include "conformance/report_builder.h"
#include "texkiln/draw_files.h"

namespace texkiln {

/// Returns the draws of such a view, with readbacks of its colour and its depth.
DrawFile make_view_draw_file(const OpenView& view, const Compute& compute);

/// Loads the job's draw file. Throws InputError if the job has an option that applies only to a model.
DrawFile load_judged_draw_file(const JudgingJob& job, InputFiles& inputs);

/// Renders `file` on OpenGL, and adds a case for each of its readbacks. A draw file's final attachments are among
/// those.
void check_draws(DrawFile file, const CheckJob& job, ReportBuilder& builder);

/// Adds a case for `candidate`, unless that is null, and stages the images that `job` asks for.
void verify_draws(DrawFile file, const VerifyJob& job, const DriverModel& driver, const Image* candidate,
                  ReportBuilder& builder, StagedFiles& files);

}  // namespace texkiln
