#include <headlight/autograd/detail/openblas.h>
#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/products.h>
#include <headlight/autograd/kernels/targets.h>

#include <hwy/detect_targets.h>

#include <algorithm>

namespace headlight::kernels {

bool tiles_are_faster(const Product& product) {
  const Index shortest = std::min({product.a.rows, product.a.columns, product.b.columns});
  // A single row, as in decoding, does not repay packing the weights.
  if (!has_tile(current_target()) || product.dtype != DType::f32 || shortest == 0 || product.a.rows == 1)
    return false;
  const bool is_large_gradient = shortest >= 256 && product.b.column_stride == 1;
  return !is_large_gradient || current_target() == HWY_AVX3 || !detail::slow_blas_warning().empty();
}

bool has_bf16_products() {
#if defined(__x86_64__)
  return current_target() == HWY_AVX3 && __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

void apply_activation_or_slopes(const Product& product) {
  const Index count = product.c.rows * product.c.columns;
  if (product.activation) {
    const ActivateRun activate = activation_kernel(*product.activation, product.dtype);
    parallel_ranges(count, 1, [&](Index begin, Index end) {
      const auto at = [&](void* data) {
        return data != nullptr ? static_cast<char*>(data) + begin * detail::element_bytes(product.dtype)
                               : nullptr;
      };
      activate(at(product.c.data), at(product.slopes), end - begin);
    });
  } else if (product.slopes != nullptr) {
    const View c(product.c.data, product.dtype, {count}, {1});
    binary(Binary::multiply, c, {product.slopes, product.dtype, {count}, {1}}, c);
  }
}

void multiply(const Product& product) {
  if (tiles_are_faster(product)) {
    multiply_with_tiles(product, bf16_requested() && has_bf16_products());
  } else {
    multiply_with_blas(product);
  }
}

}  // namespace headlight::kernels
