// What lies behind a Tensor handle.
#pragma once

#include <headlight/autograd/parameter_kind.h>
#include <headlight/autograd/tensor.h>

#include <atomic>

namespace headlight::detail {

struct Storage {
  explicit Storage(std::size_t bytes);
  explicit Storage(std::shared_ptr<void> lender);  // has no memory of its own
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  bool is_borrowed() const { return memory == nullptr; }

  void* const memory = nullptr;
  const std::size_t bytes = 0;
  std::uint64_t version = 0;  // counts writes, so that a tape notices them

  std::shared_ptr<void> lender;
  std::atomic<int> outside_users = 0;  // whose writes are not counted; see shared_memory.h
};

struct TensorState {
  std::shared_ptr<Storage> storage;
  char* data = nullptr;  // the first element
  Shape shape;
  Shape strides;
  DType dtype = DType::f32;
  bool read_only = false;
  ParameterKind kind = ParameterKind::by_rank;

  bool requires_grad = false;
  bool anchor = false;  // see gradient_anchor
  Tensor grad;

  std::uint64_t tape = 0;  // the tape that recorded this value, and its slot there
  std::size_t slot = 0;

  // The newest tape whose unrecorded gradient went into this value. That tape and those around it would miss
  // a part of this value's derivative, so they refuse to take it.
  std::uint64_t unrecorded_gradient = 0;
};

struct TensorAccess {
  static TensorState& state(const Tensor& x);  // throws if x is undefined
  static Tensor make(TensorState state);
  static bool is_sole_handle(const Tensor& x) { return x.state_.use_count() == 1; }
};

inline TensorState& state(const Tensor& x) { return TensorAccess::state(x); }

constexpr Index element_bytes(DType dtype) { return dtype == DType::f64 ? 8 : 4; }
inline bool is_float(const Tensor& x) { return x.defined() && x.dtype() != DType::i32; }

// New handles on x's memory, unknown to any tape. The offset is in elements.
Tensor alias(const Tensor& x);
Tensor alias(const Tensor& x, const Shape& shape, const Shape& strides, Index offset = 0);
Tensor read_only(const Tensor& x);

bool is_broadcast(const Tensor& x);  // some of its elements share memory

// Whether x is contiguous and can be overwritten without anyone else seeing it.
bool is_exclusive(const Tensor& x);

// To be called before a kernel writes to a tensor that others may hold.
void note_write(const Tensor& x);

// Gives every handle of x the memory and dtype of another tensor.
void replace_contents(const Tensor& x, const Tensor& contents);

}  // namespace headlight::detail
