#include <headlight/models/detail/stored_layout.h>

#include <headlight/autograd/error.h>
#include <headlight/data/text.h>

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace headlight::detail {
namespace {

constexpr const char* untrained_dataset = "examples_untrained";

// In the order of the enumerators.
constexpr std::array<std::string_view, 5> split_names = {"words", "list", "characters", "tokenizer", "ids"};

constexpr std::array<std::pair<const char*, ExampleLayout::Split ExampleLayout::*>, 2> split_attributes = {
    {{"examples_input", &ExampleLayout::input}, {"examples_answer", &ExampleLayout::answer}}};

constexpr std::array<std::pair<const char*, std::optional<Token> ExampleLayout::*>, 3> marker_attributes = {
    {{"examples_bos", &ExampleLayout::bos},
     {"examples_separator", &ExampleLayout::separator},
     {"examples_end", &ExampleLayout::end}}};

constexpr std::array<std::pair<const char*, Index ExampleLayout::*>, 2> prompt_attributes = {
    {{"examples_shortest_prompt", &ExampleLayout::shortest_prompt},
     {"examples_longest_prompt", &ExampleLayout::longest_prompt}}};

constexpr const char* length_attribute = "examples_answer_length";

}  // namespace

void write_layout(Hdf5Writer& out, const ExampleLayout& layout) {
  for (const auto& [name, split] : split_attributes)
    out.set_attribute(name, split_names.at(static_cast<std::size_t>(layout.*split)));
  for (const auto& [name, marker] : marker_attributes) {
    if (const std::optional<Token> token = layout.*marker) out.set_attribute(name, *token);
  }
  for (const auto& [name, length] : prompt_attributes) out.set_attribute(name, layout.*length);
  out.set_attribute(length_attribute, layout.answer_length);
  if (!layout.untrained.empty())
    out.write(untrained_dataset, tensor({std::ssize(layout.untrained)}, layout.untrained));
}

std::shared_ptr<const ExampleLayout> read_layout(const Hdf5Reader& in, const std::string& source,
                                                 Index vocabulary) {
  if (!in.has_attribute(length_attribute)) return nullptr;
  const auto checked = [&](std::int64_t id) {
    if (id < 0 || id >= vocabulary)
      throw InputError(fmt::format("{} names the token {}, which is outside its vocabulary", source, id));
    return static_cast<Token>(id);
  };
  ExampleLayout layout{.answer_length = std::max<Index>(in.integer_attribute(length_attribute), 0)};
  for (const auto& [name, split] : split_attributes) {
    const std::string stored = in.string_attribute(name);
    const auto* const found = std::ranges::find(split_names, stored);
    if (found == split_names.end()) {
      throw InputError(
          fmt::format("{} splits its examples by {}, which this release does not know; upgrade Headlight",
                      source, excerpt(stored)));
    }
    layout.*split = static_cast<ExampleLayout::Split>(found - split_names.begin());
  }
  for (const auto& [name, marker] : marker_attributes) {
    if (in.has_attribute(name)) layout.*marker = checked(in.integer_attribute(name));
  }
  for (const auto& [name, length] : prompt_attributes) {
    if (in.has_attribute(name)) layout.*length = std::max<Index>(in.integer_attribute(name), 0);
  }
  if (in.contains(untrained_dataset)) {
    for (const Token id : in.read(untrained_dataset).to_vector<Token>())
      layout.untrained.push_back(checked(id));
    std::ranges::sort(layout.untrained);
  }
  return std::make_shared<const ExampleLayout>(std::move(layout));
}

}  // namespace headlight::detail
