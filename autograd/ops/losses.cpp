#include <headlight/autograd/detail/checks.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/kernels/copy.h>
#include <headlight/autograd/kernels/softmax.h>
#include <headlight/autograd/ops.h>

#include <algorithm>

namespace headlight {

Tensor cross_entropy_per_target(const Tensor& logits, const Tensor& targets) {
  Op op("cross_entropy", {logits, targets});
  detail::expect_float(op, logits);
  op.expect(logits.rank() >= 1 && logits.shape().without(-1) == targets.shape(),
            "logits [..., classes] and targets [...]");
  const Tensor rows = contiguous(logits);
  const Tensor classes = contiguous(targets);
  detail::expect_indices(op, classes, ignored_target, logits.size(-1), "the target");

  const Tensor statistics = empty(logits.shape().with(-1, 2), logits.dtype());
  const Tensor losses = empty(targets.shape(), logits.dtype());
  kernels::cross_entropy({rows, classes, statistics}, losses);

  return op.record(losses, [=](Gradients& g) {
    const Tensor d_logits = detail::empty_like(rows);
    kernels::cross_entropy_backward({rows, classes, statistics}, contiguous(g.output()), d_logits);
    g.add(0, d_logits);
  });
}

Index count_targets(const Tensor& targets) {
  const Op op("count_targets", {targets});
  op.expect(targets.dtype() == DType::i32, "i32 targets");
  return kernels::count_not_negative(contiguous(targets));
}

Tensor cross_entropy(const Tensor& logits, const Tensor& targets) {
  const Tensor total = sum(cross_entropy_per_target(logits, targets));
  return total / static_cast<double>(std::max<Index>(count_targets(targets), 1));
}

Tensor mean_squared_error(const Tensor& prediction, const Tensor& target) {
  Op op("mean_squared_error", {prediction, target});
  op.expect(detail::is_float(prediction) && prediction.dtype() == target.dtype() &&
                prediction.shape() == target.shape(),
            "two f32 or two f64 tensors of one shape");
  const Tensor error = prediction - target;
  return op.record(mean(error * error), [error](Gradients& g) {
    const Tensor slope = error * (g.output() * (2 / static_cast<double>(error.count())));
    g.add(0, slope);
    if (g.wants(1)) g.add(1, -slope);
  });
}

}  // namespace headlight
