#include "op_table.h"

#include <headlight/autograd/attention.h>
#include <headlight/autograd/indexing.h>
#include <headlight/autograd/losses.h>
#include <headlight/autograd/nonlinearities.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/positions.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/sequences.h>
#include <headlight/autograd/sorting.h>

#include <algorithm>
#include <cmath>
#include <numbers>

// An op or a formula as an expression of the inputs x[0], x[1] ...
#define OP(...) [=](const Tensors& x) -> Tensor { return __VA_ARGS__; }
#define FORMULA(...) [=](const Arrays& x) -> plain::Array { return __VA_ARGS__; }
#define AT(...) [&](const Shape& i) -> double { return __VA_ARGS__; }

// The same expression of a and b, once for tensors and once for numbers.
#define BOTH(...)                                               \
  [](const Tensor& a, const Tensor& b) { return __VA_ARGS__; }, \
      [](double a, double b) -> double { return __VA_ARGS__; }
#define NUMBER(...) [=](double a) -> double { return __VA_ARGS__; }

namespace headlight::testing {
namespace {

using Table = std::vector<OpCase>;
using Samples = std::vector<Sample>;
using Kind = Input::Kind;
using plain::tabulate;

const Shape scalar;
const Shape large{3, 173, 131};

Input integers(const Shape& shape, Index least, Index most) { return {shape, Kind::integer, least, most}; }
Input flags(const Shape& shape) { return integers(shape, 0, 1); }

Samples each(std::initializer_list<Shape> shapes, Kind kind = Kind::real) {
  Samples samples;
  for (const Shape& shape : shapes) samples.push_back({Input(shape, kind)});
  return samples;
}

plain::Array add(const plain::Array& a, const plain::Array& b) { return plain::zip(a, b, std::plus<>()); }
plain::Array times(const plain::Array& a, const plain::Array& b) {
  return plain::zip(a, b, std::multiplies<>());
}
double logistic(double a) { return 1 / (1 + std::exp(-a)); }

void add_binary(Table& table) {
  const auto row = [&](const char* name, Tensor (*op)(const Tensor&, const Tensor&),
                       double (*formula)(double, double), Kind second = Kind::real) {
    Samples samples;
    for (const auto& [a, b] : std::vector<std::pair<Shape, Shape>>{{{3, 37}, {3, 37}},
                                                                   {{2, 3, 5}, {5}},
                                                                   {{3, 1}, {2, 1, 5}},
                                                                   {scalar, {7}},
                                                                   {{2, 3}, scalar},
                                                                   {{0, 3}, {3}},
                                                                   {large, large},
                                                                   {large, {173, 1}},
                                                                   {{131}, large},
                                                                   {{1, 3, 9}, {3, 9}},
                                                                   {{5, 9, 1}, {5, 1, 16}},
                                                                   {{3, 1, 37, 1}, {67, 1, 35}},
                                                                   {{2100, 1}, {2100, 3}},
                                                                   {{700, 15}, {700, 1}},
                                                                   {{2, 1}, {2, 17000}}}) {
      samples.push_back({a, Input(b, second)});
    }
    table.push_back({name,
                     OP(op(x[0], x[1])),
                     FORMULA(plain::zip(x[0], x[1], formula)),
                     samples,
                     {{{2, 3}, {3, 2}}, {{3}, flags({3})}}});
  };
  using std::fmax, std::fmin;
  row("add", BOTH(a + b));
  row("subtract", BOTH(a - b));
  row("multiply", BOTH(a * b));
  row("divide", BOTH(a / b), Kind::positive);
  row("maximum", maximum, fmax);
  row("minimum", minimum, fmin);

  // Integers from a short range tie often, which tells < from <=.
  const auto comparison = [&](const char* name, Tensor (*op)(const Tensor&, const Tensor&),
                              double (*formula)(double, double), const Function& with_one) {
    const Input ties = integers({5, 19}, -2, 2);
    table.push_back({name,
                     OP(op(x[0], x[1])),
                     FORMULA(plain::zip(x[0], x[1], formula)),
                     {{{3, 37}, {37}}, {ties, integers({19}, -2, 2)}, {large, {173, 1}}},
                     {{{2, 3}, {3, 2}}}});
    table.push_back({std::string(name) + " with a number",
                     with_one,
                     FORMULA(plain::map(x[0], NUMBER(formula(a, 1)))),
                     {{{3, 37}}, {ties}}});
  };
  comparison("less", BOTH(a < b), OP(x[0] < 1));
  comparison("less_equal", BOTH(a <= b), OP(x[0] <= 1));
  comparison("greater", BOTH(a > b), OP(x[0] > 1));
  comparison("greater_equal", BOTH(a >= b), OP(x[0] >= 1));
  comparison(
      "equal", equal, [](double a, double b) -> double { return a == b; }, OP(equal(x[0], 1)));
  comparison(
      "not_equal", not_equal, [](double a, double b) -> double { return a != b; }, OP(not_equal(x[0], 1)));

  table.push_back({"add, subtract and multiply integers",
                   OP((x[0] + x[1]) * x[0] - x[1] * 2),
                   FORMULA(plain::zip(x[0], x[1], [](double a, double b) { return (a + b) * a - b * 2; })),
                   {{integers({3, 37}, -9, 9), integers({37}, -9, 9)}}});
  table.push_back(
      {"where",
       OP(where(x[0], x[1], x[2])),
       FORMULA(tabulate(plain::broadcast(x[0].shape, x[1].shape), AT(x[x[0][i] != 0 ? 1 : 2][i]))),
       {{flags({3, 37}), {3, 37}, {3, 37}}, {flags({3, 1}), {2, 1, 5}, {5}}, {flags(large), large, {131}}},
       {{flags({2}), {3}, {3}}, {{3}, {3}, {3}}}});
  table.push_back({"where with a number",
                   OP(where(x[0], x[1], -2.5)),
                   FORMULA(tabulate(x[1].shape, AT(x[0][i] != 0 ? x[1][i] : -2.5))),
                   {{flags({37}), {3, 37}}}});
  table.push_back({"where with a number first",
                   OP(where(x[0], -2.5, x[1])),
                   FORMULA(tabulate(x[1].shape, AT(x[0][i] != 0 ? -2.5 : x[1][i]))),
                   {{flags({37}), {3, 37}}}});
  table.push_back({"where with two numbers",
                   OP(where(x[0], 3, -2, DType::i32)),
                   FORMULA(plain::map(x[0], NUMBER(a != 0 ? 3 : -2))),
                   {{flags({3, 37})}},
                   each({{3}})});
}

void add_unary(Table& table) {
  const auto row = [&](const char* name, const Function& op, const std::function<double(double)>& formula,
                       Kind kind = Kind::real) {
    table.push_back(
        {name, op, FORMULA(plain::map(x[0], formula)), each({scalar, {0}, {3, 37}, large}, kind)});
  };
  row("add a number", OP(2.5 + (x[0] + 1)), NUMBER(a + 3.5));
  row("subtract with numbers", OP(2.5 - (x[0] - 1)), NUMBER(3.5 - a));
  row("multiply by a number", OP(2.5 * (x[0] * 3)), NUMBER(7.5 * a));
  row("divide with numbers", OP(2.5 / (x[0] / 3)), NUMBER(7.5 / a), Kind::positive);
  row("negate", OP(-x[0]), NUMBER(-a));
  row("clone", OP(clone(x[0])), NUMBER(a));
  row("contiguous", OP(contiguous(x[0])), NUMBER(a));
  row("cast", OP(cast(cast(x[0], DType::f64), x[0].dtype())), NUMBER(a));
  row("abs", OP(abs(x[0])), NUMBER(std::fabs(a)));
  row("relu", OP(relu(x[0])), NUMBER(std::fmax(a, 0)));
  row("sign", OP(sign(x[0])), NUMBER(std::copysign(1, a)));
  row("clamp", OP(clamp(x[0], -1, 2)), NUMBER(std::fmin(std::fmax(a, -1), 2)));
  row("clamp from below", OP(clamp(x[0], 1, HUGE_VAL)), NUMBER(std::fmax(a, 1)));

  const std::size_t first_without_integers = table.size();
  row("exp", OP(exp(x[0])), NUMBER(std::exp(a)));
  row("log", OP(log(x[0])), NUMBER(std::log(a)), Kind::positive);
  row("sqrt", OP(sqrt(x[0])), NUMBER(std::sqrt(a)), Kind::positive);
  row("pow 2", OP(pow(x[0], 2)), NUMBER(a * a));
  row("pow 3", OP(pow(x[0], 3)), NUMBER(a * a * a));
  row("pow -2", OP(pow(x[0], -2)), NUMBER(1 / (a * a)), Kind::positive);
  row("pow -1.5", OP(pow(x[0], -1.5)), NUMBER(std::pow(a, -1.5)), Kind::positive);
  row("sin", OP(sin(x[0])), NUMBER(std::sin(a)));
  row("cos", OP(cos(x[0])), NUMBER(std::cos(a)));
  row("tanh", OP(tanh(x[0])), NUMBER(std::tanh(a)));
  row("sigmoid", OP(sigmoid(x[0])), logistic);
  row("silu", OP(silu(x[0])), NUMBER(a * logistic(a)));
  row("softplus", OP(softplus(x[0])), NUMBER(std::log(1 + std::exp(a))));
  row("softplus with beta and a threshold", OP(softplus(x[0], 2, 4)),
      NUMBER(a > 2 ? a : std::log(1 + std::exp(2 * a)) / 2));
  row("log_sigmoid", OP(log_sigmoid(x[0])), NUMBER(std::log(logistic(a))));
  row("elu", OP(elu(x[0], 1.5)), NUMBER(a > 0 ? a : 1.5 * (std::exp(a) - 1)));
  row("gelu", OP(gelu(x[0])), NUMBER(a * std::erfc(-a / std::numbers::sqrt2) / 2));
  row("gelu_tanh", OP(gelu_tanh(x[0])),
      NUMBER(a * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (a + 0.044715 * a * a * a))) / 2));

  // The mask has no formula, but it must depend on the shape alone. tensor_test.cpp checks its statistics.
  const auto dropped = [](const Tensor& x) {
    const RandomScope stream(7);
    return dropout(x, 0.25);
  };
  table.push_back({"dropout", OP(dropped(x[0])),
                   FORMULA(times(x[0], plain::from(dropped(ones(x[0].shape, DType::f64))))),
                   each({{3, 37}, large})});
  for (std::size_t i = first_without_integers; i < table.size(); ++i) table[i].refused = {{flags({3})}};
}

void add_reductions(Table& table) {
  const Samples cubes = each({{2, 3, 37}, {5, 1, 1}, {2, 67, 3}, large, {2, 2, 4200}});
  const auto row = [&](const std::string& name, Tensor (*whole)(const Tensor&),
                       Tensor (*op)(const Tensor&, int, bool), double (*formula)(const plain::Line&)) {
    if (whole != nullptr) {
      table.push_back({name, OP(whole(x[0])), FORMULA(plain::reduce(plain::flat(x[0]), 0, false, formula)),
                       each({scalar, {3, 37}, large})});
    }
    for (const int axis : {0, 1, -1}) {
      const bool keep = axis == 1;
      table.push_back({name + " along " + std::to_string(axis), OP(op(x[0], axis, keep)),
                       FORMULA(plain::reduce(x[0], axis, keep, formula)), cubes,
                       axis == 1 ? each({{3}}) : Samples()});
    }
  };
  row("sum", sum, sum, plain::sum);
  row("mean", mean, mean, plain::mean);
  row("max", max, max, plain::max);
  row("min", min, min, plain::min);
  row("argmax", nullptr, argmax, plain::argmax);
  row("logsumexp", nullptr, logsumexp, plain::logsumexp);
  table.push_back({"sum over two axes", OP(sum(x[0], {0, 2})),
                   FORMULA(plain::reduce(plain::reduce(x[0], 2, false, plain::sum), 0, false, plain::sum)),
                   cubes});
  table.push_back({"mean over two axes", OP(mean(x[0], {-1, 1}, true)),
                   FORMULA(plain::reduce(plain::reduce(x[0], 2, true, plain::mean), 1, true, plain::mean)),
                   cubes});

  for (const int axis : {1, -1}) {
    const std::string suffix = " along " + std::to_string(axis);
    table.push_back({"softmax" + suffix,
                     OP(softmax(x[0], axis)),
                     FORMULA(plain::along(x[0], axis, plain::softmax)),
                     cubes,
                     {{flags({2, 3})}}});
    table.push_back({"log_softmax" + suffix,
                     OP(log_softmax(x[0], axis)),
                     FORMULA(plain::along(x[0], axis, plain::log_softmax)),
                     cubes,
                     {{flags({2, 3})}}});
  }
}

void add_rearrangements(Table& table) {
  const Samples cubes = each({{2, 5, 7}, large});
  const auto with_shape = [](const plain::Array& x, const Shape& shape) {
    return plain::Array{shape, x.values};
  };
  table.push_back({"reshape", OP(reshape(x[0], {-1, 3})),
                   FORMULA(with_shape(x[0], {x[0].shape.count() / 3, 3})), each({{2, 3, 5}, large}),
                   each({{2, 5}})});
  table.push_back(
      {"transpose", OP(transpose(x[0])), FORMULA(plain::transpose(x[0], 1, 2)), cubes, each({{3}})});
  table.push_back({"permute", OP(permute(x[0], {2, 0, 1})),
                   FORMULA(plain::transpose(plain::transpose(x[0], 0, 2), 1, 2)), cubes, each({{2, 3}})});
  table.push_back({"slice", OP(slice(x[0], 1, 1, -1)), FORMULA(plain::slice(x[0], 1, 1, x[0].shape[1] - 1)),
                   cubes, each({{3}})});
  table.push_back({"select", OP(select(x[0], -1, 4)),
                   FORMULA(with_shape(plain::slice(x[0], 2, 4, 5), x[0].shape.without(2))), cubes,
                   each({{2, 4}})});
  table.push_back({"unsqueeze", OP(unsqueeze(x[0], -2)),
                   FORMULA(with_shape(x[0], {x[0].shape[0], 1, x[0].shape[1]})), each({{3, 5}})});
  table.push_back({"broadcast_to", OP(broadcast_to(x[0], {2, 3, 37})),
                   FORMULA(tabulate({2, 3, 37}, AT(x[0][i]))), each({scalar, {37}, {2, 1, 37}, {3, 1}}),
                   each({{2, 37}})});
  table.push_back({"broadcast_to a new axis", OP(broadcast_to(x[0], {3, x[0].size(0), x[0].size(1)})),
                   FORMULA(tabulate({3, x[0].shape[0], x[0].shape[1]}, AT(x[0][i]))), each({{2, 37}})});
  const auto outer_parts = [](const Tensor& x) {
    const auto parts = split(x, -1, {2, x.size(-1) - 4, 2});
    return parts[0] * parts[2];
  };
  table.push_back(
      {"split with a part unused", OP(outer_parts(x[0])),
       FORMULA(times(plain::slice(x[0], 2, 0, 2), plain::slice(x[0], 2, x[0].shape[2] - 2, x[0].shape[2]))),
       cubes, each({{2, 3}})});
  table.push_back({"concat",
                   OP(concat(x, 1)),
                   FORMULA(plain::concat(x[0], x[1], 1)),
                   {{{2, 3, 5}, {2, 4, 5}}, {{3, 0}, {3, 37}}, {large, {3, 7, 131}}},
                   {{{2, 3}, {3, 3}}}});
  table.push_back({"stack",
                   OP(stack(x, 1)),
                   FORMULA(tabulate({x[0].shape[0], 2, x[0].shape[1]}, AT(x[i[1]][i.without(1)]))),
                   {{{3, 37}, {3, 37}}},
                   {{{2, 3}, {2, 4}}}});

  const auto padded = [](const plain::Array& x) {
    return tabulate(x.shape.with(-1, x.shape[-1] + 5).with(-2, x.shape[-2] + 1), [&](const Shape& i) {
      const bool inside = i[-1] >= 2 && i[-1] < x.shape[-1] + 2 && i[-2] < x.shape[-2] - 1;
      return inside ? x[i.with(-1, i[-1] - 2).with(-2, i[-2] + 1)] : 1.5;
    });
  };
  table.push_back({"pad", OP(pad(x[0], {2, 3, -1, 2}, 1.5)), FORMULA(padded(x[0])),
                   each({{2, 5, 7}, {1, 0}, large}), each({{3}, {0, 3}})});
  const Samples with_empty = each({{2, 5, 7}, {3, 0, 2}, large});
  table.push_back({"flip", OP(flip(x[0], 1)),
                   FORMULA(tabulate(x[0].shape, AT(x[0][i.with(1, x[0].shape[1] - 1 - i[1])]))), with_empty,
                   each({{3}})});
  table.push_back({"flip along every axis", OP(flip(x[0], {0, -1, 1})),
                   FORMULA(plain::Array{x[0].shape, {x[0].values.rbegin(), x[0].values.rend()}}), with_empty,
                   each({{2, 3}})});
  const auto rolled = [](const plain::Array& x, int axis) {
    return tabulate(x.shape, AT(x[i.with(axis, (i[axis] + 13) % x.shape[axis])]));
  };
  table.push_back({"roll", OP(roll(x[0], -13, 1)), FORMULA(rolled(x[0], 1)), with_empty, each({{3}})});
  table.push_back({"roll as if flat", OP(roll(x[0], -13)),
                   FORMULA(with_shape(rolled(plain::flat(x[0]), 0), x[0].shape)), each({{2, 5, 7}, scalar})});
  table.push_back({"tril", OP(tril(x[0], -1)), FORMULA(tabulate(x[0].shape, AT(i[2] < i[1] ? x[0][i] : 0))),
                   with_empty, each({{3}})});
  table.push_back({"triu", OP(triu(x[0])), FORMULA(tabulate(x[0].shape, AT(i[2] >= i[1] ? x[0][i] : 0))),
                   with_empty, each({{3}})});
}

// Most samples have more indices than places, so some repeat.
void add_indexing(Table& table) {
  table.push_back({"gather",
                   OP(gather(x[0], 1, x[1])),
                   FORMULA(plain::gather(x[0], 1, x[1])),
                   {{{2, 3}, integers({2, 7}, 0, 2)},
                    {{2, 3, 5}, integers({1, 7, 1}, 0, 2)},
                    {{1, 3, 5}, integers({2, 7, 1}, 0, 2)},
                    {{2, 3}, flags({2, 0})},
                    {large, integers({3, 180, 131}, 0, 172)}},
                   {{{2, 3}, integers({2, 1}, 3, 3)},
                    {{2, 3}, integers({2, 1}, -1, -1)},
                    {{2, 3}, flags({3, 1})},
                    {{2, 3}, flags({2})},
                    {{2, 3}, {2, 3}}}});
  table.push_back({"embedding",
                   OP(embedding(x[0], x[1])),
                   FORMULA(tabulate({x[1].shape[0], x[1].shape[1], x[0].shape[1]},
                                    AT(x[0][{static_cast<Index>(x[1][i.without(2)]), i[2]}]))),
                   {{{5, 37}, integers({2, 7}, 0, 3)}, {{67, 131}, integers({3, 173}, 0, 66)}},
                   {{{5, 3}, integers({2}, 5, 5)}, {{5, 3}, integers({2}, -1, -1)}, {{5, 3}, {2}}}});

  const auto weighted_rows = [](const plain::Array& rows, const plain::Array& indices,
                                const plain::Array& weights) {
    return tabulate({indices.shape[0], rows.shape[1]}, [&](const Shape& at) {
      double total = 0;
      for (Index i = 0; i < indices.shape[1]; ++i)
        total += weights[{at[0], i}] * rows[{static_cast<Index>(indices[{at[0], i}]), at[1]}];
      return total;
    });
  };
  table.push_back({"embedding_sum",
                   OP(embedding_sum(x[0], x[1], x[2])),
                   FORMULA(weighted_rows(x[0], x[1], x[2])),
                   {{{5, 37}, integers({2, 7}, 0, 3), {2, 7}},
                    {{5, 3}, flags({2, 0}), {2, 0}},
                    {{67, 131}, integers({173, 9}, 0, 66), {173, 9}}},
                   {{{5, 3}, integers({2, 2}, 5, 5), {2, 2}},
                    {{5, 3}, flags({2, 2}), {2, 3}},
                    {{5}, flags({2, 2}), {2, 2}}}});

  const Samples written = {{{2, 3, 5}, integers({2, 7, 5}, 0, 1), {2, 7, 5}},
                           {{3, 19}, integers({3, 7}, 0, 18), {3, 7}},
                           {{3, 4, 5}, integers({1, 2, 4}, 0, 3), {2, 3, 6}},
                           {{2, 3}, flags({2, 0}), {2, 0}},
                           {{3, 150, 131}, integers(large, 0, 149), large},
                           {{173, 300}, integers({173, 131}, 0, 299), {173, 131}}};
  const Samples miswritten = {{{2, 3}, integers({2, 1}, 3, 3), {2, 1}},
                              {{2, 3}, integers({2, 1}, -1, -1), {2, 1}},
                              {{2, 3}, flags({3, 1}), {3, 1}},
                              {{2, 3}, flags({2, 2}), {2, 1}},
                              {{2, 3}, flags({2}), {2}},
                              {{2, 3}, flags({2, 1}), flags({2, 1})},
                              {{2, 3}, {2, 1}, {2, 1}}};
  table.push_back({"scatter", OP(scatter(x[0], 1, x[1], x[2])),
                   FORMULA(plain::scatter(x[0], 1, x[1], x[2], false)), written, miswritten});
  table.push_back({"scatter_add", OP(scatter_add(x[0], 1, x[1], x[2])),
                   FORMULA(plain::scatter(x[0], 1, x[1], x[2], true)), written, miswritten});
  table.push_back({"scatter a number",
                   OP(scatter(x[0], -1, x[1], 2.5)),
                   FORMULA(plain::scatter(x[0], -1, x[1], {scalar, {2.5}}, false)),
                   {{{3, 19}, integers({3, 7}, 0, 18)}}});

  for (const int axis : {0, 1, -1}) {
    const std::string suffix = " along " + std::to_string(axis);
    const auto for_every_line = [axis](const plain::Array& x, const plain::Array& indices) {
      return tabulate(x.shape.with(axis, indices.shape[0]), AT(indices.values[i[axis]]));
    };
    Samples selected;
    Samples added;
    for (const auto& [shape, count] : std::vector<std::pair<Shape, Index>>{
             {{3, 4, 5}, 7}, {{3, 4, 5}, 0}, {Shape{5, 5, 131}.with(axis, 19), 173}}) {
      selected.push_back({shape, integers({count}, 0, shape[axis] - 1)});
      added.push_back({shape, selected.back()[1], shape.with(axis, count)});
    }
    table.push_back({"index_select" + suffix,
                     OP(index_select(x[0], axis, x[1])),
                     FORMULA(plain::gather(x[0], axis, for_every_line(x[0], x[1]))),
                     selected,
                     {{{3, 3}, integers({2}, 3, 3)}, {{3, 3}, flags({2, 2})}}});
    table.push_back({"index_add" + suffix,
                     OP(index_add(x[0], axis, x[1], x[2])),
                     FORMULA(plain::scatter(x[0], axis, for_every_line(x[0], x[1]), x[2], true)),
                     added,
                     {{{3, 3}, integers({3}, 3, 3), {3, 3}}, {{3, 3}, flags({2}), {3, 3}}}});
  }

  const auto places_of_nonzeros = [](const plain::Array& x) {
    plain::Array places{{0, 2}, {}};
    for (Index row = 0; row < x.shape[0]; ++row) {
      for (Index column = 0; column < x.shape[1]; ++column) {
        if (x[{row, column}] == 0) continue;
        places.values.insert(places.values.end(), {static_cast<double>(row), static_cast<double>(column)});
        ++places.shape[0];
      }
    }
    return places;
  };
  table.push_back({"nonzero",
                   OP(nonzero(x[0])),
                   FORMULA(places_of_nonzeros(x[0])),
                   {{integers({5, 19}, -1, 1)},
                    {{2, 3}},
                    {integers({2, 3}, 0, 0)},
                    {{0, 3}},
                    {integers({31, 1100}, -1, 1)}}});
  table.push_back({"one_hot",
                   OP(one_hot(x[0], 5)),
                   FORMULA(tabulate({x[0].shape[0], x[0].shape[1], 5},
                                    AT(x[0][i.without(2)] == static_cast<double>(i[2])))),
                   {{integers({3, 7}, 0, 4)}, {flags({0, 2})}},
                   {{integers({2}, 5, 5)}, {integers({2}, -1, -1)}, {{2}}}});
}

void add_sorting(Table& table) {
  const Samples lines = {{{2, 5, 37}}, {integers({2, 37, 19}, -2, 2)}, {{0, 4, 5}}, {large}};
  for (const int axis : {1, -1}) {
    const bool descending = axis == -1;
    const std::string suffix = descending ? " descending along -1" : " ascending along 1";
    const auto order = [=](const plain::Array& x) {
      return plain::along(x, axis, descending ? plain::descending_order : plain::ascending_order);
    };
    const auto first_three = [=](const plain::Array& x) { return plain::slice(order(x), axis, 0, 3); };
    table.push_back({"argsort" + suffix, OP(argsort(x[0], axis, descending)), FORMULA(order(x[0])), lines,
                     each({scalar})});
    table.push_back({"sort" + suffix, OP(sort(x[0], axis, descending).values),
                     FORMULA(plain::gather(x[0], axis, order(x[0]))), lines, each({scalar})});
    table.push_back({"topk" + suffix, OP(topk(x[0], 3, axis, descending).values),
                     FORMULA(plain::gather(x[0], axis, first_three(x[0]))), lines, each({{5, 2}})});
    table.push_back({"topk indices" + suffix, OP(topk(x[0], 3, axis, descending).indices),
                     FORMULA(first_three(x[0])), lines});
  }
}

void add_scans(Table& table) {
  const plain::Array zero{scalar, {0}};
  const plain::Array one{scalar, {1}};
  for (const int axis : {1, -1}) {
    const std::string suffix = " along " + std::to_string(axis);
    const Sample whole_numbers = {integers({2, 5, 7}, -2, 2)};
    const Sample empty_axis = {Shape{2, 3, 4}.with(axis, 0)};
    table.push_back({"cumsum" + suffix,
                     OP(cumsum(x[0], axis)),
                     FORMULA(plain::linear_scan(one, x[0], axis, 0)),
                     {{{2, 5, 37}}, {{2, 3, 300}}, whole_numbers, empty_axis, {large}},
                     each({scalar})});
    table.push_back(
        {"cumprod" + suffix,
         OP(cumprod(x[0], axis)),
         FORMULA(plain::linear_scan(x[0], zero, axis, 1)),
         {{{2, 5, 7}}, {{3, 1, 1}}, whole_numbers, empty_axis, {Shape{41, 131, 131}.with(axis, 4)}},
         each({scalar})});
    // The factors are brought below 1, or a long scan would overflow.
    table.push_back({"linear_scan" + suffix,
                     OP(linear_scan(x[0] / 3, x[1], axis)),
                     FORMULA(plain::linear_scan(plain::map(x[0], NUMBER(a / 3)), x[1], axis, 0)),
                     {{{2, 5, 7}, {2, 5, 7}},
                      {{2, 5, 1}, {2, 5, 7}},
                      {{7}, {2, 5, 7}},
                      {scalar, {2, 5, 7}},
                      {{2, 5, 7}, {5, 1}},
                      {{2, 0, 0}, {2, 0, 0}},
                      {{173, 1}, large}},
                     {{{2, 3}, {3, 2}}, {{2, 3}, flags({2, 3})}}});
  }
}

void add_convolutions(Table& table) {
  table.push_back(
      {"conv1d",
       OP(conv1d(x[0], x[1])),
       FORMULA(plain::conv1d(x[0], x[1], 1, 0, 0, 1)),
       {{{2, 3, 7}, {5, 3, 4}}, {{3, 4}, {2, 3, 4}}, {{0, 3, 7}, {5, 3, 1}}, {{3, 17, 131}, {19, 17, 3}}},
       {{{2, 3, 7}, {5, 2, 4}}, {{2, 3, 3}, {5, 3, 4}}, {{7}, {1, 1, 2}}, {{2, 3, 7}, {5, 3, 0}}}});
  const auto with_bias = [](const plain::Array& y, const plain::Array& bias) {
    return add(y, {{bias.shape[0], 1}, bias.values});
  };
  table.push_back(
      {"conv1d with a bias, a stride, padding, dilation and groups",
       OP(conv1d(x[0], x[1], x[2], {.stride = 3, .padding = 4, .dilation = 2, .groups = 2})),
       FORMULA(with_bias(plain::conv1d(x[0], x[1], 3, 4, 4, 2), x[2])),
       {{{2, 6, 11}, {8, 3, 5}, {8}}, {{3, 2, 7}, {4, 1, 3}, {4}}, {{3, 2, 7}, {2, 1, 3}, {2}}},
       {{{2, 6, 11}, {7, 3, 5}, {7}}, {{2, 6, 11}, {8, 3, 5}, {4}}, {{2, 5, 11}, {8, 2, 5}, {8}}}});
  table.push_back({"conv1d causal and depthwise",
                   OP(conv1d(x[0], x[1], {}, {.dilation = 2, .groups = x[0].size(1), .causal = true})),
                   FORMULA(plain::conv1d(x[0], x[1], 1, 2 * (x[1].shape[2] - 1), 0, 2)),
                   {{{2, 19, 7}, {19, 1, 4}}, {{2, 3, 1}, {3, 1, 4}}, {{3, 131, 67}, {131, 1, 3}}}});
}

void add_layers(Table& table) {
  table.push_back({"matmul",
                   OP(matmul(x[0], x[1])),
                   FORMULA(plain::matmul(x[0], x[1])),
                   {{{3, 5}, {5, 7}},
                    {{1, 1}, {1, 1}},
                    {{3, 0}, {0, 2}},
                    {{2, 3, 5}, {5, 1}},
                    {{1, 5}, {2, 5, 19}},
                    {{2, 1, 3, 5}, {4, 5, 7}},
                    {{197, 67}, {67, 131}},
                    {{13, 531}, {531, 71}},
                    {{7, 33, 17}, {7, 17, 65}}},
                   {{{2, 3}, {4, 5}}, {{2, 3, 4}, {3, 4, 5}}, {flags({2, 2}), flags({2, 2})}}});
  const auto project = [](const Arrays& x) { return plain::matmul(x[0], plain::transpose(x[1], 0, 1)); };
  table.push_back(
      {"linear",
       OP(linear(x[0], x[1])),
       project,
       {{{2, 3, 5}, {7, 5}}, {{1, 67}, {531, 67}}, {{3, 300}, {277, 300}}, {{2, 301, 32}, {64, 32}}},
       {{{2, 3}, {3, 2}}}});
  table.push_back({"linear with a bias",
                   OP(linear(x[0], x[1], x[2])),
                   FORMULA(add(project(x), x[2])),
                   {{{2, 3, 5}, {7, 5}, {7}}, {{0, 5}, {7, 5}, {7}}, {{3, 67, 71}, {131, 71}, {131}}},
                   {{{2, 3}, {4, 3}, {3}}}});

  const Samples rows = each({{2, 3, 37}, {5}, large});
  table.push_back(
      {"layer_norm", OP(layer_norm(x[0])), FORMULA(plain::along(x[0], -1, plain::layer_norm)), rows});
  table.push_back({"layer_norm with a gain",
                   OP(layer_norm(x[0], x[1])),
                   FORMULA(times(plain::along(x[0], -1, plain::layer_norm), x[1])),
                   {{{3, 64}, {64}}}});
  table.push_back({"layer_norm with a gain and a bias",
                   OP(layer_norm(x[0], x[1], x[2])),
                   FORMULA(add(times(plain::along(x[0], -1, plain::layer_norm), x[1]), x[2])),
                   {{{2, 3, 37}, {37}, {37}}, {large, {131}, {131}}},
                   {{{2, 3}, {2}, {3}}, {{2, 3}, {3}, {2}}}});
  table.push_back({"rms_norm", OP(rms_norm(x[0])), FORMULA(plain::along(x[0], -1, plain::rms_norm)), rows});
  table.push_back({"rms_norm with a gain",
                   OP(rms_norm(x[0], x[1])),
                   FORMULA(times(plain::along(x[0], -1, plain::rms_norm), x[1])),
                   {{{2, 3, 37}, {37}}, {large, {131}}},
                   {{{2, 3}, {2}}}});

  table.push_back({"rotary", OP(rotary(x[0])), FORMULA(plain::rotary(x[0], 10000, 0, 0)),
                   each({{2, 5, 3, 2}, {2, 5, 3, 38}, {3, 131, 5, 32}}), each({{2, 5, 3, 7}, {5, 4}})});
  table.push_back({"rotary on a part, later",
                   OP(rotary(x[0], {.base = 500, .dims = 6, .first_position = 11})),
                   FORMULA(plain::rotary(x[0], 500, 6, 11)), each({{2, 5, 3, 9}}), each({{2, 5, 3, 4}})});
  const auto turned_at = [](const Arrays& x) {  // x[1] puts each token at position 4 or 5
    const auto all_at = [&](Index position) {
      const plain::Array rows{{x[0].shape[0] * x[0].shape[1], 1, x[0].shape[2], x[0].shape[3]}, x[0].values};
      return plain::Array{x[0].shape, plain::rotary(rows, 10000, 0, position).values};
    };
    const Arrays turned{all_at(4), all_at(5)};
    return tabulate(x[0].shape, AT(turned[x[1][{i[0], i[1]}] == 0 ? 0 : 1][i]));
  };
  table.push_back({"rotary at given positions",
                   OP(rotary(x[0], x[1], {.first_position = 4})),
                   FORMULA(turned_at(x)),
                   {{{2, 5, 3, 6}, flags({2, 5})}, {{3, 131, 5, 32}, flags({3, 131})}},
                   {{{2, 5, 3, 6}, flags({2, 4})}}});
}

void add_losses(Table& table) {
  const Samples classified = {{{2, 9, 5}, integers({2, 9}, ignored_target, 4)},
                              {{3, 37}, integers({3}, 0, 36)},
                              {large, integers({3, 173}, ignored_target, 130)}};
  const Samples misclassified = {
      {{2, 5}, flags({3})}, {{2, 5}, integers({2}, 5, 5)}, {{2, 5}, integers({2}, -2, -2)}, {{2, 5}, {2}}};
  const auto mean_loss = [](const Arrays& x) {
    const auto counted =
        std::count_if(x[1].values.begin(), x[1].values.end(), [](double t) { return t >= 0; });
    const double total = plain::sum(plain::cross_entropy_per_target(x[0], x[1]).values);
    return plain::Array{scalar, {total / static_cast<double>(counted)}};
  };
  table.push_back({"cross_entropy", OP(cross_entropy(x[0], x[1])), mean_loss, classified, misclassified});
  table.push_back({"cross_entropy per target", OP(cross_entropy_per_target(x[0], x[1])),
                   FORMULA(plain::cross_entropy_per_target(x[0], x[1])), classified, misclassified});

  const auto smoothed_losses = [](const Arrays& x) {
    const plain::Array logs = plain::along(x[0], -1, plain::log_softmax);
    const plain::Array average = plain::reduce(logs, -1, false, plain::mean);
    const plain::Array sharp = plain::cross_entropy_per_target(x[0], x[1]);
    return tabulate(sharp.shape, AT(x[1][i] < 0 ? 0 : 0.75 * sharp[i] - 0.25 * average[i]));
  };
  table.push_back({"cross_entropy per target, with label smoothing",
                   OP(cross_entropy_per_target(x[0], x[1], {.label_smoothing = 0.25})), smoothed_losses,
                   classified, misclassified});
  for (const double smoothing : {0.0, 0.25}) {
    const auto soft_loss = [smoothing](const Arrays& x) {
      const auto classes = static_cast<double>(x[0].shape[-1]);
      const plain::Array terms = times(plain::along(x[0], -1, plain::log_softmax),
                                       plain::map(x[1], NUMBER((1 - smoothing) * a + smoothing / classes)));
      return plain::Array{scalar, {-plain::mean(terms.values) * classes}};
    };
    table.push_back(
        {smoothing == 0 ? "cross_entropy with soft targets" : "cross_entropy with smoothed soft targets",
         OP(cross_entropy(x[0], x[1], {.label_smoothing = smoothing})),
         soft_loss,
         {{{2, 9, 5}, Input({2, 9, 5}, Kind::positive)}, {{37}, Input({37}, Kind::positive)}},
         {{{2, 5}, {1, 5}}, {{2, 5}, flags({2, 5})}}});
  }

  const auto squared = [](double a, double b) { return (a - b) * (a - b); };
  table.push_back(
      {"mean_squared_error",
       OP(mean_squared_error(x[0], x[1])),
       FORMULA(plain::reduce(plain::flat(plain::zip(x[0], x[1], squared)), 0, false, plain::mean)),
       {{{3, 37}, {3, 37}}, {large, large}},
       {{{3, 1}, {3}}}});
}

void add_attention(Table& table) {
  const auto qkv = [](Index queries, Index keys, Index heads, Index kv_heads, Index d_head) -> Sample {
    return {{2, queries, heads, d_head}, {2, keys, kv_heads, d_head}, {2, keys, kv_heads, d_head}};
  };
  const auto weigh = [](const plain::Array& scores, const plain::Array& v) {
    return plain::attend(plain::along(scores, -1, plain::softmax), v);
  };
  for (const bool causal : {true, false}) {
    table.push_back({causal ? "attention causal" : "attention bidirectional",
                     OP(attention(x[0], x[1], x[2], {.causal = causal})),
                     FORMULA(weigh(plain::attention_scores(x[0], x[1], causal, -HUGE_VAL), x[2])),
                     {qkv(5, 5, 3, 3, 7), qkv(3, 7, 6, 2, 5), qkv(7, 3, 4, 1, 8), qkv(133, 133, 2, 1, 16)},
                     {qkv(5, 5, 3, 2, 4),
                      {{2, 5, 3, 4}, {2, 5, 3, 6}, {2, 5, 3, 6}},
                      {{2, 5, 3, 4}, {2, 5, 3, 4}, {2, 6, 3, 4}},
                      {{5, 4}, {5, 4}, {5, 4}}}});
  }
  const auto masked = [](const Arrays& x) {
    const plain::Array scores = plain::attention_scores(x[0], x[1], true, -HUGE_VAL);
    return tabulate(scores.shape,
                    AT(x[3][{i[0], i[3]}] == 0 ? -HUGE_VAL : scores[i] * std::sqrt(5) * 0.3 + x[4][i]));
  };
  const auto with = [&](const Shape& padding, const Shape& bias) {
    Sample sample = qkv(3, 7, 4, 2, 5);
    sample.insert(sample.end(), {flags(padding), Input(bias)});
    return sample;
  };
  table.push_back({"attention with padding, a bias and a scale",
                   OP(attention(x[0], x[1], x[2], {.padding = x[3], .bias = x[4], .scale = 0.3})),
                   FORMULA(weigh(masked(x), x[2])),
                   {with({2, 7}, {4, 3, 7}), with({2, 7}, {2, 1, 1, 7})},
                   {with({2, 3}, {7}), with({2, 7}, {7, 3})}});

  const auto windowed = [](const Arrays& x) {  // the latest 3 keys, a cap of 0.5, and x[3] as the sink
    const plain::Array scores = plain::attention_scores(x[0], x[1], true, NAN);
    const Index past = scores.shape[3] - scores.shape[2];
    const plain::Array weights = tabulate(scores.shape, AT(std::isnan(scores[i]) || past + i[2] - i[3] >= 3
                                                               ? 0
                                                               : std::exp(0.5 * std::tanh(scores[i] / 0.5))));
    const plain::Array totals = plain::reduce(weights, 3, true, plain::sum);
    return plain::attend(tabulate(scores.shape, AT(weights[i] / (totals[i] + std::exp(x[3][{i[1]}])))), x[2]);
  };
  table.push_back(
      {"attention with a window, a sink, a cap and wider values",
       OP(attention(x[0], x[1], x[2], {.window = 3, .sink = x[3], .cap = 0.5})),
       FORMULA(windowed(x)),
       {{{2, 5, 6, 4}, {2, 7, 3, 4}, {2, 7, 3, 9}, {6}}, {{2, 83, 3, 8}, {2, 83, 1, 8}, {2, 83, 1, 17}, {3}}},
       {{{2, 5, 6, 4}, {2, 7, 3, 4}, {2, 7, 3, 9}, {3}}}});

  const auto finite = [](const Tensor& scores) { return where(not_equal(scores, -HUGE_VAL), scores, 9); };
  table.push_back({"attention_scores",
                   OP(finite(attention_scores(x[0], x[1]))),
                   FORMULA(plain::attention_scores(x[0], x[1], true, 9)),
                   {{{2, 3, 6, 5}, {2, 7, 2, 5}}, {{2, 67, 4, 16}, {2, 67, 4, 16}}},
                   {{{2, 3, 6, 5}, {3, 7, 2, 5}}}});
  table.push_back({"attend",
                   OP(attend(x[0], x[1])),
                   FORMULA(plain::attend(x[0], x[1])),
                   {{{2, 6, 3, 7}, {2, 7, 2, 5}}, {{2, 4, 67, 67}, {2, 67, 4, 16}}},
                   {{{2, 6, 3, 7}, {2, 8, 2, 5}}}});
}

}  // namespace

const std::vector<OpCase>& op_table() {
  static const Table table = [] {
    Table rows;
    for (const auto add_rows :
         {add_binary, add_unary, add_reductions, add_rearrangements, add_indexing, add_sorting, add_scans,
          add_convolutions, add_layers, add_losses, add_attention}) {
      add_rows(rows);
    }
    return rows;
  }();
  return table;
}

}  // namespace headlight::testing
