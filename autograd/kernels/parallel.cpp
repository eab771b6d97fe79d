#include <headlight/autograd/kernels/governor.h>
#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/runtime.h>

#include <omp.h>

#include <atomic>
#include <exception>
#include <utility>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace headlight::kernels {
namespace {

// Late in training, tiny probabilities and moments would otherwise slow the arithmetic many times over.
class FlushDenormals {
#if defined(__x86_64__)
 public:
  FlushDenormals() { _mm_setcsr(saved_ | flush_results | flush_inputs); }
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned flush_results = 0x8000;
  static constexpr unsigned flush_inputs = 0x40;
  unsigned saved_ = _mm_getcsr();
#elif defined(__aarch64__)
 public:
  FlushDenormals() {
    asm volatile("mrs %0, fpcr" : "=r"(saved_));
    set_control(saved_ | flush_to_zero);
  }
  ~FlushDenormals() { set_control(saved_); }

 private:
  static void set_control(std::uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits) : "memory"); }

  static constexpr std::uint64_t flush_to_zero = 1 << 24;  // inputs and results
  std::uint64_t saved_ = 0;
#endif
};

// A thread starts on its own stretch of the pieces, so that from op to op it meets the rows in its own cache.
// When that is done it helps the others.
struct Stretch {
  alignas(64) std::atomic<Index> next;
  Index end;
};

// One buffer serves every kernel, so it stays in cache. The caller owns it, so workers never allocate.
Tensor& scratch_buffer(bool nested, int team, Index bytes) {
  thread_local Tensor buffers[2];
  Tensor& buffer = buffers[nested ? 1 : 0];
  const Index words = round_up(bytes, 4096) / 4;
  if (!buffer.defined()) buffer = empty({team, words});
  if (buffer.size(0) < team || buffer.size(1) < words) {
    buffer = empty({std::max<Index>(team, buffer.size(0)), std::max(words, buffer.size(1))});
  }
  return buffer;
}

thread_local bool inside_piece = false;

// An exception must not leave an OpenMP region, so the first is kept for the caller.
struct Failure {
  std::atomic_flag taken;
  std::exception_ptr exception;
};

void run_stretches(std::span<Stretch> stretches, int thread, Scratch scratch, Callback<Index, Scratch&> piece,
                   Failure& failure) {
  [[maybe_unused]] const FlushDenormals flushing;
  const bool was_inside = std::exchange(inside_piece, true);
  try {
    for (std::size_t i = 0; i < stretches.size(); ++i) {
      Stretch& stretch = stretches[(thread + i) % stretches.size()];
      for (Index index = stretch.next++; index < stretch.end; index = stretch.next++) {
        scratch.next = i == 0 && index + 1 < stretch.end ? index + 1 : -1;
        piece(index, scratch);
      }
    }
  } catch (...) {
    if (!failure.taken.test_and_set()) failure.exception = std::current_exception();
  }
  inside_piece = was_inside;
}

}  // namespace

void parallel_for(Index count, Index scratch_bytes, Callback<Index, Scratch&> piece) {
  thread_local Governor governor;
  const bool may_thread = count > 1 && threads() > 1 && !inside_piece && omp_in_parallel() == 0;
  const int wanted = may_thread ? threads() : 1;
  const int team = governor.team_size(wanted);

  const View buffer = scratch_bytes > 0 ? View(scratch_buffer(inside_piece, wanted, scratch_bytes)) : View();
  const auto scratch_of = [&](int thread) {
    return Scratch{scratch_bytes > 0 ? buffer.as<float>() + thread * buffer.strides[0] : nullptr};
  };
  thread_local Stretch team_stretches[max_threads];
  Stretch lone_stretch;  // a piece that calls parallel_for must leave its team's stretches alone
  const std::span stretches(team > 1 ? team_stretches : &lone_stretch, team);
  for (int thread = 0; thread < team; ++thread) {
    stretches[thread].next.store(count * thread / team, std::memory_order_relaxed);
    stretches[thread].end = count * (thread + 1) / team;
  }

  Failure failure;
  if (team == 1) {
    run_stretches(stretches, 0, scratch_of(0), piece, failure);
    if (may_thread) governor.record(team, omp_get_wtime(), 0);
  } else {
    double finished = 0;
#pragma omp parallel num_threads(team)
    {
      const int thread = omp_get_thread_num();
      run_stretches(stretches, thread, scratch_of(thread), piece, failure);
      if (thread == 0) finished = omp_get_wtime();
    }
    const double now = omp_get_wtime();
    governor.record(team, now, now - finished);
  }
  if (failure.exception) std::rethrow_exception(failure.exception);
}

}  // namespace headlight::kernels
