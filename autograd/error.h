#pragma once

#include <stdexcept>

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
};

// A loss or gradient is NaN or infinite. No weight has changed.
class NonFiniteError : public Error {
 public:
  using Error::Error;
};

}  // namespace headlight
