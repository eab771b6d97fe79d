#include <headlight/autograd/kernels/blocks.h>
#include <headlight/autograd/kernels/copy.h>

namespace headlight::kernels {
namespace {

template <class To, class From>
void convert_block(const Block block) {
  for (Index row = 0; row < block.rows; ++row) {
    To* const to = block.planes[0].row<To>(row);
    const From* const from = block.planes[1].row<From>(row);
    if (block.planes[1].stride == 0) {
      std::fill_n(to, block.width, convert<To>(*from));
      continue;
    }
#pragma omp simd
    for (Index i = 0; i < block.width; ++i) to[i] = convert<To>(from[i]);
  }
}

}  // namespace

double element(const View& x, Index offset) {
  double value = 0;
  with_element(x.dtype, [&]<class T>(T) { value = x.as<T>()[offset]; });
  return value;
}

void fill(const View& out, double value) {
  with_element(out.dtype, [&]<class T>(T) {
    T converted = convert<T>(value);
    if (out.shape.rank() > 0) return copy_elements({&converted, out.dtype, {}, {}}, out);
    *out.as<T>() = converted;  // every op with a number comes here
  });
}

void copy(const View& from, const View& to) {
  if (from.dtype == to.dtype) return copy_elements(from, to);
  with_element(to.dtype, [&]<class To>(To) {
    with_element(from.dtype, [&]<class From>(From) {
      if constexpr (!std::is_same_v<To, From>) {
        walk_dense_blocks({to, from}, narrowest_row,
                          [](const Block& block) { convert_block<To, From>(block); });
      }
    });
  });
}

}  // namespace headlight::kernels
