#include <headlight/models/detail/platform.h>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

namespace headlight::detail {
namespace {

namespace fs = std::filesystem;

constexpr double unlimited = std::numeric_limits<double>::infinity();

// The number after `key` in a file of the kernel's, or its first word if the key is empty.
std::optional<double> read_number(const fs::path& file, const std::string& key = "") {
  std::ifstream in(file);
  for (std::string word; !key.empty() && word != key;) {
    if (!(in >> word)) return std::nullopt;
  }
  double value = 0;
  return in >> value ? std::optional(value) : std::nullopt;
}

// The file cache is left out of what a group uses, since the kernel gives it up on demand.
double left_in_group(const fs::path& root, fs::path group, const char* limit_file, const char* used_key) {
  double left = unlimited;
  for (;; group = group.parent_path()) {
    if (const auto limit = read_number(root / group / limit_file)) {
      left = std::min(left, *limit - read_number(root / group / "memory.stat", used_key).value_or(0));
    }
    if (group.empty()) return left;
  }
}

double left_in_control_groups() {
  double left = unlimited;
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {  // "0::/path", or "4:memory:/path" in version 1
    const std::size_t slash = line.find('/');
    if (slash == std::string::npos) continue;
    const fs::path group = fs::path(line.substr(slash)).relative_path();
    if (line.starts_with("0::")) {
      left = std::min(left, left_in_group("/sys/fs/cgroup", group, "memory.max", "anon"));
    } else if (line.find(":memory:") != std::string::npos) {
      left =
          std::min(left, left_in_group("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes", "total_rss"));
    }
  }
  return left;
}

double left_under_limit(decltype(RLIMIT_AS) resource, const char* used_key) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return static_cast<double>(limit.rlim_cur) - 1024 * read_number("/proc/self/status", used_key).value_or(0);
}

void (*on_success)() = nullptr;
bool has_failed = false;

void exit_with(int status) {
  if (status == 0 && !has_failed) on_success();
}

}  // namespace

double available_bytes() {
  const double installed =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  const double machine =
      1024 *
      read_number("/proc/meminfo", "MemAvailable:").value_or(installed > 0 ? installed / 1024 : unlimited);
  return std::max(0.0, std::min({machine, left_in_control_groups(), left_under_limit(RLIMIT_AS, "VmSize:"),
                                 left_under_limit(RLIMIT_DATA, "VmData:")}));
}

double peak_resident_bytes() {
#ifdef __APPLE__
  constexpr double unit = 1;
#else
  constexpr double unit = 1024;
#endif
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return unit * static_cast<double>(usage.ru_maxrss);
}

void at_successful_exit(void (*function)()) {
  on_success = function;
#ifdef __GLIBC__
  on_exit([](int status, void* /*argument*/) { exit_with(status); }, nullptr);
#else
  static_cast<void>(std::atexit([] { exit_with(0); }));
#endif
}

void expect_exit_status(int status) { has_failed = status != 0; }

}  // namespace headlight::detail
