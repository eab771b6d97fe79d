// Times a linear layer's three products with OpenBLAS and with Headlight's register tile, in turns.
#include <fmt/format.h>
#include <headlight/autograd/kernels/products.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/runtime.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>

using namespace headlight;
using kernels::Matrix;

namespace {

// The median GFLOP/s of each way to compute the product.
std::vector<double> rates(const kernels::Product& product, const std::vector<std::function<void()>>& ways) {
  const double flops = 2.0 * static_cast<double>(product.c.rows * product.c.columns * product.a.columns);
  std::vector<std::vector<double>> samples(ways.size());
  for (int round = 0; round < std::clamp(static_cast<int>(2e9 / flops), 5, 101); ++round) {
    for (std::size_t way = 0; way < ways.size(); ++way) {
      const auto start = std::chrono::steady_clock::now();
      ways[way]();
      samples[way].push_back(flops / 1e9 /
                             std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }
  std::vector<double> medians;
  for (auto& each : samples) {
    std::sort(each.begin(), each.end());
    medians.push_back(each[each.size() / 2]);
  }
  return medians;
}

}  // namespace

int main() {
  fmt::print("GFLOP/s with {} threads, {}, OpenBLAS kernel {}. Each cell: OpenBLAS / tile{}.\n\n", threads(),
             simd_target(), blas_kernel(), bf16_available() ? " / tile in bf16" : "");
  fmt::print("| rows × in × out | forward | input gradient | weight gradient |\n|---|---|---|---|\n");
  for (const Shape& size :
       {Shape{2048, 64, 64}, Shape{2048, 64, 256}, Shape{2048, 256, 64}, Shape{768, 128, 384},
        Shape{768, 512, 128}, Shape{4096, 128, 512}, Shape{256, 768, 3072}, Shape{256, 3072, 768},
        Shape{256, 768, 50257}, Shape{2048, 2048, 2048}}) {
    const Tensor x = randn({size[0], size[1]});
    const Tensor w = randn({size[2], size[1]});
    const Tensor y = randn({size[0], size[2]});
    const Tensor dx = empty(x.shape());
    const Tensor dw = empty(w.shape());
    fmt::print("| {} × {} × {} |", size[0], size[1], size[2]);
    for (const kernels::Product& product :
         {kernels::Product{DType::f32, Matrix::of(x), Matrix::of(w).transposed(), Matrix::of(y)},
          kernels::Product{DType::f32, Matrix::of(y), Matrix::of(w), Matrix::of(dx)},
          kernels::Product{DType::f32, Matrix::of(y).transposed(), Matrix::of(x), Matrix::of(dw)}}) {
      std::vector<std::function<void()>> ways = {[&] { kernels::multiply_with_blas(product); },
                                                 [&] { kernels::multiply_with_tiles(product, false); }};
      if (bf16_available()) ways.emplace_back([&] { kernels::multiply_with_tiles(product, true); });
      const char* separator = "";
      for (const double rate : rates(product, ways))
        fmt::print("{} {:.0f}", std::exchange(separator, " /"), rate);
      fmt::print(" |");
    }
    fmt::print("\n");
  }
}
