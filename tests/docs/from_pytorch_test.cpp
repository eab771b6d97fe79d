// Runs each line of the tables in docs/from-pytorch.md.
#include <doctest/doctest.h>
#include <headlight/autograd/grad.h>
#include <headlight/autograd/gradcheck.h>
#include <headlight/autograd/indexing.h>
#include <headlight/autograd/losses.h>
#include <headlight/autograd/nonlinearities.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/sequences.h>
#include <headlight/autograd/sorting.h>
#include <headlight/autograd/tape.h>
#include <headlight/data/files.h>
#include <headlight/inspect/activations.h>
#include <headlight/models/generate.h>
#include <headlight/models/model_file.h>
#include <headlight/nn/attention.h>
#include <headlight/optim/adam.h>
#include <headlight/report/report.h>

#include <cmath>
#include <map>
#include <sstream>

#include "support/checks.h"

namespace headlight::testing {
namespace {

TEST_CASE("PyTorch's tensor operations have counterparts") {
  Tensor x = tensor({2, 2}, {1, 2, 3, 4});
  CHECK(randn({2, 3}, DType::f64).shape() == Shape{2, 3});
  CHECK(cast(x, DType::f64).dtype() == DType::f64);
  CHECK(x.size(-1) == x.shape()[1]);
  CHECK(x.at({1, 0}) == 3);
  CHECK(select(x, 0, 1).to_vector() == std::vector<float>{3, 4});
  CHECK(slice(x, 1, 0, -1).to_vector() == std::vector<float>{1, 3});
  CHECK(reshape(x, {-1, 1}).size(0) == 4);
  CHECK(matmul(x, transpose(x)).at({0, 1}) == 11);
  CHECK(sum(x, -1, true).shape() == Shape{2, 1});
  CHECK(concat({x, x}, 0).size(0) == 4);
  CHECK(sum(equal(x, 2)).item() == 1);
  CHECK(sum(where(x <= 2, x, 0)).item() == 3);

  const Tensor q = randn({1, 3, 2, 4});
  const Tensor k = randn(q.shape());
  const Tensor v = randn(q.shape());
  CHECK(relative_error(select(attention(q, k, v, {.causal = true}), 1, 0), select(v, 1, 0)) < 1e-6);

  x.set_requires_grad();
  {
    Tape tape;
    const Tensor loss = sum(x * detach(x));
    tape.backward(loss);
  }
  CHECK(same_bits(x.grad(), x));
  select(x, 0, 0).assign(zeros({2}));
  CHECK(sum(x).item() == 7);
  const auto f = [](const std::vector<Tensor>& inputs) { return tanh(inputs[0]); };
  CHECK(gradcheck(f, {cast(x, DType::f64)}).passed);
}

TEST_CASE("PyTorch's gradients as values have counterparts") {
  const Tensor x = tensor({2}, {1, 2}).set_requires_grad();
  const Tensor v = tensor({2}, {1, -1});
  const Tape tape;
  const Tensor loss = sum(x * x * x);
  CHECK(grad(loss, {x}, {.record = true})[0].to_vector() == std::vector<float>{3, 12});
  CHECK(hessian_vector_product(loss, {x}, {v})[0].to_vector() == std::vector<float>{6, -12});
  const auto f = [](const std::vector<Tensor>& inputs) { return tanh(inputs[0]); };
  const NoTape no_tape;
  CHECK(gradgradcheck(f, {cast(x, DType::f64)}).passed);
}

TEST_CASE("PyTorch's ops for sorting, indexing, sequences and losses have counterparts") {
  using Values = std::vector<float>;
  const Tensor x = tensor({2, 3}, {3, 1, 2, 4, 6, 5});
  const auto [values, indices] = topk(x, 2);
  CHECK(values.to_vector() == Values{3, 2, 6, 5});
  CHECK(sort(x).values.to_vector() == Values{1, 2, 3, 4, 5, 6});
  CHECK(argsort(x, -1, true).to_vector() == Values{0, 2, 1, 1, 2, 0});
  CHECK(same_bits(gather(x, 1, indices), values));
  CHECK(same_bits(scatter(x, 1, indices, values), x));
  CHECK(scatter(x, 1, indices, 0).to_vector() == Values{0, 1, 0, 4, 0, 0});
  CHECK(scatter_add(x, 1, indices, values).to_vector() == Values{6, 1, 4, 4, 12, 10});
  const Tensor rows = tensor({2}, {1, 1}, DType::i32);
  const Tensor chosen = index_select(x, 0, rows);
  CHECK(index_add(x, 0, rows, chosen).to_vector() == Values{3, 1, 2, 12, 18, 15});
  const Tensor bags = tensor({1, 2}, {0, 1}, DType::i32);
  const Tensor shares = tensor({1, 2}, {2, -1});
  CHECK(embedding_sum(x, bags, shares).to_vector() == Values{2, -4, -1});
  CHECK(nonzero(x > 4).to_vector() == Values{1, 1, 1, 2});
  const Tensor probabilities = one_hot(rows, 3, DType::f32);
  CHECK(probabilities.to_vector() == Values{0, 1, 0, 0, 1, 0});
  CHECK(same_bits(tril(x) + triu(x, 1), x));

  CHECK(cumsum(x, 1).to_vector() == Values{3, 4, 6, 4, 10, 15});
  CHECK(cumprod(x, 1).to_vector() == Values{3, 3, 6, 4, 24, 120});
  const Tensor decay = full({2, 3}, 0.5);
  CHECK(linear_scan(decay, x, 1).to_vector() == Values{3, 2.5, 3.25, 4, 8, 9});
  const Tensor weight = ones({1, 2, 2});
  const Tensor bias = ones({1});
  const Tensor filters = ones({2, 1, 2});
  CHECK(conv1d(x, weight, bias, {.stride = 2, .padding = 1}).to_vector() == Values{8, 15});
  CHECK(conv1d(x, filters, {}, {.groups = 2, .causal = true}).to_vector() == Values{3, 4, 3, 4, 10, 11});
  CHECK(pad(x, {1, -1}, 9).to_vector() == Values{9, 3, 1, 9, 4, 6});
  CHECK(flip(x, 1).to_vector() == Values{2, 1, 3, 5, 6, 4});
  CHECK(roll(x, 1, -1).to_vector() == Values{2, 3, 1, 5, 4, 6});

  CHECK(sum(sign(x)).item() == 6);
  CHECK(clamp(x, 2, 5).to_vector() == Values{3, 2, 2, 4, 5, 5});
  CHECK(clamp(x, 2, INFINITY).to_vector() == Values{3, 2, 2, 4, 6, 5});
  CHECK(relative_error(softplus(x) + log_sigmoid(x), elu(x)) < 1e-6);
  CHECK(relative_error(logsumexp(x, -1), log(sum(exp(x), -1))) < 1e-6);
  CHECK(where(x > 4, 0, x).to_vector() == Values{3, 1, 2, 4, 0, 0});
  CHECK(where(x > 4, 1, -1).to_vector() == Values{-1, -1, -1, -1, 1, 1});
  CHECK(relative_error(cross_entropy(x, probabilities), cross_entropy(x, rows)) < 1e-6);
  const Tensor smoothed = cross_entropy(x, rows, {.label_smoothing = 0.1});
  CHECK(relative_error(smoothed, cross_entropy(x, probabilities * 0.9 + 0.1 / 3)) < 1e-6);
}

TEST_CASE("the page's pieces of layers compute what they say") {
  const Index d_model = 5;
  const Tensor stream = randn({2, 3, d_model});
  const Tensor flat = reshape(stream, {-1, d_model});
  const auto [top, where_top] = topk(flat, 2);
  const Tensor code = scatter(zeros(flat.shape()), -1, where_top, top);
  CHECK(same_bits(code, where(flat >= min(top, -1, true), flat, 0)));

  Tensor y = zeros(flat.shape());
  for (int e = 0; e <= d_model; ++e) {  // the last expert gets no token
    const auto expert = [e](const Tensor& tokens) { return tokens * e; };
    const Tensor routed = select(nonzero(equal(where_top, e)), 1, 0);
    y = index_add(y, 0, routed, expert(index_select(flat, 0, routed)));
  }
  CHECK(relative_error(y, flat * cast(sum(where_top, -1, true), DType::f32)) < 1e-6);

  // With open gates it is causal attention without a softmax.
  const Tensor q = randn(stream.shape());
  const Tensor k = randn(stream.shape());
  const Tensor v = randn({2, 3, 4});
  const Tensor gate = ones(k.shape());
  const Tensor states = linear_scan(unsqueeze(gate, -1), unsqueeze(k, -1) * unsqueeze(v, -2), 1);
  CHECK(relative_error(sum(unsqueeze(q, -1) * states, -2), matmul(tril(matmul(q, transpose(k))), v)) < 1e-5);

  const Tensor filters = ones({d_model, 1, 3});
  const Tensor z = transpose(conv1d(transpose(stream), filters, {}, {.groups = d_model, .causal = true}));
  CHECK(z.is_contiguous());
  CHECK(relative_error(z, cumsum(stream, 1)) < 1e-6);
}

struct Net : Layer {
  Tensor gain = add_parameter("gain", ones({8}));
  Linear& up = add<Linear>("up", 8, 32, LinearOptions{.bias = true});
  HookPoint& hook_up = add_hook_point("hook_up");
  Tensor forward(const Tensor& x) override { return hook_up(up(x * gain)); }
};

TEST_CASE("PyTorch's modules and optimizers have counterparts") {
  const RandomScope random(0);
  Net model;
  AdamW optimizer(model.parameters(), {.lr = 3e-3});
  const Schedule schedule{.warmup_steps = 2, .decay = Decay::cosine, .decay_end = 10};
  const Tensor targets = tensor({2}, {5, ignored_target}, DType::i32);
  std::vector<double> losses;
  for (Index step = 0; step < 10; ++step) {
    const PrecisionScope precision(Precision::bf16);
    Tape tape;
    const Tensor logits = model(ones({2, 8}));
    const Tensor loss = cross_entropy(logits, targets);
    tape.backward(loss);
    optimizer.step({.lr_factor = schedule.factor(step), .max_norm = 1});
    optimizer.zero_grad();
    losses.push_back(loss.item());
  }
  CHECK(losses.back() < losses.front());

  Net other;
  other.load_parameters(model.named_parameters());
  CHECK(same_bits(other.up.weight, model.up.weight));
  model.eval();
  model.freeze();
  const Tape tape;
  const NoTape no_tape;
  other(ones({8}));
  CHECK(tape.leaves().empty());
}

TEST_CASE("TransformerLens's calls have counterparts") {
  const ScratchFolder folder;
  const std::string path = folder / "model.h5";
  const std::string page = folder / "report.html";
  Transformer model({.layers = 2, .d_model = 32, .heads = 4});
  save_model(path, model);
  CHECK(load_model(path).transformer->config() == model.config());

  const Probe probe = repeat_probe(model.config(), {.sequences = 2});
  const Batch batch = probe.batches[0];
  const Tensor tokens = batch.tokens;
  CHECK(record_activations(model, tokens, {"hook_pattern"}).size() == 2);
  {
    int calls = 0;
    const auto f = [&](const Tensor& x) { return ++calls, x; };
    const Hook edit = model.edit("blocks.0.attn.hook_z", f);
    const Hook observe = model.observe("blocks.0.attn.hook_z", f);
    const Hook gradient = model.observe_gradient("blocks.0.attn.hook_z", f);
    const Ablation ablation(model, {{0, 2}});
    Tape tape;
    tape.backward(sum(model(tokens)));
    CHECK(calls == 3);
  }
  CHECK(model.attention(1)->w_q(2).shape() == Shape{32, 8});
  CHECK(matmul(model.embedding_matrix(), transpose(model.output_matrix())).shape() == Shape{64, 64});
  CHECK(ov_circuit(model, {1, 2}).product().shape() == qk_circuit(model, {1, 2}).product().shape());
  CHECK(composition_scores(model).pairs.size() == 16);
  CHECK(score_heads(model).size() == 8);
  CHECK_FALSE(attribute_logits(model, batch).empty());
  CHECK(logit_lens(model, {batch}).size() == 3);
  const Tensor corrupted = corrupted_probe(model.config(), {.sequences = 2}).batches[0].tokens;
  CHECK(Patcher(model, batch, corrupted).recovery({{"hook_embed"}}) == doctest::Approx(1));
  const std::vector<Token> prompt{1, 2};
  CHECK(generate(model, prompt, {.max_tokens = 20}).size() == 20);
  write_report(page, model, analyze(model));
  CHECK(std::filesystem::exists(page));
}

// The rows of the page's table of hook points: each name, with its shape in a model of the sizes below.
std::map<std::string, Shape> documented_hooks() {
  const std::map<std::string, Index> sizes = {{"batch", 2}, {"position", 3}, {"query", 3},  {"key", 3},
                                              {"head", 4},  {"kv_head", 1},  {"d_head", 6}, {"d_model", 24},
                                              {"d_ff", 20}, {"d_value", 5},  {"1", 1}};
  const std::string page = read_file(HEADLIGHT_TESTS_DIR "/../docs/from-pytorch.md");
  std::istringstream lines(page.substr(page.find("### Hook points")));
  std::map<std::string, Shape> hooks;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("| `")) continue;
    const std::size_t open = line.find('[');
    std::istringstream axes(line.substr(open + 1, line.find(']') - open - 1));
    Shape shape;
    for (std::string axis; std::getline(axes >> std::ws, axis, ',');) shape.push_back(sizes.at(axis));
    std::istringstream names(line.substr(0, line.find('|', 1)));
    for (std::string name; std::getline(names, name, '`') && std::getline(names, name, '`');)
      hooks[name] = shape;
  }
  return hooks;
}

TEST_CASE("the page lists exactly the hook points that there are, with their shapes") {
  std::map<std::string, Shape> found;
  for (const Positions positions : {Positions::learned, Positions::rotary}) {
    for (const Activation activation : {Activation::gelu, Activation::swiglu}) {
      Transformer model({.layers = 1,
                         .d_model = 24,
                         .heads = 4,
                         .kv_heads = 1,
                         .d_ff = 20,
                         .positions = positions,
                         .activation = activation,
                         .d_value = 5,
                         .qk_norm = true});
      for (const std::string& name : model.all_hook_names()) {
        Shape& shape = found[name.starts_with("blocks.0.") ? "blocks.L" + name.substr(8) : name];
        const Hook hook = model.observe(name, [&](const Tensor& value) { shape = value.shape(); });
        model(zeros({2, 3}, DType::i32));
      }
    }
  }
  CHECK(found == documented_hooks());
}

}  // namespace
}  // namespace headlight::testing
