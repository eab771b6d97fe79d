#include "op_table.h"

#include <headlight/autograd/attention.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>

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
                                                                   {{131}, large}}) {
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

  const std::size_t first_without_integers = table.size();
  row("exp", OP(exp(x[0])), NUMBER(std::exp(a)));
  row("log", OP(log(x[0])), NUMBER(std::log(a)), Kind::positive);
  row("sqrt", OP(sqrt(x[0])), NUMBER(std::sqrt(a)), Kind::positive);
  row("pow 2", OP(pow(x[0], 2)), NUMBER(a * a));
  row("pow 3", OP(pow(x[0], 3)), NUMBER(a * a * a));
  row("pow -1.5", OP(pow(x[0], -1.5)), NUMBER(std::pow(a, -1.5)), Kind::positive);
  row("sin", OP(sin(x[0])), NUMBER(std::sin(a)));
  row("cos", OP(cos(x[0])), NUMBER(std::cos(a)));
  row("tanh", OP(tanh(x[0])), NUMBER(std::tanh(a)));
  row("sigmoid", OP(sigmoid(x[0])), logistic);
  row("silu", OP(silu(x[0])), NUMBER(a * logistic(a)));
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
  const Samples cubes = each({{2, 3, 37}, {5, 1, 1}, large});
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

  // There are more indices than rows, so some repeat.
  table.push_back({"gather",
                   OP(gather(x[0], 1, x[1])),
                   FORMULA(tabulate(x[1].shape, AT(x[0][i.with(1, static_cast<Index>(x[1][i]))]))),
                   {{{2, 3}, integers({2, 7}, 0, 2)}, {large, integers({3, 180, 131}, 0, 172)}},
                   {{{2, 3}, integers({2, 1}, 3, 3)},
                    {{2, 3}, integers({2, 1}, -1, -1)},
                    {{2, 3}, flags({3, 1})},
                    {{2, 3}, {2, 3}}}});
  table.push_back({"embedding",
                   OP(embedding(x[0], x[1])),
                   FORMULA(tabulate({x[1].shape[0], x[1].shape[1], x[0].shape[1]},
                                    AT(x[0][{static_cast<Index>(x[1][i.without(2)]), i[2]}]))),
                   {{{5, 37}, integers({2, 7}, 0, 3)}, {{67, 131}, integers({3, 173}, 0, 66)}},
                   {{{5, 3}, integers({2}, 5, 5)}, {{5, 3}, integers({2}, -1, -1)}, {{5, 3}, {2}}}});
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
         {add_binary, add_unary, add_reductions, add_rearrangements, add_layers, add_losses, add_attention}) {
      add_rows(rows);
    }
    return rows;
  }();
  return table;
}

}  // namespace headlight::testing
