#include <headlight/autograd/grad.h>
#include <headlight/autograd/gradcheck.h>
#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/profiler.h>
#include <headlight/autograd/random.h>
#include <headlight/autograd/tape.h>

#include <functional>
#include <thread>

#include "support/checks.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

Tensor leaf(double value) { return full({}, value).set_requires_grad(); }

Tensor cube(const Tensor& x, double claimed_factor = 3) {
  Op op("cube", {x});
  op.count_flops(100, 200);
  return op.record(x * x * x, [=](Gradients& g) { g.add(0, g.output() * claimed_factor * x * x); });
}

TEST_CASE("an op never cuts the gradient silently") {
  const Tensor x = leaf(2);
  Tape tape;
  SUBCASE("it returns without recording") {
    const auto forgetful = [](const Tensor& input) {
      const Op op("forgetful", {input});
      return input * 3;
    };
    CHECK(refuses<Error>([&] { tape.backward(x + forgetful(x)); }, {"forgetful", "record()"}));
  }
  SUBCASE("it goes on after recording") {
    const auto six_times = [](const Tensor& input) {
      Op op("triple", {input});
      return op.record(input * 3, [](Gradients& g) { g.add(0, g.output() * 3); }) * 2;
    };
    tape.backward(x + six_times(x));
    CHECK(x.grad().item() == 7);
  }
  SUBCASE("it refuses its input, or has no gradient") {
    CHECK(refuses([&] { matmul(x, x); }, {"matmul"}));
    const Tensor whole_numbers = (x > 0) + cast(x, DType::i32) + argmax(reshape(x, {1}), 0);
    tape.backward(x * cast(whole_numbers, DType::f32));
    CHECK(x.grad().item() == 3);
  }
}

TEST_CASE("a value used n times gets n gradients") {
  for (int uses = 1; uses <= 9; ++uses) {
    const Tensor x = leaf(2);
    Tape tape;
    const Tensor square = x * x;
    Tensor total = square;
    for (int i = 1; i < uses; ++i) total = total + square;
    tape.backward(total);
    CHECK(x.grad().item() == 4 * uses);
  }
}

TEST_CASE("gradients add up over tapes until they are cleared, and leaves never share one") {
  Tensor x = leaf(1);
  const Tensor y = leaf(1);
  const Tensor upstream = ones({});
  {
    Tape tape;
    tape.backward(x + y, upstream);
  }
  {
    Tape tape;
    tape.backward(x * 5);
  }
  CHECK(x.grad().item() == 6);
  CHECK(y.grad().item() == 1);
  CHECK(upstream.item() == 1);
  x.clear_grad();
  CHECK_FALSE(x.grad().defined());
}

TEST_CASE("detach, NoTape and an earlier tape's values are constants") {
  const Tensor x = leaf(3);
  Tensor earlier;
  {
    const Tape tape;
    earlier = x * x;
  }
  Tape tape;
  Tensor unrecorded;
  {
    const NoTape off;
    unrecorded = x * x;
  }
  tape.backward(x * (detach(x) + unrecorded + earlier));
  CHECK(x.grad().item() == 21);
}

TEST_CASE("an inner tape leaves the outer one working") {
  const Tensor x = leaf(3);
  const Tensor y = leaf(4);
  Tape outer;
  const Tensor square = x * x;
  {
    Tape inner;
    inner.backward(y * y);
  }
  const Tensor loss = square * x;
  REQUIRE(outer.leaves().size() == 1);
  CHECK(outer.leaves()[0].is(x));
  outer.backward(loss);
  CHECK(x.grad().item() == 27);
  CHECK(y.grad().item() == 8);
}

TEST_CASE("a loss that includes an inner tape's gradient is refused, unless that is detached") {
  const Tensor x = leaf(2);
  Tape outer;
  Tensor made_inside;
  {
    Tape inner;
    inner.backward(x * x * x);
    made_inside = clone(x.grad()) * 2;
  }
  const auto refused = [&](const Tensor& term) {
    return refuses([&] { outer.backward(x + term); }, {"inner tape", "`record`", "detach()"});
  };
  CHECK(refused(x.grad()));
  CHECK(refused(made_inside));
  CHECK(refused(cube(x.grad())));
  CHECK(refused(sum(split(reshape(x.grad(), {1}), 0, {1, 0})[0])));

  CHECK((x.grad() * x.grad()).item() == 144);  // to look at it is no fault
  outer.backward(x * detach(x.grad()));
  CHECK(x.grad().item() == 12 + 12);
}

TEST_CASE("an earlier tape's gradient is a constant") {
  const Tensor x = leaf(2);
  const Tensor y = leaf(1);
  const Tape around_both;
  {
    Tape first;
    first.backward(x * x * x);
  }
  Tape second;
  second.backward(y * x.grad());
  CHECK(y.grad().item() == 12);
}

// The warning comes once for each thread, so each case gets a new one.
std::vector<std::string> warnings_of(const std::function<void()>& action) {
  std::vector<std::string> warnings;
  std::thread([&] {
    const HostScope host({.message = [&](const Message& message) { warnings.push_back(message.text); }});
    CHECK_NOTHROW(action());
  }).join();
  return warnings;
}

TEST_CASE("assigning a tracked value warns once, and names the differentiable way") {
  const Tensor w = leaf(2);
  for (const bool computed : {true, false}) {
    const std::vector<std::string> warnings = warnings_of([&] {
      for (int step = 0; step < 3; ++step) {
        const Tape tape;
        select(zeros({2}), 0, 0).assign(computed ? w * 3 : w);
      }
    });
    REQUIRE(warnings.size() == 1);
    CHECK(warnings[0].find("where()") != std::string::npos);
  }
}

TEST_CASE("writes that cut no gradient give no warning") {
  const std::vector<std::string> warnings = warnings_of([] {
    Tensor w = leaf(2);
    Tensor average = zeros({});
    average.assign(w * 3);
    {
      const Tape tape;
      average.assign(average + detach(w * 3));
      w.assign(w - 0.1 * grad(w * w, {w})[0]);
      const NoTape unrecorded;
      average.assign(w * 3);
    }
    Tape tape;
    tape.backward(w * w);
    w.assign(w - 0.1 * w.grad());
    average.assign(w);
  });
  CHECK(warnings.empty());
}

TEST_CASE("each thread has its own tape") {
  const Tensor x = leaf(3);
  const Tape idle;
  std::thread([&] {
    Tape tape;
    tape.backward(x * x);
  }).join();
  CHECK(idle.leaves().empty());
  CHECK(x.grad().item() == 6);
}

TEST_CASE("a very long graph runs backward and is freed without recursion") {
  constexpr int length = 200'000;
  const Tensor x = leaf(1);
  Tape tape;
  Tensor total = x;
  for (int i = 1; i < length; ++i) total = total + x;
  tape.backward(total);
  CHECK(x.grad().item() == length);
}

TEST_CASE("backward refuses what it cannot do") {
  const Tensor x = ones({3}).set_requires_grad();
  const Tensor before_the_tape = sum(x);
  Tape tape;
  SUBCASE("a loss that is not on the tape") {
    CHECK(refuses<Error>([&] { tape.backward(before_the_tape); }));
  }
  SUBCASE("a loss that is not a scalar") {
    CHECK(refuses([&] { tape.backward(x * 2); }, {"[3]"}));
  }
  SUBCASE("an upstream of another shape") {
    CHECK(refuses([&] { tape.backward(x * 2, ones({4})); }, {"[3]", "[4]"}));
  }
  SUBCASE("a second pass") {
    const Tensor loss = sum(x);
    tape.backward(loss);
    CHECK(refuses<Error>([&] { tape.backward(loss); }));
  }
  SUBCASE("an integer leaf") {
    CHECK(refuses([] { arange(3).set_requires_grad(); }));
  }
}

TEST_CASE("a write to a saved tensor makes backward throw, naming the op") {
  const Tensor x = ones({3}).set_requires_grad();
  Tensor factor = ones({3});
  Tape tape;
  const Tensor loss = sum(x * factor);
  SUBCASE("fill") { factor.fill(2); }
  SUBCASE("mutable_values") { factor.mutable_values()[0] = 2; }
  SUBCASE("assign through a view") { slice(factor, 0, 1, 2).assign(zeros({1})); }
  CHECK(refuses<Error>([&] { tape.backward(loss); }, {"multiply"}));
}

TEST_CASE("a user's op gives a gradient or an error, never silence") {
  const Tensor x = ones({2, 3}).set_requires_grad();
  const auto backward_with = [&](const std::function<void(Gradients&)>& backward) {
    Tape tape;
    Tensor output;
    {
      Op op("careless", {x});
      output = op.record(x * 2, backward);
    }
    tape.backward(sum(output));
  };
  CHECK(refuses<Error>([&] { backward_with([](Gradients&) {}); }, {"careless"}));
  CHECK(refuses<Error>([&] { backward_with([](Gradients& g) { g.add(0, ones({3, 2})); }); }, {"careless"}));
  CHECK(refuses<Error>([&] { backward_with([](Gradients& g) { g.add(1, g.output()); }); }, {"careless"}));
  backward_with([](Gradients& g) { g.add(0, ones({5, 2, 3})); });
  CHECK(same_bits(x.grad(), full({2, 3}, 5)));
}

TEST_CASE("an op that returns its input does not disturb that input's history") {
  const Tensor x = leaf(3);
  const auto reverse_gradient = [](const Tensor& value) {
    Op op("reverse_gradient", {value});
    return op.record(value, [](Gradients& g) { g.add(0, -g.output()); });
  };
  Tape tape;
  const Tensor square = x * x;
  const Tensor reversed = reverse_gradient(square);
  tape.backward(reversed + square * 3);
  CHECK(x.grad().item() == 12);
}

TEST_CASE("cast carries the gradient between precisions") {
  const Tensor x = leaf(3);
  Tape tape;
  tape.backward(pow(cast(x, DType::f64), 2));
  CHECK(same_bits(x.grad(), full({}, 6)));
}

TEST_CASE("gradcheck passes a right gradient, fails a wrong one, and restores its inputs") {
  using Inputs = const std::vector<Tensor>&;
  const Tensor x = randn({3, 5}, DType::f64);
  const Tensor before = clone(x);
  CHECK(gradcheck([](Inputs in) { return cube(in[0]); }, {x}).passed);
  CHECK_FALSE(gradcheck([](Inputs in) { return cube(in[0], NAN); }, {x}).passed);

  const GradcheckResult wrong =
      gradcheck([](Inputs in) { return in[0] + cube(in[1], 3.001); }, {clone(x), x});
  CHECK_FALSE(wrong.passed);
  CHECK(wrong.worst_input == 1);

  // The outputs sum to a constant, so an upstream of ones would not notice the cut.
  CHECK_FALSE(gradcheck([](Inputs in) { return softmax(detach(in[0])) + in[0] * 0; }, {x}).passed);
  CHECK(same_bits(x, before));
  CHECK(refuses([] { gradcheck([](Inputs in) { return in[0]; }, {ones({2})}); }, {"f64"}));
}

TEST_CASE("the profile lists a user's op, and not the ops inside it") {
  const Tensor x = leaf(2);
  const Profiler profiler;
  Tape tape;
  tape.backward(cube(cube(x)));
  const std::vector<ProfileRow> rows = profiler.rows();
  REQUIRE(rows.size() == 1);
  CHECK(rows[0].op == "cube");
  CHECK(rows[0].calls == 2);
  CHECK(rows[0].flops == 600);
  CHECK(profiler.table().find("cube") != std::string::npos);
}

}  // namespace
}  // namespace headlight::testing
