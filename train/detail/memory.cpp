#include <headlight/train/detail/memory.h>

#include <headlight/autograd/error.h>
#include <headlight/nn/cost.h>

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>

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

ModelCost standard_cost(TransformerConfig model) {
  model.attention = model.feed_forward = model.block = "";
  model.vocab = std::max<Index>(model.vocab, 1);
  return model_cost(model);
}

}  // namespace

double available_bytes() {
  const double machine = 1024 * read_number("/proc/meminfo", "MemAvailable:").value_or(unlimited);
  return std::max(0.0, std::min({machine, left_in_control_groups(), left_under_limit(RLIMIT_AS, "VmSize:"),
                                 left_under_limit(RLIMIT_DATA, "VmData:")}));
}

void require_memory(double bytes, const std::string& what, const std::string& remedy) {
  const double available = available_bytes();
  if (bytes > available) {
    throw InputError(fmt::format("{} needs about {} of memory, but only {} is available; {}", what,
                                 format_bytes(bytes), format_bytes(available), remedy));
  }
}

void require_memory_for_weights(const TransformerConfig& model, const std::string& name) {
  require_memory(4.0 * static_cast<double>(standard_cost(model).parameters), name,
                 "use a smaller model or a machine with more memory");
}

double training_bytes(const RunConfig& config, int processes) {
  const ModelCost cost = standard_cost(config.model);
  const double copies = config.optimizer == OptimizerKind::sgd ? 3 : 4;  // weights, gradients and moments
  const Index share = (config.batch + processes - 1) / processes;
  const Index rows = config.micro_batch > 0 ? std::min(config.micro_batch, share) : share;
  const double bytes_per_position = cost.activation_bytes_per_token * static_cast<double>(rows) +
                                    4 * sizeof(std::int32_t) * static_cast<double>(config.batch);
  return copies * sizeof(float) * static_cast<double>(cost.parameters) +
         bytes_per_position * static_cast<double>(config.row_length());
}

void check_training_memory(const RunConfig& config, int processes) {
  require_memory(training_bytes(config, processes), "training this model",
                 "choose a smaller model, --batch or --context, or set --micro-batch");
}

std::string format_bytes(double bytes) {
  for (const char* unit : {"kB", "MB", "GB"}) {
    bytes /= 1000;
    if (bytes < 1000) return fmt::format("{:.1f} {}", bytes, unit);
  }
  return fmt::format("{:.1f} TB", bytes / 1000);
}

}  // namespace headlight::detail
