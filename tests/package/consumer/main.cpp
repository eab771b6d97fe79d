// Trains, reports on and reloads a model with a layer of its own, which links every part of the library.
#include <data/task.h>
#include <headlight/models/model_file.h>
#include <headlight/nn/registry.h>
#include <headlight/train/run.h>
#include <nn/feed_forward.h>

#include <iostream>

int main() {
  using namespace headlight;
  register_feed_forward<Gate>("gate");
  RunConfig config{.model = {.layers = 1, .d_model = 16, .feed_forward = "gate"}, .steps = 10};
  Run run("run", config, {.task = short_task(), .quiet = true});
  run.train();

  const Tensor tokens = short_task().validation(2).tokens;
  const double change = max(abs((*load_model("run").transformer)(tokens)-run.model()(tokens))).item();
  std::cout << "Headlight " << version() << ": reloading moved the logits by " << change << '\n';
  return change == 0 && std::filesystem::exists("run/report.html") ? 0 : 1;
}
