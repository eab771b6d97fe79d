#pragma once

#include <headlight/autograd/tensor.h>

namespace headlight::detail {

// Copies each value into the target of the same name. Unless names, shapes and dtypes all match it throws and
// changes nothing. `kind` names a target in the message.
void load_named(const std::vector<NamedTensor>& targets, const std::vector<NamedTensor>& values,
                const char* kind);

}  // namespace headlight::detail
