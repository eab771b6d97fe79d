#include <headlight/autograd/terms.h>

#include <headlight/autograd/detail/state.h>
#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>

#include <fmt/format.h>

#include <set>
#include <utility>

namespace headlight {
namespace {

thread_local LossTerms* current_terms = nullptr;

void warn_of_lost_term(std::string_view name) {
  thread_local std::set<std::string, std::less<>> warned;
  if (!warned.emplace(name).second) return;
  send_warning(
      fmt::format("nothing collects the loss term \"{}\", so it trains nothing; make a LossTerms before the "
                  "forward pass, "
                  "and call backward on its added_to(loss)",
                  name));
}

}  // namespace

LossTerms::LossTerms() : outer_(std::exchange(current_terms, this)) {}
LossTerms::~LossTerms() { current_terms = outer_; }

bool LossTerms::collecting() { return current_terms != nullptr; }

Tensor LossTerms::added_to(const Tensor& loss, double weight) const {
  return sum_.defined() ? loss + cast(sum_, loss.dtype()) * weight : loss;
}

std::map<std::string, double> LossTerms::values() const {
  std::map<std::string, double> found;
  for (const auto& [name, each] : entries_)
    found[name] = each.count > 0 ? each.total / static_cast<double>(each.count) : each.total;
  return found;
}

LossTerms::Entry& LossTerms::entry(std::string_view name, bool is_term) {
  if (name.empty()) throw InputError("a loss term or a logged value needs a name");
  const auto [place, is_new] = entries_.try_emplace(std::string(name));
  if (!is_new && (place->second.count == 0) != is_term)
    throw InputError(fmt::format("\"{}\" names both a loss term and a logged value; rename one", name));
  return place->second;
}

void add_loss(std::string_view name, const Tensor& term) {
  if (!detail::is_float(term) || term.count() != 1) {
    throw InputError(
        fmt::format("the loss term \"{}\" must be one f32 or f64 number, but is {} {}; take its mean", name,
                    to_string(term.dtype()), to_string(term.shape())));
  }
  if (current_terms == nullptr) {
    if (detail::state(term).tape != 0) warn_of_lost_term(name);
    return;
  }
  current_terms->entry(name, true).total += term.item();
  Tensor& sum = current_terms->sum_;
  sum = sum.defined() ? sum + cast(reshape(term, {}), sum.dtype()) : reshape(term, {});
}

void log_value(std::string_view name, double value) {
  if (current_terms == nullptr) return;
  LossTerms::Entry& entry = current_terms->entry(name, false);
  entry.total += value;
  ++entry.count;
}

void log_value(std::string_view name, const Tensor& value) {
  if (current_terms == nullptr) return;
  const NoTape unrecorded;
  log_value(name, mean(cast(value, DType::f64)).item());
}

}  // namespace headlight
