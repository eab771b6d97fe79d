// Heads by number, as in "5.1".
#pragma once

#include <headlight/inspect/view.h>
#include <headlight/nn/transformer.h>

#include <compare>

namespace headlight {

struct Head {
  Index layer = 0;  // among the view's attention sites
  Index head = 0;
  auto operator<=>(const Head&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

std::string to_string(Head head);                       // "5.1"
std::string to_string(const std::vector<Head>& heads);  // "0.2, 1.0 and 1.3"

std::vector<Head> all_heads(const ModelView& model);

// Reads "0.2,1.0" or "[L0H2, L1H0]"; "1.*" is a whole layer. An unknown head throws an InputError that lists
// the valid ones.
std::vector<Head> parse_heads(const ModelView& model, std::string_view list);

}  // namespace headlight
