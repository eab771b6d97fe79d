// Where a text repeats with one period, the keys of an induction head lie a fixed distance back, and a head
// that ignores the tokens finds them too. So such a role's queries are split by that distance, and it must
// hold in every part.
#pragma once

#include <headlight/inspect/detail/role_keys.h>

namespace headlight::detail {

struct Periods {
  std::vector<double> chances;     // of each part that is large enough to be tested
  bool follow_from_place = false;  // nearly every query has a key that its position alone gives
};

// Tells each query of the rows which part it is in.
Periods split_by_period(const std::vector<RoleKeys*>& rows);

}  // namespace headlight::detail
