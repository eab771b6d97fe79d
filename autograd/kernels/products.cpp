#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/products.h>
#include <headlight/autograd/kernels/targets.h>

#include <hwy/detect_targets.h>

#include <algorithm>

namespace headlight::kernels {

Method fastest_method(const Product& product) {
  const Matrix& a = product.a;
  const Index shortest = std::min({a.rows, a.columns, product.b.columns});
  if (!has_tile(current_target()) || product.dtype != DType::f32 || shortest == 0) return Method::blas;
  // Each dot product ends with a sum across lanes, which only a long one repays.
  const bool suits_dots = a.column_stride == 1 && product.b.row_stride == 1 && a.columns >= 512;
  if (suits_dots && a.rows <= 64) return Method::few_rows;
  return a.rows == 1 ? Method::blas : Method::tiles;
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
  switch (fastest_method(product)) {
    case Method::blas:
      return multiply_with_blas(product);
    case Method::tiles:
      return multiply_with_tiles(product, bf16_requested() && has_bf16_products());
    case Method::few_rows:
      return multiply_few_rows(product);
  }
}

}  // namespace headlight::kernels
