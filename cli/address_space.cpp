// Refuses a limit on the address space that would leave OpenBLAS spinning as it loads, long before main().
#include <headlight/train/program.h>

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

void check_address_space(int count, char** arguments, char** environment) {
  const long threads = threads_at_load(environment);
  const std::size_t bytes = headlight::unmet_blas_bytes(threads);
  if (bytes == 0) return;
  const char* const path = count > 0 ? arguments[0] : "headlight";
  const char* const name = path + (std::string_view(path).rfind('/') + 1);
  dprintf(STDERR_FILENO,
          "%s: OpenBLAS needs %zu MB of address space with %ld thread%s, which is more than is left under "
          "ulimit -v and -d; raise the limit%s\n",
          name, bytes >> 20, threads, threads > 1 ? "s" : "",
          threads > 1 ? ", or set OMP_NUM_THREADS lower" : "");
  _exit(2);
}

}  // namespace

// The loader calls these before any shared library's constructor. Only an executable may have one, so nothing
// refers to it: CMakeLists.txt asks the linker for it by name.
extern "C" {
[[gnu::used,
  gnu::section(".preinit_array")]] void (*headlight_before_libraries)(int, char**,
                                                                      char**) = check_address_space;
}
#endif
