// hessian_product IN OUT: a Hessian-vector product of the toy's loss in f64, for checks/test_gradients.py.
// IN holds tokens, targets, and weight.NAME and vector.NAME for each parameter. OUT gets each NAME's part.
#include <headlight/autograd/grad.h>
#include <headlight/autograd/ops.h>
#include <headlight/data/safetensors.h>
#include <headlight/nn/transformer.h>

#include <iostream>

using namespace headlight;

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: hessian_product IN.safetensors OUT.safetensors\n";
    return 2;
  }
  const SafetensorsReader file(argv[1]);
  Transformer model(TransformerConfig{});
  model.convert(DType::f64);
  std::vector<NamedTensor> named = model.named_parameters();
  std::vector<Tensor> vector;
  for (auto& [name, parameter] : named) {
    parameter.assign(file.read("weight." + name));
    vector.push_back(file.read("vector." + name));
  }

  const Tape tape;
  const Tensor loss = cross_entropy(model(file.read("tokens")), file.read("targets"));
  const std::vector<Tensor> product = hessian_vector_product(loss, model.parameters(), vector);
  for (std::size_t i = 0; i < named.size(); ++i) named[i].tensor = product[i];
  write_safetensors(argv[2], named);
}
