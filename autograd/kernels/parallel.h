// The one place that starts threads. A piece's result must not depend on which thread runs it.
#pragma once

#include <headlight/autograd/kernels/view.h>

#include <algorithm>

namespace headlight::kernels {

constexpr int max_threads = 256;
constexpr Index elements_per_piece = 16384;  // a few microseconds of simple work, well above a region's cost

// A borrowed callable; unlike std::function it never allocates.
template <class... Arguments>
class Callback {
 public:
  template <class F>
  Callback(const F& function)
      : function_(&function), call_([](const void* stored, Arguments... arguments) {
          (*static_cast<const F*>(stored))(arguments...);
        }) {}
  void operator()(Arguments... arguments) const { call_(function_, arguments...); }

 private:
  const void* function_;
  void (*call_)(const void*, Arguments...);
};

// A thread's own memory, which it keeps from piece to piece within one parallel_for.
struct Scratch {
  void* memory = nullptr;
  Index holds = -1;  // lets a piece tell the thread's next one what it left there
  Index next = -1;   // the piece that this thread most likely takes next, if any
};

// Runs pieces 0 ... count - 1 with denormals flushed to zero.
void parallel_for(Index count, Index scratch_bytes, Callback<Index, Scratch&> piece);

template <class F>
void parallel_for(Index count, const F& piece) {
  parallel_for(count, 0, [&](Index index, Scratch&) { piece(index); });
}

// How many items of this cost, in elements, make one piece.
inline Index items_per_piece(Index cost) {
  return std::max<Index>(elements_per_piece / std::max<Index>(cost, 1), 1);
}

// Calls range(begin, end) over 0 ... count, cut by size alone.
template <class F>
void parallel_ranges(Index count, Index cost_per_item, const F& range) {
  const Index size = items_per_piece(cost_per_item);
  parallel_for(divide_up(count, size), [&](Index i) { range(i * size, std::min(count, (i + 1) * size)); });
}

}  // namespace headlight::kernels
