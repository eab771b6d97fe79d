#include "arguments.h"

#include <headlight/autograd/error.h>
#include <headlight/data/text.h>
#include <headlight/data/typed_text.h>

#include <algorithm>
#include <cctype>
#include <utility>

namespace headlight::cli {
namespace {

bool looks_like_flag(std::string_view word) {
  const std::size_t dashes = word.find_first_not_of('-');
  return (dashes == 1 || dashes == 2) && std::isalpha(static_cast<unsigned char>(word[dashes])) != 0;
}

std::optional<bool> truth_of_word(const std::string& word) {
  const std::string lower = fold_case(word);
  if (lower == "true" || lower == "yes" || lower == "on" || lower == "1") return true;
  if (lower == "false" || lower == "no" || lower == "off" || lower == "0") return false;
  return std::nullopt;
}

// After an equals sign the value can be meant for nothing else, so more spellings count.
bool truth_of_value(const Flag& flag, const std::string& value) {
  if (const std::optional<bool> truth = truth_of_word(value)) return *truth;
  const std::string lower = fold_case(value);
  if (lower.empty() || lower == "t" || lower == "y" || lower == "+" || lower == "enable") return true;
  if (lower == "f" || lower == "n" || lower == "-" || lower == "disable") return false;
  if (lower.find_first_not_of("0123456789", lower[0] == '-' ? 1 : 0) == std::string::npos)
    return lower[0] != '-' && lower.find_first_not_of('0') != std::string::npos;
  throw InputError(flag.key() + ": expected true or false, but got " + excerpt(value));
}

class ArgumentReader {
 public:
  ArgumentReader(const std::vector<Flag>& flags, const std::vector<std::string>& words)
      : flags_(flags), words_(words) {
    for (const Flag& flag : flags) {
      if (flag.is_positional()) positional_ = &flag;
    }
  }

  std::vector<Argument> read() {
    const Flag* previous = nullptr;
    for (bool flags_ended = false; next_ < words_.size();) {
      const std::string& word = words_[next_++];
      if (!flags_ended && word == "--") {
        flags_ended = true;
        previous = nullptr;
      } else if (!flags_ended && looks_like_flag(word)) {
        previous = read_flag(word);
      } else {
        loose_.push_back({positional_, word, std::exchange(previous, nullptr)});
      }
    }
    // The word after an unknown flag may be its value, and the flag is the fault to report.
    if (!has_unknown_) place_loose_words();
    return std::move(arguments_);
  }

 private:
  const Flag* read_flag(const std::string& word) {
    const std::size_t equals = word.find('=');
    const std::string key = canonical_name(word.substr(0, equals));
    const auto flag =
        std::find_if(flags_.begin(), flags_.end(), [&](const Flag& f) { return f.key() == key; });
    const bool has_value = equals != std::string::npos;
    if (flag == flags_.end() || (!flag->is_switch() && !has_value && next_ == words_.size())) {
      has_unknown_ = true;
      arguments_.push_back({nullptr, flag == flags_.end() ? word : key});
      return nullptr;
    }
    std::string text = has_value ? word.substr(equals + 1) : "";
    if (flag->is_switch()) {
      text = (has_value ? truth_of_value(*flag, text) : take_truth()) ? "true" : "false";
    } else if (!has_value) {
      text = words_[next_++];
    }
    if (!flag->repeatable) std::erase_if(arguments_, [&](const Argument& a) { return a.flag == &*flag; });
    arguments_.push_back({&*flag, std::move(text)});
    return &*flag;
  }

  bool take_truth() {
    const std::optional<bool> truth = next_ < words_.size() ? truth_of_word(words_[next_]) : std::nullopt;
    if (!truth || names_the_model(words_[next_])) return true;
    ++next_;
    return *truth;
  }

  // A run's folder may be called 1.
  bool names_the_model(const std::string& word) const {
    std::error_code ignored;
    return loose_.empty() && positional_ != nullptr && positional_->name.ends_with("MODEL") &&
           std::filesystem::exists(word, ignored);
  }

  void place_loose_words() {
    if (loose_.size() <= (positional_ != nullptr ? 1U : 0U)) {
      arguments_.insert(arguments_.begin(), loose_.begin(), loose_.end());
      return;
    }
    const auto follows_flag = [](const Argument& word) { return word.follows != nullptr; };
    const auto suspect = std::find_if(loose_.rbegin(), loose_.rend(), follows_flag);
    const Argument& stray = suspect != loose_.rend() ? *suspect : loose_.back();
    throw InputError(excerpt(stray.text) + " was not expected" + advice_on(stray));
  }

  const std::vector<Flag>& flags_;
  const std::vector<std::string>& words_;
  const Flag* positional_ = nullptr;
  std::size_t next_ = 0;
  std::vector<Argument> arguments_;
  std::vector<Argument> loose_;  // the words that belong to no flag
  bool has_unknown_ = false;
};

}  // namespace

std::string canonical_name(std::string_view typed) {
  std::string name = fold_case(typed);
  std::replace(name.begin(), name.end(), '_', '-');
  return name;
}

std::string flag_name(const std::string& key) { return "--" + canonical_name(key); }

std::vector<Argument> read_arguments(const std::vector<Flag>& flags, const std::vector<std::string>& words) {
  return ArgumentReader(flags, words).read();
}

std::string advice_on(const Argument& positional) {
  if (positional.follows == nullptr) return "";
  const Flag& flag = *positional.follows;
  const std::string start = ". If it is meant for " + flag.key() + ", that takes ";
  if (flag.is_switch()) return start + "true, false or nothing";
  if (flag.key() == "--data") return start + "one path; put several files in a folder, and name the folder";
  if (flag.name.find(',') != std::string::npos)
    return start + "one list; join its items with commas, or quote it";
  return start + "one value; quote a value that has spaces";
}

}  // namespace headlight::cli
