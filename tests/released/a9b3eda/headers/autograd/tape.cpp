#include <headlight/autograd/tape.h>

namespace headlight::released_autograd_tape {
template <class T>
using Type = T;
using headlight::DType;
using headlight::Error;
using headlight::Index;
static_assert(sizeof(headlight::Tape) > 0);
Type<headlight::Tape> use_176() { return headlight::Tape(); }
Type<void> use_177(headlight::Tape& self, Type<const headlight::Tensor&> a0) { return self.backward(a0); }
Type<void> use_178(headlight::Tape& self, Type<const headlight::Tensor&> a0,
                   Type<const headlight::Tensor&> a1) {
  return self.backward(a0, a1);
}
Type<std::vector<Tensor>> use_179(const headlight::Tape& self) { return self.leaves(); }
static_assert(sizeof(headlight::NoTape) > 0);
Type<headlight::NoTape> use_180() { return headlight::NoTape(); }
static_assert(sizeof(headlight::Gradients) > 0);
Type<const headlight::Tensor&> use_181(const headlight::Gradients& self) { return self.output(); }
Type<const headlight::Tensor&> use_182(const headlight::Gradients& self, Type<int> a0) {
  return self.output(std::move(a0));
}
Type<bool> use_183(const headlight::Gradients& self, Type<int> a0) { return self.wants(std::move(a0)); }
Type<void> use_184(headlight::Gradients& self, Type<int> a0, Type<const headlight::Tensor&> a1) {
  return self.add(std::move(a0), a1);
}
static_assert(sizeof(headlight::Op) > 0);
struct Subclass185 : headlight::Op {
  using headlight::Op::record;
};
Type<headlight::Op> use_186(Type<const char*> a0, Type<std::initializer_list<Tensor>> a1) {
  return headlight::Op(std::move(a0), std::move(a1));
}
Type<headlight::Op> use_187(Type<const char*> a0, Type<std::span<const Tensor>> a1) {
  return headlight::Op(std::move(a0), std::move(a1));
}
Type<void> use_188(const headlight::Op& self, Type<bool> a0, Type<const char*> a1) {
  return self.expect(std::move(a0), std::move(a1));
}
Type<void> use_189(const headlight::Op& self, Type<const std::string&> a0) { return self.fail(a0); }
Type<bool> use_190(const headlight::Op& self) { return self.needs_gradient(); }
Type<void> use_191(headlight::Op& self, Type<double> a0, Type<double> a1) {
  return self.count_flops(std::move(a0), std::move(a1));
}
}  // namespace headlight::released_autograd_tape
