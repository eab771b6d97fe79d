#pragma once

#include <stdexcept>
#include <string>

namespace headlight {

// Anything that Headlight throws. The message names the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The caller's arguments, settings or files are at fault.
class InputError : public Error {
 public:
  using Error::Error;
  InputError(const std::string& message, const std::string& setting) : Error(message), setting_(setting) {}

  // The key of the setting to change, such as "d_model". Empty if the fault lies in no one setting.
  std::string setting() const { return setting_.what(); }

  // The same error, with more words around its message.
  InputError within(const std::string& before, const std::string& after = "") const {
    return {before + what() + after, setting()};
  }

 private:
  std::runtime_error setting_{""};  // a string that is copied without throwing, as an exception must be
};

// A loss or gradient is NaN or infinite. No weight has changed.
class NonFiniteError : public Error {
 public:
  using Error::Error;
};

}  // namespace headlight
