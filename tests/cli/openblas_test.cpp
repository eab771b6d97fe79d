#include <sys/resource.h>

#include <cstdlib>

#include "process.h"

namespace headlight::testing {
namespace {

bool mentions(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

#if defined(__GLIBC__) && !defined(HEADLIGHT_SANITIZE)  // a sanitizer maps terabytes
TEST_CASE("under any limit on the address space, the command works or refuses") {
  const ScratchFolder scratch;
  const Arguments train = words("train --steps 1 --overwrite --out") + Arguments{scratch / "run"} + tiny;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    const auto within = [&](rlim_t megabytes, const Arguments& arguments) {
      return headlight(arguments, [&] {
        const rlimit limit{megabytes << 20, megabytes << 20};
        setrlimit(resource, &limit);
        setenv("OMP_NUM_THREADS", "2", 1);
      });
    };
    for (rlim_t megabytes = 200; megabytes < 800; megabytes += 20) {
      const Outcome outcome = within(megabytes, train);
      CAPTURE(megabytes);
      CAPTURE(outcome.err);
      CHECK((outcome.status == 0 || (outcome.status == 2 && mentions(outcome.err, "ulimit"))));
    }
    CHECK(mentions(within(200, {"--version"}).err, "raise the limit"));
    CHECK(within(450, {"--version"}).status == 0);
    CHECK(within(700, train).status == 0);
  }
}
#endif

#if defined(__x86_64__)
TEST_CASE("a run says how to mend OpenBLAS's fallback to slow kernels") {
  const ScratchFolder scratch;
  const auto warnings_on = [&](const char* kernel) {
    return headlight(words("train --steps 1 --quiet --out") + Arguments{scratch / kernel} + tiny,
                     [&] { setenv("OPENBLAS_CORETYPE", kernel, 1); })
        .err;
  };
  const bool has_avx2 = simd_targets().front() != "scalar";
  CHECK(mentions(warnings_on("Prescott"), "set OPENBLAS_CORETYPE=") == has_avx2);
  if (has_avx2) CHECK_FALSE(mentions(warnings_on("Haswell"), "OpenBLAS"));
}
#endif

}  // namespace
}  // namespace headlight::testing
