// Headlight's side of bench/ops.py: times rows of the op table, forward and backward.
//
// It answers each line on standard input with one line. Fields are separated by tabs.
//
//   rows                          the names of the table's rows
//   load FOLDER ROW INPUT...      reads input i from FOLDER/i, and writes the output to FOLDER/output as f32
//   time SECONDS                  the median seconds of a pass, over about that long
//
// An input is described as "f32 transposed 16 256 384": its dtype, its layout and its shape.
#include <headlight/autograd/ops.h>
#include <headlight/autograd/tape.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "autograd/op_table.h"

namespace {

using namespace headlight;
using testing::op_table;
using Fields = std::vector<std::string>;

template <class T>
Tensor read_values(const std::filesystem::path& path, const Shape& shape) {
  Tensor x = empty(shape, dtype_of<T>);
  const auto bytes = std::as_writable_bytes(x.mutable_values<T>());
  if (!std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
    throw std::runtime_error("cannot read " + path.string());
  }
  return x;
}

Tensor read_input(const std::filesystem::path& path, const std::string& description) {
  std::istringstream words(description);
  std::string dtype;
  std::string layout;
  words >> dtype >> layout;
  Shape shape;
  for (Index size = 0; words >> size;) shape.push_back(size);
  Tensor x = dtype == "i32" ? read_values<std::int32_t>(path, shape) : read_values<float>(path, shape);
  if (layout == "transposed") x = transpose(clone(transpose(x)));
  return x.set_requires_grad(dtype != "i32");
}

// Hands the output its gradient as a later op would, with no other handle to it.
Tensor loss_that_gives(Tensor& gradient, const Tensor& output) {
  Op op("loss", {output});
  return op.record(zeros({}), [&gradient](Gradients& g) { g.add(0, std::exchange(gradient, {})); });
}

class Case {
 public:
  explicit Case(const Fields& request) {
    const std::filesystem::path folder = request.at(1);
    const auto row = std::ranges::find(op_table(), request.at(2), &testing::OpCase::name);
    if (row == op_table().end()) throw std::runtime_error("the op table has no row named " + request[2]);
    op_ = row->op;
    for (std::size_t i = 3; i < request.size(); ++i) {
      inputs_.push_back(read_input(folder / std::to_string(i - 3), request[i]));
    }

    const Tensor output = op_(inputs_);
    if (output.dtype() != DType::i32) upstream_shape_ = output.shape();
    const std::vector<float> values = output.to_vector<float>();
    const auto bytes = std::as_bytes(std::span(values));
    std::ofstream(folder / "output", std::ios::binary)
        .write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  }

  // The first pass only warms the caches and wakes the threads.
  double median_seconds(double duration) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(duration);
    timed_pass();
    std::vector<double> times;
    do {
      times.push_back(timed_pass());
    } while (std::chrono::steady_clock::now() < end);
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

 private:
  double timed_pass() {
    Tensor upstream = upstream_shape_ ? full(*upstream_shape_, 0.5) : Tensor();
    const auto start = std::chrono::steady_clock::now();
    {
      Tape tape;
      const Tensor output = op_(inputs_);
      if (upstream.defined()) tape.backward(loss_that_gives(upstream, output));
      for (Tensor& input : inputs_) input.clear_grad();
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  testing::Function op_;
  testing::Tensors inputs_;
  std::optional<Shape> upstream_shape_;
};

Fields split_at_tabs(const std::string& line) {
  Fields fields;
  std::istringstream text(line);
  for (std::string field; std::getline(text, field, '\t');) fields.push_back(field);
  return fields;
}

std::string answer(const Fields& request, std::optional<Case>& loaded) {
  if (request.at(0) == "rows") {
    Fields names;
    for (const testing::OpCase& row : op_table()) names.push_back(row.name);
    return fmt::format("{}", fmt::join(names, "\t"));
  }
  if (request[0] == "load") {
    loaded.emplace(request);
    return "loaded";
  }
  if (request[0] == "time" && loaded)
    return fmt::format("{}", loaded->median_seconds(std::stod(request.at(1))));
  throw std::runtime_error("expected rows, load, or time after a load; got " + request[0]);
}

}  // namespace

int main() try {
  std::optional<Case> loaded;
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << answer(split_at_tabs(line), loaded) << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
