#include <headlight/autograd/kernels/walk.h>

#include <algorithm>

namespace headlight::kernels {
namespace {

// The views' common axes, innermost first, with neighbours merged wherever every view allows it.
struct Axes {
  explicit Axes(std::span<const View> views) {
    const Shape& shape = views[0].shape;
    Shape broadcast[Run::max_views];
    for (std::size_t v = 0; v < views.size(); ++v) {
      broadcast[v] = detail::broadcast_strides(views[v].shape, views[v].strides, shape);
    }
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      if (shape[axis] == 1) continue;
      bool merges = count > 0;
      for (std::size_t v = 0; merges && v < views.size(); ++v) {
        merges = broadcast[v][axis] == strides[count - 1][v] * sizes[count - 1];
      }
      if (merges) {
        sizes[count - 1] *= shape[axis];
        continue;
      }
      sizes[count] = shape[axis];
      for (std::size_t v = 0; v < views.size(); ++v) strides[count][v] = broadcast[v][axis];
      ++count;
    }
    for (int axis = count; axis < 2; ++axis) sizes[axis] = 1;
  }

  int count = 0;
  Index sizes[Shape::max_rank] = {};
  Index strides[Shape::max_rank][Run::max_views] = {};
};

void walk_at_cost(std::span<const View> views, Index cost, Callback<const Run&> visit) {
  const Axes axes(views);
  parallel_ranges(views[0].count(), cost, [&](Index position, Index end) {
    Run run{};
    Index row_bytes[Run::max_views] = {};
    for (std::size_t v = 0; v < views.size(); ++v) {
      run.stride[v] = axes.strides[0][v];
      row_bytes[v] = axes.strides[1][v] * detail::element_bytes(views[v].dtype);
    }
    while (position < end) {
      Index index[Shape::max_rank] = {};
      Index rest = position;
      for (int axis = 0; axis < axes.count; ++axis) {
        index[axis] = rest % axes.sizes[axis];
        rest /= axes.sizes[axis];
      }
      for (std::size_t v = 0; v < views.size(); ++v) {
        Index offset = 0;
        for (int axis = 0; axis < axes.count; ++axis) offset += index[axis] * axes.strides[axis][v];
        run.data[v] = views[v].as<char>() + offset * detail::element_bytes(views[v].dtype);
      }
      // Whole rows follow each other by a fixed step, which spares them the divisions above.
      const Index rows = index[0] == 0 ? axes.sizes[1] - index[1] : 1;
      for (Index row = 0; row < rows && position < end; ++row) {
        run.count = std::min(axes.sizes[0] - index[0], end - position);
        visit(run);
        position += run.count;
        for (int v = 0; v < Run::max_views; ++v) run.data[v] += row_bytes[v];
      }
    }
  });
}

}  // namespace

void walk(std::initializer_list<View> views, Callback<const Run&> visit) {
  walk_at_cost({views.begin(), views.size()}, 1, visit);
}

void walk_lines(std::initializer_list<View> views, int axis, Callback<const Run&> visit) {
  const View& first = *views.begin();
  if (first.count() == 0) return;
  View starts[Run::max_views];
  std::transform(views.begin(), views.end(), starts, [axis](View view) {
    view.shape[axis] = 1;
    return view;
  });
  // However long they are, lines that lie side by side go 64 to a piece, or threads would share cache lines.
  const Index length = first.shape[axis];
  walk_at_cost({starts, views.size()},
               first.strides[axis] == 1 ? length : std::min(length, elements_per_piece / 64), visit);
}

}  // namespace headlight::kernels
