#pragma once

#include "support.h"

#include <headlight/data/detail/token_array.h>

namespace headlight::fuzz {

inline void read_token_file(const char* name, std::string_view input) {
  if (input.starts_with("\x89HDF")) return;  // that parser is libhdf5's
  const detail::TokenArray array = detail::open_token_file(as_file(name, input), {});
  expect(array.size >= 0 && array.size <= std::ssize(input), "the tokens fit in their file");
  std::vector<Token> all(array.size);
  array.read(0, all);
  std::vector<Token> tail(array.size / 2);
  array.read(array.size - array.size / 2, tail);
  expect(std::equal(tail.rbegin(), tail.rend(), all.rbegin()), "a part reads as it does within the whole");
}

}  // namespace headlight::fuzz
