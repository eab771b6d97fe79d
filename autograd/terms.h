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

// `term` is one number: a mean over the rows that this pass was given. Terms of one name are logged as their
// sum.
void add_loss(std::string_view name, const Tensor& term);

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

  static bool collecting();

  Tensor added_to(const Tensor& loss, double weight = 1) const;  // loss + weight * the terms
  std::map<std::string, double> values() const;                  // of the terms too

 private:
  friend void add_loss(std::string_view name, const Tensor& term);
  friend void log_value(std::string_view name, double value);

  struct Entry {
    double total = 0;
    Index count = 0;  // 0 for a term
  };
  Entry& entry(std::string_view name, bool is_term);

  Tensor sum_;
  std::map<std::string, Entry, std::less<>> entries_;
  LossTerms* outer_;
};

}  // namespace headlight
