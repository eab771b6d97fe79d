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

bool has_narrow_rows(const Block& block) { return block.width < narrowest_row && block.rows > 1; }

bool needs_buffer(const Block& block, std::size_t view) {
  const Plane& plane = block.planes[view];
  const bool repeats = view > 0 && plane.stride == 0;
  if (!has_narrow_rows(block)) return plane.stride != 1 && !repeats && block.width > 1;
  return repeats ? plane.row_stride != 0 : plane.stride != 1 || plane.row_stride != block.width;
}

HWY_NOINLINE void visit_through_buffers(std::span<const View> views, const Block& block,
                                        Callback<const Block&> visit) {
  const auto copy = HEADLIGHT_DISPATCH(copy_plane);
  alignas(64) char buffers[Run::max_views][awkward_block * sizeof(double)];
  Block dense = block;
  for (std::size_t v = 0; v < views.size(); ++v) {
    if (!needs_buffer(block, v)) continue;
    dense.planes[v] = {buffers[v], 1, block.width};
    if (v > 0) copy(views[v].dtype, block.planes[v], dense.planes[v], block.width, block.rows);
  }
  if (has_narrow_rows(block)) dense.width *= std::exchange(dense.rows, 1);
  visit(dense);
  if (needs_buffer(block, 0)) copy(views[0].dtype, dense.planes[0], block.planes[0], block.width, block.rows);
}

}  // namespace

void copy_elements(const View& from, const View& to) {
  const auto copy = HEADLIGHT_DISPATCH(copy_plane);
  walk_blocks({to, from}, [&](const Block& block) {
    copy(to.dtype, block.planes[1], block.planes[0], block.width, block.rows);
  });
}

void walk_dense_blocks(std::initializer_list<View> views, Callback<const Block&> visit) {
  walk_blocks(views, [&](const Block& block) {
    bool is_dense = true;
    for (std::size_t v = 0; v < views.size(); ++v) is_dense = is_dense && !needs_buffer(block, v);
    is_dense ? visit(block) : visit_through_buffers(views, block, visit);
  });
}

}  // namespace headlight::kernels
#endif
