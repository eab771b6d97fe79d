// Comparisons and scratch space shared by all the tests.
#pragma once

#include <headlight/autograd/tensor.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <limits>
#include <stdexcept>
#include <string>

namespace headlight::testing {

// The largest difference, as a share of the largest finite expected magnitude. Infinite when the shapes
// differ, or when only one side is NaN or infinite.
inline double relative_error(const Tensor& actual, const Tensor& expected) {
  constexpr double mismatch = std::numeric_limits<double>::infinity();
  if (actual.shape() != expected.shape()) return mismatch;
  const auto got = actual.to_vector<double>();
  const auto want = expected.to_vector<double>();
  double difference = 0;
  double magnitude = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (std::isfinite(got[i]) && std::isfinite(want[i])) {
      difference = std::fmax(difference, std::fabs(got[i] - want[i]));
      magnitude = std::fmax(magnitude, std::fabs(want[i]));
    } else if (got[i] != want[i] && !(std::isnan(got[i]) && std::isnan(want[i]))) {
      return mismatch;
    }
  }
  return magnitude == 0 ? difference : difference / magnitude;
}

inline bool same_bits(const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape() || a.dtype() != b.dtype()) return false;
  const auto left = a.to_vector<double>();
  const auto right = b.to_vector<double>();
  return left.empty() || std::memcmp(left.data(), right.data(), left.size() * sizeof(double)) == 0;
}

// A new folder that is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name = (std::filesystem::temp_directory_path() / "headlight-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
    path_ = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace headlight::testing
