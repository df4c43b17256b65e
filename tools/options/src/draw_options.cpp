#include "option_groups.h"
#include "texkiln/draw_files.h"

namespace texkiln {

OptionSet declare_options(DrawJob& job) {
  const OptionGroup files = {
      "Files",
      {make_path("FILE", "FILE", "Draw files: our JSON, or piglit's .shader_test.", job.files, kRequired),
       make_path("-o,--output", "NAME.EXT",
                 "Write the image of one file: .png, .exr or .tif; or .bin, for its stored bytes.", job.output,
                 kNoOutputEffect),
       make_attachment_option("The attachment to write. Default: 0.", job.attachment)}};
  return {{files, make_backend_options(job.backend), make_compute_options(job.compute)}};
}

Option make_attachment_option(const char* help, ReadCommand& attachment) {
  const auto parse = [&attachment](const std::string& text) {
    using enum ReadCommand::Attachment;
    attachment = {};
    if (!match_keyword(text, attachment.attachment, {{"depth", kDepth}, {"stencil", kStencil}}))
      attachment.target = parse_number<int>(text, "the index of a colour target, depth or stencil");
  };
  return {"--attachment", "N|depth|stencil", help, ValueKind::kInteger, parse, {}, {"depth", "stencil"}};
}

}  // namespace texkiln
