#pragma once

#include <headlight/autograd/kernels/parallel.h>

namespace headlight::kernels {

// A stretch of evenly spaced elements in each of up to four views.
struct Run {
  static constexpr int max_views = 4;

  template <class T>
  T* at(int view) const {
    return reinterpret_cast<T*>(data[view]);
  }

  char* data[max_views];
  Index stride[max_views];  // in elements
  Index count;
};

// Covers the first view with runs, in parallel. The others broadcast to its shape.
void walk(std::initializer_list<View> views, Callback<const Run&> visit);

// The same for whole lines along an axis: a run holds the first elements of some lines, and no other thread
// has those lines. The views have one shape, except along the axis.
void walk_lines(std::initializer_list<View> views, int axis, Callback<const Run&> visit);

}  // namespace headlight::kernels
