// The one elementwise loop.
#if defined(HEADLIGHT_MAP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADLIGHT_MAP_INL
#undef HEADLIGHT_MAP_INL
#else
#define HEADLIGHT_MAP_INL
#endif

#include <headlight/autograd/kernels/blocks.h>
#include <headlight/autograd/kernels/lanes-inl.h>

#include <utility>

HWY_BEFORE_NAMESPACE();
namespace headlight::kernels::HWY_NAMESPACE {

// The block and the function come by value, so that the compiler knows that no store changes them.
template <class Out, class... In, class F, std::size_t... I>
void map_block(const Block block, const F function, std::index_sequence<I...>) {
  using Widest = std::conditional_t<std::max({sizeof(Out), sizeof(In)...}) == 8, double, float>;
  for (Index row = 0; row < block.rows; ++row) {
    each_part<Widest>(block.width, [&](auto part) HEADLIGHT_INLINE_LAMBDA {
      const auto input = [&]<class T>(T, const Plane& plane) HEADLIGHT_INLINE_LAMBDA {
        return part_of<T>(part).load_or_repeat(plane.row<T>(row), plane.stride == 0);
      };
      part_of<Out>(part).store(function(input(In{}, block.planes[I + 1])...), block.planes[0].row<Out>(row));
    });
  }
}

// map<Out, In...>({out, inputs...}, function of one vector from each input). All vectors have as many lanes.
template <class Out, class... In, class F>
void map(std::initializer_list<View> views, const F& function) {
  walk_dense_blocks(views, [&](const Block& block) {
    map_block<Out, In...>(block, function, std::index_sequence_for<In...>());
  });
}

}  // namespace headlight::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
