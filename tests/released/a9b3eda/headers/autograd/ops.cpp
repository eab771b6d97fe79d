#include <headlight/autograd/ops.h>

namespace headlight::released_autograd_ops {
template <class T>
using Type = T;
using headlight::DType;
using headlight::Error;
using headlight::Index;
Type<headlight::Tensor> use_25(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::operator+(a0, a1);
}
Type<headlight::Tensor> use_26(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::operator-(a0, a1);
}
Type<headlight::Tensor> use_27(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::operator*(a0, a1);
}
Type<headlight::Tensor> use_28(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::operator/(a0, a1);
}
Type<headlight::Tensor> use_29(Type<const headlight::Tensor&> a0, Type<double> a1) {
  return headlight::operator+(a0, std::move(a1));
}
Type<headlight::Tensor> use_30(Type<const headlight::Tensor&> a0, Type<double> a1) {
  return headlight::operator-(a0, std::move(a1));
}
Type<headlight::Tensor> use_31(Type<const headlight::Tensor&> a0, Type<double> a1) {
  return headlight::operator*(a0, std::move(a1));
}
Type<headlight::Tensor> use_32(Type<const headlight::Tensor&> a0, Type<double> a1) {
  return headlight::operator/(a0, std::move(a1));
}
Type<headlight::Tensor> use_33(Type<double> a0, Type<const headlight::Tensor&> a1) {
  return headlight::operator+(std::move(a0), a1);
}
Type<headlight::Tensor> use_34(Type<double> a0, Type<const headlight::Tensor&> a1) {
  return headlight::operator-(std::move(a0), a1);
}
Type<headlight::Tensor> use_35(Type<double> a0, Type<const headlight::Tensor&> a1) {
  return headlight::operator*(std::move(a0), a1);
}
Type<headlight::Tensor> use_36(Type<double> a0, Type<const headlight::Tensor&> a1) {
  return headlight::operator/(std::move(a0), a1);
}
Type<headlight::Tensor> use_37(Type<const headlight::Tensor&> a0) { return headlight::operator-(a0); }
Type<headlight::Tensor> use_38(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::maximum(a0, a1);
}
Type<headlight::Tensor> use_39(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::minimum(a0, a1);
}
Type<headlight::Tensor> use_40(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::operator<(a0, a1);
}
Type<headlight::Tensor> use_41(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::operator<=(a0, a1);
}
Type<headlight::Tensor> use_42(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::operator>(a0, a1);
}
Type<headlight::Tensor> use_43(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::operator>=(a0, a1);
}
Type<headlight::Tensor> use_44(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::equal(a0, a1);
}
Type<headlight::Tensor> use_45(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::not_equal(a0, a1);
}
Type<headlight::Tensor> use_46(Type<const headlight::Tensor&> a0, Type<double> a1) {
  return headlight::operator<(a0, std::move(a1));
}
Type<headlight::Tensor> use_47(Type<const headlight::Tensor&> a0, Type<double> a1) {
  return headlight::operator<=(a0, std::move(a1));
}
Type<headlight::Tensor> use_48(Type<const headlight::Tensor&> a0, Type<double> a1) {
  return headlight::operator>(a0, std::move(a1));
}
Type<headlight::Tensor> use_49(Type<const headlight::Tensor&> a0, Type<double> a1) {
  return headlight::operator>=(a0, std::move(a1));
}
Type<headlight::Tensor> use_50(Type<const headlight::Tensor&> a0, Type<double> a1) {
  return headlight::equal(a0, std::move(a1));
}
Type<headlight::Tensor> use_51(Type<const headlight::Tensor&> a0, Type<double> a1) {
  return headlight::not_equal(a0, std::move(a1));
}
Type<headlight::Tensor> use_52(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1,
                               Type<const headlight::Tensor&> a2) {
  return headlight::where(a0, a1, a2);
}
Type<headlight::Tensor> use_53(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1,
                               Type<double> a2) {
  return headlight::where(a0, a1, std::move(a2));
}
Type<headlight::Tensor> use_54(Type<const headlight::Tensor&> a0) { return headlight::exp(a0); }
Type<headlight::Tensor> use_55(Type<const headlight::Tensor&> a0) { return headlight::log(a0); }
Type<headlight::Tensor> use_56(Type<const headlight::Tensor&> a0) { return headlight::sqrt(a0); }
Type<headlight::Tensor> use_57(Type<const headlight::Tensor&> a0, Type<double> a1) {
  return headlight::pow(a0, std::move(a1));
}
Type<headlight::Tensor> use_58(Type<const headlight::Tensor&> a0) { return headlight::abs(a0); }
Type<headlight::Tensor> use_59(Type<const headlight::Tensor&> a0) { return headlight::sin(a0); }
Type<headlight::Tensor> use_60(Type<const headlight::Tensor&> a0) { return headlight::cos(a0); }
Type<headlight::Tensor> use_61(Type<const headlight::Tensor&> a0) { return headlight::tanh(a0); }
Type<headlight::Tensor> use_62(Type<const headlight::Tensor&> a0) { return headlight::sigmoid(a0); }
Type<headlight::Tensor> use_63(Type<const headlight::Tensor&> a0) { return headlight::relu(a0); }
Type<headlight::Tensor> use_64(Type<const headlight::Tensor&> a0) { return headlight::gelu(a0); }
Type<headlight::Tensor> use_65(Type<const headlight::Tensor&> a0) { return headlight::gelu_tanh(a0); }
Type<headlight::Tensor> use_66(Type<const headlight::Tensor&> a0) { return headlight::silu(a0); }
Type<headlight::Tensor> use_67(Type<const headlight::Tensor&> a0, Type<double> a1) {
  return headlight::dropout(a0, std::move(a1));
}
Type<headlight::Tensor> use_68(Type<const headlight::Tensor&> a0) { return headlight::sum(a0); }
Type<headlight::Tensor> use_69(Type<const headlight::Tensor&> a0, Type<int> a1) {
  return headlight::sum(a0, std::move(a1));
}
Type<headlight::Tensor> use_70(Type<const headlight::Tensor&> a0, Type<int> a1, Type<bool> a2) {
  return headlight::sum(a0, std::move(a1), std::move(a2));
}
Type<headlight::Tensor> use_71(Type<const headlight::Tensor&> a0, Type<std::initializer_list<int>> a1) {
  return headlight::sum(a0, std::move(a1));
}
Type<headlight::Tensor> use_72(Type<const headlight::Tensor&> a0, Type<std::initializer_list<int>> a1,
                               Type<bool> a2) {
  return headlight::sum(a0, std::move(a1), std::move(a2));
}
Type<headlight::Tensor> use_73(Type<const headlight::Tensor&> a0) { return headlight::mean(a0); }
Type<headlight::Tensor> use_74(Type<const headlight::Tensor&> a0, Type<int> a1) {
  return headlight::mean(a0, std::move(a1));
}
Type<headlight::Tensor> use_75(Type<const headlight::Tensor&> a0, Type<int> a1, Type<bool> a2) {
  return headlight::mean(a0, std::move(a1), std::move(a2));
}
Type<headlight::Tensor> use_76(Type<const headlight::Tensor&> a0, Type<std::initializer_list<int>> a1) {
  return headlight::mean(a0, std::move(a1));
}
Type<headlight::Tensor> use_77(Type<const headlight::Tensor&> a0, Type<std::initializer_list<int>> a1,
                               Type<bool> a2) {
  return headlight::mean(a0, std::move(a1), std::move(a2));
}
Type<headlight::Tensor> use_78(Type<const headlight::Tensor&> a0) { return headlight::max(a0); }
Type<headlight::Tensor> use_79(Type<const headlight::Tensor&> a0, Type<int> a1) {
  return headlight::max(a0, std::move(a1));
}
Type<headlight::Tensor> use_80(Type<const headlight::Tensor&> a0, Type<int> a1, Type<bool> a2) {
  return headlight::max(a0, std::move(a1), std::move(a2));
}
Type<headlight::Tensor> use_81(Type<const headlight::Tensor&> a0) { return headlight::min(a0); }
Type<headlight::Tensor> use_82(Type<const headlight::Tensor&> a0, Type<int> a1) {
  return headlight::min(a0, std::move(a1));
}
Type<headlight::Tensor> use_83(Type<const headlight::Tensor&> a0, Type<int> a1, Type<bool> a2) {
  return headlight::min(a0, std::move(a1), std::move(a2));
}
Type<headlight::Tensor> use_84(Type<const headlight::Tensor&> a0, Type<int> a1) {
  return headlight::argmax(a0, std::move(a1));
}
Type<headlight::Tensor> use_85(Type<const headlight::Tensor&> a0, Type<int> a1, Type<bool> a2) {
  return headlight::argmax(a0, std::move(a1), std::move(a2));
}
Type<headlight::Tensor> use_86(Type<const headlight::Tensor&> a0) { return headlight::softmax(a0); }
Type<headlight::Tensor> use_87(Type<const headlight::Tensor&> a0, Type<int> a1) {
  return headlight::softmax(a0, std::move(a1));
}
Type<headlight::Tensor> use_88(Type<const headlight::Tensor&> a0) { return headlight::log_softmax(a0); }
Type<headlight::Tensor> use_89(Type<const headlight::Tensor&> a0, Type<int> a1) {
  return headlight::log_softmax(a0, std::move(a1));
}
Type<headlight::Tensor> use_90(Type<const headlight::Tensor&> a0, Type<const headlight::Shape&> a1) {
  return headlight::reshape(a0, a1);
}
Type<headlight::Tensor> use_91(Type<const headlight::Tensor&> a0) { return headlight::transpose(a0); }
Type<headlight::Tensor> use_92(Type<const headlight::Tensor&> a0, Type<int> a1, Type<int> a2) {
  return headlight::transpose(a0, std::move(a1), std::move(a2));
}
Type<headlight::Tensor> use_93(Type<const headlight::Tensor&> a0, Type<const headlight::Shape&> a1) {
  return headlight::permute(a0, a1);
}
Type<headlight::Tensor> use_94(Type<const headlight::Tensor&> a0, Type<int> a1, Type<headlight::Index> a2,
                               Type<headlight::Index> a3) {
  return headlight::slice(a0, std::move(a1), std::move(a2), std::move(a3));
}
Type<headlight::Tensor> use_95(Type<const headlight::Tensor&> a0, Type<int> a1, Type<headlight::Index> a2) {
  return headlight::select(a0, std::move(a1), std::move(a2));
}
Type<headlight::Tensor> use_96(Type<const headlight::Tensor&> a0, Type<int> a1) {
  return headlight::unsqueeze(a0, std::move(a1));
}
Type<headlight::Tensor> use_97(Type<const headlight::Tensor&> a0, Type<const headlight::Shape&> a1) {
  return headlight::broadcast_to(a0, a1);
}
Type<headlight::Tensor> use_98(Type<const headlight::Tensor&> a0) { return headlight::detach(a0); }
using headlight::split;
Type<headlight::Tensor> use_99(Type<const headlight::Tensor&> a0) { return headlight::clone(a0); }
Type<headlight::Tensor> use_100(Type<const headlight::Tensor&> a0) { return headlight::contiguous(a0); }
Type<headlight::Tensor> use_101(Type<const headlight::Tensor&> a0, Type<headlight::DType> a1) {
  return headlight::cast(a0, std::move(a1));
}
Type<headlight::Tensor> use_102(Type<const std::vector<Tensor>&> a0, Type<int> a1) {
  return headlight::concat(a0, std::move(a1));
}
Type<headlight::Tensor> use_103(Type<const std::vector<Tensor>&> a0) { return headlight::stack(a0); }
Type<headlight::Tensor> use_104(Type<const std::vector<Tensor>&> a0, Type<int> a1) {
  return headlight::stack(a0, std::move(a1));
}
Type<headlight::Tensor> use_105(Type<const headlight::Tensor&> a0, Type<int> a1,
                                Type<const headlight::Tensor&> a2) {
  return headlight::gather(a0, std::move(a1), a2);
}
Type<headlight::Tensor> use_106(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::embedding(a0, a1);
}
Type<headlight::Tensor> use_107(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::matmul(a0, a1);
}
Type<headlight::Tensor> use_108(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::linear(a0, a1);
}
Type<headlight::Tensor> use_109(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1,
                                Type<const headlight::Tensor&> a2) {
  return headlight::linear(a0, a1, a2);
}
Type<headlight::Tensor> use_110(Type<const headlight::Tensor&> a0) { return headlight::layer_norm(a0); }
Type<headlight::Tensor> use_111(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1,
                                Type<const headlight::Tensor&> a2, Type<double> a3) {
  return headlight::layer_norm(a0, a1, a2, std::move(a3));
}
Type<headlight::Tensor> use_112(Type<const headlight::Tensor&> a0) { return headlight::rms_norm(a0); }
Type<headlight::Tensor> use_113(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1,
                                Type<double> a2) {
  return headlight::rms_norm(a0, a1, std::move(a2));
}
static_assert(sizeof(headlight::RotaryOptions) > 0);
Type<double&> use_114(headlight::RotaryOptions& self) { return self.base; }
Type<headlight::Index&> use_115(headlight::RotaryOptions& self) { return self.dims; }
Type<headlight::Index&> use_116(headlight::RotaryOptions& self) { return self.first_position; }
Type<headlight::RotaryOptions> use_117(Type<double> a0, Type<headlight::Index> a1,
                                       Type<headlight::Index> a2) {
  return {std::move(a0), std::move(a1), std::move(a2)};
}
Type<headlight::RotaryOptions> use_118(Type<double> a0, Type<headlight::Index> a1,
                                       Type<headlight::Index> a2) {
  return {.base = std::move(a0), .dims = std::move(a1), .first_position = std::move(a2)};
}
Type<headlight::Tensor> use_119(Type<const headlight::Tensor&> a0) { return headlight::rotary(a0); }
Type<headlight::Tensor> use_120(Type<const headlight::Tensor&> a0, Type<const headlight::RotaryOptions&> a1) {
  return headlight::rotary(a0, a1);
}
using headlight::ignored_target;
Type<headlight::Tensor> use_121(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::cross_entropy(a0, a1);
}
Type<headlight::Tensor> use_122(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::cross_entropy_per_target(a0, a1);
}
Type<headlight::Index> use_123(Type<const headlight::Tensor&> a0) { return headlight::count_targets(a0); }
Type<headlight::Tensor> use_124(Type<const headlight::Tensor&> a0, Type<const headlight::Tensor&> a1) {
  return headlight::mean_squared_error(a0, a1);
}
}  // namespace headlight::released_autograd_ops
