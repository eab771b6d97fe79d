// What a list of layers gives to main.cpp.
#pragma once

#include <headlight/autograd/ops.h>
#include <headlight/autograd/random.h>
#include <headlight/nn/module.h>

#include <cmath>
#include <memory>
#include <string>

namespace headlight::bench {

struct Sizes {
  Index batch;
  Index context;
  Index width;
  Index heads;
};

// A layer on a stream [batch, position, width], which by default learns to give a target.
class Subject : public Layer {
 public:
  virtual Tensor loss(const Tensor& x, const Tensor& target) {
    return mean_squared_error(forward(x), target);
  }
  virtual bool follows_other_layers() const { return true; }  // if so, x needs its gradient

 protected:
  Tensor add_weight(const std::string& name, Index out, Index in) {
    return add_parameter(name, randn({out, in}) / std::sqrt(in));
  }
};

std::unique_ptr<Subject> make_subject(const std::string& name, const Sizes& sizes);  // null if there is none

}  // namespace headlight::bench
