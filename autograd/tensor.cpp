#include <headlight/autograd/detail/layout.h>
#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/detail/state.h>
#include <headlight/autograd/host.h>
#include <headlight/autograd/kernels/copy.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/shared_memory.h>
#include <headlight/autograd/tape.h>

#include <fmt/format.h>

#include <limits>
#include <numeric>
#include <utility>

namespace headlight {

using detail::state;

namespace {

template <Element T>
kernels::View view_of(const T* values, const Shape& shape) {
  return {const_cast<T*>(values), dtype_of<T>, shape, detail::contiguous_strides(shape)};
}

template <Element T>
Tensor from_values(const Shape& shape, std::span<const T> values, DType dtype) {
  if (shape.count() != static_cast<Index>(values.size())) {
    throw InputError(fmt::format("tensor: the shape {} holds {} values, but {} were given", to_string(shape),
                                 shape.count(), values.size()));
  }
  Tensor result = empty(shape, dtype);
  kernels::copy(view_of(values.data(), shape), result);
  return result;
}

void prepare_write(const Tensor& x) {
  if (detail::is_broadcast(x))
    throw InputError("cannot write to a broadcast view, whose elements share memory: clone() it first");
  detail::note_write(x);
}

// Once for each thread, since a training loop would repeat it at every step.
void warn_if_gradient_is_cut(const Tensor& destination, const Tensor& source) {
  thread_local bool warned = false;
  if (!is_tracked(source)) return;
  // To write a value made from a gradient into a leaf, as in w.assign(w - lr * slope), is an optimizer's
  // step.
  const bool is_step = destination.requires_grad() &&
                       state(source).unrecorded_gradient >= detail::current_tape()->outermost_id;
  if (is_step || std::exchange(warned, true)) return;
  send_warning(
      "assign() is not differentiable, so no gradient will flow back to the value that it wrote; build the "
      "tensor with where(), concat(), stack() or scatter() instead, or assign detach(value) if that is "
      "meant");
}

}  // namespace

const Shape& Tensor::shape() const { return state(*this).shape; }
const Shape& Tensor::strides() const { return state(*this).strides; }
DType Tensor::dtype() const { return state(*this).dtype; }

Index Tensor::size(int axis) const {
  if (axis < -rank() || axis >= rank()) {
    throw InputError(fmt::format("size: there is no axis {} in the shape {}", axis, to_string(shape())));
  }
  return shape()[axis];
}

bool Tensor::is_contiguous() const {
  const detail::TensorState& x = state(*this);
  Index step = 1;
  for (int axis = x.shape.rank() - 1; axis >= 0; --axis) {
    if (x.shape[axis] != 1 && x.strides[axis] != step) return count() == 0;
    step *= x.shape[axis];
  }
  return true;
}

double Tensor::item() const {
  if (count() != 1)
    throw InputError(fmt::format("item: expected one element, got the shape {}", to_string(shape())));
  return kernels::element(*this, 0);
}

double Tensor::at(const Shape& index) const {
  bool inside = index.rank() == rank();
  Index offset = 0;
  for (int axis = 0; inside && axis < rank(); ++axis) {
    const Index position = index[axis] < 0 ? index[axis] + shape()[axis] : index[axis];
    inside = position >= 0 && position < shape()[axis];
    if (inside) offset += position * strides()[axis];
  }
  if (!inside) {
    throw InputError(
        fmt::format("at: the index {} is outside the shape {}", to_string(index), to_string(shape())));
  }
  return kernels::element(*this, offset);
}

template <Element T>
std::vector<T> Tensor::to_vector() const {
  std::vector<T> result(count());
  kernels::copy(*this, view_of(result.data(), shape()));
  return result;
}

const void* Tensor::readable(DType expected) const {
  if (dtype() != expected) {
    throw InputError(fmt::format("values: asked for {} from a tensor of {}; cast() it, or use to_vector()",
                                 to_string(expected), to_string(dtype())));
  }
  if (!is_contiguous())
    throw InputError("values: this view is not contiguous; call contiguous() on it first");
  return state_->data;
}

void* Tensor::writable(DType expected) {
  readable(expected);
  detail::note_write(*this);
  return state_->data;
}

void Tensor::assign(const Tensor& source) {
  warn_if_gradient_is_cut(*this, source);
  const Op op("assign", {detail::alias(*this), detail::alias(source)});
  op.expect(source.dtype() == dtype() && detail::broadcasts_to(source.shape(), shape()),
            "a source with the destination's dtype that broadcasts to its shape");
  prepare_write(*this);
  const bool may_overlap = state(source).storage == state_->storage || state(source).storage->is_borrowed() ||
                           state_->storage->is_borrowed();
  kernels::copy(may_overlap ? clone(source) : source, *this);
}

void Tensor::fill(double value) {
  prepare_write(*this);
  kernels::fill(*this, value);
}

bool Tensor::requires_grad() const { return state(*this).requires_grad; }

Tensor& Tensor::set_requires_grad(bool required) {
  if (required && dtype() == DType::i32)
    throw InputError("an i32 tensor cannot have a gradient: cast() it to f32");
  if (required && state_->tape != 0) {
    throw InputError("this tensor is a recorded op's result and cannot be a leaf: detach() it first");
  }
  state(*this).requires_grad = required;
  if (required) state_->unrecorded_gradient = 0;  // a leaf has no past
  return *this;
}

Tensor Tensor::grad() const { return state(*this).grad; }

void Tensor::set_grad(const Tensor& gradient) {
  const Op op("set_grad", {detail::alias(*this), detail::alias(gradient)});
  op.expect(gradient.shape() == shape() && gradient.dtype() == dtype(),
            "a gradient of the same shape and dtype");
  state_->grad = clone(gradient);
}

void Tensor::clear_grad() { state(*this).grad = {}; }

Tensor empty(const Shape& shape, DType dtype) {
  for (const Index size : shape) {
    if (size < 0) throw InputError(fmt::format("the shape {} has a negative size", to_string(shape)));
  }
  const Index most = std::numeric_limits<Index>::max() / 8;
  const Index bytes = std::min(shape.count(), most) * detail::element_bytes(dtype);
  auto storage = std::allocate_shared<detail::Storage>(detail::PoolAllocator<detail::Storage>(), bytes);
  char* const data = static_cast<char*>(storage->memory);
  return detail::TensorAccess::make({.storage = std::move(storage),
                                     .data = data,
                                     .shape = shape,
                                     .strides = detail::contiguous_strides(shape),
                                     .dtype = dtype});
}

Tensor full(const Shape& shape, double value, DType dtype) {
  Tensor result = empty(shape, dtype);
  kernels::fill(result, value);
  return result;
}

Tensor zeros(const Shape& shape, DType dtype) { return full(shape, 0, dtype); }
Tensor ones(const Shape& shape, DType dtype) { return full(shape, 1, dtype); }

Tensor arange(Index count, DType dtype) {
  Tensor result = empty({count}, DType::i32);
  const auto values = result.mutable_values<std::int32_t>();
  std::iota(values.begin(), values.end(), 0);
  return cast(result, dtype);
}

Tensor eye(Index size, DType dtype) {
  Tensor result = zeros({size, size}, dtype);
  kernels::fill(detail::alias(result, {size}, {size + 1}), 1);
  return result;
}

Tensor tensor(const Shape& shape, std::initializer_list<double> values, DType dtype) {
  return from_values(shape, std::span(values.begin(), values.size()), dtype);
}

template <Element T>
Tensor tensor(const Shape& shape, const std::vector<T>& values) {
  return from_values(shape, std::span(values), dtype_of<T>);
}

template std::vector<float> Tensor::to_vector() const;
template std::vector<double> Tensor::to_vector() const;
template std::vector<std::int32_t> Tensor::to_vector() const;
template Tensor tensor(const Shape&, const std::vector<float>&);
template Tensor tensor(const Shape&, const std::vector<double>&);
template Tensor tensor(const Shape&, const std::vector<std::int32_t>&);

}  // namespace headlight
