#include <headlight/autograd/kernels/walk.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace headlight::kernels {
namespace {

struct Axis {
  Index size = 1;
  Index strides[Run::max_views] = {};
};

// The first view's axis with the strides of them all, which are 0 where a view broadcasts.
Axis common_axis(std::span<const View> views, int axis) {
  const int from_end = axis - views[0].shape.rank();
  Axis common{.size = views[0].shape[axis]};
  for (std::size_t v = 0; v < views.size(); ++v) {
    const View& view = views[v];
    if (from_end >= -view.shape.rank() && view.shape[from_end] != 1)
      common.strides[v] = view.strides[from_end];
  }
  return common;
}

// The views' common axes, innermost first, with neighbours merged wherever every view allows it.
struct Axes {
  explicit Axes(std::span<const View> views, int left_out = -1) : views(views) {
    for (int axis = views[0].shape.rank() - 1; axis >= 0; --axis) {
      if (axis != left_out && views[0].shape[axis] != 1) list[count++] = common_axis(views, axis);
    }
    order_by_memory();
    merge_neighbours();
  }

  // Moves an axis inwards, past the ones that lie there.
  void move(int from, int to) { std::rotate(list + to, list + from, list + from + 1); }

  // By the first view, if it has a step along both axes.
  void order_by_memory() {
    const auto step = [&](int axis) { return std::abs(list[axis].strides[0]); };
    for (int axis = 1; axis < count; ++axis) {
      int place = axis;
      while (place > 0 && step(axis) != 0 && step(axis) < step(place - 1)) --place;
      move(axis, place);
    }
  }

  void merge_neighbours() {
    int last = 0;
    for (int axis = 1; axis < count; ++axis) {
      const Axis next = std::exchange(list[axis], {});
      const auto continues = [&](Index inner, Index outer) { return outer == inner * list[last].size; };
      if (std::ranges::equal(list[last].strides, next.strides, continues)) {
        list[last].size *= next.size;
      } else {
        list[++last] = next;
      }
    }
    count = last + 1;
  }

  std::span<const View> views;
  int count = 0;
  Axis list[Shape::max_rank + 1];  // of size 1 past the count
};

// Cuts the two innermost axes into blocks, and counts through them and the other axes like an odometer.
class Grid {
 public:
  Grid(const Axes& axes, Index width, Index rows)
      : axes_(axes), width_(width), rows_(rows), wheel_count_(std::max(axes.count, 2)) {
    for (int axis = 0; axis < wheel_count_; ++axis) {
      const Index step = axis == 0 ? width : axis == 1 ? rows : 1;
      wheels_[axis].size = divide_up(axes.list[axis].size, step);
      blocks_ *= wheels_[axis].size;
      for (std::size_t v = 0; v < axes.views.size(); ++v) set_step(axis, v, step);
    }
  }

  // How many of a view's elements lie between its blocks.
  void set_step(int axis, std::size_t view, Index elements) {
    const Index bytes = detail::element_bytes(axes_.views[view].dtype);
    wheels_[axis].strides[view] = elements * axes_.list[axis].strides[view] * bytes;
  }

  void walk(Index cost_per_element, Callback<const Block&> visit) const {
    parallel_ranges(blocks_, width_ * rows_ * cost_per_element,
                    [&](Index begin, Index end) { walk_range(begin, end, visit); });
  }

 private:
  void walk_range(Index begin, Index end, Callback<const Block&> visit) const {
    Block block{};
    for (std::size_t v = 0; v < axes_.views.size(); ++v) {
      block.planes[v] = {axes_.views[v].as<char>(), axes_.list[0].strides[v], axes_.list[1].strides[v]};
    }
    Index position[Shape::max_rank] = {};
    const auto turn = [&](int wheel, Index steps) {
      position[wheel] += steps;
      for (int v = 0; v < Run::max_views; ++v) block.planes[v].data += steps * wheels_[wheel].strides[v];
    };
    int wheel = 0;
    for (Index rest = begin; rest > 0; rest /= wheels_[wheel++].size) turn(wheel, rest % wheels_[wheel].size);

    int fastest = 0;
    while (fastest + 1 < wheel_count_ && wheels_[fastest].size == 1) ++fastest;
    for (Index index = begin;;) {
      block.width = std::min(width_, axes_.list[0].size - position[0] * width_);
      block.rows = std::min(rows_, axes_.list[1].size - position[1] * rows_);
      visit(block);
      if (++index == end) return;
      for (wheel = fastest; position[wheel] + 1 == wheels_[wheel].size; ++wheel)
        turn(wheel, -position[wheel]);
      turn(wheel, 1);
    }
  }

  const Axes& axes_;
  Index width_;
  Index rows_;
  int wheel_count_;
  Index blocks_ = 1;
  Axis wheels_[Shape::max_rank];  // with strides in bytes
};

// Contiguous views of one size, and single numbers, make one long row. For small tensors, which mostly are
// such, working out the axes would take longer than the arithmetic.
bool walk_as_one_row(std::span<const View> views, Index count, Callback<const Block&> visit) {
  Index strides[Run::max_views];
  for (std::size_t v = 0; v < views.size(); ++v) {
    Index elements = 1;
    for (int axis = views[v].shape.rank() - 1; axis >= 0; elements *= views[v].shape[axis--]) {
      if (views[v].shape[axis] != 1 && views[v].strides[axis] != elements) return false;
    }
    if (elements != count && elements != 1) return false;
    strides[v] = elements == count ? 1 : 0;
  }
  parallel_ranges(count, 1, [&](Index begin, Index end) {
    Block block{.width = end - begin, .rows = 1};
    for (std::size_t v = 0; v < views.size(); ++v) {
      const Index offset = begin * strides[v] * detail::element_bytes(views[v].dtype);
      block.planes[v] = {views[v].as<char>() + offset, strides[v], 0};
    }
    visit(block);
  });
  return true;
}

// If a view is transposed against the first, makes the axis along which it is contiguous the second.
bool bring_transposed_axis_in(Axes& axes) {
  for (std::size_t v = 1; v < axes.views.size(); ++v) {
    if (std::abs(axes.list[0].strides[v]) <= 1) continue;
    for (int axis = 1; axis < axes.count; ++axis) {
      if (axes.list[axis].strides[v] != 1) continue;
      axes.move(axis, 1);
      return true;
    }
  }
  return false;
}

// Wide blocks let the CPU fetch ahead, so they are only as narrow as it takes to have a few pieces of work.
Index columns_per_block(Index elements, Index rows) {
  constexpr Index fewest_pieces = 16;
  const Index wanted =
      std::max(items_per_piece(rows), std::min<Index>(elements / rows / fewest_pieces, 1024));
  return round_up(wanted, 64);  // whole cache lines, which threads then don't share
}

}  // namespace

void walk_blocks(std::initializer_list<View> views, Callback<const Block&> visit) {
  constexpr Index transposed_rows = 64;
  const Index count = views.begin()->count();
  if (count == 0 || walk_as_one_row(views, count, visit)) return;
  Axes axes(views);
  const bool is_transposed = bring_transposed_axis_in(axes);
  const Axis& along = axes.list[0];
  const Axis& across = axes.list[1];
  const bool is_awkward = along.size < narrowest_row ||
                          std::ranges::any_of(along.strides, [](Index step) { return step < 0 || step > 1; });
  const Index elements = is_awkward ? awkward_block : elements_per_piece;
  const Index width =
      std::min(along.size, elements / std::min(across.size, is_transposed ? transposed_rows : 1));
  Grid(axes, width, std::min(across.size, elements / width)).walk(1, visit);
}

void walk_lines(std::initializer_list<View> views, int axis, Callback<const Run&> visit) {
  const View& first = *views.begin();
  if (first.count() == 0) return;
  const Axes axes(views, axis < 0 ? axis + first.shape.rank() : axis);
  // However long they are, lines that lie side by side go 64 to a piece, or threads would share cache lines.
  const Index length = first.shape[axis];
  const Index cost = first.strides[axis] == 1 ? length : std::min(length, elements_per_piece / 64);
  Grid(axes, std::min(axes.list[0].size, items_per_piece(cost)), 1).walk(cost, [&](const Block& block) {
    Run run{.count = block.width};
    for (int v = 0; v < Run::max_views; ++v) {
      run.data[v] = block.planes[v].data;
      run.stride[v] = block.planes[v].stride;
    }
    visit(run);
  });
}

void walk_chunks(std::initializer_list<View> views, const Chunks& chunks, Callback<const Block&> visit) {
  if (views.begin()->count() == 0) return;
  Axes axes(views, chunks.axis);
  const Index all_lines = axes.list[0].size;
  const Axis along = common_axis(views, chunks.axis);
  const int place = chunks.are_rows ? 0 : 1;
  axes.list[axes.count] = along;
  axes.move(axes.count++, place);

  const Index length = std::min(chunks.length, along.size);
  const Index lines =
      std::min(all_lines,
               chunks.are_rows ? items_per_piece(length) : columns_per_block(views.begin()->count(), length));
  Grid grid(axes, chunks.are_rows ? length : lines, chunks.are_rows ? lines : length);
  for (std::size_t v = 0; v < views.size(); ++v) {
    if (axes.views[v].shape[chunks.axis] != along.size) grid.set_step(place, v, 1);
  }
  grid.walk(1, visit);
}

}  // namespace headlight::kernels
