// The score `fixed_offset`: a head's attention at the one distance, of two or more, that it favours most.
#pragma once

#include <headlight/inspect/detail/role_keys.h>

namespace headlight::detail {

// A distance is scored at the queries where its key is none of an induction or a duplicate head's, so that
// those heads do not pass for fixed offsets. If the input has too few such queries, all count.
class OffsetPlan {
 public:
  OffsetPlan() = default;
  OffsetPlan(const std::vector<const PresentTokens*>& rows, const Reach& reach);

  std::vector<Tally> new_head() const { return std::vector<Tally>(distances_.size()); }

  // From the pattern's row for the query at this position.
  void tally(const PresentTokens& row, Index position, const float* attention,
             std::vector<Tally>& head) const;

  // Gives the score the value, interval, chance level and offset of the head's best distance.
  void fill(const std::vector<Tally>& head, Score& score) const;

  bool only_on_repeats(Index distance) const { return distances_.at(distance).only_on_repeats; }

 private:
  struct Distance {
    std::optional<double> chance;  // absent if it is not scored
    bool only_on_repeats = false;
  };
  Index farthest(Index query) const;

  std::vector<Distance> distances_;  // by distance
};

}  // namespace headlight::detail
