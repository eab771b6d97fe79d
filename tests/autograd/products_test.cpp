#include <headlight/autograd/kernels/cache_size.h>
#include <headlight/autograd/kernels/products.h>
#include <headlight/autograd/kernels/targets.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>

#include <cstdlib>
#include <limits>

#include "evaluate.h"
#include "support/checks.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

using kernels::Matrix;

// To bf16's eight significant bits, with ties to even.
Tensor rounded_to_bf16(const Tensor& x) {
  std::vector<float> values = x.to_vector();
  for (float& value : values) {
    int exponent = 0;
    const float fraction = std::frexp(value, &exponent);
    value = std::ldexp(std::nearbyint(fraction * 256), exponent - 8);
  }
  return tensor(x.shape(), values);
}

struct Operand {
  Operand(Index rows, Index columns, bool transposed)
      : stored(transposed ? randn({columns, rows}) : randn({rows, columns})), transposed(transposed) {}

  Matrix matrix() const { return transposed ? Matrix::of(stored).transposed() : Matrix::of(stored); }
  Tensor exact(bool bf16) const {
    const Tensor values = cast(bf16 ? rounded_to_bf16(stored) : stored, DType::f64);
    return transposed ? transpose(values, 0, 1) : values;
  }

  Tensor stored;
  bool transposed;
};

void check_tiles(const Operand& a, const Operand& b, bool bf16, bool accumulate) {
  const Tensor product = matmul(a.exact(bf16), b.exact(bf16));
  const Tensor before = randn(product.shape());
  const auto on_threads = [&](int count) {
    set_threads(count);
    Tensor c = clone(before);
    kernels::multiply_with_tiles({DType::f32, a.matrix(), b.matrix(), Matrix::of(c), nullptr, accumulate},
                                 bf16);
    return c;
  };
  const Tensor c = on_threads(1);
  CHECK(relative_error(c, accumulate ? product + cast(before, DType::f64) : product) < 1e-5);
  CHECK(same_bits(on_threads(3), c));

  const Index actual = kernels::l2_bytes();
  for (const Index bytes : {Index{1} << 16, Index{1} << 24}) {
    kernels::l2_bytes() = bytes;
    CHECK(same_bits(on_threads(2), c));
  }
  kernels::l2_bytes() = actual;
}

bool uses_tile(Index size) {
  const Matrix square{nullptr, size, size, size, 1};
  return kernels::fastest_method({DType::f32, square, square, square}) == kernels::Method::tiles;
}

TEST_CASE("the register tile is right for every way that it cuts and packs a product") {
  // Rows, depth and columns: ragged edges, small weights, slices of the depth, and several blocks each way.
  const std::vector<Shape> sizes = {{2, 1, 1},       {7, 5, 3},      {201, 71, 131},
                                    {128, 64, 64},   {64, 1601, 48}, {130, 771, 131},
                                    {13, 1601, 401}, {1030, 9, 17},  {5, 9, 1030}};
  const RandomScope seed(1);
  on_every_target([&] {
    if (simd_target() == "scalar") return;
    const bool has_bf16 = simd_target() == "avx2" || bf16_available();  // AVX2 emulates it
    if (!has_bf16) MESSAGE("skipped in bf16: this target has no such products");
    for (const Shape& size : sizes) {
      for (int choices = 0; choices < 16; ++choices) {
        const auto chosen = [&](int bit) { return (choices >> bit & 1) != 0; };
        if (chosen(0) && !has_bf16) continue;
        CAPTURE(size);
        CAPTURE(choices);
        check_tiles({size[0], size[1], chosen(1)}, {size[1], size[2], chosen(2)}, chosen(0), chosen(3));
      }
    }
  });
}

TEST_CASE("every SIMD target that is compiled is one that has a tile and uses it") {
  std::string compiled;
  for (const kernels::Target target : kernels::compiled_targets()) {
    compiled += kernels::target_name(target) + " ";
    CHECK(kernels::has_tile(target) == (kernels::target_name(target) != "scalar"));
  }
#if defined(__x86_64__) && !defined(__AVX2__)
  CHECK(compiled == "avx512 avx2 scalar ");
  if (std::getenv("HEADLIGHT_SIMD") == nullptr && __builtin_cpu_supports("avx2") != 0)
    CHECK(simd_targets().front() == (__builtin_cpu_supports("avx512vl") != 0 ? "avx512" : "avx2"));
#elif defined(__aarch64__)
  CHECK(simd_targets().front() == "neon");
#endif
  on_every_target([] { CHECK(uses_tile(64) == (simd_target() != "scalar")); });
}

TEST_CASE("a few rows times large weights are right, and each row's bits are its own") {
  const RandomScope seed(2);
  on_every_target([&] {
    // Ragged in each way: the rows of a pass, the streams, the vectors and the stretches of the depth.
    for (const Shape& size : std::vector<Shape>{{1, 512, 1}, {2, 515, 3}, {7, 1025, 131}, {64, 2051, 70}}) {
      CAPTURE(size);
      const Operand a(size[0], size[1], false);
      const Operand b(size[1], size[2], true);
      const Tensor bias = randn({size[2]});
      const Tensor product = matmul(a.exact(false), b.exact(false));
      set_threads(1);
      const Tensor y = linear(a.stored, b.stored, bias);
      CHECK(relative_error(y, product + cast(bias, DType::f64)) < 1e-5);
      set_threads(3);
      CHECK(same_bits(linear(a.stored, b.stored, bias), y));
      if (simd_target() == "scalar") continue;
      CHECK(same_bits(linear(slice(a.stored, 0, 0, 1), b.stored, bias), slice(y, 0, 0, 1)));

      const Tensor twice = clone(y);
      const kernels::Product added{
          .dtype = DType::f32, .a = a.matrix(), .b = b.matrix(), .c = Matrix::of(twice), .accumulate = true};
      CHECK(kernels::fastest_method(added) == kernels::Method::few_rows);
      kernels::multiply(added);
      CHECK(relative_error(twice, product + cast(y, DType::f64)) < 1e-5);
    }
  });
}

TEST_CASE("kernels flush denormals, and leave the caller's arithmetic as it was") {
  const volatile float smallest_normal = std::numeric_limits<float>::min();
  on_every_target([&] {
    CHECK(sum(full({40'000}, smallest_normal) * 0.5 * 1e30).item() == 0);
    CHECK(smallest_normal * 0.5F > 0);
  });
}

TEST_CASE("bf16 products are close to f32 ones, and repeatable") {
  if (!bf16_available()) MESSAGE("skipped, but for the fallback to f32: this CPU has no bf16 products");
  const Function project = [](const Tensors& x) { return linear(x[0], x[1], x[2]); };
  const RestoreRuntime restore;
  for (const Sample& sample : std::vector<Sample>{
           {{3, 67, 71}, {131, 71}, {131}}, {{256, 128}, {192, 128}, {192}}, {{1, 5}, {3, 5}, {3}}}) {
    const Tensors inputs = draw(sample, DType::f32);
    const Tensors doubles = draw(sample, DType::f64);
    const Tensors exact = evaluate(project, inputs);
    const Tensors exact_doubles = evaluate(project, doubles);
    {
      const PrecisionScope precision(Precision::bf16);
      set_threads(1);
      const Tensors rounded = evaluate(project, inputs);
      check_agree(rounded, exact, 1e-2);
      if (inputs[0].count() > 1000) CHECK(same_bits(rounded[0], exact[0]) != bf16_available());
      check_agree(evaluate(project, doubles), exact_doubles, 0);
      set_threads(3);
      check_agree(evaluate(project, inputs), rounded, 0);
    }
    check_agree(evaluate(project, inputs), exact, 0);
  }
}

}  // namespace
}  // namespace headlight::testing
