#include <headlight/autograd/tensor.h>

namespace headlight::released_autograd_tensor {
template <class T>
using Type = T;
using headlight::Error;
using headlight::Index;
Type<headlight::DType> use_192() { return headlight::DType::f32; }
Type<headlight::DType> use_193() { return headlight::DType::f64; }
Type<headlight::DType> use_194() { return headlight::DType::i32; }
using headlight::dtype_of;
using headlight::Element;
static_assert(sizeof(headlight::Tensor) > 0);
struct Subclass195 : headlight::Tensor {
  using headlight::Tensor::mutable_values;
  using headlight::Tensor::to_vector;
  using headlight::Tensor::values;
};
Type<headlight::Tensor> use_196() { return headlight::Tensor(); }
Type<bool> use_197(const headlight::Tensor& self) { return self.defined(); }
Type<const headlight::Shape&> use_198(const headlight::Tensor& self) { return self.shape(); }
Type<const headlight::Shape&> use_199(const headlight::Tensor& self) { return self.strides(); }
Type<headlight::DType> use_200(const headlight::Tensor& self) { return self.dtype(); }
Type<int> use_201(const headlight::Tensor& self) { return self.rank(); }
Type<headlight::Index> use_202(const headlight::Tensor& self) { return self.count(); }
Type<headlight::Index> use_203(const headlight::Tensor& self, Type<int> a0) {
  return self.size(std::move(a0));
}
Type<bool> use_204(const headlight::Tensor& self) { return self.is_contiguous(); }
Type<double> use_205(const headlight::Tensor& self) { return self.item(); }
Type<double> use_206(const headlight::Tensor& self, Type<const headlight::Shape&> a0) { return self.at(a0); }
Type<void> use_207(headlight::Tensor& self, Type<const headlight::Tensor&> a0) { return self.assign(a0); }
Type<void> use_208(headlight::Tensor& self, Type<double> a0) { return self.fill(std::move(a0)); }
Type<bool> use_209(const headlight::Tensor& self) { return self.requires_grad(); }
Type<headlight::Tensor&> use_210(headlight::Tensor& self) { return self.set_requires_grad(); }
Type<headlight::Tensor&> use_211(headlight::Tensor& self, Type<bool> a0) {
  return self.set_requires_grad(std::move(a0));
}
Type<headlight::Tensor> use_212(const headlight::Tensor& self) { return self.grad(); }
Type<void> use_213(headlight::Tensor& self, Type<const headlight::Tensor&> a0) { return self.set_grad(a0); }
Type<void> use_214(headlight::Tensor& self) { return self.clear_grad(); }
Type<bool> use_215(const headlight::Tensor& self, Type<const headlight::Tensor&> a0) { return self.is(a0); }
static_assert(sizeof(headlight::NamedTensor) > 0);
Type<std::string&> use_216(headlight::NamedTensor& self) { return self.name; }
Type<headlight::Tensor&> use_217(headlight::NamedTensor& self) { return self.tensor; }
Type<headlight::NamedTensor> use_218(Type<std::string> a0, Type<headlight::Tensor> a1) {
  return {std::move(a0), std::move(a1)};
}
Type<headlight::NamedTensor> use_219(Type<std::string> a0, Type<headlight::Tensor> a1) {
  return {.name = std::move(a0), .tensor = std::move(a1)};
}
Type<headlight::Tensor> use_220(Type<const headlight::Shape&> a0) { return headlight::empty(a0); }
Type<headlight::Tensor> use_221(Type<const headlight::Shape&> a0, Type<headlight::DType> a1) {
  return headlight::empty(a0, std::move(a1));
}
Type<headlight::Tensor> use_222(Type<const headlight::Shape&> a0, Type<double> a1) {
  return headlight::full(a0, std::move(a1));
}
Type<headlight::Tensor> use_223(Type<const headlight::Shape&> a0, Type<double> a1,
                                Type<headlight::DType> a2) {
  return headlight::full(a0, std::move(a1), std::move(a2));
}
Type<headlight::Tensor> use_224(Type<const headlight::Shape&> a0) { return headlight::zeros(a0); }
Type<headlight::Tensor> use_225(Type<const headlight::Shape&> a0, Type<headlight::DType> a1) {
  return headlight::zeros(a0, std::move(a1));
}
Type<headlight::Tensor> use_226(Type<const headlight::Shape&> a0) { return headlight::ones(a0); }
Type<headlight::Tensor> use_227(Type<const headlight::Shape&> a0, Type<headlight::DType> a1) {
  return headlight::ones(a0, std::move(a1));
}
Type<headlight::Tensor> use_228(Type<headlight::Index> a0) { return headlight::arange(std::move(a0)); }
Type<headlight::Tensor> use_229(Type<headlight::Index> a0, Type<headlight::DType> a1) {
  return headlight::arange(std::move(a0), std::move(a1));
}
Type<headlight::Tensor> use_230(Type<headlight::Index> a0) { return headlight::eye(std::move(a0)); }
Type<headlight::Tensor> use_231(Type<headlight::Index> a0, Type<headlight::DType> a1) {
  return headlight::eye(std::move(a0), std::move(a1));
}
Type<headlight::Tensor> use_232(Type<const headlight::Shape&> a0, Type<std::initializer_list<double>> a1) {
  return headlight::tensor(a0, std::move(a1));
}
Type<headlight::Tensor> use_233(Type<const headlight::Shape&> a0, Type<std::initializer_list<double>> a1,
                                Type<headlight::DType> a2) {
  return headlight::tensor(a0, std::move(a1), std::move(a2));
}
using headlight::tensor;
Type<std::string> use_234(Type<headlight::DType> a0) { return headlight::to_string(std::move(a0)); }
Type<std::string> use_235(Type<const headlight::Tensor&> a0) { return headlight::to_string(a0); }
Type<std::ostream&> use_236(Type<std::ostream&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::operator<<(a0, a1);
}
}  // namespace headlight::released_autograd_tensor
