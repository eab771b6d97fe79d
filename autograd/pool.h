// The memory behind tensors and tapes. Not for users: it is installed only because tape.h needs it.
#pragma once

#include <cstddef>
#include <vector>

namespace headlight::detail {

// Blocks are 64-byte aligned. Freed ones are kept, so a warmed-up training step asks the system for nothing.
void* pool_allocate(std::size_t bytes);
void pool_free(void* block, std::size_t bytes) noexcept;

struct PoolUsage {
  std::size_t live_bytes = 0;
  std::size_t peak_bytes = 0;  // of live_bytes, since reset_pool_peak()
  std::size_t system_allocations = 0;
};
PoolUsage pool_usage();
void reset_pool_peak();

// Hands the freed blocks back, for work that is about to need other sizes.
void release_free_blocks();

template <class T>
struct PoolAllocator {
  using value_type = T;
  PoolAllocator() = default;
  template <class U>
  PoolAllocator(const PoolAllocator<U>& /*other*/) {}

  // NOLINTBEGIN(bugprone-sizeof-expression): T may well be a pointer
  T* allocate(std::size_t count) { return static_cast<T*>(pool_allocate(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) noexcept { pool_free(block, count * sizeof(T)); }
  // NOLINTEND(bugprone-sizeof-expression)
  bool operator==(const PoolAllocator&) const = default;
};

template <class T>
using PoolVector = std::vector<T, PoolAllocator<T>>;

}  // namespace headlight::detail
