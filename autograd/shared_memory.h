// Tensors whose memory another library sees too, such as NumPy. No kernel reuses such memory. That library's
// writes cannot be counted, so a tape keeps a checksum instead, and its backward pass throws after one.
#pragma once

#include <headlight/autograd/tensor.h>

namespace headlight {

struct SharedMemory {
  void* data = nullptr;  // the first element
  Shape shape;
  Shape strides;  // in elements
  DType dtype = DType::f32;
  bool writable = false;
  std::shared_ptr<void> owner;  // keeps the memory alive, and may be released on any thread
};

// A negative stride, or data that is not aligned to its elements, is an InputError.
Tensor borrow_memory(SharedMemory memory);

// It is writable unless x is read-only or broadcast. Only this thread's tapes notice a write to what they
// recorded before the call.
SharedMemory lend_memory(const Tensor& x);

// For a copy that might be taken for a view, so that a write to it is refused and not lost.
Tensor forbid_writes(Tensor x);

bool is_read_only(const Tensor& x);
bool is_unshared(const Tensor& x);  // no other handle, view or library sees its memory

// Whether this thread's tape is recording, and a gradient can flow into x. What another library computes from
// such a tensor has none.
bool is_tracked(const Tensor& x);

}  // namespace headlight
