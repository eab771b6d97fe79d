#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>
#include <headlight/nn/cache.h>

#include <algorithm>

namespace headlight {
namespace {

// Doubles the buffer when it is full, and returns all that it then holds.
Tensor extend(Tensor& buffer, Index length, const Tensor& added) {
  const Index total = length + added.size(1);
  if (!buffer.defined() || buffer.size(1) < total) {
    const Tensor larger = empty(added.shape().with(1, std::max(total, 2 * length)), added.dtype());
    if (length > 0) slice(larger, 1, 0, length).assign(slice(buffer, 1, 0, length));
    buffer = larger;
  }
  slice(buffer, 1, length, total).assign(added);
  return slice(buffer, 1, 0, total);
}

}  // namespace

Index KeyValueCache::length() const {
  Index shortest = entries_.empty() ? 0 : entries_.front().length;
  for (const Entry& entry : entries_) shortest = std::min(shortest, entry.length);
  return shortest;
}

Index KeyValueCache::length(const Module& layer) const {
  for (const Entry& entry : entries_) {
    if (entry.layer == &layer) return entry.length;
  }
  return 0;
}

Index KeyValueCache::stored_values() const {
  Index count = 0;
  for (const Entry& entry : entries_) {
    count +=
        entry.keys.shape().with(1, entry.length).count() + entry.values.shape().with(1, entry.length).count();
  }
  return count;
}

std::pair<Tensor, Tensor> KeyValueCache::append(const Module& layer, const Tensor& k, const Tensor& v,
                                                const Tensor& padding) {
  const Op op("cache", {k, v});
  op.expect(!op.needs_gradient(), "no Tape, since a key-value cache would cut the gradient");
  op.expect(k.rank() == 4 && v.rank() == 4 && v.shape().without(3) == k.shape().without(3) &&
                v.dtype() == k.dtype(),
            "k and v [batch, position, kv_head, feature]");
  auto entry =
      std::find_if(entries_.begin(), entries_.end(), [&](const Entry& each) { return each.layer == &layer; });
  if (entry == entries_.end()) {
    entry = entries_.insert(entry, {.layer = &layer});
  } else {
    op.expect(entry->keys.shape().without(1) == k.shape().without(1) && entry->values.size(3) == v.size(3),
              "the batch and the heads that the cache holds; clear() it for new ones");
    op.expect(padding.defined() || !entry->holds_pads,
              "the padding of every key so far, since the cache holds pads that must stay hidden");
  }
  if (padding.defined() && !entry->holds_pads)
    entry->holds_pads = sum(cast(equal(padding, 0), DType::f32)).item() > 0;
  std::pair all(extend(entry->keys, entry->length, k), extend(entry->values, entry->length, v));
  entry->length += k.size(1);
  return all;
}

}  // namespace headlight
