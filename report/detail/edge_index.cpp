#include <headlight/report/detail/edge_index.h>

#include <headlight/autograd/error.h>
#include <headlight/data/text.h>

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace headlight::detail {
namespace {

template <class Key>
std::size_t place_of(const std::map<Key, std::size_t>& places, const Key& key, const CircuitEdge& edge) {
  const auto found = places.find(key);
  if (found != places.end()) return found->second;
  throw InputError(
      fmt::format("the circuit's graph has no edge from {} to {}", excerpt(edge.from), excerpt(edge.to)));
}

}  // namespace

EdgeIndex::EdgeIndex(const EdgeCircuit& circuit) : circuit_(&circuit) {
  for (std::size_t i = 0; i < circuit.nodes.size(); ++i) {
    sources_[circuit.nodes[i].name] = i;
    for (const std::string& input : circuit.nodes[i].inputs) destinations_[input] = i;
  }
  for (std::size_t i = 0; i < circuit.ranked.size(); ++i)
    ranks_[{circuit.ranked[i].from, circuit.ranked[i].to}] = i;
}

std::size_t EdgeIndex::source(const CircuitEdge& edge) const { return place_of(sources_, edge.from, edge); }

std::size_t EdgeIndex::destination(const CircuitEdge& edge) const {
  return place_of(destinations_, edge.to, edge);
}

std::size_t EdgeIndex::rank(const CircuitEdge& edge) const {
  return place_of(ranks_, {edge.from, edge.to}, edge);
}

std::vector<std::size_t> EdgeIndex::followed() const {
  constexpr std::size_t most = 5;
  std::vector<std::size_t> ranks;
  std::set<char> inputs;  // q, k and v
  for (const CircuitEdge& edge : circuit_->edges) {
    const bool joins_heads = circuit_->nodes[source(edge)].head && circuit_->nodes[destination(edge)].head;
    if (joins_heads && inputs.insert(edge.to.back()).second) ranks.push_back(rank(edge));
  }
  for (const CircuitEdge& edge : circuit_->edges) {
    if (ranks.size() < most && std::ranges::count(ranks, rank(edge)) == 0) ranks.push_back(rank(edge));
  }
  return ranks;
}

}  // namespace headlight::detail
