#include <headlight/autograd/ops.h>
#include <headlight/autograd/shared_memory.h>
#include <headlight/autograd/tape.h>

#include <doctest/doctest.h>

namespace headlight {
namespace {

TEST_CASE("a borrowed tensor reads and writes its lender's memory, and keeps it alive") {
  auto values = std::make_shared<std::vector<float>>(std::vector<float>{1, 2, 3, 4, 5, 6});
  const std::weak_ptr<void> alive = values;
  float* const data = values->data();
  Tensor columns = borrow_memory({data, {3, 2}, {1, 3}, DType::f32, true, std::move(values)});
  CHECK(columns.to_vector() == std::vector<float>{1, 4, 2, 5, 3, 6});
  select(columns, 0, 1).fill(0);
  CHECK((data[1] == 0 && data[4] == 0 && data[2] == 3));
  CHECK_THROWS_AS(borrow_memory({data, {2}, {1}}).fill(0), InputError);
  CHECK_THROWS_AS(borrow_memory({data + 1, {2}, {-1}}), InputError);
  CHECK_FALSE(alive.expired());
  columns = {};
  CHECK(alive.expired());
}

TEST_CASE("a write to lent memory is noticed by the tape that recorded it, and a read is not") {
  for (const bool writes : {false, true}) {
    const Tensor x = ones({2, 3});
    const Tensor weight = ones({3, 2}).set_requires_grad();
    Tape tape;
    const Tensor loss = sum(weight * transpose(x));
    CHECK((is_tracked(loss) && !is_tracked(x)));
    static_cast<float*>(lend_memory(x).data)[4] += writes ? 1 : 0;
    if (writes) {
      CHECK_THROWS_WITH(tape.backward(loss), doctest::Contains("written to after it was recorded"));
    } else {
      CHECK_NOTHROW(tape.backward(loss));
    }
  }
}

TEST_CASE("a leaf's gradient is never kept in borrowed memory") {
  std::vector<float> lent = {1, 1};
  const Tensor weight = ones({2}).set_requires_grad();
  const auto total = [&](const Tensor& x) {
    Op op("total", {x});
    return op.record(sum(x), [&](Gradients& g) {
      g.add(0, borrow_memory({lent.data(), {2}, {1}, DType::f32, true}));
    });
  };
  for (int pass = 0; pass < 2; ++pass) {
    Tape tape;
    tape.backward(total(weight));
  }
  CHECK(weight.grad().to_vector() == std::vector<float>{2, 2});
  CHECK(lent == std::vector<float>{1, 1});
}

}  // namespace
}  // namespace headlight
