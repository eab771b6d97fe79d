// A reader may refuse its input with an InputError. Anything else that it throws, and any broken promise
// about what it accepted, is a finding.
#pragma once

#include <headlight/autograd/error.h>
#include <headlight/data/text.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string_view>

namespace headlight::fuzz {

void read(std::string_view input);  // each target defines this

inline void expect(bool holds, std::string_view promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", printable(promise).c_str());
  std::abort();
}

// Writes a file into the working folder, which fuzz/run makes anew for each target.
inline std::filesystem::path as_file(const char* name, std::string_view bytes) {
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

// Splits one input into several, at zero bytes.
inline std::string_view take_part(std::string_view& input) {
  const std::string_view part = input.substr(0, input.find('\0'));
  input.remove_prefix(std::min(part.size() + 1, input.size()));
  return part;
}

}  // namespace headlight::fuzz
