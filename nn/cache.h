#pragma once

#include <headlight/nn/module.h>

#include <utility>

namespace headlight {

// The keys and values of the positions already seen, for decoding. It stores only the key-value heads, and is
// for inference: appending values that need a gradient throws.
class KeyValueCache {
 public:
  Index length() const;                     // positions that every layer has stored
  Index length(const Module& layer) const;  // positions that this layer has stored
  Index stored_values() const;              // keys and values together, over all layers
  void clear() { entries_.clear(); }

  // Appends k and v [batch, position, kv_head, feature], and returns all of this layer's keys and values.
  // Once the padding [batch, key] has hidden a key, every later call must give the padding too.
  std::pair<Tensor, Tensor> append(const Module& layer, const Tensor& k, const Tensor& v,
                                   const Tensor& padding = {});

 private:
  struct Entry {
    const Module* layer;
    Tensor keys;
    Tensor values;
    Index length = 0;
    bool holds_pads = false;
  };
  std::vector<Entry> entries_;
};

}  // namespace headlight
