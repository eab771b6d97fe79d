// Heads by number, as in "5.1".
#pragma once

#include <headlight/nn/transformer.h>

#include <compare>

namespace headlight {

struct Head {
  Index layer = 0;
  Index head = 0;
  auto operator<=>(const Head&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

std::string to_string(Head head);                       // "5.1"
std::string to_string(const std::vector<Head>& heads);  // "0.2, 1.0 and 1.3"

// The heads of each layer that has an attn.hook_pattern or an attn.hook_z, in order.
std::vector<Head> all_heads(const Transformer& model);

// Reads "0.2,1.0" or "[L0H2, L1H0]"; "1.*" is a whole layer. An unknown head throws an InputError that lists
// the valid ones.
std::vector<Head> parse_heads(const Transformer& model, std::string_view list);

}  // namespace headlight
