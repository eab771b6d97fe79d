#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>

#include "support/checks.h"
#include "support/runtime.h"

namespace headlight::testing {
namespace {

TEST_CASE("factories give the values that they name") {
  CHECK(arange(3).to_vector<std::int32_t>() == std::vector<std::int32_t>{0, 1, 2});
  CHECK(eye(2).to_vector() == std::vector<float>{1, 0, 0, 1});
  CHECK(full({2}, 0.1, DType::f64).to_vector<double>() == std::vector<double>{0.1, 0.1});
  CHECK(tensor({2, 3}, {1, 2, 3, 4, 5, 6}).at({1, 0}) == 4);
  CHECK(reinterpret_cast<std::uintptr_t>(zeros({3}).values().data()) % 64 == 0);
}

TEST_CASE("views share memory, and clones do not") {
  const Tensor x = zeros({2, 3});
  const Tensor copy = clone(x);
  select(transpose(x), 0, 2).fill(7);
  slice(reshape(x, {6}), 0, 0, 2).assign(tensor({2}, {1, 2}));
  CHECK(x.to_vector() == std::vector<float>{1, 2, 7, 0, 0, 7});
  CHECK(sum(copy).item() == 0);
  CHECK(contiguous(x).is(x));
  CHECK_FALSE(transpose(x).is_contiguous());
}

TEST_CASE("assign reads its source before it overwrites it") {
  Tensor x = tensor({2, 2}, {1, 2, 3, 4});
  x.assign(transpose(x));
  CHECK(x.to_vector() == std::vector<float>{1, 3, 2, 4});
}

TEST_CASE("misuse of a tensor throws") {
  Tensor x = zeros({2, 3});
  CHECK(refuses([&] { x.item(); }, {"[2, 3]"}));
  CHECK(refuses([&] { x.at({2, 0}); }));
  CHECK(refuses([&] { x.at({0}); }));
  CHECK(refuses([&] { x.size(2); }));
  CHECK(refuses([&] { x.values<double>(); }, {"f32", "f64"}));
  CHECK(refuses([&] { transpose(x).values(); }, {"contiguous"}));
  CHECK(refuses([&] { x.assign(zeros({2})); }));
  CHECK(refuses([&] { x.set_grad(zeros({2})); }));
  CHECK(refuses([&] { permute(x, {0, 0}); }));
  CHECK(refuses([&] { reshape(x, {-1, -1}); }));
  CHECK(refuses([&] { dropout(x, 1.5); }));
  CHECK(refuses([] { concat({}, 0); }));
  CHECK(refuses([] { Tensor().shape(); }));
  CHECK(refuses([] { zeros({2, -1}); }));
  CHECK(refuses([] { tensor({3}, {1, 2}); }));
  CHECK(refuses([] { unsqueeze(zeros({1, 1, 1, 1, 1, 1, 1, 1}), 0); }));
  CHECK(refuses<Error>([] { empty({Index{1} << 40, Index{1} << 40}); }));
  CHECK(refuses([] { set_simd_target("abacus"); }, {"abacus"}));
}

TEST_CASE("tensors print their values, abridged when there are many") {
  const std::string small = to_string(tensor({2, 2}, {1.5, -2, 3, 4}));
  for (const char* part : {"1.5", "-2", "[2, 2]", "f32"}) CHECK(small.find(part) != std::string::npos);
  const std::string large = to_string(zeros({1000, 1000}));
  CHECK(large.find("...") != std::string::npos);
  CHECK(large.size() < 2000);
}

TEST_CASE("a stream depends on its keys alone") {
  Random used(5);
  used.bits();
  CHECK(used.fork(1).bits() == Random(5).fork(1).bits());
  CHECK(Random(5).fork(1).bits() != Random(5).fork(2).bits());
  CHECK(Random(5).fork(1).fork(2).bits() != Random(5).fork(2).fork(1).bits());

  const RestoreRuntime restore;
  const auto second_draw = [](int thread_count, bool interrupted) {
    set_threads(thread_count);
    const RandomScope stream(3);
    const Tensor first = randn({100'000});
    if (interrupted) {
      const RandomScope inner(4);
      randn({5});
    }
    return stack({first, randn({100'000})});
  };
  CHECK(same_bits(second_draw(1, false), second_draw(3, true)));
}

TEST_CASE("random tensors have the right moments") {
  const RandomScope stream(0);
  const Shape many{200'000};
  const Tensor normal = randn(many);
  CHECK(std::fabs(mean(normal).item()) < 0.01);
  CHECK(std::fabs(mean(normal * randn(many)).item()) < 0.01);
  CHECK(mean(pow(normal, 2)).item() == doctest::Approx(1).epsilon(0.01));
  CHECK(mean(pow(normal, 4)).item() == doctest::Approx(3).epsilon(0.03));
  CHECK(mean(rand(many)).item() == doctest::Approx(0.5).epsilon(0.003));
  const Tensor dice = cast(randint(many, 6), DType::f32);
  CHECK(min(dice).item() == 0);
  CHECK(max(dice).item() == 5);
  CHECK(mean(dice).item() == doctest::Approx(2.5).epsilon(0.005));
}

TEST_CASE("dropout keeps the mean, and a part of a batch gets the masks of the whole") {
  const auto two_masks = [](Index first_row, Index rows) {
    const RandomScope stream(Random(8), first_row);
    const Tensor first = dropout(ones({rows, 20'001}), 0.2);
    return stack({first, dropout(ones({rows, 20'001}), 0.2)});
  };
  const Tensor whole = two_masks(0, 5);
  CHECK(max(whole).item() == 1.25);
  CHECK(mean(whole).item() == doctest::Approx(1).epsilon(0.003));
  CHECK_FALSE(same_bits(select(whole, 0, 0), select(whole, 0, 1)));
  CHECK_FALSE(same_bits(select(whole, 1, 0), select(whole, 1, 1)));
  CHECK(same_bits(two_masks(3, 2), slice(whole, 1, 3, 5)));
}

TEST_CASE("a part of a batch gets the random values of the whole") {
  // Rows of 700 start inside the generator's blocks of 1,024, and span them.
  const auto draws = [](Index first_row, Index rows, Index declared_rows) {
    const RandomScope part(Random(8), first_row, declared_rows);
    const Shape shape{rows, 7, 100};
    return stack({randn(shape), rand(shape), cast(randint(shape, 1000), DType::f32),
                  cast(randn(shape, DType::f64), DType::f32)});
  };
  const Tensor whole = draws(0, 5, 5);
  for (Index row = 0; row < 5; ++row) CHECK(same_bits(draws(row, 1, 1), slice(whole, 1, row, row + 1)));
  CHECK(same_bits(draws(2, 3, 3), slice(whole, 1, 2, 5)));
  CHECK(same_bits(draws(2, 3, 0), slice(whole, 1, 2, 5)));

  const RandomScope no_batch(Random(8));
  CHECK(same_bits(randn({5, 7, 100}), select(whole, 0, 0)));
}

TEST_CASE("noise without a row axis is the same in every part of a batch") {
  const auto noise = [](Index first_row, Index rows) {
    const RandomScope part(Random(8), first_row, rows);
    return randn({7, 3}) + rand({3}) + randn({});
  };
  CHECK(same_bits(noise(3, 2), noise(0, 5)));
}

}  // namespace
}  // namespace headlight::testing
