// The optimizers' passes over contiguous parameters. Each covers a whole list in one parallel region.
#pragma once

#include <headlight/autograd/kernels/view.h>

namespace headlight::kernels {

double sum_of_squares(std::span<const View> views);

struct AdamUpdate {
  View parameter;
  View gradient;
  View mean;
  View mean_square;
  double gradient_scale;
  double coupled_decay;  // times the parameter, added to the gradient
  double shrink;         // a factor on the parameter, for decoupled decay
  double beta1;
  double beta2;
  double step_size;             // the rate over the first bias correction
  double deviation_correction;  // 1 over the root of the second
  double epsilon;
};
void adam(std::span<const AdamUpdate> updates);

}  // namespace headlight::kernels
