// A top-2 mixture of experts, with a balancing loss and settings of its own. Given arguments, this program is
// the whole command: mixture_of_experts train --feed-forward mixture --experts 8
#include <headlight/autograd/indexing.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/sorting.h>
#include <headlight/autograd/terms.h>
#include <headlight/cli/run_command.h>
#include <headlight/data/files.h>
#include <headlight/models/model_file.h>
#include <headlight/nn/feed_forward.h>
#include <headlight/nn/registry.h>
#include <headlight/train/sweep.h>

#include <algorithm>
#include <iostream>

using namespace headlight;

class Mixture : public Layer {
 public:
  explicit Mixture(const TransformerConfig& config)
      : count_(config.setting<Index>("experts")),
        balance_(config.setting<double>("balance")),
        router_(add<Linear>("router", config.d_model, std::max<Index>(count_, 1))) {
    if (count_ < 2)
      throw InputError("each token takes two experts, so experts must be at least 2", "experts");
    for (Index i = 0; i < count_; ++i)
      experts_.push_back(&add<FeedForward>("experts." + std::to_string(i), config));
  }

  Tensor forward(const Tensor& x) override {
    const Tensor scores = router_(x);  // [batch, position, expert]
    const auto [best, chosen] = topk(scores, 2);
    const Tensor gates = scatter(zeros(scores.shape(), x.dtype()), -1, chosen, softmax(best));

    // Each row is balanced by itself, so the term is the same however the batch is cut. An even load gives 1.
    const Tensor load = mean(one_hot(chosen, count_, x.dtype()), {1, 2});  // [batch, expert]
    const Tensor imbalance = mean(sum(load * mean(softmax(scores), 1), 1)) * static_cast<double>(count_);
    add_loss("balancing", balance_ * imbalance);
    log_value("busiest_share", max(load, 1));

    const Tensor tokens = reshape(x, {-1, x.size(2)});
    std::vector<Tensor> places;
    std::vector<Tensor> outputs;
    for (Index i = 0; i < count_; ++i) {
      const Tensor routed = select(nonzero(equal(reshape(chosen, {-1, 2}), static_cast<double>(i))), 1, 0);
      const Tensor gate = index_select(reshape(select(gates, 2, i), {-1, 1}), 0, routed);
      places.push_back(routed);
      outputs.push_back(gate * (*experts_[i])(index_select(tokens, 0, routed)));
    }
    const Tensor y = index_add(zeros(tokens.shape(), x.dtype()), 0, concat(places, 0), concat(outputs, 0));
    return reshape(y, x.shape());
  }

 private:
  Index count_;
  double balance_;
  Linear& router_;
  std::vector<Layer*> experts_;
};

int main(int argc, char** argv) {
  register_feed_forward<Mixture>("mixture", {{"experts", 4, "Experts in each layer"},
                                             {"balance", 0.01, "Weight of the balancing loss"}});
  if (argc > 1) return run_command(argc, argv);

  RunConfig config = preset("induction");
  config.model.feed_forward = "mixture";
  config.model.d_ff = 32;
  config.steps = 600;
  config.probe_every = 100;
  const std::filesystem::path folder = "runs/mixture_of_experts";
  std::filesystem::remove_all(folder);
  const RunResult result = Run(folder / "whole", config).train();
  std::cout << to_text(result);
  const bool is_charted = read_file(folder / "whole/report.html").find("balancing") != std::string::npos;

  // The sweep stops early, and its run with four experts is then resumed.
  config.steps = 100;
  const SweepResult sweep =
      run_sweep(folder / "sweep", {.base = config, .vary = {{"experts", {"2", "4", "8"}}}});
  std::cout << sweep.table;
  Run::resume(folder / "sweep/experts-4", {.quiet = true}, {{"steps", "200"}}).train();
  const auto weights_at_200 = [&](const char* run) {
    return load_model(folder / run / "checkpoints/step-000200.h5").module().parameters();
  };
  const auto same = [](const Tensor& a, const Tensor& b) {
    return a.to_vector<float>() == b.to_vector<float>();
  };
  const bool same_bits = std::ranges::equal(weights_at_200("whole"), weights_at_200("sweep/experts-4"), same);

  std::cout << "\nThe resumed run has " << (same_bits ? "the same" : "other")
            << " bits as the unbroken one.\n"
            << "See the balancing loss in " << (folder / "whole/report.html").string() << '\n';
  return result.last_probe.val_accuracy > 0.9 && is_charted && sweep.finished == 3 && same_bits ? 0 : 1;
}
