// Inserts a report into page.html. Names appear only as escaped text; the script receives only numbers.
#include <zlib.h>

#include <algorithm>
#include <new>

#include "base/text.h"
#include "conformance/test_report.h"
#include "embedded_pages.h"
#include "json.h"

namespace texkiln {
namespace {

constexpr int kMaxCropSize = 2048;
/// Close to the string length limit of browsers. Failed entries are embedded first.
constexpr std::size_t kMaxImageDataBytes = std::size_t{256} << 20;

struct CropWindow {
  Texel origin;
  Size size;

  /// Splits texels into byte planes and delta-encodes them, to improve deflate compression.
  std::string compress_texels(const void* first_row, std::size_t stride, std::size_t texel_bytes) const {
    std::vector<Bytef> planes;
    planes.reserve(texel_bytes * size.width * size.height);
    Bytef previous = 0;
    for (std::size_t plane = 0; plane < texel_bytes; ++plane) {
      for (int y = origin.y; y < origin.y + size.height; ++y) {
        const Bytef* const row = static_cast<const Bytef*>(first_row) + y * stride + origin.x * texel_bytes + plane;
        for (int x = 0; x < size.width; ++x)
          planes.push_back(row[x * texel_bytes] - std::exchange(previous, row[x * texel_bytes]));
      }
    }
    uLongf length = compressBound(planes.size());
    std::string deflated(length, 0);
    if (compress2(reinterpret_cast<Bytef*>(deflated.data()), &length, planes.data(), planes.size(), 3) != Z_OK) {
      throw std::bad_alloc();
    }
    return encode_base64({deflated.data(), length});
  }

  Json encode_layer(const Image& image) const {
    const TexelFormat format = image.format();
    return {{"type", name(format.depth)},
            {"channels", format.channels},
            {"bytes", compress_texels(image.row(0), image.stride(), format.bytes())}};
  }

  template <typename T>
  Json encode_layer(const std::vector<T>& values, int width) const {
    return {{"type", std::to_string(8 * sizeof(T))},
            {"channels", 1},
            {"bytes", compress_texels(values.data(), width * sizeof(T), sizeof(T))}};
  }
};

std::string to_paragraphs(const std::vector<std::string>& lines) {
  std::string html;
  for (const std::string& line : lines) html += format_text("<p>{}</p>\n", escape_markup(line));
  return html;
}

std::string_view get_status_label(bool passed) { return passed ? "pass" : "fail"; }

}  // namespace

std::string encode_comparison_images(const ComparisonImages& images) {
  const Size image_size = images.reference.size();
  const Texel worst = images.worst.value_or(Texel{});
  const Size size = {std::min(image_size.width, kMaxCropSize), std::min(image_size.height, kMaxCropSize)};
  const CropWindow window = {{std::clamp(worst.x - size.width / 2, 0, image_size.width - size.width),
                              std::clamp(worst.y - size.height / 2, 0, image_size.height - size.height)},
                             size};
  Json layers = {{"reference", window.encode_layer(images.reference)},
                 {"candidate", window.encode_layer(images.candidate)},
                 {"heat", window.encode_layer(heat_map(images.difference))}};
  if (images.page_result != nullptr) {
    layers["duties"] = window.encode_layer(images.page_result->duties, image_size.width);
    layers["triangles"] = window.encode_layer(images.page_result->triangles, image_size.width);
    layers["marks"] = window.encode_layer(images.image_result->marks, image_size.width);
  }
  Json marks = Json::array();
  for (std::size_t k = 0; k < kMarks; ++k) marks.push_back(name(static_cast<Mark>(k)));
  return Json{{"left", window.origin.x},
              {"top", window.origin.y},
              {"width", size.width},
              {"height", size.height},
              {"cropped", size != image_size},
              {"worst", images.worst ? Json{worst.x, worst.y} : Json()},
              {"maxError", images.difference.max_error},
              {"markNames", marks},
              {"layers", layers}}
      .dump();
}

std::string to_html(const TestReport& report) {
  std::vector<const TestReportEntry*> entries;
  entries.reserve(report.entries.size());
  for (const TestReportEntry& entry : report.entries) entries.push_back(&entry);
  std::ranges::stable_sort(entries, {}, &TestReportEntry::passed);
  std::string body =
      format_text("<title>{0}</title>\n<h1><span class=\"{1}\">{1}</span> {0}</h1>\n{2}", escape_markup(report.title),
                  get_status_label(report.has_passed()), to_paragraphs(report.header_lines));
  for (const TestReportEntry* entry : entries) {
    body += format_text("<details{0}>\n<summary><span class=\"{1}\">{1}</span> {2}</summary>\n{3}",
                        entry == entries[0] ? " open" : "", get_status_label(entry->passed), escape_markup(entry->name),
                        to_paragraphs(entry->lines));
    if (body.size() + entry->image_data.size() > kMaxImageDataBytes) {
      body += to_paragraphs({"These images exceed the page's size limit. Use fewer maps, or a smaller --size."});
    } else if (!entry->image_data.empty()) {
      body += "<script type=\"application/json\">" + entry->image_data + "</script>\n";
    }
    body += "</details>\n";
  }
  constexpr std::string_view kPlaceholder = "<!-- report -->";
  return std::string(source::page_html).replace(source::page_html.find(kPlaceholder), kPlaceholder.size(), body);
}

}  // namespace texkiln
