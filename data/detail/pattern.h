#pragma once

#include <headlight/data/tokenizer.h>

#include <functional>

namespace headlight::detail {

// A Unicode regular expression, with the meaning that the `tokenizers` package gives it.
class Pattern {
 public:
  Pattern(const std::string& expression, bool literal, const std::string& source);

  // Visits the matches in order, and if asked the stretches between them. `text` is valid UTF-8.
  void split(std::string_view text, bool keep_gaps, const std::function<void(Range)>& visit) const;

 private:
  std::shared_ptr<void> code_;
};

}  // namespace headlight::detail
