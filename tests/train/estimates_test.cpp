#include <doctest/doctest.h>
#include <headlight/train/estimates.h>

#include "runs.h"

namespace headlight::testing {
namespace {

TEST_CASE("measuring a stock model's cost gives what the formula does") {
  const TransformerConfig config = tiny_config().model;
  const ModelCost measured = measure_model_cost(config);
  const ModelCost formula = model_cost(config);
  CHECK(measured.parameters == formula.parameters);
  CHECK(measured.forward_flops_per_token == doctest::Approx(formula.forward_flops_per_token).epsilon(0.02));
}

}  // namespace
}  // namespace headlight::testing
