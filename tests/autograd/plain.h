// Textbook formulas, one element at a time in double precision. They share no code with the library's ops.
#pragma once

#include <headlight/autograd/tensor.h>

#include <functional>

namespace headlight::plain {

struct Array {
  Shape shape;
  std::vector<double> values;

  double operator[](const Shape& index) const;  // broadcasts: extra leading axes and axes of size 1
};

Array from(const Tensor& x);
Tensor to_tensor(const Array& x);

using Line = std::vector<double>;

Shape broadcast(const Shape& a, const Shape& b);
Array tabulate(const Shape& shape, const std::function<double(const Shape& index)>& element);
Array map(const Array& x, const std::function<double(double)>& function);
Array zip(const Array& a, const Array& b, const std::function<double(double, double)>& function);
Array flat(const Array& x);

// These apply a function to each line of elements along an axis.
Array along(const Array& x, int axis, const std::function<Line(const Line&)>& function);
Array reduce(const Array& x, int axis, bool keep_axis, const std::function<double(const Line&)>& function);

double sum(const Line& x);
double mean(const Line& x);
double max(const Line& x);
double min(const Line& x);
double argmax(const Line& x);
double logsumexp(const Line& x);
Line ascending_order(const Line& x);  // where each element of a stable sort comes from
Line descending_order(const Line& x);
Line softmax(const Line& x);
Line log_softmax(const Line& x);
Line layer_norm(const Line& x);
Line rms_norm(const Line& x);

Array transpose(const Array& x, int first, int second);
Array slice(const Array& x, int axis, Index begin, Index end);
Array concat(const Array& a, const Array& b, int axis);
Array gather(const Array& x, int axis, const Array& indices);
Array scatter(const Array& x, int axis, const Array& indices, const Array& source, bool adds);
Array linear_scan(const Array& a, const Array& b, int axis, double start);
Array conv1d(const Array& x, const Array& weight, Index stride, Index before, Index after, Index dilation);
Array matmul(const Array& a, const Array& b);
Array rotary(const Array& x, double base, Index dims, Index first_position);
Array cross_entropy_per_target(const Array& logits, const Array& targets);

// q k^T / sqrt(d_head) as [batch, head, query, key], with `hidden` for the keys in a causal query's future.
Array attention_scores(const Array& q, const Array& k, bool causal, double hidden);
Array attend(const Array& pattern, const Array& v);

}  // namespace headlight::plain
