#include <headlight/autograd/detail/state.h>
#include <headlight/autograd/pool.h>

namespace headlight::detail {

Storage::Storage(std::size_t bytes) : memory(pool_allocate(bytes)), bytes(bytes) {}
Storage::Storage(std::shared_ptr<void> lender) : lender(std::move(lender)), outside_users(1) {}

Storage::~Storage() {
  if (!is_borrowed()) pool_free(memory, bytes);
}

TensorState& TensorAccess::state(const Tensor& x) {
  if (!x.defined()) {
    throw InputError(
        "this tensor is undefined: it was never given a value, or is a gradient that no backward pass "
        "reached");
  }
  return *x.state_;
}

Tensor TensorAccess::make(TensorState state) {
  Tensor x;
  x.state_ = std::allocate_shared<TensorState>(PoolAllocator<TensorState>(), std::move(state));
  return x;
}

Tensor alias(const Tensor& x) { return alias(x, x.shape(), x.strides()); }

Tensor alias(const Tensor& x, const Shape& shape, const Shape& strides, Index offset) {
  const TensorState& base = state(x);
  return TensorAccess::make({.storage = base.storage,
                             .data = base.data + offset * element_bytes(base.dtype),
                             .shape = shape,
                             .strides = strides,
                             .dtype = base.dtype,
                             .read_only = base.read_only});
}

Tensor read_only(const Tensor& x) {
  Tensor view = alias(x);
  state(view).read_only = true;
  return view;
}

bool is_broadcast(const Tensor& x) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.strides()[axis] == 0 && x.shape()[axis] > 1) return x.count() > 0;
  }
  return false;
}

bool is_exclusive(const Tensor& x) {
  return TensorAccess::is_sole_handle(x) && state(x).storage.use_count() == 1 &&
         !state(x).storage->is_borrowed() && !state(x).read_only && x.is_contiguous();
}

void note_write(const Tensor& x) {
  if (state(x).read_only) {
    throw InputError(
        "this tensor is read-only, as an observer's is, or a copy that looks like a view: clone() it, or in "
        "a "
        "hook attach an editor instead");
  }
  ++state(x).storage->version;
}

void replace_contents(const Tensor& x, const Tensor& contents) {
  note_write(x);
  TensorState& target = state(x);
  const TensorState& source = state(contents);
  source.storage->version = target.storage->version;
  target.storage = source.storage;
  target.data = source.data;
  target.shape = source.shape;
  target.strides = source.strides;
  target.dtype = source.dtype;
  target.grad = {};
}

}  // namespace headlight::detail
