// What a kernel needs to run products through OpenBLAS on its own threads.
#pragma once

#include <headlight/autograd/kernels/products.h>

namespace headlight::kernels {

// Whether the last two axes are a matrix of contiguous rows, or of contiguous columns, that do not overlap.
bool has_plain_rows(const View& x);
bool fits_blas(const View& x);

// Blocks of a product's output: large enough to repay packing, and enough of them to share out.
class OutputBlocks {
 public:
  // For this many outputs like c, each element of which is a sum of `depth` terms.
  OutputBlocks(const Matrix& c, Index depth, Index outputs);

  Index count() const { return across_ * down_; }
  Index elements() const { return rows_ * columns_; }
  Product part(const Product& whole, Index index) const;

 private:
  Index rows_;
  Index columns_;
  Index across_ = 1;
  Index down_ = 1;
};

// On the calling thread, under a SerialBlas. It leaves out the activation and the slopes.
void multiply_block_with_blas(const Product& product);

}  // namespace headlight::kernels
