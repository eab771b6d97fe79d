#pragma once

#include <filesystem>

namespace headlight::cli {

// For --out. The analysis of a large model takes a while, and a slip of the hand must not replace the model
// itself.
void check_page_file(const std::filesystem::path& out);

}  // namespace headlight::cli
