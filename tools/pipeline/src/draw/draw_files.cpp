#include "texkiln/draw_files.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/decode_text.h"
#include "base/flip_rows.h"
#include "base/text.h"
#include "draw/json_draw_file.h"
#include "draw/readback.h"
#include "draw/shader_test.h"
#include "json.h"
#include "texkiln/error.h"

namespace texkiln {
namespace {

/// Returns a description of the first pixel that differs, if one does.
std::optional<std::string> run_probe(const PixelProbe& probe, const Image& image, const TargetFormat& format) {
  const auto [left, top, width, height] = probe.rectangle;
  for (int y = top; y < top + height; ++y) {
    for (int x = left; x < left + width; ++x) {
      const std::array<double, 4> actual = format.load_pixel(image, x, y);
      for (std::size_t k = 0; k < probe.expected.size(); ++k) {
        if (std::abs(actual[k] - probe.expected[k]) <= probe.tolerance[k]) continue;
        std::vector<std::string> values(probe.expected.size());
        for (std::size_t n = 0; n < values.size(); ++n)
          values[n] = format_text("{:.{}g}", actual[n], format.is_integer() ? 10 : 6);
        return format_text("{}: pixel ({}, {}) is {}, but {} is expected.", probe.location, x, y,
                           join_text(values, " "), join_text(probe.expected, " "));
      }
    }
  }
  return std::nullopt;
}

void draw_file(const DrawJob& job, DrawFileReport& report) {
  OutputGuard guard;
  DrawFile file = load_draw_file(report.path, *guard.inputs, job.compute);
  guard.reserve_output(job.output);
  const std::size_t final_readback = file.add_readback(job.attachment);
  const CommandList& list = file.commands;
  std::vector<Image> readbacks;
  create_renderer(list, job.backend, job.compute)->render_frame(readbacks);
  const std::vector<ReadCommand> reads = file.list_readbacks();
  report.probe_count = file.probes.size();
  for (const PixelProbe& probe : file.probes) {
    job.compute.throw_if_cancelled();
    if (const auto mismatch = run_probe(probe, readbacks[probe.readback], list.get_format(reads[probe.readback])))
      (probe.is_warning ? report.warnings : report.failures).push_back(*mismatch);
  }
  Image& image = readbacks[final_readback];
  if (list.conventions.is_bottom_up) flip_rows(image);
  report.hash = hash_texels(image);
  if (job.output.empty()) return;
  StagedFiles files(guard);
  stage_attachment(image, list.get_format(job.attachment), job.output, files);
  job.compute.throw_if_cancelled();
  files.commit();
}

}  // namespace

std::size_t DrawFile::add_readback(const ReadCommand& read) {
  std::size_t index = readback_count;
  for (const auto& command : commands.commands | std::views::reverse) {
    const auto* const previous = std::get_if<ReadCommand>(&command);
    if (previous == nullptr) break;
    --index;
    if (previous->attachment == read.attachment && previous->target == read.target) return index;
  }
  commands.commands.emplace_back(read);
  return readback_count++;
}

std::vector<ReadCommand> DrawFile::list_readbacks() const {
  std::vector<ReadCommand> reads;
  for (const auto& command : commands.commands) {
    if (const auto* const read = std::get_if<ReadCommand>(&command)) reads.push_back(*read);
  }
  return reads;
}

bool is_draw_file(const std::filesystem::path& path) {
  const std::string extension = get_lower_case_extension(path);
  return extension == ".json" || extension == ".shader_test";
}

DrawFile load_draw_file(const std::filesystem::path& path, InputFiles& inputs, const Compute& compute) {
  if (!is_draw_file(path))
    throw InputError("{}: expected a draw file, ending in .json or .shader_test.", path.string());
  const std::string text = decode_text(inputs.read_file(path), path.string());
  DrawFile file;
  run_in_task_arena(compute, [&] {
    file = get_lower_case_extension(path) == ".json" ? parse_json_draw_file(text, path, inputs)
                                                     : parse_shader_test(text, path);
  });
  check_command_list(file.commands);
  for (const PixelProbe& probe : file.probes) {
    const auto [x, y, width, height] = probe.rectangle;
    const Size size = file.commands.size;
    if (x < 0 || y < 0 || width < 0 || height < 0 || width > size.width - x || height > size.height - y)
      throw InputError("{}: the probe is outside the {}x{} framebuffer.", probe.location, size.width, size.height);
  }
  return file;
}

std::unique_ptr<DrawRenderer> create_renderer(const CommandList& list, const BackendOptions& backend,
                                              const Compute& compute) {
  check_backend(backend);
  return backend.backend == Backend::kGl ? make_gl_renderer(list, backend.device) : make_cpu_renderer(list, compute);
}

DrawReport draw_files(const DrawJob& job) {
  check_backend(job.backend);
  if (job.files.size() > 1 && !job.output.empty())
    throw InputError("-o takes the image of one file, but {} are given.", job.files.size());
  DrawReport report;
  for (const std::filesystem::path& path : job.files) {
    job.compute.throw_if_cancelled();
    DrawFileReport& entry = report.files.emplace_back(path);
    try {
      draw_file(job, entry);
    } catch (const InputError& error) {
      if (job.files.size() == 1) throw;
      entry.error = error.what();
    } catch (const MachineError& error) {
      if (job.files.size() == 1 || job.backend.backend == Backend::kCpu) throw;
      entry.error = format_text("{}: {}", path.string(), error.what());  // A driver may reject one file's shader.
    }
  }
  return report;
}

std::string to_json(const DrawReport& report) {
  Json files = Json::array();
  for (const DrawFileReport& file : report.files) {
    files.push_back({{"path", file.path.string()},
                     {"result", !file.error.empty()     ? "refused"
                                : file.failures.empty() ? "pass"
                                                        : "fail"},
                     {"error", file.error.empty() ? Json() : Json(file.error)},
                     {"probes", file.probe_count},
                     {"failures", file.failures},
                     {"warnings", file.warnings},
                     {"hash", file.error.empty() ? Json(format_text("{:016x}", file.hash)) : Json()}});
  }
  return serialize_json({{"files", files}});
}

}  // namespace texkiln
