#include <headlight/autograd/detail/openblas.h>

#include <headlight/autograd/error.h>
#include <headlight/autograd/runtime.h>

#include <cblas.h>
#include <fmt/format.h>
#include <omp.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#if defined(__linux__)  // other systems don't enforce the limits
// OpenBLAS's pool, which keeps a buffer mapped once it is freed.
extern "C" void* blas_memory_alloc(int position);
extern "C" void blas_memory_free(void* buffer);
#endif

namespace headlight::detail {
namespace {

// OpenMP ends the process if it has no room for a thread's stack.
constexpr std::size_t spare_bytes_per_thread = std::size_t{32} << 20;

// Returns whether the pool now has this many buffers to spare.
bool stock_blas_pool([[maybe_unused]] int count) {
#if defined(__linux__)
  openblas_set_num_threads(1);  // returns the buffers of its own threads to the pool
  std::vector<void*> buffers;
  while (std::ssize(buffers) < count && can_map(blas_buffer_bytes)) buffers.push_back(blas_memory_alloc(0));
  for (void* buffer : buffers) blas_memory_free(buffer);
  return std::ssize(buffers) == count;
#else
  return true;
#endif
}

}  // namespace

// OpenBLAS's OpenMP build asks OpenMP at each call; prepare_blas() tells its pthread build once.
SerialBlas::SerialBlas() : saved_threads_(omp_get_max_threads()) { omp_set_num_threads(1); }
SerialBlas::~SerialBlas() { omp_set_num_threads(saved_threads_); }

bool address_space_is_limited() {
  const auto is_limited = [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  };
  return is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA);
}

bool can_map(std::size_t bytes) {
  void* const block =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return block != MAP_FAILED && munmap(block, bytes) == 0;
}

void prepare_blas() {
  static std::atomic<int> prepared_threads = 0;
  const int count = threads();
  if (count <= prepared_threads) return;

  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const SerialBlas serial;  // setting OpenBLAS's threads sets OpenMP's too
  if (openblas_get_parallel() == OPENBLAS_THREAD) openblas_set_num_threads(1);
  if (address_space_is_limited() && !(stock_blas_pool(count) && can_map(count * spare_bytes_per_thread))) {
    throw InputError(
        fmt::format("ulimit -v or -d leaves too little address space: OpenBLAS and OpenMP need {} MB a "
                    "thread, and threads is {}; "
                    "raise the limit, or lower both threads and OMP_NUM_THREADS",
                    (blas_buffer_bytes + spare_bytes_per_thread) >> 20, count));
  }
  prepared_threads = count;
}

const std::string& slow_blas_warning() {
  static const std::string warning = []() -> std::string {
    const std::string best = simd_targets().front();
    const std::string kernel = blas_kernel();
    const auto is_kernel = [&](const char* name) { return strcasecmp(name, kernel.c_str()) == 0; };
    const auto before_avx2 = {"Katmai",      "Prescott", "Core2",        "Penryn",    "Dunnington",
                              "Nehalem",     "Atom",     "Sandybridge",  "Nano",      "Opteron",
                              "Barcelona",   "Bobcat",   "Opteron_SSE3", "Bulldozer", "Piledriver",
                              "Steamroller", "Unknown"};
    if ((best != "avx2" && best != "avx512") || std::ranges::none_of(before_avx2, is_kernel)) return "";
    return fmt::format(
        "OpenBLAS runs its slow {} kernels on this CPU, which holds back f64 products and single rows; set "
        "OPENBLAS_CORETYPE={}, or install OpenBLAS 0.3.25 or later",
        kernel, best == "avx512" ? "SkylakeX" : "Haswell");
  }();
  return warning;
}

}  // namespace headlight::detail
