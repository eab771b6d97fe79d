#pragma once

#include "support/checks.h"

#include <doctest/doctest.h>

#include <fstream>
#include <string_view>

// The expression must throw an InputError whose message holds `part`.
#define CHECK_REFUSED(expression, part) \
  CHECK_THROWS_WITH_AS(static_cast<void>(expression), doctest::Contains(part), headlight::InputError)

namespace headlight::testing {

inline std::filesystem::path put(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

template <class T>
std::string raw(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace headlight::testing
