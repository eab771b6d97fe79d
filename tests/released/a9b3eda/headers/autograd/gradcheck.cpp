#include <headlight/autograd/gradcheck.h>

namespace headlight::released_autograd_gradcheck {
template <class T>
using Type = T;
using headlight::DType;
using headlight::Error;
using headlight::Index;
static_assert(sizeof(headlight::GradcheckOptions) > 0);
Type<double&> use_11(headlight::GradcheckOptions& self) { return self.step; }
Type<double&> use_12(headlight::GradcheckOptions& self) { return self.tolerance; }
Type<headlight::Index&> use_13(headlight::GradcheckOptions& self) { return self.max_elements; }
Type<std::uint64_t&> use_14(headlight::GradcheckOptions& self) { return self.seed; }
Type<headlight::GradcheckOptions> use_15(Type<double> a0, Type<double> a1, Type<headlight::Index> a2,
                                         Type<std::uint64_t> a3) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3)};
}
Type<headlight::GradcheckOptions> use_16(Type<double> a0, Type<double> a1, Type<headlight::Index> a2,
                                         Type<std::uint64_t> a3) {
  return {.step = std::move(a0),
          .tolerance = std::move(a1),
          .max_elements = std::move(a2),
          .seed = std::move(a3)};
}
static_assert(sizeof(headlight::GradcheckResult) > 0);
Type<bool&> use_17(headlight::GradcheckResult& self) { return self.passed; }
Type<double&> use_18(headlight::GradcheckResult& self) { return self.worst_error; }
Type<std::size_t&> use_19(headlight::GradcheckResult& self) { return self.worst_input; }
Type<std::string&> use_20(headlight::GradcheckResult& self) { return self.message; }
Type<headlight::GradcheckResult> use_21(Type<bool> a0, Type<double> a1, Type<std::size_t> a2,
                                        Type<std::string> a3) {
  return {std::move(a0), std::move(a1), std::move(a2), std::move(a3)};
}
Type<headlight::GradcheckResult> use_22(Type<bool> a0, Type<double> a1, Type<std::size_t> a2,
                                        Type<std::string> a3) {
  return {.passed = std::move(a0),
          .worst_error = std::move(a1),
          .worst_input = std::move(a2),
          .message = std::move(a3)};
}
Type<headlight::GradcheckResult> use_23(Type<const std::function<Tensor(const std::vector<Tensor>&)>&> a0,
                                        Type<const std::vector<Tensor>&> a1) {
  return headlight::gradcheck(a0, a1);
}
Type<headlight::GradcheckResult> use_24(Type<const std::function<Tensor(const std::vector<Tensor>&)>&> a0,
                                        Type<const std::vector<Tensor>&> a1,
                                        Type<const headlight::GradcheckOptions&> a2) {
  return headlight::gradcheck(a0, a1, a2);
}
}  // namespace headlight::released_autograd_gradcheck
