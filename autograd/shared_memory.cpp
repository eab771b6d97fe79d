#include <headlight/autograd/detail/recording.h>
#include <headlight/autograd/detail/state.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/shared_memory.h>

#include <algorithm>
#include <string_view>

namespace headlight {
namespace {

// Counts as a handle too, so that no kernel takes the memory for its own.
class Loan {
 public:
  explicit Loan(std::shared_ptr<detail::Storage> storage) : storage_(std::move(storage)) {
    ++storage_->outside_users;
  }
  ~Loan() { --storage_->outside_users; }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

 private:
  std::shared_ptr<detail::Storage> storage_;
};

std::size_t checksum_of(const Tensor& x) {
  const NoTape unrecorded;
  const Tensor values = contiguous(detail::alias(x));
  const auto bytes = static_cast<std::size_t>(values.count() * detail::element_bytes(x.dtype()));
  return std::hash<std::string_view>()({detail::state(values).data, bytes});
}

}  // namespace

void detail::TapeState::watch_shared_memory(TapeNode& node) const {
  const auto watch = [&](const Tensor& x) {
    if (!x.defined() || state(x).storage->outside_users == 0) return;
    if (std::ranges::none_of(node.shared, [&](const SharedValue& known) { return known.value.is(x); }))
      node.shared.push_back({x, checksum_of(x)});
  };
  for (const TapeInput& input : node.inputs) watch(input.value);
  for (std::size_t i = 0; i < node.outputs; ++i) watch(slots[node.first_slot + i].value);
}

bool detail::SharedValue::has_changed() const { return checksum_of(value) != checksum; }

Tensor borrow_memory(SharedMemory memory) {
  const auto is_negative = [](Index size) { return size < 0; };
  if (memory.strides.rank() != memory.shape.rank() || std::ranges::any_of(memory.shape, is_negative))
    throw InputError("borrowed memory needs sizes of at least 0, and a stride for each");
  if (std::ranges::any_of(memory.strides, is_negative) ||
      reinterpret_cast<std::uintptr_t>(memory.data) % detail::element_bytes(memory.dtype) != 0) {
    throw InputError("a tensor cannot share memory that is reversed or not aligned; copy the array first");
  }
  return detail::TensorAccess::make({.storage = std::make_shared<detail::Storage>(std::move(memory.owner)),
                                     .data = static_cast<char*>(memory.data),
                                     .shape = memory.shape,
                                     .strides = memory.strides,
                                     .dtype = memory.dtype,
                                     .read_only = !memory.writable});
}

SharedMemory lend_memory(const Tensor& x) {
  const detail::TensorState& lent = detail::state(x);
  SharedMemory memory{.data = lent.data,
                      .shape = lent.shape,
                      .strides = lent.strides,
                      .dtype = lent.dtype,
                      .writable = !lent.read_only && !detail::is_broadcast(x),
                      .owner = std::make_shared<Loan>(lent.storage)};
  for (detail::TapeState* tape = detail::newest_tape(); tape != nullptr; tape = tape->enclosing) {
    for (detail::TapeNode& node : tape->nodes) tape->watch_shared_memory(node);
  }
  return memory;
}

Tensor forbid_writes(Tensor x) {
  detail::state(x).read_only = true;
  return x;
}

bool is_read_only(const Tensor& x) { return detail::state(x).read_only; }
bool is_unshared(const Tensor& x) { return detail::is_exclusive(x); }

bool is_tracked(const Tensor& x) {
  return Tape::recording() && (x.requires_grad() || detail::state(x).tape == detail::current_tape()->id);
}

}  // namespace headlight
