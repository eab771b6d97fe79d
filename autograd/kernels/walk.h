// Ways to cover strided views with pieces of work, in parallel. Shapes and strides alone decide the cuts.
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

// One view's share of a Block. Strides are in elements.
struct Plane {
  template <class T>
  T* row(Index index) const {
    return reinterpret_cast<T*>(data) + index * row_stride;
  }

  char* data;
  Index stride;
  Index row_stride;
};

// Several rows in each view, so that short ones share the cost of a call.
struct Block {
  Plane planes[Run::max_views];
  Index width;
  Index rows;
};

constexpr Index narrowest_row = 8;     // a narrower one wastes most of a vector
constexpr Index awkward_block = 4096;  // the most elements in a block whose rows are narrow or have gaps

// Covers the first view with blocks, in the order of its memory. The others broadcast to its shape. Where one
// of them is transposed, blocks are nearly square, so that each view uses its cache lines whole.
void walk_blocks(std::initializer_list<View> views, Callback<const Block&> visit);

// Covers the first view with whole lines along an axis: a run holds the first elements of some lines, and no
// other thread has those lines. The views have one shape, except along the axis.
void walk_lines(std::initializer_list<View> views, int axis, Callback<const Run&> visit);

// How a reduction cuts the lines along an axis.
struct Chunks {
  int axis;       // from the front
  bool are_rows;  // of the blocks; otherwise they are the columns
  Index length;
};

// Covers the first view with chunks of lines. The views have one shape, except that results have one element
// for each chunk along the axis.
void walk_chunks(std::initializer_list<View> views, const Chunks& chunks, Callback<const Block&> visit);

}  // namespace headlight::kernels
