// Reading and writing chosen elements. Indices are i32, from 0. Every op returns a new tensor and leaves x
// alone.
#pragma once

#include <headlight/autograd/tensor.h>

namespace headlight {

// Along axis 1, result[i, indices[i, j]] = source[i, j]. Nothing broadcasts: as in PyTorch, the indices may
// cover just a corner of x and of the source. Where an index repeats, the last write stays and gets the
// gradient.
Tensor scatter(const Tensor& x, int axis, const Tensor& indices, const Tensor& source);
Tensor scatter(const Tensor& x, int axis, const Tensor& indices, double value);
Tensor scatter_add(const Tensor& x, int axis, const Tensor& indices, const Tensor& source);  // with +=

// Whole slices, chosen by a vector of indices. Along axis 0, result[i] = x[indices[i]].
Tensor index_select(const Tensor& x, int axis, const Tensor& indices);
// Along axis 0, result[indices[i]] += source[i].
Tensor index_add(const Tensor& x, int axis, const Tensor& indices, const Tensor& source);

// The sum of weights[..., i] * table[indices[..., i]] over the last axis, as in a sparse decoder. The chosen
// rows are never copied.
Tensor embedding_sum(const Tensor& table, const Tensor& indices, const Tensor& weights);

Tensor nonzero(const Tensor& x);  // i32 [count, x.rank()]: where x is not 0, in row-major order

// [...] -> [..., classes]. With -1 the largest index is the last class.
Tensor one_hot(const Tensor& indices, Index classes = -1, DType dtype = DType::i32);

// Zeros above or below a diagonal of the last two axes. Diagonal 1 is just above the main one.
Tensor tril(const Tensor& x, Index diagonal = 0);
Tensor triu(const Tensor& x, Index diagonal = 0);

}  // namespace headlight
