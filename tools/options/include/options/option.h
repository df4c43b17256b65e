// Each option is declared once. The command line, recipes, shards, Slurm jobs and the manuals derive from that.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "texkiln/error.h"
#include "texkiln/shards.h"

namespace texkiln {

enum class ValueKind : std::uint8_t {
  kFlag,  // Takes no value.
  kInteger,
  kNumber,
  kNumberList,  // Comma-separated.
  kChoice,
  kText,
  kPath,
  kPathOrColor,     // See is_number_list().
  kAssignment,      // NAME=VALUE.
  kPathAssignment,  // NAME=PATH.
};

/// The mode that an option belongs to, in a job that renders either an atlas or a camera view.
enum class OptionScope : std::uint8_t { kAny, kAtlas, kView };

struct OptionTraits {
  bool is_required = false;
  bool is_repeatable = false;
  bool is_once_per_name = false;  // Of a repeatable assignment.
  bool affects_output = true;     // Shards store these options, and must agree on them.
  bool stores_value = true;       // If false, shards store only that the option was given.
  bool applies_to_shards = true;  // If false, the option is not forwarded to Slurm tasks.
  bool applies_to_merge = false;  // If false, a merge reads the option from the shards.
  OptionScope scope = OptionScope::kAny;
};

struct Option {
  std::string names;        // Such as "-o,--output". Without dashes, a positional argument.
  std::string placeholder;  // The value's name in help text.
  std::string help;
  ValueKind kind = ValueKind::kFlag;
  /// Parses a value and writes it to the bound field. Throws InputError.
  std::function<void(const std::string&)> parse_value;
  OptionTraits traits;
  std::vector<std::string> keywords;  // The words among the valid values.

  /// Returns the last of `names`.
  std::string get_name() const { return names.substr(names.rfind(',') + 1); }
  bool is_positional() const { return !names.starts_with('-'); }
  bool is_flag() const { return kind == ValueKind::kFlag; }
  bool accepts_assignment() const { return kind == ValueKind::kAssignment || kind == ValueKind::kPathAssignment; }
  bool accepts_path() const {
    return kind == ValueKind::kPath || kind == ValueKind::kPathOrColor || kind == ValueKind::kPathAssignment;
  }

  /// Calls `parse_value`, and prefixes its error message with the option's name and `value`.
  void set_value(const std::string& value) const;
  /// Returns `value` with any relative path in it resolved against `directory`.
  std::string resolve_path(const std::filesystem::path& directory, const std::string& value) const;
  /// Makes `parse_value` call `action` afterwards.
  void add_side_effect(std::function<void()> action);
};

struct OptionGroup {
  std::string title;
  std::vector<Option> options;
};

/// An option from a file.
struct RecipeOption {
  std::string location;  // FILE:LINE
  GivenOption option;
};

struct MissingOptionError : InputError {
  using InputError::InputError;
};

/// All options of a job.
struct OptionSet {
  std::vector<OptionGroup> groups;
  /// If set, apply_values() calls it last, with the applied options in declaration order.
  std::function<void(const OptionSet&, const std::vector<GivenOption>&)> finalize_job;

  auto list_options() const { return groups | std::views::transform(&OptionGroup::options) | std::views::join; }
  /// Returns the option that has `name` among its names, or null.
  const Option* find_option(std::string_view name) const;
  /// Like find_option(), but throws InputError if there is none.
  const Option& get_option(std::string_view name) const;

  /// Sets the options in declaration order. An option in `arguments` replaces its values in `recipe`. Throws InputError
  /// for an unknown, missing or contradictory option, or an invalid value.
  void apply_values(const std::vector<GivenOption>& arguments, std::vector<RecipeOption> recipe = {}) const;
  /// Returns the part of `options` that shards store. See BakeJob::given.
  std::vector<GivenOption> filter_stored_options(std::vector<GivenOption> options) const;
};

/// Splits `text` at any of `separators`, and trims spaces from each token.
std::vector<std::string> split_string(std::string_view text, std::string_view separators);

/// Distinguishes a colour from a path.
bool is_number_list(std::string_view text);

}  // namespace texkiln
