#include <headlight/autograd/kernels/blocks.h>
#include <headlight/autograd/kernels/targets.h>

#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "headlight/autograd/kernels/blocks.cpp"
#include <hwy/foreach_target.h>

#include <headlight/autograd/kernels/tile-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {
namespace {

// From this width on, the C library's call pays for itself: it need not read the lines that it overwrites.
constexpr Index wide_row = 512;

// The stride is -1, 0 or 1, and the row has at least one vector. The last may overlap the one before.
template <class T>
HWY_INLINE void copy_row(const T* from, Index stride, Index width, T* to) {
  const auto in_vectors = [&](const auto& vector_at) HEADLIGHT_INLINE_LAMBDA {
    for (Index i = 0; i + lanes<T> < width; i += lanes<T>) store(vector_at(i), to + i);
    store(vector_at(width - lanes<T>), to + width - lanes<T>);
  };
  if (stride == 1 && width >= wide_row) {
    std::memcpy(to, from, width * sizeof(T));
  } else if (stride == 1) {
    in_vectors([&](Index i) HEADLIGHT_INLINE_LAMBDA { return load(from + i); });
  } else if (stride == 0) {
    in_vectors([value = *from](Index) HEADLIGHT_INLINE_LAMBDA { return splat(value); });
  } else {
    in_vectors([&](Index i)
                   HEADLIGHT_INLINE_LAMBDA { return hn::Reverse(Tag<T>(), load(from - i - lanes<T> + 1)); });
  }
}

template <class T>
void copy_plane_of(Plane from, Plane to, Index width, Index rows) {
  if (from.row_stride == from.stride * width && to.row_stride == to.stride * width)
    width *= std::exchange(rows, 1);
  if (to.stride == 1 && std::abs(from.stride) <= 1 && width >= lanes<T>) {
    for (Index row = 0; row < rows; ++row) copy_row(from.row<T>(row), from.stride, width, to.row<T>(row));
    return;
  }
  if (to.stride == 1 && from.row_stride == 1 && width >= lanes<T> && rows >= 4) {
    return transpose(from.row<T>(0), from.stride, width, rows, to.row<T>(0), to.row_stride);
  }
  if (width < rows) {
    std::swap(width, rows);
    for (Plane* plane : {&from, &to}) std::swap(plane->stride, plane->row_stride);
  }
  for (Index row = 0; row < rows; ++row) {
    for (Index i = 0; i < width; ++i) to.row<T>(row)[i * to.stride] = from.row<T>(row)[i * from.stride];
  }
}

}  // namespace

// Only the bits move, so an i32 goes as a float.
void copy_plane(DType dtype, const Plane& from, const Plane& to, Index width, Index rows) {
  (dtype == DType::f64 ? copy_plane_of<double> : copy_plane_of<float>)(from, to, width, rows);
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headlight::kernels {

HWY_EXPORT(copy_plane);

namespace {

bool is_dense(const Block& block, std::size_t view) {
  const Index stride = block.planes[view].stride;
  return stride == 1 || (stride == 0 && view > 0);
}

class DenseVisitor {
 public:
  DenseVisitor(std::span<const View> views, Index lanes, Callback<const Block&> visit)
      : views_(views), lanes_(lanes), visit_(visit) {}

  void operator()(const Block& block) const {
    const Index ragged = block.width & (lanes_ - 1);
    bool all_dense = true;
    for (std::size_t v = 0; v < views_.size(); ++v) all_dense = all_dense && is_dense(block, v);
    if (all_dense && ragged == 0) return visit_(block);

    Block whole = block;
    whole.width -= ragged;
    if (whole.width > 0) all_dense ? visit_(whole) : visit_buffered(whole, false);
    if (ragged == 0) return;
    const Index rows = awkward_block / ragged;
    for (Index row = 0; row < block.rows; row += rows) {
      visit_buffered(corner(block, row, whole.width, rows), true);
    }
  }

 private:
  // What lies from this row and column on, with at most so many rows.
  Block corner(Block block, Index row, Index column, Index rows) const {
    for (std::size_t v = 0; v < views_.size(); ++v) {
      Plane& plane = block.planes[v];
      plane.data += (row * plane.row_stride + column * plane.stride) * detail::element_bytes(views_[v].dtype);
    }
    block.width -= column;
    block.rows = std::min(rows, block.rows - row);
    return block;
  }

  // Ragged ends are joined into one row, which zeros fill up to whole vectors.
  HWY_NOINLINE void visit_buffered(const Block& block, bool joins_rows) const {
    const auto copy = HEADLIGHT_DISPATCH(copy_plane);
    alignas(64) char buffers[Run::max_views][awkward_block * sizeof(double)];
    const Index count = block.width * block.rows;
    Block dense = block;
    if (joins_rows) {
      dense.width = round_up(count, lanes_);
      dense.rows = 1;
    }
    for (std::size_t v = 0; v < views_.size(); ++v) {
      const Plane& plane = block.planes[v];
      const bool is_one_value = v > 0 && plane.stride == 0 && plane.row_stride == 0;
      if (joins_rows ? is_one_value : is_dense(block, v)) continue;
      dense.planes[v] = {buffers[v], 1, block.width};
      if (v == 0) continue;
      copy(views_[v].dtype, plane, dense.planes[v], block.width, block.rows);
      const Index bytes = detail::element_bytes(views_[v].dtype);
      std::fill(buffers[v] + count * bytes, buffers[v] + dense.width * dense.rows * bytes, 0);
    }
    visit_(dense);
    if (dense.planes[0].data == buffers[0])
      copy(views_[0].dtype, dense.planes[0], block.planes[0], block.width, block.rows);
  }

  std::span<const View> views_;
  Index lanes_;  // a power of two
  Callback<const Block&> visit_;
};

}  // namespace

void copy_elements(const View& from, const View& to) {
  const auto copy = HEADLIGHT_DISPATCH(copy_plane);
  walk_blocks({to, from}, [&](const Block& block) {
    copy(to.dtype, block.planes[1], block.planes[0], block.width, block.rows);
  });
}

void walk_dense_blocks(std::initializer_list<View> views, Index lanes, Callback<const Block&> visit) {
  walk_blocks(views, DenseVisitor(views, lanes, visit));
}

}  // namespace headlight::kernels
#endif
