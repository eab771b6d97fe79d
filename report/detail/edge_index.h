// Finds a circuit's nodes and edges by name. A name that is not there is an InputError.
#pragma once

#include <headlight/inspect/edges.h>

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace headlight::detail {

class EdgeIndex {
 public:
  explicit EdgeIndex(const EdgeCircuit& circuit);  // which must outlive it

  std::size_t source(const CircuitEdge& edge) const;  // in EdgeCircuit::nodes
  std::size_t destination(const CircuitEdge& edge) const;
  std::size_t rank(const CircuitEdge& edge) const;  // in EdgeCircuit::ranked

  // The ranks of the few edges of the circuit that are worth following through training: the largest from a
  // head to a query, to a key and to a value, which show heads coming to work together, and then the largest
  // others.
  std::vector<std::size_t> followed() const;

 private:
  const EdgeCircuit* circuit_;
  std::map<std::string, std::size_t> sources_;
  std::map<std::string, std::size_t> destinations_;
  std::map<std::pair<std::string, std::string>, std::size_t> ranks_;
};

}  // namespace headlight::detail
