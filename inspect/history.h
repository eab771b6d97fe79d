// The story over training, from the heads' scores at each probe step.
#pragma once

#include <headlight/inspect/scores.h>

#include <map>
#include <set>

namespace headlight {

struct ProbeRecord {
  Index step = 0;
  std::vector<HeadScores> heads;
  std::optional<double> in_context_score;  // from Evaluation
  std::optional<double> accuracy{};        // likewise
};

// The first step of the last unbroken stretch of records in which the head has this role. Absent if it does
// not have the role at the end.
std::optional<Index> emergence_step(const std::vector<ProbeRecord>& history, Head head,
                                    std::string_view role);
std::optional<Index> emergence_step(const std::vector<ProbeRecord>& history,
                                    std::string_view role);  // any head

// The steps between which the head's score went from a tenth of its whole rise to nine tenths. Unlike the
// step of emergence, they do not depend on a threshold. Absent unless it gained the role during the history.
std::optional<Range> score_rise(const std::vector<ProbeRecord>& history, Head head, std::string_view role);
std::optional<Range> score_rise(const std::vector<ProbeRecord>& history,
                                std::string_view role);  // of the best head at each step

// The change in the model's behaviour that comes with its induction heads. Heads that share a job do it
// before any of them has a high score, so their scores date it only if the history shows no such change.
struct PhaseChange {
  Index begin = 0;                    // the last record before it has made a tenth of its rise
  Index step = 0;                     // the first with half of it
  Index end = 0;                      // the first with nine tenths
  std::string measure = "induction";  // or "accuracy" or "in_context_score"
};

// Absent unless the history begins with no induction head and ends with one.
std::optional<PhaseChange> find_phase_change(const std::vector<ProbeRecord>& history);

// Tells when heads take on roles during a run. It names each role of each head once, so that a score that
// hovers at the threshold makes no noise.
class RoleAnnouncer {
 public:
  // Lines such as "step 350: head 0.2 is now a shift head, 0.71, chance 0.04; rising since step 200". With
  // them it names the roles that are on their way, lest the first to pass its threshold seem the first to
  // form.
  std::vector<std::string> announce(const ProbeRecord& record);

 private:
  std::vector<std::string> rising_roles(const ProbeRecord& record);

  std::vector<std::pair<Head, std::string>> announced_;
  std::map<std::pair<Head, std::string>, Index> last_at_chance_;
  std::set<std::string> named_roles_;
};

}  // namespace headlight
