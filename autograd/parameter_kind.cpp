#include <headlight/autograd/parameter_kind.h>

#include <headlight/autograd/detail/state.h>

namespace headlight {

ParameterKind parameter_kind(const Tensor& parameter) { return detail::state(parameter).kind; }
void set_parameter_kind(const Tensor& parameter, ParameterKind kind) { detail::state(parameter).kind = kind; }

}  // namespace headlight
