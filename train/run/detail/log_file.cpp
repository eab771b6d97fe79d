#include <headlight/train/run/detail/log_file.h>

#include <headlight/autograd/host.h>
#include <headlight/data/detail/descriptors.h>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace headlight::detail {

LogFile::LogFile(std::filesystem::path path, std::uint64_t kept_bytes) : path_(std::move(path)) {
  reserve_standard_descriptors();
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail();
  if (ftruncate(descriptor_, static_cast<off_t>(kept_bytes)) != 0) {
    close(descriptor_);
    fail();
  }
}

LogFile::~LogFile() { close(descriptor_); }

void LogFile::fail() const {
  throw Error(fmt::format("cannot write {}: {}", path_.string(), std::strerror(errno)));
}

void LogFile::append(const LogLine& line) {
  const std::string text = to_json(line) + '\n';
  for (std::size_t done = 0; done < text.size();) {
    const ssize_t written = write(descriptor_, text.data() + done, text.size() - done);
    if (written < 0 && errno != EINTR) fail();
    done += std::max<ssize_t>(written, 0);
  }
}

void LogFile::sync() {
  if (fsync(descriptor_) != 0) fail();
}

Index last_logged_step(const std::filesystem::path& file, Index up_to) {
  Index last = 0;
  if (is_present(file)) read_log_up_to(file, up_to, [&](const LogLine& line) { last = line.step; });
  return last;
}

PatternHistory read_patterns(const RunFolder& folder) {
  try {
    if (is_present(folder.patterns())) return PatternHistory::load(folder.patterns());
  } catch (const InputError& error) {
    send_warning(std::string(error.what()) + "; going on without the earlier patterns");
  }
  return {};
}

void HistoryBuilder::add(LogLine line) {
  history_.loss.push_back({line.step, line.loss});
  if (line.val_loss) history_.val_loss.push_back({line.step, *line.val_loss});
  for (const auto& [name, value] : line.values) {
    if (std::isfinite(value)) history_.values[name].push_back({line.step, value});
  }
  if (line.heads.empty()) return;

  constexpr Index probes_per_stride = 100;
  std::vector<ProbeRecord>& probes = history_.probes;
  const auto same_roles = [](const HeadScores& a, const HeadScores& b) { return a.roles() == b.roles(); };
  const bool unchanged =
      !probes.empty() && std::equal(line.heads.begin(), line.heads.end(), probes.back().heads.begin(),
                                    probes.back().heads.end(), same_roles);
  if (last_is_spare_ && unchanged) probes.pop_back();
  last_is_spare_ = unchanged && probes_seen_ % (1 + probes_seen_ / probes_per_stride) != 0;
  ++probes_seen_;
  probes.push_back({line.step, std::move(line.heads), line.in_context_score, line.val_accuracy});
}

}  // namespace headlight::detail
