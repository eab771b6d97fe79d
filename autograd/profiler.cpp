#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/profiler.h>

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

namespace headlight {
namespace {

thread_local Profiler* current_profiler = nullptr;
thread_local int open_ops = 0;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}
double seconds(const ProfileRow& row) { return row.forward_seconds + row.backward_seconds; }

}  // namespace

double detail::ProfileState::begin() { return open_ops++ == 0 && current_profiler != nullptr ? now() : 0; }

void detail::ProfileState::end(const char* op, double began, bool backward, double flops) {
  --open_ops;
  if (began == 0 || current_profiler == nullptr) return;
  auto& rows = current_profiler->rows_;
  auto row = std::find_if(rows.begin(), rows.end(), [op](const ProfileRow& each) { return each.op == op; });
  if (row == rows.end()) row = rows.insert(row, {.op = op});
  (backward ? row->backward_seconds : row->forward_seconds) += now() - began;
  row->calls += backward ? 0 : 1;
  row->flops += flops;
}

Profiler::Profiler() : started_(now()), outer_(std::exchange(current_profiler, this)) {}

Profiler::~Profiler() {
  if (outer_ != nullptr) outer_->started_ += now() - started_;
  current_profiler = outer_;
}

std::vector<ProfileRow> Profiler::rows() const {
  std::vector<ProfileRow> sorted = rows_;
  std::sort(sorted.begin(), sorted.end(),
            [](const auto& a, const auto& b) { return seconds(a) > seconds(b); });
  return sorted;
}

std::string Profiler::table() const {
  const double elapsed = now() - started_;
  double outside = elapsed;
  std::string text = fmt::format("{:<26}{:>9}{:>13}{:>13}{:>8}{:>10}\n", "op", "calls", "forward ms",
                                 "backward ms", "share", "GFLOP/s");
  for (const ProfileRow& row : rows()) {
    outside -= seconds(row);
    const std::string rate = row.flops > 0 ? fmt::format("{:10.1f}", row.flops / seconds(row) / 1e9) : "";
    text += fmt::format("{:<26}{:>9}{:>13.2f}{:>13.2f}{:>7.1f}%{}\n", row.op, row.calls,
                        1e3 * row.forward_seconds, 1e3 * row.backward_seconds, 100 * seconds(row) / elapsed,
                        rate);
  }
  return text +
         fmt::format("{:<35}{:>13.2f}{:>20.1f}%\n", "(outside ops)", 1e3 * outside, 100 * outside / elapsed);
}

}  // namespace headlight
