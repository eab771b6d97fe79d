#include <headlight/train/program.h>

#include <headlight/autograd/detail/openblas.h>
#include <headlight/autograd/host.h>
#include <headlight/data/detail/descriptors.h>
#include <headlight/models/detail/platform.h>
#include <headlight/train/mpi/detail/world.h>

#include <atomic>
#include <csignal>

namespace headlight {

void prepare_process() {
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  detail::reserve_standard_descriptors();
  detail::share_cores_among_processes();
}

void note_exit_status(int status) { detail::expect_exit_status(status); }

void warn_of_slow_blas() {
  static std::atomic<bool> warned = false;
  const std::string& warning = detail::slow_blas_warning();
  if (!warning.empty() && !warned.exchange(true)) send_warning(warning);
}

std::size_t unmet_blas_bytes(long threads) {
  constexpr std::size_t for_libraries = std::size_t{8} << 20;
  const std::size_t bytes = threads * detail::blas_buffer_bytes + for_libraries;
  return detail::address_space_is_limited() && !detail::can_map(bytes) ? bytes : 0;
}

}  // namespace headlight
