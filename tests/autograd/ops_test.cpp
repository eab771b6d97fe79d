#include <headlight/autograd/gradcheck.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>

#include <cmath>

#include "evaluate.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

constexpr double f64_tolerance = 1e-11;
constexpr double f32_tolerance = 2e-5;

std::string describe(const OpCase& row, const Sample& sample) {
  std::string text = row.name;
  for (const Input& input : sample) text += " " + to_string(input.shape);
  return text;
}

// A row that throws fails alone, and the rest of the table still runs.
void for_each_sample(const std::function<void(const OpCase&, const Sample&)>& check) {
  for (const OpCase& row : op_table()) {
    for (const Sample& sample : row.samples) {
      INFO(describe(row, sample));
      CHECK_NOTHROW(check(row, sample));
    }
  }
}

bool is_small(const Sample& sample) {
  Index elements = 0;
  for (const Input& input : sample) elements += input.shape.count();
  return elements < 1000;
}

// Three layouts of the same values. The gaps hold poison, which spoils any result that reads them.
Tensor poison_like(const Tensor& x) {
  return full(x.shape(), x.dtype() == DType::i32 ? 1 << 30 : NAN, x.dtype());
}

Tensor column_major(const Tensor& x) {
  Shape reversed;
  for (int axis = x.rank() - 1; axis >= 0; --axis) reversed.push_back(axis);
  return permute(clone(permute(x, reversed)), reversed);
}

Tensor with_gaps_between_rows(const Tensor& x) {
  if (x.rank() == 0) return clone(x);
  return slice(concat({poison_like(x), x, poison_like(x)}, -1), -1, x.size(-1), 2 * x.size(-1));
}

Tensor with_gaps_between_elements(const Tensor& x) { return select(stack({poison_like(x), x}, -1), -1, 1); }

// Gradcheck visits single elements, which is too slow for a large input. This moves all of them at once.
void check_slope(const Function& op, const Tensors& inputs, std::size_t moved, const Tensor& gradient) {
  constexpr double step = 5e-7;
  const Tensor direction = sin(inputs[moved] * 1e4);
  const auto output_at = [&](double distance) {
    Tensors nudged = inputs;
    nudged[moved] = inputs[moved] + direction * distance;
    return op(nudged);
  };
  const Tensor change = (output_at(step) - output_at(-step)) / (2 * step);
  const double numeric = sum(change * upstream_for(change)).item();
  CHECK(sum(gradient * direction).item() == doctest::Approx(numeric).epsilon(1e-5));
}

TEST_CASE("every op computes its formula, and f32 agrees with f64, on every SIMD target") {
  for_each_sample([](const OpCase& row, const Sample& sample) {
    const Tensors doubles = draw(sample, DType::f64);
    const Tensors floats = draw(sample, DType::f32);
    Arrays arrays;
    for (const Tensor& input : doubles) arrays.push_back(plain::from(input));
    Tensors expected = evaluate(row.op, doubles);
    expected[0] = plain::to_tensor(row.formula(arrays));
    on_every_target([&] {
      check_agree(evaluate(row.op, doubles), expected, f64_tolerance);
      const Tensors results = evaluate(row.op, floats);
      CHECK(results[0].dtype() != DType::f64);
      check_agree(results, expected, f32_tolerance);
    });
  });
}

TEST_CASE("every op's gradient matches finite differences on every SIMD target") {
  for_each_sample([](const OpCase& row, const Sample& sample) {
    const Tensors inputs = draw(sample, DType::f64);
    if (row.op(inputs).dtype() == DType::i32) return;
    on_every_target([&] {
      if (is_small(sample)) {
        const GradcheckResult result = gradcheck(row.op, inputs);
        CHECK_MESSAGE(result.passed, result.message);
        return;
      }
      const Tensors results = evaluate(row.op, inputs);
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (inputs[i].dtype() != DType::i32) check_slope(row.op, inputs, i, results[i + 1]);
      }
    });
  });
}

TEST_CASE("every op takes non-contiguous inputs and upstream gradients on every SIMD target") {
  for_each_sample([](const OpCase& row, const Sample& sample) {
    const Tensors inputs = draw(sample, DType::f32);
    const Tensors expected = evaluate(row.op, inputs);
    const auto check_layouts = [&] {
      for (const auto layout : {column_major, with_gaps_between_rows, with_gaps_between_elements}) {
        check_agree(evaluate(row.op, inputs, layout), expected, f32_tolerance);
      }
    };
    is_small(sample) ? on_every_target(check_layouts) : check_layouts();
  });
}

TEST_CASE("every op gives the same bits at 1, 2 and 3 threads on every SIMD target") {
  for_each_sample([](const OpCase& row, const Sample& sample) {
    if (is_small(sample)) return;
    const Tensors inputs = draw(sample, DType::f32);
    on_every_target([&] {
      set_threads(1);
      const Tensors alone = evaluate(row.op, inputs);
      for (const int count : {2, 3}) {
        CAPTURE(count);
        set_threads(count);
        check_agree(evaluate(row.op, inputs), alone, 0);
      }
    });
  });
}

TEST_CASE("every op adds to a gradient that is already there, and leaves its inputs alone") {
  for_each_sample([](const OpCase& row, const Sample& sample) {
    const Tensors inputs = draw(sample, DType::f32);
    const Function thrice = [&](const Tensors& x) { return row.op(x) + row.op(x) + row.op(x); };
    const Function tripled = [&](const Tensors& x) { return row.op(x) * 3; };
    const auto shared = [](const Tensor& x) { return detach(x); };
    check_agree(evaluate(thrice, inputs, shared), evaluate(tripled, inputs), f32_tolerance);
    check_agree(inputs, draw(sample, DType::f32), 0);
  });
}

TEST_CASE("every op gives an input its gradient when the others want none") {
  for_each_sample([](const OpCase& row, const Sample& sample) {
    if (sample.size() == 1 || !is_small(sample)) return;
    const Tensors inputs = draw(sample, DType::f64);
    const Tensors expected = evaluate(row.op, inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!expected[i + 1].defined()) continue;
      const Function of_one = [&](const Tensors& x) {
        Tensors all = inputs;
        all[i] = x[0];
        return row.op(all);
      };
      check_agree(evaluate(of_one, {inputs[i]}), {expected[0], expected[i + 1]}, f64_tolerance);
    }
  });
}

TEST_CASE("every op refuses bad inputs, naming itself and the shapes") {
  for (const OpCase& row : op_table()) {
    const std::string name = row.name.substr(0, row.name.find_first_of(" ,"));
    for (const Sample& sample : row.refused) {
      INFO(describe(row, sample));
      const Tensors inputs = draw(sample, DType::f32);
      const Input& second = sample[sample.size() > 1 ? 1 : 0];
      CHECK(refuses([&] { row.op(inputs); }, {name, to_string(sample[0].shape), to_string(second.shape)}));
    }

    INFO(row.name);
    Tensors inputs = draw(row.samples[0], DType::f32);
    const std::size_t last = inputs.size() - 1;
    if (last > 0 && inputs[last].dtype() == DType::f32 && inputs[last == 1 ? 0 : 1].dtype() == DType::f32) {
      inputs[last] = cast(inputs[last], DType::f64);
      CHECK(refuses([&] { row.op(inputs); }, {name, "f32"}));
    }
    inputs[0] = Tensor();
    CHECK(refuses([&] { row.op(inputs); }));
  }
}

}  // namespace
}  // namespace headlight::testing
