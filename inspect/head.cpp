#include <headlight/data/text.h>
#include <headlight/inspect/detail/support.h>
#include <headlight/inspect/head.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {

std::string to_string(Head head) { return fmt::format("{}.{}", head.layer, head.head); }

std::string to_string(const std::vector<Head>& heads) {
  std::string text;
  for (std::size_t i = 0; i < heads.size(); ++i) {
    if (i > 0) text += i + 1 == heads.size() ? " and " : ", ";
    text += to_string(heads[i]);
  }
  return text;
}

std::vector<Head> all_heads(const Transformer& model) {
  std::vector<Head> heads;
  for (Index layer = 0; layer < model.config().layers; ++layer) {
    if (!model.has_hook(detail::attention_hook(layer, "pattern")) &&
        !model.has_hook(detail::attention_hook(layer, "z"))) {
      continue;
    }
    for (Index head = 0; head < model.config().heads; ++head) heads.push_back({layer, head});
  }
  return heads;
}

std::vector<Head> parse_heads(const Transformer& model, std::string_view list) {
  const std::vector<Head> known = all_heads(model);
  std::vector<Head> heads;
  for (std::size_t begin = 0; begin <= list.size();) {
    const std::size_t end = std::min(list.find(',', begin), list.size());
    std::string_view name = list.substr(begin, end - begin);
    while (name.starts_with(' ')) name.remove_prefix(1);
    while (name.ends_with(' ')) name.remove_suffix(1);

    bool found = false;
    for (const Head head : known) {
      if (name != to_string(head) && name != fmt::format("{}.*", head.layer)) continue;
      found = true;
      if (std::find(heads.begin(), heads.end(), head) == heads.end()) heads.push_back(head);
    }
    if (!found) detail::throw_unknown_head(model, excerpt(name));
    begin = end + 1;
  }
  return heads;
}

}  // namespace headlight
