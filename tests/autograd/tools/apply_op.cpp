// For checks/test_ops.py: runs one op forward and backward, on every SIMD target.
//
// The input file has the tensors "0", "1" ... and, for an op with a gradient, "upstream". The output file
// gets "TARGET/output", and "TARGET/0", "TARGET/1" ... for the gradients.
#include <headlight/autograd/indexing.h>
#include <headlight/autograd/losses.h>
#include <headlight/autograd/nonlinearities.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/runtime.h>
#include <headlight/autograd/sequences.h>
#include <headlight/autograd/sorting.h>
#include <headlight/autograd/tape.h>
#include <headlight/data/safetensors.h>

#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using namespace headlight;

// The numbers are the op's other arguments, in their order.
Tensor apply_op(const std::string& op, const std::vector<Tensor>& x, const std::vector<double>& numbers) {
  const auto whole = [&](std::size_t i) { return static_cast<int>(numbers.at(i)); };
  const auto flag = [&](std::size_t i) { return numbers.at(i) != 0; };
  if (op == "topk") return topk(x[0], whole(0), whole(1), flag(2)).values;
  if (op == "topk_indices") return topk(x[0], whole(0), whole(1), flag(2)).indices;
  if (op == "sort") return sort(x[0], whole(0), flag(1)).values;
  if (op == "argsort") return argsort(x[0], whole(0), flag(1));
  if (op == "cumsum") return cumsum(x[0], whole(0));
  if (op == "cumprod") return cumprod(x[0], whole(0));
  if (op == "linear_scan") return linear_scan(x[0], x[1], whole(0));
  if (op == "gather") return gather(x[0], whole(0), x[1]);
  if (op == "scatter") return scatter(x[0], whole(0), x[1], x[2]);
  if (op == "scatter_number") return scatter(x[0], whole(0), x[1], numbers.at(1));
  if (op == "scatter_add") return scatter_add(x[0], whole(0), x[1], x[2]);
  if (op == "index_select") return index_select(x[0], whole(0), x[1]);
  if (op == "index_add") return index_add(x[0], whole(0), x[1], x[2]);
  if (op == "embedding_sum") return embedding_sum(x[0], x[1], x[2]);
  if (op == "nonzero") return nonzero(x[0]);
  if (op == "one_hot") return one_hot(x[0], whole(0));
  if (op == "tril") return tril(x[0], whole(0));
  if (op == "triu") return triu(x[0], whole(0));
  if (op == "flip") return flip(x[0], whole(0));
  if (op == "flip_two") return flip(x[0], {whole(0), whole(1)});
  if (op == "roll") return roll(x[0], whole(0), whole(1));
  if (op == "roll_flat") return roll(x[0], whole(0));
  if (op == "pad") return pad(x[0], std::vector<Index>(numbers.begin() + 1, numbers.end()), numbers.at(0));
  if (op == "sign") return sign(x[0]);
  if (op == "clamp") return clamp(x[0], numbers.at(0), numbers.at(1));
  if (op == "softplus") return softplus(x[0], numbers.at(0), numbers.at(1));
  if (op == "log_sigmoid") return log_sigmoid(x[0]);
  if (op == "elu") return elu(x[0], numbers.at(0));
  if (op == "logsumexp") return logsumexp(x[0], whole(0), flag(1));
  if (op == "where_number_first") return where(x[0], numbers.at(0), x[1]);
  if (op == "where_number_last") return where(x[0], x[1], numbers.at(0));
  if (op == "where_numbers") return where(x[0], numbers.at(0), numbers.at(1));
  if (op == "cross_entropy") return cross_entropy(x[0], x[1], {.label_smoothing = numbers.at(0)});
  if (op == "cross_entropy_per_target")
    return cross_entropy_per_target(x[0], x[1], {.label_smoothing = numbers.at(0)});
  if (op == "conv1d") {
    return conv1d(x[0], x[1], x.size() > 2 ? x[2] : Tensor(),
                  {.stride = whole(0),
                   .padding = whole(1),
                   .dilation = whole(2),
                   .groups = whole(3),
                   .causal = flag(4)});
  }
  throw std::runtime_error("there is no op named " + op);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4)
    throw std::runtime_error("usage: apply_op INPUT.safetensors OUTPUT.safetensors OP [NUMBER...]");
  const SafetensorsReader file(argv[1]);
  std::vector<double> numbers;
  for (int i = 4; i < argc; ++i) numbers.push_back(std::stod(argv[i]));

  std::vector<NamedTensor> results;
  for (const std::string& target : simd_targets()) {
    set_simd_target(target);
    std::vector<Tensor> inputs;
    do {
      Tensor& input = inputs.emplace_back(file.read(std::to_string(inputs.size())));
      input.set_requires_grad(input.dtype() != DType::i32);
    } while (file.contains(std::to_string(inputs.size())));

    Tape tape;
    const Tensor output = apply_op(argv[3], inputs, numbers);
    if (file.contains("upstream")) tape.backward(output, file.read("upstream"));
    results.push_back({target + "/output", output});
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].grad().defined()) results.push_back({target + "/" + std::to_string(i), inputs[i].grad()});
    }
  }
  write_safetensors(argv[2], results);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
