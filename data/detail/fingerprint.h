#pragma once

#include <bit>
#include <cstdint>
#include <string>

namespace headlight::detail {

// A 64-bit hash that tells changed data from the same. Runs store it, so it must never change. Each step is
// a bijection, so two inputs that differ in one value always differ here.
class Fingerprint {
 public:
  template <class Values>
  void add(const Values& values) {
    for (const auto value : values) {
      state_ = (std::rotl(state_, 23) ^ static_cast<std::make_unsigned_t<decltype(value)>>(value)) *
               0x9E3779B97F4A7C15;
    }
  }

  std::string hex() const {
    std::string digits;
    for (int shift = 60; shift >= 0; shift -= 4) digits += "0123456789abcdef"[state_ >> shift & 15];
    return digits;
  }

 private:
  std::uint64_t state_ = 1;
};

}  // namespace headlight::detail
