#include "page_file.h"

#include <headlight/autograd/host.h>
#include <headlight/data/text.h>

#include <fmt/format.h>

namespace headlight::cli {

void check_page_file(const std::filesystem::path& out) {
  const std::string name = spelled("out", printable(out.string()));
  const auto folder = std::filesystem::absolute(out.empty() ? "." : out).parent_path();
  if (out.empty() || std::filesystem::is_directory(out)) {
    throw InputError(fmt::format("{} is a folder; name a file, such as report.html", name));
  }
  if (!std::filesystem::is_directory(folder)) {
    throw InputError(fmt::format("{} is in a folder that does not exist; create it first", name));
  }
  if (std::filesystem::is_regular_file(out) && out.extension() != ".html" && out.extension() != ".htm") {
    throw InputError(fmt::format("{} exists and is not an .html file; choose another name", name));
  }
}

}  // namespace headlight::cli
