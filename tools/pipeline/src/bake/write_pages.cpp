#include "bake/write_pages.h"

#include <atomic>
#include <cstring>
#include <deque>

#include "atlas/offset_copies.h"
#include "atlas/overlap.h"
#include "bake/packed_map.h"
#include "bake/shard_set.h"
#include "base/digest.h"
#include "image/preload.h"
#include "texkiln/bands.h"
#include "texkiln/error.h"
#include "texkiln/read_file.h"
#include "texkiln/tile_records.h"

namespace texkiln {
namespace {

/// Larger pages are streamed to their files in bands, if possible. Smaller ones are batched up to this size.
constexpr std::size_t kMaxBufferedBytes = std::size_t{128} << 20;

std::size_t compute_page_bytes(const BakeOptions& options) {
  std::size_t bytes = 0;
  for (const MapRequest& request : options.maps) bytes += request.format().bytes();
  return bytes * options.size.width * options.size.height;
}

bool is_color(const ModelJob& model_job, std::size_t output_index) {
  const Map& map = model_job.get_map(model_job.sources[output_index]);
  // The fourth channel of a pack is not an opacity, so it must not be premultiplied.
  return map.kind == MapKind::kColor && find_pack(model_job.model, map) == nullptr;
}

EncodeOptions get_encode_options(const ModelJob& model_job, std::size_t output_index, const OutputReport& output) {
  return {model_job.sources[output_index].format, output.srgb, is_color(model_job, output_index), output.compression};
}

/// Returns the lossless equivalent of `options`, in which an export receives an image.
EncodeOptions get_export_options(const EncodeOptions& options, Depth depth) {
  if (!options.is_lossy()) return options;
  return {is_integer(depth) ? FileFormat::kPng : FileFormat::kExr, options.srgb, options.is_color};
}

Image read_base_image(const ModelJob& model_job, std::size_t output_index, const OutputReport& output,
                      const BakeSettings& settings) {
  const std::filesystem::path& path = model_job.base_images[output_index];
  const EncodeOptions options = get_encode_options(model_job, output_index, output);
  const std::string extension = get_lower_case_extension(path);
  if (options.is_lossy() && !extension.empty() && parse_file_format(extension.substr(1)) == options.format)
    throw InputError("--over {}: each blend would compress it again. Blend onto a lossless image.", path.string());
  Image image = read_image(*model_job.inputs, path,
                           is_color(model_job, output_index) ? ImageRole::kColor : ImageRole::kData, kMaxImageTexels);
  if (image.size() != output.size) {
    throw InputError("--over {0}: it is {1}x{2}. Bake with --size {1}x{2}.", path.string(), image.width(),
                     image.height());
  }
  const Depth base_depth = image.format().depth, output_depth = output.format.depth;
  if (base_depth > output_depth && !settings.depth) {
    throw InputError(
        "--over {}: its bit depth exceeds the bake's. Keep it with --depth {}, or reduce it with --depth {}.",
        path.string(), name(base_depth), name(output_depth));
  }
  return image;
}

/// An output that is encoded and written incrementally, one band of rows at a time.
struct StreamedOutput {
  StagedStream stream;
  RowEncoder encoder;
  Digest digest;

  StreamedOutput(StagedFiles& files, const OutputReport& output, const EncodeOptions& options, const Compute& compute)
      : stream(files, output.path),
        encoder(
            output.size, output.format, options,
            [this](std::uint64_t offset, std::string_view bytes) { stream.write_bytes(offset, bytes); }, compute) {}

  void finish_file() {
    encoder.finish_image();
    stream.close_file();
  }
};

/// Writes the outputs of one pass.
class PassWriter {
 public:
  PassWriter(const ModelJob& model_job, std::size_t first_output, std::size_t first_page, const BakeSettings& settings,
             const PageIo& io, ModelReport& report)
      : model_job_(model_job),
        pass_(model_job.passes[model_job.sources[first_output].pass]),
        plan_(pass_.plan),
        first_output_(first_output),
        first_page_(first_page),
        settings_(settings),
        io_(io),
        report_(report),
        options_(pass_.options) {
    options_.maps.clear();
    for (std::size_t map = 0; map < pass_.options.maps.size(); ++map) {
      map_indices_.push_back(map);
      bool is_stale = io.shards != nullptr;  // A shard record contains all maps of its tile.
      for (std::size_t page = 0; page < plan_.pages.size(); ++page)
        is_stale |= !get_output(page, map_indices_.size() - 1).up_to_date;
      is_stale ? options_.maps.push_back(pass_.options.maps[map]) : map_indices_.pop_back();
    }
  }

  void write_pass() {
    if (map_indices_.empty()) return;
    std::future<void> codecs;
    for (std::size_t map = 0; map < map_indices_.size() && !codecs.valid() && io_.baked_maps == nullptr; ++map)
      codecs = preload_codecs(get_format(map), io_.encoded_images != nullptr);
    const std::unique_ptr<PageBaker> baker = create_page_baker();
    Baker* const cpu_baker = dynamic_cast<Baker*>(baker.get());
    if (cpu_baker != nullptr && should_stream_bands()) {
      for (std::size_t page = 0; page < plan_.pages.size(); ++page) write_in_bands(*cpu_baker, page);
    } else {
      write_buffered(*baker);
    }
  }

 private:
  /// `map` is an index in `options_`.
  std::size_t get_output_index(std::size_t page, std::size_t map) const {
    return first_output_ + page * pass_.options.maps.size() + map_indices_[map];
  }
  OutputReport& get_output(std::size_t page, std::size_t map) const {
    return report_.outputs[get_output_index(page, map)];
  }
  FileFormat get_format(std::size_t map) const { return model_job_.sources[get_output_index(0, map)].format; }
  std::size_t get_page_index(const Page& page) const { return &page - plan_.pages.data(); }

  bool is_up_to_date(std::size_t first_page, std::size_t end_page) const {
    for (std::size_t k = first_page * map_indices_.size(); k < end_page * map_indices_.size(); ++k) {
      if (!get_output(k / map_indices_.size(), k % map_indices_.size()).up_to_date) return false;
    }
    return true;
  }

  std::unique_ptr<PageBaker> create_page_baker() {
    Stopwatch stopwatch;
    Compute compute = settings_.compute;
    compute.progress = [this](std::string_view stage, double fraction) { report_progress(stage, fraction); };
    if (!model_job_.base_images.empty())
      options_.over.earlier = [this](const Page& page, const Map& map) { return load_base_image(page, map); };
    const BakeOptions options = expand_packs(model_job_.model, options_);
    if (io_.shards == nullptr) {
      std::unique_ptr<PageBaker> baker =
          create_baker(model_job_.model.scene, options, plan_, settings_.backend, compute);
      report_.times.add("plan", stopwatch.measure_lap());
      return baker;
    }
    auto baker = std::make_unique<Baker>(model_job_.model.scene, options, compute);
    replay_records(*baker, [this](const Page& page, int tile) {
      return io_.shards->read_record(first_page_ + get_page_index(page), tile);
    });
    return baker;
  }

  /// Baking and writing each account for half of the progress range.
  void report_progress(std::string_view stage, double group_fraction) const {
    if (!settings_.compute.progress) return;
    const double baked_pages =
        static_cast<double>(baked_page_count_) + group_fraction * static_cast<double>(active_page_count_);
    const double written_pages =
        is_streaming_ || io_.baked_maps != nullptr
            ? baked_pages
            : static_cast<double>(written_file_count_) / static_cast<double>(map_indices_.size());
    settings_.compute.progress(stage, (baked_pages + written_pages) / (2.0 * static_cast<double>(plan_.pages.size())));
  }

  Image load_base_image(const Page& page, const Map& map) const {
    std::size_t index = 0;
    while (options_.maps[index].map->name != map.name) ++index;
    return read_base_image(model_job_, get_output_index(get_page_index(page), index),
                           get_output(get_page_index(page), index), settings_);
  }

  /// Offset copies are meant to share texels. They are no overlap if they were left out, or were found to agree.
  std::int64_t count_overlap(const Page& page, const BakedPage& baked) const {
    const Scene& scene = model_job_.model.scene;
    const bool accepts_copies = options_.high.scene || options_.overlap == Overlap::kStop;
    if (baked.overlapped == 0 || !accepts_copies || options_.atlas.outside != Outside::kRepeat) return baked.overlapped;
    std::optional<TextureSet> originals = omit_offset_copies(scene, plan_.atlas.sets[page.set]);
    if (!originals) return baked.overlapped;
    originals->outside = Outside::kRepeat;
    return find_overlaps(scene, *originals, page.canvas.size, settings_.compute).count.overlapped;
  }

  void record_statistics(std::size_t page, const BakedPage& baked) {
    const std::int64_t overlapped = count_overlap(plan_.pages[page], baked);
    report_.times.add(baked.times);
    report_.choices.add(baked.choices);
    for (std::size_t k = 0; k < map_indices_.size(); ++k) {
      OutputReport& statistics = get_output(page, k);
      const BakedMap& map = baked.maps[k];
      statistics.covered = baked.covered, statistics.overlapped = overlapped, statistics.skipped = baked.skipped,
      statistics.missed = baked.missed;
      statistics.non_finite = map.non_finite, statistics.unfilled = map.unfilled, statistics.clipped = map.clipped;
    }
  }

  bool should_stream_bands() const {
    bool should_stream = io_.encoded_images == nullptr && io_.baked_maps == nullptr &&
                         compute_page_bytes(options_) > kMaxBufferedBytes && can_bake_in_bands(options_);
    for (std::size_t map = 0; map < map_indices_.size(); ++map)
      should_stream &=
          supports_row_encoding(get_format(map)) && find_pack(model_job_.model, *options_.maps[map].map) == nullptr;
    return should_stream;
  }

  void write_in_bands(Baker& baker, std::size_t page) {
    is_streaming_ = true, baked_page_count_ = page, active_page_count_ = 1;
    if (is_up_to_date(page, page + 1)) return;
    std::deque<std::optional<StreamedOutput>> files(map_indices_.size());
    for (std::size_t map = 0; map < map_indices_.size(); ++map) {
      if (!get_output(page, map).up_to_date)
        files[map].emplace(*io_.files, get_output(page, map),
                           get_encode_options(model_job_, get_output_index(page, map), get_output(page, map)),
                           settings_.compute);
    }
    const RowSink sink = [&](std::size_t map, const Image& band, int first_row, int rows) {
      if (!files[map]) return;
      parallel_for_each(2, [&](std::size_t task) {
        if (task > 0) return files[map]->encoder.add_rows(band, first_row, rows);
        files[map]->digest.add_rows(band, first_row, rows);
      });
    };
    BakedPage statistics;
    bake_in_bands(baker, plan_, plan_.pages[page], sink, statistics);
    record_statistics(page, statistics);
    for (std::size_t map = 0; map < map_indices_.size(); ++map) {
      if (!files[map]) continue;
      files[map]->finish_file();
      get_output(page, map).hash = files[map]->digest.get_hash();
    }
  }

  void write_buffered(PageBaker& baker) {
    // Enough pages for each thread to encode an image, within the memory limit.
    const auto batch_size = std::clamp<std::size_t>(kMaxBufferedBytes / compute_page_bytes(options_), 1,
                                                    (2 * get_thread_count() - 1) / map_indices_.size() + 1);
    std::vector<BakedPage> baked;
    for (std::size_t first = 0, end = 0; first < plan_.pages.size(); first = end) {
      while (end < std::min(first + batch_size, plan_.pages.size())) {
        const std::size_t group = std::exchange(end, plan_.end_of_group(end));
        baked.resize(std::max(baked.size(), end - first));
        baked_page_count_ = group, active_page_count_ = end - group;
        if (is_up_to_date(group, end)) continue;
        baker.bake_together(plan_, std::span(plan_.pages).subspan(group, end - group),
                            std::span(baked).subspan(group - first, end - group));
        for (std::size_t page = group; page < end; ++page) {
          assemble_packs(model_job_.model, options_, baked[page - first].maps);
          record_statistics(page, baked[page - first]);
        }
      }
      Stopwatch stopwatch;
      parallel_for_each((end - first) * map_indices_.size(), [&](std::size_t index) {
        if (io_.baked_maps == nullptr) report_progress("writing", 1);
        const std::size_t page = index / map_indices_.size(), map = index % map_indices_.size();
        if (!get_output(first + page, map).up_to_date)
          encode_output(get_output_index(first + page, map), baked[page].maps[map]);
        ++written_file_count_;
      });
      report_.times.add("write", stopwatch.measure_lap());
    }
  }

  void encode_output(std::size_t index, BakedMap& map) {
    if (io_.baked_maps != nullptr) {
      (*io_.baked_maps)[index] = std::exchange(map, {});
      return;
    }
    OutputReport& output = report_.outputs[index];
    const EncodeOptions options = get_encode_options(model_job_, index, output);
    std::vector<const Image*> levels = {&map.image};
    for (const Image& level : map.mips) levels.push_back(&level);
    const bool embeds_mips = options_.mips && supports_mips(options.format);
    const bool is_streamed =
        io_.files != nullptr && io_.encoded_images == nullptr && !embeds_mips && supports_row_encoding(options.format);
    const auto encode_level = [&](std::size_t level) {
      if (is_streamed && level == 0) {
        StreamedOutput file(*io_.files, output, options, settings_.compute);
        file.encoder.add_rows(map.image, 0, map.image.height());
        return file.finish_file();
      }
      std::string bytes = embeds_mips ? encode_mips(levels, options, settings_.compute)
                                      : encode_image(*levels[level], options, settings_.compute);
      if (io_.files != nullptr) io_.files->add(level == 0 ? output.path : output.levels[level - 1], bytes);
      if (io_.encoded_images == nullptr || level > 0) return;
      if (options.is_lossy())
        bytes = encode_image(map.image, get_export_options(options, output.format.depth), settings_.compute);
      (*io_.encoded_images)[index] = std::move(bytes);
    };
    parallel_for_each(2 + output.levels.size(), [&](std::size_t task) {
      if (task > 0) return encode_level(task - 1);
      output.hash = hash_texels(map.image);
    });
  }

  const ModelJob& model_job_;
  const BakePass& pass_;
  const BakePlan& plan_;
  std::size_t first_output_, first_page_;
  const BakeSettings& settings_;
  const PageIo& io_;
  ModelReport& report_;
  BakeOptions options_;                   // The pass's options, without the up-to-date maps.
  std::vector<std::size_t> map_indices_;  // For each map in options_, its index in the pass.
  bool is_streaming_ = false;
  std::size_t baked_page_count_ = 0, active_page_count_ = 0;
  std::atomic<std::size_t> written_file_count_ = 0;
};

void sum_statistics(const ModelJob& model_job, ModelReport& report) {
  report.covered = 0;
  report.overlapped = 0;
  report.skipped = 0;
  report.missed.reset();
  for (std::size_t k = 0; k < report.outputs.size(); ++k) {
    const OutputSource& source = model_job.sources[k];
    if (source.map != 0) continue;
    const OutputReport& output = report.outputs[k];
    report.covered += output.covered;
    report.overlapped += output.overlapped;
    if (model_job.model.options.high.scene) report.missed = report.missed.value_or(0) + output.missed;
    const std::vector<Page>& pages = model_job.passes[0].plan.pages;
    if (source.pass == 0 && (source.page == 0 || pages[source.page - 1].set != pages[source.page].set))
      report.skipped += output.skipped;
  }
}

}  // namespace

void write_pages(const ModelJob& model_job, const BakeSettings& settings, const PageIo& io, ModelReport& report) {
  std::size_t first_output = 0, first_page = 0;
  for (const BakePass& pass : model_job.passes) {
    if (pass.plan.pages.empty()) continue;
    PassWriter(model_job, first_output, first_page, settings, io, report).write_pass();
    first_page += pass.plan.pages.size();
    first_output += pass.plan.pages.size() * pass.options.maps.size();
  }
  sum_statistics(model_job, report);
}

void validate_pages(const ModelJob& model_job, const BakeSettings& settings) {
  for (const BakePass& pass : model_job.passes) {
    const BakeOptions options = expand_packs(model_job.model, pass.options);
    const std::unique_ptr<PageBaker> baker =
        create_baker(model_job.model.scene, options, pass.plan, settings.backend, settings.compute);
    if (Baker* const cpu_baker = dynamic_cast<Baker*>(baker.get())) {
      cpu_baker->check_resources(pass.plan);
    } else {
      Baker(model_job.model.scene, options, settings.compute).check_resources(pass.plan);
    }
  }
}

void validate_base_images(const ModelJob& model_job, const BakeSettings& settings, const ModelReport& report) {
  for (std::size_t k = 0; k < model_job.base_images.size(); ++k)
    check_blendable(read_base_image(model_job, k, report.outputs[k], settings),
                    model_job.get_map(model_job.sources[k]));
}

std::vector<std::string> encode_placeholders(const ModelJob& model_job, const ModelReport& report) {
  std::vector<std::string> files;
  for (const OutputReport& output : report.outputs) {
    Image texel({1, 1}, output.format);
    std::memset(texel.row(0), 0x3C, texel.stride());  // Between 0 and 1 as bytes and as floats, and about 1 as halves.
    EncodeOptions options =
        get_export_options(get_encode_options(model_job, files.size(), output), output.format.depth);
    if (options.format == FileFormat::kExr) options.format = FileFormat::kKtx2;  // Is read without loading OpenImageIO.
    files.push_back(encode_image(texel, options));
  }
  return files;
}

}  // namespace texkiln
