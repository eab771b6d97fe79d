#pragma once

#include <headlight/data/tokenizer.h>

#include <functional>

namespace headlight::detail {

// A Unicode regular expression, run by Oniguruma. Threads may share one.
class Pattern {
 public:
  enum class Syntax {
    oniguruma,  // as the `tokenizers` package reads it
    perl,       // as the model files that name no syntax were trained with: x{1,3}+ is possessive
    literal,
  };

  Pattern(const std::string& expression, Syntax syntax, const std::string& source);

  // Visits the matches in order, and if asked the stretches between them. `text` is valid UTF-8. A pattern
  // that backtracks out of all proportion to the text is an InputError.
  void split(std::string_view text, bool keep_gaps, const std::function<void(Range)>& visit) const;

 private:
  std::shared_ptr<void> regex_;
};

std::string_view last_character(std::string_view text);  // of valid UTF-8; empty if that is

}  // namespace headlight::detail
