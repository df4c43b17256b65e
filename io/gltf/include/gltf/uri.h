#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "texkiln/input_files.h"

namespace texkiln::gltf {

bool is_data_uri(std::string_view uri);
std::string decode_data_uri(std::string_view uri);

/// Resolves a `uri` in `model` to a file. Throws InputError if the file is missing or the URI has a scheme: nothing is
/// ever fetched.
std::filesystem::path resolve_uri(InputFiles& inputs, const std::filesystem::path& model, std::string_view uri);

/// Reads a buffer's `uri`. Any bytes are valid vertex data, so a file must be under the model's directory; otherwise an
/// untrusted model could leak a private file into the output.
std::string read_buffer_uri(InputFiles& inputs, const std::filesystem::path& model, std::string_view uri);

}  // namespace texkiln::gltf
