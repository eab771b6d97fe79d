#include <headlight/autograd/error.h>

namespace headlight::released_autograd_error {
template <class T>
using Type = T;
static_assert(sizeof(headlight::Error) > 0);
static_assert(std::derived_from<headlight::Error, std::runtime_error>);
static_assert(sizeof(headlight::InputError) > 0);
static_assert(std::derived_from<headlight::InputError, headlight::Error>);
static_assert(sizeof(headlight::NonFiniteError) > 0);
static_assert(std::derived_from<headlight::NonFiniteError, headlight::Error>);
}  // namespace headlight::released_autograd_error
