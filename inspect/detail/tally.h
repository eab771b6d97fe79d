#pragma once

#include <headlight/inspect/scores.h>

namespace headlight::detail {

double t_quantile(double degrees);  // the factor on a standard error for a 95% interval

// A mean over queries, with its confidence interval. The queries of one sequence are not independent, so the
// interval comes from the spread between sequences wherever there are enough of them.
class Tally {
 public:
  void add_query(double value) {
    queries_.add(value, 1);
    sequence_sum_ += value;
    ++sequence_count_;
  }
  void add_to_part(std::size_t part, double value);  // for a mean over some of the queries
  void end_sequence();

  std::optional<double> mean() const;
  double mean_of_part(std::size_t part) const;  // 0 if it has no query
  void fill(Score& score) const;                // its value, low and high

 private:
  struct Samples {  // of a ratio, sum / count
    void add(double sum, double count) {
      ++n;
      sums += sum;
      counts += count;
      sum_squares += sum * sum;
      products += sum * count;
      count_squares += count * count;
    }
    double margin() const;
    double n = 0, sums = 0, counts = 0, sum_squares = 0, products = 0, count_squares = 0;
  };

  Samples queries_;
  Samples sequences_;
  std::vector<Samples> parts_;
  double sequence_sum_ = 0;
  double sequence_count_ = 0;
};

}  // namespace headlight::detail
