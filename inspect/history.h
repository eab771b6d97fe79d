// The story over training, from the heads' scores at each probe step.
#pragma once

#include <headlight/inspect/scores.h>

namespace headlight {

struct ProbeRecord {
  Index step = 0;
  std::vector<HeadScores> heads;
  std::optional<double> in_context_score;  // from Evaluation
};

// The first step of the last unbroken stretch of records in which the head has this role. Absent if it does
// not have the role at the end.
std::optional<Index> emergence_step(const std::vector<ProbeRecord>& history, Head head,
                                    std::string_view role);
std::optional<Index> emergence_step(const std::vector<ProbeRecord>& history,
                                    std::string_view role);  // any head

// The rise of the best induction score.
struct PhaseChange {
  Index begin = 0;  // the last record before it has made a tenth of its rise
  Index step = 0;   // the first with half of it
  Index end = 0;    // the first with nine tenths
};

// Absent unless the history begins with no induction head and ends with one.
std::optional<PhaseChange> find_phase_change(const std::vector<ProbeRecord>& history);

// Tells when heads take on roles during a run. It names each role of each head once, so that a score that
// hovers at the threshold makes no noise.
class RoleAnnouncer {
 public:
  // Lines such as "step 350: head 0.2 is now a shift head, 0.71, chance 0.04".
  std::vector<std::string> announce(const ProbeRecord& record);

 private:
  std::vector<std::pair<Head, std::string>> announced_;
};

}  // namespace headlight
