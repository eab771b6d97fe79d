// One offline page for attention patterns from anywhere, with no model or analysis behind them.
#pragma once

#include <headlight/autograd/tensor.h>

#include <filesystem>
#include <string>
#include <vector>

namespace headlight {

struct PatternPageOptions {
  std::string title;
  std::vector<std::string> head_names;  // empty: 0, 1, ...
};

// `patterns` is [head, query, key], f32 or f64, with a query and a key for each token and weights from 0
// to 1. Anything else is an InputError, as are over 1,024 heads, 1,024 tokens or 2^24 weights in all. The
// file appears whole or not at all.
void write_pattern_page(const std::filesystem::path& file, const Tensor& patterns,
                        const std::vector<std::string>& tokens, const PatternPageOptions& options = {});

}  // namespace headlight
