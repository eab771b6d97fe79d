#include <headlight/autograd/profiler.h>

namespace headlight::released_autograd_profiler {
template <class T>
using Type = T;
static_assert(sizeof(headlight::ProfileRow) > 0);
Type<std::string&> use_125(headlight::ProfileRow& self) { return self.op; }
Type<long&> use_126(headlight::ProfileRow& self) { return self.calls; }
Type<double&> use_127(headlight::ProfileRow& self) { return self.forward_seconds; }
Type<double&> use_128(headlight::ProfileRow& self) { return self.backward_seconds; }
Type<double&> use_129(headlight::ProfileRow& self) { return self.flops; }
Type<headlight::ProfileRow> use_130(Type<std::string> a0, Type<long> a1, Type<double> a2, Type<double> a3,
                                    Type<double> a4) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3), std::move(a4)};
}
Type<headlight::ProfileRow> use_131(Type<std::string> a0, Type<long> a1, Type<double> a2, Type<double> a3,
                                    Type<double> a4) {
  return {.op = std::move(a0),
          .calls = std::move(a1),
          .forward_seconds = std::move(a2),
          .backward_seconds = std::move(a3),
          .flops = std::move(a4)};
}
static_assert(sizeof(headlight::Profiler) > 0);
Type<headlight::Profiler> use_132() { return headlight::Profiler(); }
Type<std::vector<ProfileRow>> use_133(const headlight::Profiler& self) { return self.rows(); }
Type<std::string> use_134(const headlight::Profiler& self) { return self.table(); }
}  // namespace headlight::released_autograd_profiler
