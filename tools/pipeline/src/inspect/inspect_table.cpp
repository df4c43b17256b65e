#include <algorithm>

#include "base/text.h"
#include "texkiln/inspect_files.h"

namespace texkiln {
namespace {

using Lines = std::vector<std::string>;

/// Never rounds a `fraction` to 0% or 100% unless it is exactly 0 or 1.
std::string format_percent(double fraction) {
  if (fraction > 0 && fraction < 0.0005) return "<0.1%";
  return format_text("{:.1f}%", fraction < 1 ? std::min(100 * fraction, 99.9) : 100 * fraction);
}

std::string format_density(double value) {
  return value >= 100 && value < 1e7 ? format_text("{:.0f}", value) : format_text("{:.3g}", value);
}

Lines format_table_row(const TextureSet& set, const SetInspection& stats) {
  const bool is_rasterized = !stats.canvases.empty();
  const int level = stats.gutter ? stats.gutter->last_mip_level() : 0;
  const double overlap = static_cast<double>(stats.texels.overlapped) / std::max<std::int64_t>(1, stats.texels.covered);
  return {std::to_string(stats.triangles),
          std::to_string(stats.islands),
          is_rasterized ? format_percent(stats.use()) : "-",
          !is_rasterized ? "-"
          : overlap == 0 ? "0"
                         : format_percent(overlap),
          std::to_string(stats.flipped.size()),
          std::to_string(stats.collapsed.size()),
          std::to_string(stats.outside.size()),
          format_density(stats.density.median),
          format_density(stats.density.low) + ".." + format_density(stats.density.high),
          format_percent(stats.density.even_share),
          stats.gutter ? std::to_string(stats.gutter->texels) : "-",
          !stats.gutter ? "-"
          : level < 0   ? "none"
                        : std::to_string(level),
          set.name};
}

/// Aligns all columns but the last, whose names may be long or non-ASCII.
void append_table(const std::vector<Lines>& rows, Lines& lines) {
  std::vector<std::size_t> widths(rows[0].size() - 1);
  for (const Lines& row : rows) {
    for (std::size_t k = 0; k < widths.size(); ++k) widths[k] = std::max(widths[k], row[k].size());
  }
  for (const Lines& row : rows) {
    std::string& line = lines.emplace_back();
    for (std::size_t k = 0; k < widths.size(); ++k) line += format_text("  {:>{}}", row[k], widths[k]);
    if (!row.back().empty()) line += "  " + row.back();
  }
}

void append_truncated(const Lines& items, std::size_t max_count, Lines& lines) {
  for (std::size_t k = 0; k < std::min(max_count, items.size()); ++k) lines.push_back("  " + items[k]);
  if (items.size() > max_count) lines.push_back(format_text("  and {} more; see --json", items.size() - max_count));
}

std::string describe_overlap(const Scene& scene, const SetInspection& stats) {
  const FaceOverlap& largest = stats.overlaps[0];
  return format_text("{} triangle{} on {} texels; the most where {}", stats.overlapping,
                     stats.overlapping == 1 ? " overlaps" : "s overlap", stats.texels.overlapped,
                     describe_stacked_faces(scene, largest.owner, largest.hidden));
}

void append_uv_set(const Scene& scene, const Inspection& inspection, Lines& lines) {
  constexpr std::size_t kMaxSets = 40, kMaxNotes = 5;
  const Atlas& atlas = inspection.atlas;
  const bool has_multiple_sets = atlas.sets.size() > 1;
  lines.push_back(format_text(
      "\nUV set {}{}: {}", atlas.uv_set,
      has_multiple_sets && atlas.split != Split::kNone ? format_text(", split by {}", name(atlas.split)) : "",
      inspection.faults.empty() ? "fit" : "unfit"));
  std::vector<Lines> rows = {{"triangles", "islands", "use", "overlap", "flipped", "collapsed", "outside", "density",
                              "spread", "even", "gutter", "mip", atlas.sets[0].name.empty() ? "" : "texture set"}};
  Lines overlaps;
  for (std::size_t k = 0; k < atlas.sets.size(); ++k) {
    if (k < kMaxSets) rows.push_back(format_table_row(atlas.sets[k], inspection.sets[k]));
    if (!inspection.sets[k].overlaps.empty()) overlaps.push_back(describe_overlap(scene, inspection.sets[k]));
  }
  append_table(rows, lines);
  if (atlas.sets.size() > kMaxSets)
    lines.push_back(format_text("  and {} more; see --json", atlas.sets.size() - kMaxSets));
  append_truncated(overlaps, kMaxNotes, lines);
  Lines faults;
  for (const std::string& fault : inspection.faults) faults.push_back("fault: " + fault);
  append_truncated(faults, kMaxNotes, lines);
}

std::string format_summary(const InspectReport& report) {
  if (report.uv_sets.empty()) return "UNFIT: there are no UVs (texture coordinates). Use --unwrap to make some.";
  const Inspection& inspection = report.uv_sets[0];
  if (report.is_fit()) {
    std::size_t images = 0;
    for (const SetInspection& set : inspection.sets) images += set.canvases.size();
    const bool has_overlap =
        std::ranges::any_of(inspection.sets, [](const SetInspection& set) { return set.overlapping > 0; });
    return format_text(
        "FIT: UV set {}, in {} image{}.{}", inspection.atlas.uv_set, images, images == 1 ? "" : "s",
        has_overlap ? " A bake stops if a map differs between overlapping faces that are not adjacent." : "");
  }
  return format_text("UNFIT: UV set {}: {}{}", inspection.atlas.uv_set, inspection.faults[0],
                     report.unwrapped ? "" : " Use --unwrap to make a new set.");
}

}  // namespace

std::vector<std::string> describe(const InspectReport& report) {
  Lines lines = {format_text("{}: {} triangles, at {}x{}", report.scene.name, report.scene.mesh.triangles.size(),
                             report.size.width, report.size.height)};
  if (const std::optional<Unwrapped>& result = report.unwrapped) {
    lines.push_back(format_text("Unwrapped in {:.2f} s: {} chart{} on {} page{}, {} texels per unit.",
                                report.unwrap_ms / 1000, result->charts, result->charts == 1 ? "" : "s",
                                result->page_count, result->page_count == 1 ? "" : "s",
                                format_density(result->density)));
  }
  for (const Inspection& inspection : report.uv_sets) append_uv_set(report.scene, inspection, lines);
  lines.emplace_back();
  if (const std::size_t count = report.pictures.size(); count > 0) {
    lines.push_back(
        format_text("Wrote {}{}. Red: overlap. Blue: flipped. Green: wrapped in. Yellow: collapsed. Box: the gutter.",
                    report.pictures[0].string(), count > 1 ? format_text(" and {} more", count - 1) : ""));
  }
  lines.push_back(format_summary(report));
  return lines;
}

}  // namespace texkiln
