#pragma once

#include <headlight/autograd/tensor.h>

namespace headlight {

// A counter-based generator. A stream is named by its keys, as in Random(seed).fork(step).fork(row), so
// no state needs saving, and no draw depends on which thread or machine makes it.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0);
  Random fork(std::uint64_t key) const;  // an independent stream, whatever has been drawn from this one

  std::uint64_t bits();
  double uniform();          // [0, 1)
  Index below(Index bound);  // 0 ... bound - 1
  double normal();           // takes two draws; the others take one
  void skip(std::uint64_t draws) { drawn_ += draws; }

 private:
  std::uint64_t key_;
  std::uint64_t drawn_ = 0;
};

// Sets the stream that this thread's random tensors, new modules and dropout draw from. Outside any scope it
// is Random(0).
//
// For a part of a batch, first_row and rows say which. Dropout, and a random tensor whose first axis has that
// many rows, then get the values that they would get within the whole batch. Any other random tensor, such as
// noise on a weight, is the same in every part. If rows is 0, every first axis counts as the batch's.
class RandomScope {
 public:
  explicit RandomScope(std::uint64_t seed) : RandomScope(Random(seed)) {}
  explicit RandomScope(Random stream, Index first_row = 0, Index rows = 0);
  ~RandomScope();
  RandomScope(const RandomScope&) = delete;
  RandomScope& operator=(const RandomScope&) = delete;

 private:
  Random outer_stream_;
  Index outer_first_row_;
  Index outer_rows_;
};

Tensor randn(const Shape& shape, DType dtype = DType::f32);  // standard normal
Tensor rand(const Shape& shape, DType dtype = DType::f32);   // uniform in [0, 1)
Tensor randint(const Shape& shape, Index bound);             // i32, 0 ... bound - 1

}  // namespace headlight
