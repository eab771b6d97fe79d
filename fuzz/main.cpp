#include "support.h"

#include <algorithm>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace headlight;
  try {
    fuzz::read({reinterpret_cast<const char*>(data), size});
  } catch (const InputError& error) {
    std::string message = error.what();
    std::replace(message.begin(), message.end(), '\n', ' ');
    fuzz::expect(printable(message) == message, "a message is safe for a terminal: " + message);
  }
  return 0;
}
