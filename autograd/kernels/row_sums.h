// Sums of a table's rows, and sums into them, at i32 indices. All views are contiguous.
#pragma once

#include <headlight/autograd/kernels/view.h>

namespace headlight::kernels {

// As scatter_add_rows, for rows of several elements.
void scatter_add_wide_rows(const View& rows, const detail::AroundAxis& parts, const View& indices,
                           const View& out);

// Each row of the indices is a bag of the table's rows, and the weights have the indices' shape.
struct Bags {
  View table;
  View indices;
  View weights;
};

void sum_bags(const Bags& bags, const View& out);  // out[b] = sum of weights[b, i] table[indices[b, i]]
void bag_weight_gradient(const Bags& bags, const View& upstream, const View& out);
void add_bag_table_gradient(const Bags& bags, const View& upstream, const View& total);

}  // namespace headlight::kernels
