#include <headlight/autograd/detail/stream.h>
#include <headlight/autograd/kernels/random.h>

#include <cmath>
#include <numbers>
#include <utility>

namespace headlight {
namespace {

constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

// SplitMix64's finaliser (Steele, Lea and Flood 2014).
std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

thread_local Random current_stream;
thread_local Index current_first_row = 0;
thread_local Index current_rows = 0;

// How many elements of the whole batch's tensor come before those of this part's.
Index elements_before(const Shape& shape) {
  const bool has_row_axis = shape.rank() > 0 && (current_rows == 0 || shape[0] == current_rows);
  return has_row_axis ? current_first_row * shape.without(0).count() : 0;
}

Tensor random_floats(const Shape& shape, DType dtype, kernels::Distribution distribution) {
  if (dtype == DType::i32) throw InputError("rand and randn make f32 or f64 tensors; use randint for i32");
  Tensor result = empty(shape, dtype);
  kernels::fill_random(result, distribution, detail::next_stream(), elements_before(shape));
  return result;
}

}  // namespace

Random::Random(std::uint64_t seed) : key_(scramble(seed + golden_ratio)) {}

Random Random::fork(std::uint64_t key) const { return Random(key_ ^ scramble(~key * golden_ratio)); }

std::uint64_t Random::bits() { return scramble(key_ + ++drawn_ * golden_ratio); }

double Random::uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

Index Random::below(Index bound) {
  if (bound <= 0) throw InputError("a random integer needs a bound above 0, got " + std::to_string(bound));
  return static_cast<Index>(static_cast<__uint128_t>(bits()) * static_cast<std::uint64_t>(bound) >> 64);
}

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

RandomScope::RandomScope(Random stream, Index first_row, Index rows)
    : outer_stream_(std::exchange(current_stream, stream)),
      outer_first_row_(std::exchange(current_first_row, first_row)),
      outer_rows_(std::exchange(current_rows, rows)) {}

RandomScope::~RandomScope() {
  current_stream = outer_stream_;
  current_first_row = outer_first_row_;
  current_rows = outer_rows_;
}

Random detail::next_stream() { return Random(current_stream.bits()); }
Index detail::first_random_row() { return current_first_row; }

Tensor randn(const Shape& shape, DType dtype) {
  return random_floats(shape, dtype, kernels::Distribution::normal);
}
Tensor rand(const Shape& shape, DType dtype) {
  return random_floats(shape, dtype, kernels::Distribution::uniform);
}

Tensor randint(const Shape& shape, Index bound) {
  if (bound > Index{1} << 31)
    throw InputError("randint: the bound " + std::to_string(bound) + " does not fit in i32");
  Tensor result = empty(shape, DType::i32);
  Random stream = detail::next_stream();
  stream.skip(elements_before(shape));
  for (std::int32_t& value : result.mutable_values<std::int32_t>())
    value = static_cast<std::int32_t>(stream.below(bound));
  return result;
}

}  // namespace headlight
