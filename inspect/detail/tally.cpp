#include <headlight/inspect/detail/tally.h>

#include <algorithm>
#include <cmath>

namespace headlight::detail {

// The 97.5% point of Student's t, within 3%.
double t_quantile(double degrees) {
  return 1.96 + 2.37 / degrees + 2.8 / std::pow(degrees, 2) + 5.6 / std::pow(degrees, 4);
}

double Tally::Samples::margin() const {
  if (n < 2) return 1;
  const double ratio = sums / counts;
  const double residuals = std::max(sum_squares - 2 * ratio * products + ratio * ratio * count_squares, 0.0);
  return t_quantile(n - 1) * std::sqrt(residuals * n / (n - 1)) / counts;
}

void Tally::add_to_part(std::size_t part, double value) {
  if (part >= parts_.size()) parts_.resize(part + 1);
  parts_[part].add(value, 1);
}

double Tally::mean_of_part(std::size_t part) const {
  return part < parts_.size() && parts_[part].n > 0 ? parts_[part].sums / parts_[part].counts : 0;
}

void Tally::end_sequence() {
  if (sequence_count_ > 0) sequences_.add(sequence_sum_, sequence_count_);
  sequence_sum_ = sequence_count_ = 0;
}

std::optional<double> Tally::mean() const {
  if (queries_.n == 0) return std::nullopt;
  return queries_.sums / queries_.counts;
}

void Tally::fill(Score& score) const {
  score.value = mean();
  if (!score.value) return;
  constexpr double enough_sequences = 4;
  const double margin = (sequences_.n >= enough_sequences ? sequences_ : queries_).margin();
  score.low = std::max(*score.value - margin, 0.0);
  score.high = std::max(std::min(*score.value + margin, 1.0), *score.value);
}

}  // namespace headlight::detail
