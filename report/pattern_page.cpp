// Gathers what web/pattern.js shows. The JSON's types are in web/types.js.
#include <headlight/report/pattern_page.h>

#include <headlight/data/text.h>
#include <headlight/report/detail/page.h>
#include <headlight/report/detail/samples.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace headlight {
namespace {

constexpr Index max_page_heads = 1024;
constexpr Index max_page_tokens = 1024;
constexpr Index max_page_weights = Index{1} << 24;
constexpr double weight_slack = 1e-4;  // for rounding, as in a sum of patterns
constexpr Index thumbnails_per_row = 6;

void check_page_shape(const Tensor& patterns) {
  if (!patterns.defined()) throw InputError("the patterns are an undefined tensor; pass [head, query, key]");
  const auto refuse = [&](std::string_view fault) {
    throw InputError(fmt::format("the patterns have shape {}, {}", to_string(patterns.shape()), fault));
  };
  if (patterns.rank() != 3) {
    refuse(fmt::format("but a page takes [head, query, key]; {}", patterns.rank() > 3
                                                                      ? "select one row of the batch"
                                                                      : "give one head an axis of size 1"));
  }
  if (patterns.size(1) != patterns.size(2)) {
    refuse("which is not square; pass self-attention, with a query and a key for each token");
  }
  if (patterns.count() == 0) refuse("which is empty; pass at least one head and one token");
  if (patterns.size(0) > max_page_heads || patterns.size(1) > max_page_tokens ||
      patterns.count() > max_page_weights) {
    refuse(
        fmt::format("but a page holds at most {} heads, {} tokens and {} weights in all; "
                    "select fewer heads or tokens",
                    max_page_heads, max_page_tokens, max_page_weights));
  }
}

std::vector<std::uint8_t> checked_levels(const Tensor& patterns) {
  if (patterns.dtype() != DType::f32 && patterns.dtype() != DType::f64) {
    throw InputError(fmt::format("the patterns are {}; pass attention weights as f32 or f64",
                                 to_string(patterns.dtype())));
  }
  const Index size = patterns.size(1);
  std::vector<std::uint8_t> levels;
  levels.reserve(patterns.count());
  for (const double weight : patterns.to_vector<double>()) {
    if (std::isnan(weight) || weight < -weight_slack || weight > 1 + weight_slack) {
      const Index at = std::ssize(levels);
      throw InputError(fmt::format(
          "the patterns hold {:g} at head {}, query {}, key {}, but attention is from 0 to 1; {}", weight,
          at / (size * size), at / size % size, at % size,
          std::isnan(weight) ? "replace NaN with 0 if it comes from a query whose keys are all masked"
                             : "if these are scores, take their softmax over the keys"));
    }
    levels.push_back(detail::level_of(static_cast<float>(weight)));
  }
  return levels;
}

bool looks_only_back(const std::vector<std::uint8_t>& levels, Index size) {
  for (Index at = 0; at < std::ssize(levels); ++at) {
    if (levels[at] > 0 && at % size > at / size % size) return false;
  }
  return true;
}

}  // namespace

void write_pattern_page(const std::filesystem::path& file, const Tensor& patterns,
                        const std::vector<std::string>& tokens, const PatternPageOptions& options) {
  using nlohmann::json;
  check_page_shape(patterns);
  const Index head_count = patterns.size(0);
  const Index size = patterns.size(1);
  if (std::ssize(tokens) != size) {
    throw InputError(
        fmt::format("the number of tokens is {}, but the patterns have {} positions; "
                    "pass a token for each, with any BOS and padding",
                    tokens.size(), size));
  }
  const auto& given_names = options.head_names;
  if (!given_names.empty() && std::ssize(given_names) != head_count) {
    throw InputError(
        fmt::format("the number of head names is {}, but that of the heads is {}; "
                    "pass a name for each, or none",
                    given_names.size(), head_count));
  }
  const auto levels = checked_levels(patterns);

  json sample{{"name", ""}};
  sample["frames"].push_back({{"step", 0}, {"levels", detail::to_base64(levels)}});
  for (const std::string& token : tokens) sample["tokens"].push_back(printable(token));
  json data{{"roles", json::array()}, {"step", 0}, {"causal", looks_only_back(levels, size)}};
  for (Index i = 0; i < head_count; ++i) {
    const Head place{i / thumbnails_per_row, i % thumbnails_per_row};  // the grid has a row for each layer
    sample["heads"].push_back(to_string(place));
    data["analysis"]["heads"].push_back({{"layer", place.layer}, {"head", place.head}, {"label", ""}});
    data["head_titles"].push_back(given_names.empty() ? std::to_string(i) : printable(given_names[i]));
  }
  data["samples"].push_back(std::move(sample));
  detail::write_page(file, detail::pattern_page, options.title.empty() ? "Attention patterns" : options.title,
                     {}, data.dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace headlight
