#pragma once

#include <headlight/inspect/detail/tally.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace headlight::detail {

// A mean of one value for each row.
class RowMean {
 public:
  void add(double value) {
    ++rows_;
    sum_ += value;
    squares_ += value * value;
  }

  double mean() const { return sum_ / rows_; }

  std::optional<double> margin() const {  // half of its 95% interval
    if (rows_ < 2) return std::nullopt;
    const double variance = std::max(squares_ - sum_ * mean(), 0.0) / (rows_ - 1);
    return t_quantile(rows_ - 1) * std::sqrt(variance / rows_);
  }

 private:
  double rows_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

}  // namespace headlight::detail
