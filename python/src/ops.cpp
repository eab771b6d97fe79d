// The ops on one tensor. Each is a function, hl.sum(x), and a method, x.sum().
#include "arguments.h"

#include <headlight/autograd/indexing.h>
#include <headlight/autograd/nonlinearities.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/sequences.h>
#include <headlight/autograd/shared_memory.h>
#include <headlight/autograd/sorting.h>

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace headlight::python {
namespace {

using Axes = std::optional<ShapeLike>;

// A mask that became plain zeros and ones would count elements where it should select them.
nb::typed<nb::object, Tensor> as_kind_of(TensorLike source, const Tensor& result) {
  return nb::isinstance<Mask>(source.object) ? nb::cast(Mask{result}) : nb::cast(result);
}

// No write to a view on the tape could reach its base with a gradient.
nb::typed<nb::object, Tensor> as_view_of(TensorLike source, const Tensor& view) {
  return as_kind_of(source, is_tracked(view) && !view.is(source) ? forbid_writes(view) : view);
}

template <class Function, class... Rest>
auto finished_by(decltype(&as_kind_of) finish, Function function,
                 Tensor (Function::* /*call*/)(TensorLike, Rest...) const) {
  return [finish, function](TensorLike x, Rest... rest) { return finish(x, function(x, rest...)); };
}

class OpBinder {
 public:
  OpBinder(nb::module_& core, TensorClass& tensor) : core_(core), tensor_(tensor) {}

  template <class Function, class... Names>
  void operator()(const char* name, const char* help, Function function, Names... names) {
    core_.def(name, function, "x"_a, names..., help);
    tensor_.def(name, function, names..., help);
  }

  // For an op that only moves elements.
  template <class Function, class... Names>
  void rearranging(const char* name, const char* help, Function function, Names... names) {
    (*this)(name, help, finished_by(as_kind_of, function, &Function::operator()), names...);
  }

  template <class Function, class... Names>
  void view(const char* name, const char* help, Function function, Names... names) {
    (*this)(name, help, finished_by(as_view_of, function, &Function::operator()), names...);
  }

  void unary(const char* name, Tensor (*op)(const Tensor&), const char* help) {
    (*this)(name, help, [op](TensorLike x) { return op(x); });
  }

  void along_axis(const char* name, Tensor (*op)(const Tensor&, int), const char* help) {
    (*this)(
        name, help, [op](TensorLike x, int axis) { return op(x, axis); }, "axis"_a = -1);
  }

  void reduction(const char* name, Tensor (*op)(const Tensor&, int, bool), const char* help);

 private:
  nb::module_& core_;
  TensorClass& tensor_;
};

// The last first, so that dropping one leaves the others in their places. None is all of them.
std::vector<int> chosen_axes(const Tensor& x, const Axes& given) {
  std::vector<int> axes;
  if (!given) {
    for (int axis = x.rank() - 1; axis >= 0; --axis) axes.push_back(axis);
    return axes;
  }
  for (const Index axis : given->get()) {
    const Index counted = axis < 0 ? axis + x.rank() : axis;
    if (counted < 0 || counted >= x.rank() || std::ranges::count(axes, counted) > 0)
      throw InputError(
          fmt::format("the axis {} is repeated, or is not one of the shape {}", axis, to_string(x.shape())));
    axes.push_back(static_cast<int>(counted));
  }
  std::ranges::sort(axes, std::greater());
  return axes;
}

void OpBinder::reduction(const char* name, Tensor (*op)(const Tensor&, int, bool), const char* help) {
  const auto reduce = [op](TensorLike given, const Axes& axes, bool keep) {
    Tensor x = given;
    if (!axes && !keep) return op(reshape(x, {x.count()}), 0, false);
    for (const int axis : chosen_axes(x, axes)) x = op(x, axis, keep);
    return x;
  };
  (*this)(name, help, reduce, "axis"_a = nb::none(), "keepdims"_a = false);
}

// As in NumPy, reshape(2, 3) is reshape((2, 3)).
Shape sizes_in(const nb::args& sizes) {
  return to_shape(sizes.size() == 1 ? nb::handle(sizes[0]) : nb::handle(sizes));
}

std::vector<nb::typed<nb::object, Tensor>> split_into(TensorLike given,
                                                      const std::variant<Index, std::vector<Index>>& parts,
                                                      int axis) {
  const Tensor x = given;
  const Index whole = x.size(axis);
  const Index* const count = std::get_if<Index>(&parts);
  if (count != nullptr && (*count < 1 || *count > whole || whole % *count != 0))
    throw InputError(
        fmt::format("split: {} elements do not make {} equal parts; list their sizes", whole, *count));
  std::vector<nb::typed<nb::object, Tensor>> result;
  Index begin = 0;
  for (const Index size : count != nullptr ? std::vector(*count, whole / *count) : std::get<1>(parts)) {
    if (size < 0 || size > whole - begin) break;
    result.push_back(as_view_of(given, slice(x, axis, begin, begin + size)));
    begin += size;
  }
  if (begin == whole && (count != nullptr || result.size() == std::get<1>(parts).size())) return result;
  throw InputError(fmt::format("split: the sizes must add up to {}", whole));
}

void bind_elementwise(OpBinder& op) {
  op.unary("exp", exp, "e to the power of each element.");
  op.unary("log", log, "The natural logarithm.");
  op.unary("sqrt", sqrt, "The square root.");
  op.unary("abs", abs, "The absolute value.");
  op.unary("sin", sin, "The sine.");
  op.unary("cos", cos, "The cosine.");
  op.unary("tanh", tanh, "The hyperbolic tangent.");
  op.unary("sigmoid", sigmoid, "1 / (1 + exp(-x)).");
  op.unary("log_sigmoid", log_sigmoid, "log(sigmoid(x)), without overflow.");
  op.unary("relu", relu, "maximum(x, 0).");
  op.unary("gelu", gelu, "The exact GELU.");
  op.unary("gelu_tanh", gelu_tanh, "GELU's tanh form, as in GPT-2.");
  op.unary("silu", silu, "x * sigmoid(x).");
  op.unary("sign", sign, "-1, 0 or 1. Its gradient is 0.");
  op(
      "elu", "x above 0, and alpha * (exp(x) - 1) elsewhere.",
      [](TensorLike x, double alpha) { return elu(x, alpha); }, "alpha"_a = 1.0);
  op(
      "softplus", "log(1 + exp(beta * x)) / beta.",
      [](TensorLike x, double beta, double threshold) { return softplus(x, beta, threshold); },
      "beta"_a = 1.0, "threshold"_a = 20.0);
  op(
      "clamp", "Keeps each element within the bounds that are given.",
      [](TensorLike x, std::optional<double> lowest, std::optional<double> highest) {
        constexpr double none = std::numeric_limits<double>::infinity();
        return clamp(x.get(), lowest.value_or(-none), highest.value_or(none));
      },
      "min"_a = nb::none(), "max"_a = nb::none());
  op(
      "dropout", "Zeroes elements with this probability, and scales up the rest.",
      [](TensorLike x, double probability) { return dropout(x, probability); }, "probability"_a);
}

void bind_reductions(OpBinder& op) {
  op.reduction("sum", sum, "The sum over an axis, several or all.");
  op.reduction(
      "mean",
      [](const Tensor& x, int axis, bool keep) {
        return mean(x.dtype() == DType::i32 ? cast(x, DType::f32) : x, axis, keep);
      },
      "The mean over an axis, several or all.");
  op.reduction("max", max, "The largest over an axis, several or all. The first maximum gets the gradient.");
  op.reduction("min", min, "The smallest over an axis, several or all.");
  op.reduction("logsumexp", logsumexp, "log(sum(exp(x))), without overflow.");
  op(
      "argmax", "The place of the largest along an axis, or in the flattened tensor.",
      [](TensorLike x, std::optional<int> axis, bool keep) {
        return axis ? argmax(x, *axis, keep) : argmax(reshape(x, {-1}), 0);
      },
      "axis"_a = nb::none(), "keepdims"_a = false);
  op.along_axis("softmax", softmax, "exp(x) / sum(exp(x)). A row that is all -inf gives zeros.");
  op.along_axis("log_softmax", log_softmax, "log(softmax(x)), without overflow.");
  op.along_axis("cumsum", cumsum, "The running sum along an axis.");
  op.along_axis("cumprod", cumprod, "The running product along an axis.");
}

void bind_views(OpBinder& op, TensorClass& tensor) {
  const auto reversed = [](TensorLike x) {
    Shape axes;
    for (const int axis : chosen_axes(x, std::nullopt)) axes.push_back(axis);
    return as_view_of(x, permute(x, axes));
  };
  tensor.def_prop_ro("T", reversed, "A view with the axes in reverse order.")
      .def_prop_ro(
          "mT", [](TensorLike x) { return as_view_of(x, transpose(x)); },
          "A view with the last two axes swapped.");
  op.view(
      "reshape", "The same elements in another shape, of which one size may be -1.",
      [](TensorLike x, const nb::args& shape) { return reshape(x, sizes_in(shape)); }, "shape"_a);
  op.view(
      "permute", "A view with the axes in this order.",
      [](TensorLike x, const nb::args& axes) { return permute(x, sizes_in(axes)); }, "axes"_a);
  op.view(
      "transpose", "A view with two axes swapped.",
      [](TensorLike x, int first, int second) { return transpose(x, first, second); }, "first"_a = -2,
      "second"_a = -1);
  op.view(
      "slice", "A view of a range along an axis.",
      [](TensorLike x, int axis, Index begin, Index end) { return slice(x, axis, begin, end); }, "axis"_a,
      "begin"_a, "end"_a);
  op.view(
      "select", "A view of one place along an axis, which it drops.",
      [](TensorLike x, int axis, Index index) { return select(x, axis, index); }, "axis"_a, "index"_a);
  op.view(
      "unsqueeze", "A view with a new axis of size 1.",
      [](TensorLike x, int axis) { return unsqueeze(x, axis); }, "axis"_a);
  op.view(
      "squeeze", "A view without an axis of size 1, or several, or all such axes.",
      [](TensorLike given, const Axes& axes) {
        Tensor x = given;
        for (const int axis : chosen_axes(x, axes)) {
          if (axes && x.size(axis) != 1)
            throw InputError(fmt::format("squeeze: the axis {} has {} elements, not 1", axis, x.size(axis)));
          if (x.size(axis) == 1) x = select(x, axis, 0);
        }
        return x;
      },
      "axis"_a = nb::none());
  op.view(
      "broadcast_to", "A view that repeats x to fill a shape.",
      [](TensorLike x, ShapeLike shape) { return broadcast_to(x, shape); }, "shape"_a);
  op("split", "Views of so many equal parts, or of parts of these sizes.", split_into, "parts"_a,
     "axis"_a = -1);
  op.rearranging("detach", "A view through which no gradient flows.", [](TensorLike x) { return detach(x); });
}

void bind_copies(OpBinder& op) {
  op.rearranging("clone", "A copy.", [](TensorLike x) { return clone(x); });
  op.rearranging("contiguous", "x itself if it is contiguous, and else a copy.",
                 [](TensorLike x) { return contiguous(x); });
  op(
      "cast", "x in another dtype, or x itself if it has that one.",
      [](TensorLike x, DTypeLike dtype) { return cast(x, dtype); }, "dtype"_a);
  op(
      "pad",
      "Adds (before, after) on the last axis, then on the one before it, and so on. Negative widths crop.",
      [](TensorLike x, const std::vector<Index>& widths, double value) { return pad(x, widths, value); },
      "widths"_a, "value"_a = 0.0);
  op.rearranging(
      "flip", "Reverses an axis, several or all.",
      [](TensorLike given, const Axes& axes) {
        Tensor x = given;
        for (const int axis : chosen_axes(x, axes)) x = flip(x, axis);
        return x;
      },
      "axis"_a = nb::none());
  op.rearranging(
      "roll", "Moves element i to i + shift, around the end of an axis or of the flattened tensor.",
      [](TensorLike x, Index shift, std::optional<int> axis) {
        return axis ? roll(x, shift, *axis) : roll(x, shift);
      },
      "shift"_a, "axis"_a = nb::none());
  op.rearranging(
      "tril", "Zeros above a diagonal of the last two axes.",
      [](TensorLike x, Index diagonal) { return tril(x, diagonal); }, "diagonal"_a = 0);
  op.rearranging(
      "triu", "Zeros below a diagonal of the last two axes.",
      [](TensorLike x, Index diagonal) { return triu(x, diagonal); }, "diagonal"_a = 0);
}

void bind_choices(OpBinder& op) {
  const auto both = [](const Sorted& sorted) { return std::pair(sorted.values, sorted.indices); };
  op(
      "topk", "The k most extreme values along an axis, and their indices.",
      [both](TensorLike x, Index k, int axis, bool largest) { return both(topk(x, k, axis, largest)); },
      "k"_a, "axis"_a = -1, "largest"_a = true);
  op(
      "sort", "The values in order along an axis, and their indices. It is stable.",
      [both](TensorLike x, int axis, bool descending) { return both(sort(x, axis, descending)); },
      "axis"_a = -1, "descending"_a = false);
  op(
      "argsort", "The indices that sort an axis.",
      [](TensorLike x, int axis, bool descending) { return argsort(x, axis, descending); }, "axis"_a = -1,
      "descending"_a = false);
  op.rearranging(
      "gather", "Along axis 1, result[i, j] = x[i, indices[i, j]].",
      [](TensorLike x, int axis, TensorLike indices) { return gather(x, axis, indices); }, "axis"_a,
      "indices"_a);
  op.rearranging(
      "index_select", "Along axis 0, result[i] = x[indices[i]].",
      [](TensorLike x, int axis, TensorLike indices) { return index_select(x, axis, indices); }, "axis"_a,
      "indices"_a);
  op(
      "scatter", "A copy in which, along axis 1, result[i, indices[i, j]] = source[i, j], or a number.",
      [](TensorLike x, int axis, TensorLike indices, TensorLike source) {
        const Tensor values = source;
        double number = 0;
        const bool is_number = !nb::isinstance<Tensor>(source.object) && values.rank() == 0 &&
                               nb::try_cast(source.object, number);
        return is_number ? scatter(x, axis, indices, number) : scatter(x, axis, indices, values);
      },
      "axis"_a, "indices"_a, "source"_a);
  op(
      "scatter_add", "As scatter, with +=.",
      [](TensorLike x, int axis, TensorLike indices, TensorLike source) {
        return scatter_add(x, axis, indices, source);
      },
      "axis"_a, "indices"_a, "source"_a);
  op(
      "index_add", "A copy in which, along axis 0, result[indices[i]] += source[i].",
      [](TensorLike x, int axis, TensorLike indices, TensorLike source) {
        return index_add(x, axis, indices, source);
      },
      "axis"_a, "indices"_a, "source"_a);
  op(
      "embedding_sum", "The sum of weights[..., i] * x[indices[..., i]] over the last axis.",
      [](TensorLike x, TensorLike indices, TensorLike weights) { return embedding_sum(x, indices, weights); },
      "indices"_a, "weights"_a);
  op.unary("nonzero", nonzero, "i32 [count, ndim]: where x is not 0.");
  op(
      "one_hot", "[...] to [..., classes]. With -1, the largest index is the last class.",
      [](TensorLike x, Index classes, DTypeLike dtype) { return one_hot(x, classes, dtype); },
      "classes"_a = -1, "dtype"_a = DType::i32);
}

}  // namespace

void bind_ops(nb::module_& core, TensorClass& tensor) {
  OpBinder op(core, tensor);
  bind_elementwise(op);
  bind_reductions(op);
  bind_views(op, tensor);
  bind_copies(op);
  bind_choices(op);
  tensor.attr("astype") = tensor.attr("cast");  // NumPy's name
  core.def(
      "concat", [](const TensorList& parts, int axis) { return concat(to_tensors(parts), axis); }, "parts"_a,
      "axis"_a = 0, "Joins tensors along an axis.");
  core.def(
      "stack", [](const TensorList& parts, int axis) { return stack(to_tensors(parts), axis); }, "parts"_a,
      "axis"_a = 0, "Joins tensors along a new axis.");
}

}  // namespace headlight::python
