// The one elementwise loop.
#if defined(HEADLIGHT_MAP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADLIGHT_MAP_INL
#undef HEADLIGHT_MAP_INL
#else
#define HEADLIGHT_MAP_INL
#endif

#include <headlight/autograd/kernels/blocks.h>
#include <headlight/autograd/kernels/lanes-inl.h>

#include <tuple>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {

// Reads one input's vectors along a row. A repeated value is read from a vector of it, over and over, so that
// the loop needs no branch and no version for each kind of input.
template <class D>
class RowReader {
 public:
  using T = hn::TFromD<D>;

  HWY_INLINE RowReader(const Plane& plane, Index row, T* spare)
      : values_(plane.row<T>(row)), index_mask_(-plane.stride) {
    if (plane.stride != 0) return;
    hn::StoreU(hn::Set(D(), *values_), D(), spare);
    values_ = spare;
  }

  HWY_INLINE hn::Vec<D> at(Index first) const { return hn::LoadU(D(), values_ + (first & index_mask_)); }

 private:
  const T* values_;
  Index index_mask_;
};

template <class D, class T>
struct Spare {
  alignas(sizeof(T) * hn::MaxLanes(D())) T values[hn::MaxLanes(D())];
};

// The block and the function come by value, so that the compiler knows that no store changes them.
template <class D, class Out, class... In, class F, std::size_t... I>
void map_block(const Block block, const F function, std::index_sequence<I...>) {
  std::tuple<Spare<D, In>...> spares;
  for (Index row = 0; row < block.rows; ++row) {
    Out* const out = block.planes[0].row<Out>(row);
    const std::tuple inputs{
        RowReader<hn::Rebind<In, D>>(block.planes[I + 1], row, std::get<I>(spares).values)...};
    for (Index first = 0; first < block.width; first += hn::MaxLanes(D())) {
      hn::StoreU(function(std::get<I>(inputs).at(first)...), hn::Rebind<Out, D>(), out + first);
    }
  }
}

// map<Out, In...>({out, inputs...}, function of one vector from each input). All vectors have as many lanes.
template <class Out, class... In, class F>
void map(std::initializer_list<View> views, const F& function) {
  using Widest = std::conditional_t<std::max({sizeof(Out), sizeof(In)...}) == 8, double, float>;
  walk_dense_blocks(views, lanes<Widest>, [&](const Block& block) {
    map_block<Tag<Widest>, Out, In...>(block, function, std::index_sequence_for<In...>());
  });
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
