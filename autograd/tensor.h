#pragma once

#include <headlight/autograd/error.h>
#include <headlight/autograd/shape.h>

#include <concepts>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace headlight {

enum class DType { f32, f64, i32 };

template <class T>
concept Element = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, std::int32_t>;

template <Element T>
constexpr DType dtype_of = std::same_as<T, float>    ? DType::f32
                           : std::same_as<T, double> ? DType::f64
                                                     : DType::i32;

namespace detail {
struct TensorState;
struct TensorAccess;
}  // namespace detail

// A counted handle to an array. Copying a Tensor copies the handle; clone() in ops.h copies the values.
class Tensor {
 public:
  Tensor() = default;  // undefined: stands for "none"
  bool defined() const { return state_ != nullptr; }

  const Shape& shape() const;
  const Shape& strides() const;  // in elements
  DType dtype() const;
  int rank() const { return shape().rank(); }
  Index count() const { return shape().count(); }
  Index size(int axis) const;  // a negative axis counts from the end
  bool is_contiguous() const;

  double item() const;                  // the value of a tensor with one element
  double at(const Shape& index) const;  // x.at({row, column})

  template <Element T = float>
  std::vector<T> to_vector() const;  // converts, from any dtype and layout

  // The elements of a contiguous tensor of dtype T, valid while a handle to them lives.
  template <Element T = float>
  std::span<const T> values() const {
    return {static_cast<const T*>(readable(dtype_of<T>)), static_cast<std::size_t>(count())};
  }

  // Writes are not differentiable. If a tape holds this memory, its backward pass will throw, and
  // assigning a value that a live tape tracks gives a warning.
  template <Element T = float>
  std::span<T> mutable_values() {
    return {static_cast<T*>(writable(dtype_of<T>)), static_cast<std::size_t>(count())};
  }
  void assign(const Tensor& source);  // broadcasts; works through views
  void fill(double value);

  // A tensor that requires a gradient is a leaf: Tape::backward adds to its grad().
  bool requires_grad() const;
  Tensor& set_requires_grad(bool required = true);
  Tensor grad() const;  // undefined until a backward pass reaches it
  void set_grad(const Tensor& gradient);
  void clear_grad();

  bool is(const Tensor& other) const {
    return state_ == other.state_;
  }  // the same handle, as tied weights are

 private:
  friend struct detail::TensorAccess;
  const void* readable(DType expected) const;
  void* writable(DType expected);

  std::shared_ptr<detail::TensorState> state_;
};

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

Tensor empty(const Shape& shape, DType dtype = DType::f32);  // uninitialised
Tensor full(const Shape& shape, double value, DType dtype = DType::f32);
Tensor zeros(const Shape& shape, DType dtype = DType::f32);
Tensor ones(const Shape& shape, DType dtype = DType::f32);
Tensor arange(Index count, DType dtype = DType::i32);  // 0, 1, ... count - 1
Tensor eye(Index size, DType dtype = DType::f32);

// tensor({2, 2}, {1, 2, 3, 4})
Tensor tensor(const Shape& shape, std::initializer_list<double> values, DType dtype = DType::f32);
template <Element T>
Tensor tensor(const Shape& shape, const std::vector<T>& values);

std::string to_string(DType dtype);
std::string to_string(const Tensor& x);  // large tensors are abridged
std::ostream& operator<<(std::ostream& out, const Tensor& x);

}  // namespace headlight
