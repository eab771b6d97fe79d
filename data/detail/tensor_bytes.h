// The memory of a contiguous tensor of any dtype, for copying to and from files.
#pragma once

#include <headlight/autograd/ops.h>

namespace headlight::detail {

inline std::span<const std::byte> bytes_of(const Tensor& x) {
  if (x.dtype() == DType::f32) return std::as_bytes(x.values<float>());
  if (x.dtype() == DType::f64) return std::as_bytes(x.values<double>());
  return std::as_bytes(x.values<std::int32_t>());
}

inline std::span<std::byte> mutable_bytes_of(Tensor& x) {
  if (x.dtype() == DType::f32) return std::as_writable_bytes(x.mutable_values<float>());
  if (x.dtype() == DType::f64) return std::as_writable_bytes(x.mutable_values<double>());
  return std::as_writable_bytes(x.mutable_values<std::int32_t>());
}

// `x` itself if it is contiguous, and otherwise a copy that no tape records.
inline Tensor packed(const Tensor& x) { return x.is_contiguous() ? x : clone(detach(x)); }

}  // namespace headlight::detail
