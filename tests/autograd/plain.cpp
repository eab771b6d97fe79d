#include "plain.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace headlight::plain {
namespace {

constexpr double norm_epsilon = 1e-5;

std::size_t offset(const Shape& shape, const Shape& index) {
  Index result = 0;
  for (int axis = -shape.rank(); axis < 0; ++axis) {
    result = result * shape[axis] + (shape[axis] == 1 ? 0 : index[axis]);
  }
  return static_cast<std::size_t>(result);
}

void for_each_index(const Shape& shape, const std::function<void(const Shape&)>& visit) {
  Shape index = shape;
  for (Index i = 0, count = shape.count(); i < count; ++i) {
    Index rest = i;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      index[axis] = rest % shape[axis];
      rest /= shape[axis];
    }
    visit(index);
  }
}

Line line_at(const Array& x, Shape index, int axis) {
  Line line;
  for (index[axis] = 0; index[axis] < x.shape[axis]; ++index[axis]) line.push_back(x[index]);
  return line;
}

double dot(const Array& a, const Shape& a_start, int a_axis, const Array& b, const Shape& b_start,
           int b_axis) {
  const Line left = line_at(a, a_start, a_axis);
  const Line right = line_at(b, b_start, b_axis);
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

Line affine(Line x, double shift, double factor) {
  for (double& value : x) value = (value + shift) * factor;
  return x;
}

}  // namespace

double Array::operator[](const Shape& index) const { return values.at(offset(shape, index)); }

Array from(const Tensor& x) { return {x.shape(), x.to_vector<double>()}; }
Tensor to_tensor(const Array& x) { return tensor(x.shape, x.values); }

Shape broadcast(const Shape& a, const Shape& b) {
  if (a.rank() < b.rank()) return broadcast(b, a);
  Shape result = a;
  for (int axis = -b.rank(); axis < 0; ++axis) {
    if (b[axis] != 1) result[axis] = b[axis];
  }
  return result;
}

Array tabulate(const Shape& shape, const std::function<double(const Shape&)>& element) {
  Array result{shape, {}};
  for_each_index(shape, [&](const Shape& index) { result.values.push_back(element(index)); });
  return result;
}

Array map(const Array& x, const std::function<double(double)>& function) {
  return tabulate(x.shape, [&](const Shape& i) { return function(x[i]); });
}

Array zip(const Array& a, const Array& b, const std::function<double(double, double)>& function) {
  return tabulate(broadcast(a.shape, b.shape), [&](const Shape& i) { return function(a[i], b[i]); });
}

Array flat(const Array& x) { return {{x.shape.count()}, x.values}; }

Array along(const Array& x, int axis, const std::function<Line(const Line&)>& function) {
  Array result = x;
  for_each_index(x.shape.with(axis, 1), [&](Shape index) {
    for (const double value : function(line_at(x, index, axis))) {
      result.values[offset(x.shape, index)] = value;
      ++index[axis];
    }
  });
  return result;
}

Array reduce(const Array& x, int axis, bool keep_axis, const std::function<double(const Line&)>& function) {
  Array result =
      tabulate(x.shape.with(axis, 1), [&](const Shape& i) { return function(line_at(x, i, axis)); });
  if (!keep_axis) result.shape = x.shape.without(axis);
  return result;
}

double sum(const Line& x) { return std::accumulate(x.begin(), x.end(), 0.0); }
double mean(const Line& x) { return sum(x) / static_cast<double>(x.size()); }
double max(const Line& x) { return *std::max_element(x.begin(), x.end()); }
double min(const Line& x) { return *std::min_element(x.begin(), x.end()); }
double argmax(const Line& x) { return static_cast<double>(std::max_element(x.begin(), x.end()) - x.begin()); }

double logsumexp(const Line& x) {
  double total = 0;
  for (const double value : x) total += std::exp(value);
  return std::log(total);
}

Line ascending_order(const Line& x) {
  std::multimap<double, double> places;  // it keeps equal keys in the order in which they came
  for (const double value : x) places.emplace(value, static_cast<double>(places.size()));
  Line order;
  for (const auto& [value, place] : places) order.push_back(place);
  return order;
}

Line descending_order(const Line& x) { return ascending_order(affine(x, 0, -1)); }

Line softmax(const Line& x) {
  Line weights;
  for (const double value : x) weights.push_back(std::exp(value));
  return affine(weights, 0, sum(weights) == 0 ? 0 : 1 / sum(weights));
}

Line log_softmax(const Line& x) {
  Line result = softmax(x);
  for (double& value : result) value = std::log(value);
  return result;
}

Line layer_norm(const Line& x) { return rms_norm(affine(x, -mean(x), 1)); }

Line rms_norm(const Line& x) {
  const double square = std::inner_product(x.begin(), x.end(), x.begin(), 0.0);
  return affine(x, 0, 1 / std::sqrt(square / static_cast<double>(x.size()) + norm_epsilon));
}

Array transpose(const Array& x, int first, int second) {
  const auto swapped = [&](const Shape& s) { return s.with(first, s[second]).with(second, s[first]); };
  return tabulate(swapped(x.shape), [&](const Shape& i) { return x[swapped(i)]; });
}

Array slice(const Array& x, int axis, Index begin, Index end) {
  return tabulate(x.shape.with(axis, end - begin),
                  [&](const Shape& i) { return x[i.with(axis, i[axis] + begin)]; });
}

Array concat(const Array& a, const Array& b, int axis) {
  const Index edge = a.shape[axis];
  return tabulate(a.shape.with(axis, edge + b.shape[axis]),
                  [&](const Shape& i) { return i[axis] < edge ? a[i] : b[i.with(axis, i[axis] - edge)]; });
}

Array gather(const Array& x, int axis, const Array& indices) {
  return tabulate(broadcast(x.shape.with(axis, 1), indices.shape),
                  [&](const Shape& i) { return x[i.with(axis, static_cast<Index>(indices[i]))]; });
}

Array scatter(const Array& x, int axis, const Array& indices, const Array& source, bool adds) {
  Array result = x;
  for_each_index(indices.shape, [&](const Shape& i) {
    double& target = result.values.at(offset(x.shape, i.with(axis, static_cast<Index>(indices[i]))));
    target = (adds ? target : 0) + source[i];
  });
  return result;
}

Array linear_scan(const Array& a, const Array& b, int axis, double start) {
  const Shape shape = broadcast(a.shape, b.shape);
  Array h{shape, {}};
  for_each_index(shape, [&](const Shape& i) {
    h.values.push_back(a[i] * (i[axis] == 0 ? start : h[i.with(axis, i[axis] - 1)]) + b[i]);
  });
  return h;
}

Array conv1d(const Array& x, const Array& weight, Index stride, Index before, Index after, Index dilation) {
  const Index inputs = weight.shape[1];
  const Index taps = weight.shape[2];
  const Index outputs_per_group = weight.shape[0] / (x.shape[-2] / inputs);
  const Index positions = (before + x.shape[-1] + after - (taps - 1) * dilation - 1) / stride + 1;
  return tabulate(x.shape.with(-2, weight.shape[0]).with(-1, positions), [&](const Shape& i) {
    double total = 0;
    for (Index input = 0; input < inputs; ++input) {
      for (Index tap = 0; tap < taps; ++tap) {
        const Index position = i[-1] * stride + tap * dilation - before;
        if (position < 0 || position >= x.shape[-1]) continue;
        const Index channel = i[-2] / outputs_per_group * inputs + input;
        total += weight[{i[-2], input, tap}] * x[i.with(-2, channel).with(-1, position)];
      }
    }
    return total;
  });
}

Array matmul(const Array& a, const Array& b) {
  return tabulate(broadcast(a.shape.with(-1, 1), b.shape.with(-2, 1)),
                  [&](const Shape& i) { return dot(a, i, -1, b, i, -2); });
}

Array rotary(const Array& x, double base, Index dims, Index first_position) {
  const Index half = (dims > 0 ? dims : x.shape[3]) / 2;
  return tabulate(x.shape, [&](const Shape& i) {
    if (i[3] >= 2 * half) return x[i];
    const double frequency = std::pow(base, -static_cast<double>(i[3] % half) / static_cast<double>(half));
    const double angle = static_cast<double>(first_position + i[1]) * frequency;
    const double partner = i[3] < half ? -x[i.with(3, i[3] + half)] : x[i.with(3, i[3] - half)];
    return x[i] * std::cos(angle) + partner * std::sin(angle);
  });
}

Array cross_entropy_per_target(const Array& logits, const Array& targets) {
  const Array log_probabilities = along(logits, -1, log_softmax);
  return tabulate(targets.shape, [&](Shape i) {
    const auto target = static_cast<Index>(targets[i]);
    i.push_back(target);
    return target < 0 ? 0 : -log_probabilities[i];
  });
}

Array attention_scores(const Array& q, const Array& k, bool causal, double hidden) {
  const Index group = q.shape[2] / k.shape[2];
  return tabulate({q.shape[0], q.shape[2], q.shape[1], k.shape[1]}, [&](const Shape& i) {
    if (causal && k.shape[1] - i[3] < q.shape[1] - i[2]) return hidden;
    return dot(q, {i[0], i[2], i[1], 0}, 3, k, {i[0], i[3], i[1] / group, 0}, 3) /
           std::sqrt(static_cast<double>(q.shape[3]));
  });
}

Array attend(const Array& pattern, const Array& v) {
  const Index group = pattern.shape[1] / v.shape[2];
  return tabulate({v.shape[0], pattern.shape[2], pattern.shape[1], v.shape[3]}, [&](const Shape& i) {
    return dot(pattern, {i[0], i[2], i[1], 0}, 3, v, {i[0], 0, i[2] / group, i[3]}, 1);
  });
}

}  // namespace headlight::plain
