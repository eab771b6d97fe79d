#include <headlight/autograd/pool.h>

namespace headlight::released_autograd_pool {
template <class T>
using Type = T;
}
