#include <headlight/data/text.h>
#include <headlight/data/typed_text.h>
#include <headlight/inspect/detail/sites.h>
#include <headlight/inspect/head.h>

#include <fmt/format.h>

#include <algorithm>

namespace headlight {
namespace {

// "0.1" for L0H1 or L0.H1. Lists that were joined leave brackets and quotes at an item's ends.
std::string numbered_name(std::string_view item) {
  std::string name = fold_case(item);
  name.erase(0, name.find_first_not_of("['\""));
  name.erase(name.find_last_not_of("]'\"") + 1);
  const std::size_t h = name.find('h');
  if (!name.starts_with('l') || h == std::string::npos) return name;
  return name.substr(1, h - (name[h - 1] == '.' ? 2 : 1)) + "." + name.substr(h + 1);
}

}  // namespace

std::string to_string(Head head) { return fmt::format("{}.{}", head.layer, head.head); }

std::string to_string(const std::vector<Head>& heads) {
  std::string text;
  for (std::size_t i = 0; i < heads.size(); ++i) {
    if (i > 0) text += i + 1 == heads.size() ? " and " : ", ";
    text += to_string(heads[i]);
  }
  return text;
}

std::vector<Head> all_heads(const ModelView& model) {
  std::vector<Head> heads;
  for (Index layer = 0; layer < std::ssize(model.sites()); ++layer) {
    for (Index head = 0; head < model.sites()[layer].heads; ++head) heads.push_back({layer, head});
  }
  return heads;
}

std::vector<Head> parse_heads(const ModelView& model, std::string_view list) {
  const std::vector<Head> known = all_heads(model);
  std::vector<Head> heads;
  for (const std::string& item : list_items(list)) {
    const std::string name = numbered_name(item);
    bool found = false;
    for (const Head head : known) {
      if (name != to_string(head) && name != fmt::format("{}.*", head.layer)) continue;
      found = true;
      if (std::find(heads.begin(), heads.end(), head) == heads.end()) heads.push_back(head);
    }
    if (!found) detail::throw_unknown_head(model, excerpt(item));
  }
  return heads;
}

}  // namespace headlight
