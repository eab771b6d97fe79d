#include <headlight/autograd/tensor.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ostream>

namespace headlight {
namespace {

constexpr Index most_unabridged = 256;
constexpr Index edge_items = 3;

// Walks the tensor twice: first to find the widest number, so that the second pass can align the columns.
class Printer {
 public:
  explicit Printer(const Tensor& x) : x_(x), index_(x.shape()) {
    print(0);
    text_.clear();
    print(0);
  }
  const std::string& text() const { return text_; }

 private:
  std::string number(double value) const {
    if (x_.dtype() == DType::i32) return fmt::format("{:.0f}", value);
    const bool plain = value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e6);
    return plain ? fmt::format("{:.4f}", value) : fmt::format("{:.3e}", value);
  }

  void print(int axis) {
    if (axis == x_.rank()) {
      const std::string cell = number(x_.at(index_));
      width_ = std::max(width_, cell.size());
      text_ += std::string(width_ - cell.size(), ' ') + cell;
      return;
    }
    const int inner_axes = x_.rank() - axis - 1;
    const std::string separator =
        inner_axes == 0 ? ", " : "," + std::string(inner_axes, '\n') + std::string(axis + 1, ' ');
    const Index size = x_.size(axis);
    text_ += '[';
    for (Index i = 0; i < size; ++i) {
      if (i > 0) text_ += separator;
      if (i == edge_items && size > 2 * edge_items && x_.count() > most_unabridged) {
        text_ += "..." + separator;
        i = size - edge_items;
      }
      index_[axis] = i;
      print(axis + 1);
    }
    text_ += ']';
  }

  const Tensor& x_;
  Shape index_;
  std::size_t width_ = 0;
  std::string text_;
};

}  // namespace

std::string to_string(DType dtype) {
  return dtype == DType::f32 ? "f32" : dtype == DType::f64 ? "f64" : "i32";
}

std::string to_string(const Tensor& x) {
  if (!x.defined()) return "undefined";
  return fmt::format("{} {}{}{}", to_string(x.dtype()), to_string(x.shape()), x.rank() > 1 ? '\n' : ' ',
                     x.count() == 0 ? "[]" : Printer(x).text());
}

std::ostream& operator<<(std::ostream& out, const Tensor& x) { return out << to_string(x); }

}  // namespace headlight
