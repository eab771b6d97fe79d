#include <headlight/models/memory.h>

#include <headlight/autograd/detail/openblas.h>
#include <headlight/autograd/error.h>
#include <headlight/models/detail/platform.h>

#include <fmt/format.h>

namespace headlight {

void require_memory(double bytes, const std::string& what, const std::string& remedy) {
  detail::prepare_blas();
  const double available = detail::available_bytes();
  if (bytes > available) {
    throw InputError(fmt::format("{} needs about {} of memory, but only {} is available; {}", what,
                                 format_bytes(bytes), format_bytes(available), remedy));
  }
}

std::string format_bytes(double bytes) {
  for (const char* unit : {"kB", "MB", "GB"}) {
    bytes /= 1000;
    if (bytes < 1000) return fmt::format("{:.1f} {}", bytes, unit);
  }
  return fmt::format("{:.1f} TB", bytes / 1000);
}

}  // namespace headlight
