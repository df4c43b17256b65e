#include "import_scene.h"

#include <assimp/config.h>
#include <assimp/scene.h>

#include <algorithm>
#include <assimp/DefaultLogger.hpp>
#include <assimp/Importer.hpp>
#include <span>

#include "base/text.h"
#include "convert_scene.h"
#include "obj/tokenizer.h"
#include "prepare_input.h"
#include "texkiln/error.h"

namespace texkiln::interchange {
namespace {

// assimp reports success after omitting data, and its log has no error codes. A logged error that matches neither list
// rejects the file.
constexpr auto kHarmlessMessages = std::to_array<std::string_view>({"setting default material", "ignoring additional"});
constexpr auto kWarningMessages = std::to_array<std::string_view>(
    {"access type not implemented", "maximum number of", "failed to resolve vertex layer", "cannot invert",
     "ByVertice mapping",  // Also logged for valid files, if they index a per-vertex attribute.
     "for connection does not exist", "Collada: just one", "Collada: too many"});

class ImportLog : public Assimp::Logger {
 public:
  std::string first_error, first_warning;

  bool attachStream(Assimp::LogStream* /*stream*/, unsigned /*severity*/) override { return false; }
  bool detachStream(Assimp::LogStream* /*stream*/, unsigned /*severity*/) override { return false; }

 private:
  static bool matches_any(std::string_view message, std::span<const std::string_view> patterns) {
    return std::ranges::any_of(patterns, [&](std::string_view pattern) { return message.contains(pattern); });
  }

  void OnError(const char* message) override {
    OnWarn(message);
    if (first_error.empty() && !matches_any(message, kWarningMessages) && !matches_any(message, kHarmlessMessages))
      first_error = message;
  }
  void OnWarn(const char* message) override {
    if (first_warning.empty() && matches_any(message, kWarningMessages)) first_warning = message;
  }
  void OnInfo(const char* /*message*/) override {}
  void OnDebug(const char* /*message*/) override {}
  void OnVerboseDebug(const char* /*message*/) override {}
};

}  // namespace

SourceModel import_scene(std::string bytes, Format format, Content content) {
  SourceModel model;
  if (format == Format::kFbx) prepare_fbx(bytes);
  if (format == Format::kCollada) prepare_collada(bytes, model);
  if (format == Format::kStl) prepare_stl(bytes);
  const auto rig_keywords =
      format == Format::kFbx ? std::array{"Deformer", "AnimationCurve"} : std::array{"<skin", "<channel"};
  if (content == Content::kRig && !bytes.contains(rig_keywords[0]) && !bytes.contains(rig_keywords[1])) return {};

  auto* const log = new ImportLog;
  Assimp::DefaultLogger::set(log);  // Takes ownership.
  Assimp::Importer importer;
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, true);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_READ_ANIMATIONS, content == Content::kRig);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_EMBEDDED_TEXTURES_LEGACY_NAMING, true);
  const std::string hint(kExtensions[static_cast<int>(format)].substr(1));
  const aiScene* const scene = importer.ReadFileFromMemory(bytes.data(), bytes.size(), 0, hint.c_str());
  std::string().swap(bytes);
  const std::string error = scene == nullptr ? importer.GetErrorString() : log->first_error;
  if (scene == nullptr || !error.empty())
    throw InputError("truncated or corrupt: assimp reports {}. Export the model again.", obj::quote_text(error));
  convert_scene(*scene, format, content, model);
  if (!log->first_warning.empty())
    model.warnings.push_back(
        format_text("some data was skipped: assimp reports {}.", obj::quote_text(log->first_warning)));
  return model;
}

}  // namespace texkiln::interchange
