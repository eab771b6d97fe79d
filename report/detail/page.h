// Fills in the pages of web/.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace headlight::detail {

// Made by bundle.cmake. Each has the slots %%title%%, %%headline%%, %%summary%% and %%data%%.
extern const char* const report_page;
extern const char* const comparison_page;
extern const char* const circuit_page;
extern const char* const pattern_page;

// What a page opens with, as plain text.
struct Finding {
  std::string headline;
  std::string summary;
};

// `data` is JSON. Whatever the texts and the data hold, they stay text.
void write_page(const std::filesystem::path& file, std::string_view page, const std::string& title,
                const Finding& finding, std::string_view data);

std::string to_base64(std::span<const std::uint8_t> bytes);

}  // namespace headlight::detail
