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

Tensor LossTerms::added_to(const Tensor& loss, double share) const {
  const Tensor total = means_.defined() ? loss + cast(means_, loss.dtype()) * share : loss;
  return sums_.defined() ? total + cast(sums_, loss.dtype()) : total;
}

std::map<std::string, double> LossTerms::values(double share) const {
  std::map<std::string, double> found;
  for (const auto& [name, each] : entries_) {
    const double value = each.kind == Kind::value ? each.total / static_cast<double>(each.count) : each.total;
    found[name] = each.kind == Kind::summed_term ? value : share * value;
  }
  return found;
}

void LossTerms::note(std::string_view name, double value, Kind kind) {
  if (name.empty()) throw InputError("a loss term or a logged value needs a name");
  Entry& entry = entries_.try_emplace(std::string(name), Entry{kind}).first->second;
  if (entry.kind != kind)
    throw InputError(
        fmt::format("\"{}\" is given to two of add_loss, add_summed_loss and log_value; rename one", name));
  entry.total += value;
  ++entry.count;
}

void LossTerms::add_term(std::string_view name, const Tensor& term, Kind kind) {
  if (!detail::is_float(term) || term.count() != 1) {
    throw InputError(fmt::format(
        "the loss term \"{}\" must be one f32 or f64 number, but is {} {}; take its {}", name,
        to_string(term.dtype()), to_string(term.shape()), kind == Kind::mean_term ? "mean" : "sum"));
  }
  if (current_terms == nullptr) {
    if (detail::state(term).tape != 0) warn_of_lost_term(name);
    return;
  }
  current_terms->note(name, term.item(), kind);
  Tensor& total = kind == Kind::mean_term ? current_terms->means_ : current_terms->sums_;
  total = total.defined() ? total + cast(reshape(term, {}), total.dtype()) : reshape(term, {});
}

void add_loss(std::string_view name, const Tensor& term) {
  LossTerms::add_term(name, term, LossTerms::Kind::mean_term);
}

void add_summed_loss(std::string_view name, const Tensor& term) {
  LossTerms::add_term(name, term, LossTerms::Kind::summed_term);
}

void log_value(std::string_view name, double value) {
  if (current_terms != nullptr) current_terms->note(name, value, LossTerms::Kind::value);
}

void log_value(std::string_view name, const Tensor& value) {
  if (current_terms == nullptr) return;
  const NoTape unrecorded;
  log_value(name, mean(cast(value, DType::f64)).item());
}

}  // namespace headlight
