// Matrix products. A register tile of our own takes most in f32; OpenBLAS takes f64, single rows, and CPUs
// without a tile.
#pragma once

#include <headlight/autograd/kernels/elementwise.h>

#include <optional>

namespace headlight::kernels {

// One of the two strides is 1, and the other covers a whole row or column.
struct Matrix {
  void* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index row_stride = 0;
  Index column_stride = 1;

  static Matrix of(const View& contiguous) {  // the leading axes become rows
    return {contiguous.data, contiguous.rows(), contiguous.shape[-1], contiguous.shape[-1], 1};
  }
  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }

  template <class T>
  T* at(Index row, Index column) const {
    return static_cast<T*>(data) + row * row_stride + column * column_stride;
  }
};

// c = a b, plus either a bias or c's old value. The rows of c are contiguous.
struct Product {
  DType dtype;
  Matrix a;
  Matrix b;
  Matrix c;
  const void* bias = nullptr;  // one row
  bool accumulate = false;

  // Folded in while the result is still in cache. With an activation, c becomes activation(c), and its slopes
  // are written if there is room for them. Without one, c is multiplied by the slopes, if there are any.
  std::optional<Unary> activation;
  void* slopes = nullptr;  // laid out as c, which is then contiguous
};

// For a layer's weights: by the fastest of the three methods below. Only the tiles have bf16.
void multiply(const Product& product);

enum class Method { blas, tiles, few_rows };
Method fastest_method(const Product& product);

void multiply_with_blas(const Product& product);
void multiply_with_tiles(const Product& product, bool bf16);  // f32, on a target that has a tile
void multiply_few_rows(const Product& product);  // f32, where a's rows and b's columns are contiguous

void apply_activation_or_slopes(const Product& product);  // as a pass of its own

bool has_bf16_products();
bool bf16_requested();

}  // namespace headlight::kernels
