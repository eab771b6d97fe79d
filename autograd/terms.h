// Extra loss terms and logged values, from anywhere in a forward pass: a layer, a hook or an objective.
// A training step collects them. In a loop of your own:
//
//   LossTerms terms;
//   const Tensor loss = cross_entropy(model(tokens), targets);
//   tape.backward(terms.added_to(loss));
#pragma once

#include <headlight/autograd/tensor.h>

#include <map>
#include <string>
#include <string_view>

namespace headlight {

// `term` is one number: a mean over the rows that this pass was given, or for add_summed_loss a sum over
// them. Terms of one name are logged as their sum.
void add_loss(std::string_view name, const Tensor& term);
void add_summed_loss(std::string_view name, const Tensor& term);

// A tensor stands for its mean, and so do several values of one name.
void log_value(std::string_view name, double value);
void log_value(std::string_view name, const Tensor& value);

// Takes this thread's terms and values while it lives.
class LossTerms {
 public:
  LossTerms();
  ~LossTerms();
  LossTerms(const LossTerms&) = delete;
  LossTerms& operator=(const LossTerms&) = delete;

  // `share` is this pass's part of the batch's rows. It weighs the means, so that the parts add up to the
  // whole.
  Tensor added_to(const Tensor& loss, double share = 1) const;
  std::map<std::string, double> values(double share = 1) const;  // of the terms too

 private:
  friend void add_loss(std::string_view name, const Tensor& term);
  friend void add_summed_loss(std::string_view name, const Tensor& term);
  friend void log_value(std::string_view name, double value);

  enum class Kind { mean_term, summed_term, value };
  struct Entry {
    Kind kind;
    double total = 0;
    Index count = 0;
  };
  static void add_term(std::string_view name, const Tensor& term, Kind kind);
  void note(std::string_view name, double value, Kind kind);

  Tensor means_;
  Tensor sums_;
  std::map<std::string, Entry, std::less<>> entries_;
  LossTerms* outer_;
};

}  // namespace headlight
