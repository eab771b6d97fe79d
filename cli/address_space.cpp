// Refuses a limit on the address space that would leave OpenBLAS spinning as it loads, long before main().
#include <headlight/autograd/detail/openblas.h>

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#if defined(__GLIBC__)
namespace {

// No library is initialised yet, so there is no getenv() and no OpenMP to ask.
long threads_at_load(char** environment) {
  const long cores = sysconf(_SC_NPROCESSORS_CONF);
  constexpr std::string_view setting = "OMP_NUM_THREADS=";
  for (; *environment != nullptr; ++environment) {
    if (!std::string_view(*environment).starts_with(setting)) continue;
    if (const long asked = std::strtol(*environment + setting.size(), nullptr, 10); asked > 0)
      return std::min(asked, cores);
  }
  return cores;
}

void check_address_space(int /*count*/, char** /*arguments*/, char** environment) {
  using namespace headlight::detail;
  if (!address_space_is_limited()) return;
  const long threads = threads_at_load(environment);
  const std::size_t bytes =
      threads * blas_buffer_bytes + (std::size_t{8} << 20);  // and some for the libraries
  if (can_map(bytes)) return;
  dprintf(
      STDERR_FILENO,
      "headlight: OpenBLAS needs %zu MB of address space with %ld thread%s, which is more than is left under "
      "ulimit -v and -d; raise the limit%s\n",
      bytes >> 20, threads, threads > 1 ? "s" : "", threads > 1 ? ", or set OMP_NUM_THREADS lower" : "");
  _exit(2);
}

// The loader calls these before any shared library's constructor.
[[gnu::used, gnu::section(".preinit_array")]] void (*const before_libraries)(int, char**,
                                                                             char**) = check_address_space;

}  // namespace
#endif
