#include <headlight/autograd/error.h>
#include <headlight/autograd/pool.h>

#include <fmt/format.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <utility>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define HEADLIGHT_ASAN
#endif
#endif

namespace headlight::detail {
namespace {

#if defined(HEADLIGHT_ASAN) || defined(__SANITIZE_ADDRESS__)
constexpr bool keeps_blocks = false;  // so that the sanitizer sees every tensor's bounds and lifetime
#else
constexpr bool keeps_blocks = true;
#endif

constexpr std::size_t alignment = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t largest_block = std::size_t{1} << 46;

// Eight sizes to each doubling, so a block is at most an eighth larger than what was asked for.
struct SizeClass {
  explicit SizeClass(std::size_t requested) {
    const std::size_t lines = (std::max(requested, alignment) - 1) / alignment;
    const int shift = std::max(static_cast<int>(std::bit_width(lines)) - 4, 0);
    index = 8 * shift + (lines >> shift);
    bytes = (((lines >> shift) + 1) << shift) * alignment;
  }
  std::size_t index;
  std::size_t bytes;
};

void* system_allocate(std::size_t requested, std::size_t bytes) {
  const bool huge = keeps_blocks && requested >= huge_page;
  void* block = nullptr;
  if (posix_memalign(&block, huge ? huge_page : alignment, bytes) != 0) return nullptr;
#ifdef MADV_HUGEPAGE
  if (huge) madvise(block, requested / huge_page * huge_page, MADV_HUGEPAGE);
#endif
  return block;
}

struct FreeBlock {
  FreeBlock* next;
};

struct Pool {
  std::mutex mutex;
  std::array<FreeBlock*, 512> free_lists{};
  std::size_t free_bytes = 0;
  PoolUsage usage;

  void release_free_blocks() {
    for (FreeBlock*& list : free_lists) {
      while (list != nullptr) std::free(std::exchange(list, list->next));
    }
    free_bytes = 0;
  }

  void* take(std::size_t requested, const SizeClass& size) {
    if (FreeBlock*& list = free_lists[size.index]; list != nullptr) {
      free_bytes -= size.bytes;
      return std::exchange(list, list->next);
    }
    // Work whose sizes keep changing would otherwise pile up blocks that fit nothing.
    if (free_bytes > 2 * usage.peak_bytes + 8 * huge_page) release_free_blocks();
    ++usage.system_allocations;
    const std::size_t bytes = keeps_blocks ? size.bytes : std::max<std::size_t>(requested, 1);
    if (void* block = system_allocate(requested, bytes)) return block;
    release_free_blocks();
    return system_allocate(requested, bytes);
  }
};

// Never destroyed: a user's static tensors may be freed at any point during exit.
Pool& pool() {
  static Pool* const instance = [] {
    // A child of fork() would wait for ever for a lock that another thread held.
    const auto unlock = [] { pool().mutex.unlock(); };
    pthread_atfork([] { pool().mutex.lock(); }, unlock, unlock);
    return new Pool;
  }();
  return *instance;
}

[[noreturn]] void out_of_memory(std::size_t bytes) {
  throw Error(fmt::format("out of memory: no room for {:.0f} MB more; use a smaller batch, context or model",
                          std::ceil(static_cast<double>(bytes) / 1e6)));
}

}  // namespace

void* pool_allocate(std::size_t bytes) {
  if (bytes > largest_block) out_of_memory(bytes);
  const SizeClass size(bytes);
  Pool& shared = pool();
  const std::lock_guard lock(shared.mutex);
  void* block = shared.take(bytes, size);
  if (block == nullptr) out_of_memory(bytes);
  shared.usage.live_bytes += size.bytes;
  shared.usage.peak_bytes = std::max(shared.usage.peak_bytes, shared.usage.live_bytes);
  return block;
}

void pool_free(void* block, std::size_t bytes) noexcept {
  const SizeClass size(bytes);
  Pool& shared = pool();
  const std::lock_guard lock(shared.mutex);
  shared.usage.live_bytes -= size.bytes;
  if constexpr (keeps_blocks) {
    shared.free_lists[size.index] = new (block) FreeBlock{shared.free_lists[size.index]};
    shared.free_bytes += size.bytes;
  } else {
    std::free(block);
  }
}

PoolUsage pool_usage() {
  const std::lock_guard lock(pool().mutex);
  return pool().usage;
}

void release_free_blocks() {
  const std::lock_guard lock(pool().mutex);
  pool().release_free_blocks();
}

void reset_pool_peak() {
  const std::lock_guard lock(pool().mutex);
  pool().usage.peak_bytes = pool().usage.live_bytes;
}

}  // namespace headlight::detail
