// Fetches the memory that a kernel needs next, a few rows at a time between its arithmetic. Asking for all of
// it at once would stall on the CPU's few slots for misses, and hardware prefetchers lose the trail between
// rows.
#pragma once

#include <headlight/autograd/kernels/view.h>

#include <algorithm>

namespace headlight::kernels {

class Lookahead {
 public:
  // Queues rows of `length` elements, `stride` apart.
  template <class T>
  void add(const T* first, Index rows, Index length, Index stride) {
    if (rows <= 0 || count_ == capacity) return;
    constexpr auto size = static_cast<Index>(sizeof(T));
    const Index row_bytes = round_up(length * size, line_bytes);
    regions_[count_++] = {reinterpret_cast<const char*>(first), rows, row_bytes, stride * size};
    bytes_ += rows * row_bytes;
  }

  // Sets a pace that gets through the queue in this many steps.
  void spread_over(Index steps) { pace_ = std::min(divide_up(bytes_, steps), Index{fastest_pace}); }

  // Inlined, because a call would spill a tile's registers.
  [[gnu::always_inline]] void step() {
    if (done_ == count_) return;
    Region& region = regions_[done_];
    auto [row, rows, row_bytes, stride] = region;
    Index credit = credit_ + pace_;
    for (; credit > 0 && rows > 0; credit -= row_bytes, --rows, row += stride) {
      for (Index at = 0; at < row_bytes; at += line_bytes) __builtin_prefetch(row + at, 0, 2);
    }
    region.row = row;
    region.rows = rows;
    credit_ = credit;
    if (rows == 0) ++done_;
  }

 private:
  static constexpr Index line_bytes = 64;
  static constexpr Index fastest_pace = 32 * line_bytes;
  static constexpr int capacity = 8;

  struct Region {
    const char* row;
    Index rows;
    Index row_bytes;
    Index stride;
  };

  Region regions_[capacity];
  int count_ = 0;
  int done_ = 0;
  Index bytes_ = 0;
  Index pace_ = 0;    // bytes a step
  Index credit_ = 0;  // negative after a row that is longer than the pace
};

}  // namespace headlight::kernels
