// Kernels that move elements without arithmetic.
#pragma once

#include <headlight/autograd/kernels/view.h>

#include <optional>

namespace headlight::kernels {

double element(const View& x, Index offset);
void fill(const View& out, double value);
void copy(const View& from, const View& to);  // broadcasts and converts
void where(const View& condition, const View& if_true, const View& if_false, const View& out);

// The rest take contiguous views.

// The first index outside lowest ... limit - 1, if there is one.
std::optional<Index> find_outside(const View& indices, Index lowest, Index limit);
Index count_not_negative(const View& indices);

void gather(const View& x, int axis, const View& indices, const View& out);
void scatter_add(const View& values, int axis, const View& indices, const View& out);
void gather_rows(const View& table, const View& indices, const View& out);

}  // namespace headlight::kernels
