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

}  // namespace headlight::kernels
