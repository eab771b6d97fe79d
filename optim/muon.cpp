#include <headlight/autograd/kernels/parallel.h>
#include <headlight/autograd/kernels/products.h>
#include <headlight/autograd/kernels/update.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/parameter_kind.h>
#include <headlight/autograd/runtime.h>
#include <headlight/autograd/tape.h>
#include <headlight/optim/detail/settings.h>
#include <headlight/optim/muon.h>

#include <algorithm>
#include <cmath>

namespace headlight {
namespace {

std::vector<ParameterGroup> matrices_first(const std::vector<Tensor>& matrices, const MuonOptions& options,
                                           std::vector<ParameterGroup> rest) {
  for (const Tensor& matrix : matrices) {
    if (matrix.rank() != 2 && (matrix.rank() < 2 || parameter_kind(matrix) != ParameterKind::matrix))
      throw InputError("Muon: expected matrices, got the shape " + to_string(matrix.shape()) +
                       "; put it with the rest, or declare a stack of them as ParameterKind::matrix");
  }
  rest.insert(rest.begin(), {matrices, options.lr, options.weight_decay});
  return rest;
}

using kernels::Matrix;

Tensor product(const Matrix& a, const Matrix& b, DType dtype) {
  Tensor c = empty({a.rows, b.columns}, dtype);
  kernels::multiply({dtype, a, b, Matrix::of(c)});
  return c;
}

Tensor product(const Tensor& a, const Tensor& b) { return product(Matrix::of(a), Matrix::of(b), a.dtype()); }

// One iteration of Newton-Schulz multiplies x by a polynomial of its Gram matrix. This is Jordan's quintic,
// which drives every singular value to about 1.
class Iterations {
 public:
  Iterations(Index side, DType dtype) : linear_term_(eye(side, dtype) * 3.4445) {}

  // The product of `count` iterations' factors. Each is symmetric and commutes with the Gram matrix, so the
  // next Gram matrix follows from the last one without x.
  Tensor factor(Tensor gram, int count) const {
    Tensor last = one_factor(gram);
    Tensor all = last;
    for (int i = 1; i < count; ++i) {
      gram = product(product(last, gram), last);
      last = one_factor(gram);
      all = product(all, last);
    }
    return all;
  }

 private:
  Tensor one_factor(const Tensor& gram) const {
    return linear_term_ + gram * -4.7750 + product(gram, gram) * 2.0315;
  }

  Tensor linear_term_;
};

// An iteration that leaves x alone takes three square products in place of two of x's size. It also makes
// the Gram matrix's rounding errors twelve times as large, which f32 can bear four times and bf16 cannot.
int iterations_at_once(Index shorter_side, Index longer_side) {
  const bool in_bf16 = kernels::bf16_requested() && kernels::has_bf16_products();
  return 2 * longer_side > 3 * shorter_side && !in_bf16 ? 5 : 1;
}

// It works on the smaller of the two Gram matrices.
Tensor orthogonalize(const Tensor& direction, int count) {
  const kernels::View whole = direction;
  const DType dtype = direction.dtype();
  const bool tall = direction.size(0) > direction.size(1);
  const Index side = direction.size(tall ? 1 : 0);
  const int at_once = iterations_at_once(side, direction.size(tall ? 0 : 1));
  const Iterations iterations(side, dtype);
  Tensor x = direction * (1 / (std::sqrt(kernels::sum_of_squares({&whole, 1})) + 1e-7));
  for (int left = count; left > 0; left -= at_once) {
    const Matrix m = Matrix::of(x);
    const Tensor gram = tall ? product(m.transposed(), m, dtype) : product(m, m.transposed(), dtype);
    const Tensor factor = iterations.factor(gram, std::min(left, at_once));
    x = tall ? product(x, factor) : product(factor, x);
  }
  return x;
}

}  // namespace

Muon::Muon(const std::vector<Tensor>& matrices, const MuonOptions& options,
           const std::vector<ParameterGroup>& rest, const AdamOptions& rest_options)
    : AdamW(matrices_first(matrices, options, rest), rest_options), options_(options) {
  detail::expect_setting("momentum", options.momentum, 1);
  detail::expect_setting("iterations", options.iterations, 100);
  for (Slot& slot : slots()) {
    if (slot.group == 0) slot.buffers = {{"velocity", slot.buffers[0].tensor}};
  }
}

void Muon::update(std::span<Slot* const> slots, double lr_factor, double gradient_scale) {
  const auto rest =
      std::find_if(slots.begin(), slots.end(), [](const Slot* slot) { return slot->group > 0; });
  AdamW::update({rest, slots.end()}, lr_factor, gradient_scale);

  const Op op("muon", {});
  const Precision precision = kernels::bf16_requested() ? Precision::bf16 : Precision::f32;
  // A whole matrix to each thread, so that its iterations stay in one cache.
  kernels::parallel_for(rest - slots.begin(), [&](Index index) {
    const PrecisionScope as_the_caller(precision);
    Slot& slot = *slots[index];
    Tensor& velocity = slot.buffers[0].tensor;
    const Tensor gradient = slot.parameter.grad() * gradient_scale;
    velocity.assign(velocity * options_.momentum + gradient);
    const Shape stack{-1, gradient.size(-2), gradient.size(-1)};
    const Tensor momenta = reshape(gradient + velocity * options_.momentum, stack);
    const Tensor weights = reshape(slot.parameter, stack);

    const double lr = slot.lr * lr_factor;
    const double aspect = static_cast<double>(stack[1]) / static_cast<double>(stack[2]);
    for (Index i = 0; i < weights.size(0); ++i) {
      const Tensor direction = orthogonalize(select(momenta, 0, i), options_.iterations);
      Tensor matrix = select(weights, 0, i);
      matrix.assign(matrix * (1 - lr * slot.weight_decay) -
                    direction * (lr * std::sqrt(std::max(aspect, 1.0))));
    }
  });
}

}  // namespace headlight
