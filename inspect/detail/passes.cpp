#include <headlight/autograd/ops.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/passes.h>
#include <headlight/nn/layers.h>

#include <fmt/format.h>

#include <algorithm>
#include <functional>

namespace headlight::detail {
namespace {

constexpr Index most_logits = Index{1} << 23;  // 32 MB

// Unwinds a pass whose rest is of no use. It is no Error, which a model's own code may catch.
struct PointReached {};

// `values` are those of the batch's rows from `first_row` on, and `to_logits` reads some positions of them.
void visit_rows(const ModelView& model, const Tensor& targets, Index first_row, const Tensor& values,
                const Editor& to_logits, const LogitVisitor& visit) {
  if (values.rank() != 3 || values.shape().without(-1) != targets.shape()) {
    throw InputError(fmt::format("the targets are {}, so the model must give [{}, {}, vocab], but it gave {}",
                                 to_string(targets.shape()), targets.size(0), targets.size(1),
                                 to_string(values.shape())));
  }
  const TargetRows counted(targets);
  std::vector<std::int32_t> places = counted.rows;
  for (std::int32_t& place : places) place += static_cast<std::int32_t>(first_row * targets.size(1));
  in_logit_chunks(model, counted.count(), [&](Index begin, Index end) {
    visit({std::span(places).subspan(begin, end - begin), to_logits(counted.pick(values, begin, end)),
           slice(counted.targets, 1, begin, end)});
  });
}

}  // namespace

void run_for_hooks(const ModelView& model, const Batch& batch) {
  if (!model.parts().residual) {
    model.logits(batch);
    return;
  }
  const OnePass pass(model);
  const Tensor residual = model.parts().residual(batch);
  if (Norm* const norm = model.parts().final_norm; is_watched(norm)) (*norm)(residual);
}

Tensor record_hook(const ModelView& model, const Batch& batch, const ModelView::Point& point) {
  const Inspecting inspecting(model);
  Tensor value;
  const Hook watching = model.observe(point, [&](const Tensor& seen) { value = seen; });
  run_for_hooks(model, batch);
  if (!value.defined()) throw Error(fmt::format("the model's forward pass never reached {}", point.name()));
  return value;
}

Tensor run_until(const ModelView& model, const Batch& batch, const ModelView::Point& point) {
  return run_until(
      model, [&] { run_for_hooks(model, batch); }, point);
}

Tensor run_until(const ModelView& model, const std::function<void()>& pass, const ModelView::Point& point) {
  Tensor value;
  const auto stop = [&](const Tensor& seen) -> Tensor {
    value = seen;
    throw PointReached();
  };
  const Hook stopping = Tape::recording() ? model.edit(point, stop) : model.observe(point, stop);
  try {
    pass();
  } catch (const PointReached&) {
    return value;
  }
  throw Error(fmt::format("the model's forward pass never reached {}", point.name()));
}

bool is_watched(const Module* module) {
  return module != nullptr && std::ranges::any_of(module->all_hook_names(), [&](const std::string& name) {
           return module->hook_point(name).watched();
         });
}

bool runs_in_halves(const ModelView& model) {
  return model.parts().residual && !is_watched(model.parts().final_norm);
}

Tensor residual_of(const ModelView& model, const Batch& batch) {
  const OnePass pass(model);
  return model.parts().residual(batch);
}

Tensor read_out(const ModelView& model, const Tensor& residual) {
  if (!model.parts().readout)
    throw InputError("this model's view has no readout; give it an `output_matrix` or a `readout`");
  if (!is_watched(model.parts().final_norm)) return model.parts().readout(residual);
  // The norm's hooks are meant for the end of a whole pass.
  const HookTrace unobserved([](const HookPoint& /*point*/, const Tensor& /*value*/) {});
  return model.parts().readout(residual);
}

Tensor read_out_tokens(const ModelView& model, const Tensor& tokens) {
  return reshape(read_out(model, unsqueeze(tokens, 0)), {tokens.size(0), -1});
}

TargetRows::TargetRows(const Tensor& batch_targets) {
  if (!batch_targets.defined()) throw InputError("this analysis needs a batch with targets");
  const auto all = batch_targets.to_vector<Token>();
  std::vector<Token> counted;
  for (std::size_t row = 0; row < all.size(); ++row) {
    if (all[row] == ignored_target) continue;
    rows.push_back(static_cast<std::int32_t>(row));
    counted.push_back(all[row]);
  }
  targets = tensor({1, count()}, counted);
}

Tensor TargetRows::pick(const Tensor& values, Index begin, Index end) const {
  const std::vector<std::int32_t> some(rows.begin() + begin, rows.begin() + end);
  return embedding(reshape(values, {-1, values.size(-1)}), tensor({1, end - begin}, some));
}

void in_logit_chunks(const ModelView& model, Index positions,
                     const std::function<void(Index, Index)>& visit) {
  const Index chunk = std::max<Index>(most_logits / model.config().vocab, 16);
  for (Index begin = 0; begin < positions; begin += chunk) visit(begin, std::min(begin + chunk, positions));
}

void visit_target_logits(const ModelView& model, const Batch& batch, const LogitVisitor& visit) {
  if (runs_in_halves(model)) return visit_target_logits(model, batch, residual_of(model, batch), visit);

  const Index rows = batch.targets.size(0);
  Index step =
      std::max<Index>(most_logits / model.config().vocab / std::max<Index>(batch.targets.size(1), 1), 1);
  if (step < rows && is_watched(&model.module())) step = rows;  // a hook sees the whole batch
  for (Index first = 0; first < rows; first += step) {
    const Batch part = step < rows ? batch.rows(first, std::min(first + step, rows)) : batch;
    visit_rows(model, part.targets, first, model.logits(part), std::identity(), visit);
  }
}

void visit_target_logits(const ModelView& model, const Batch& batch, const Tensor& residual,
                         const LogitVisitor& visit) {
  visit_rows(
      model, batch.targets, 0, residual, [&](const Tensor& rows) { return read_out(model, rows); }, visit);
}

std::vector<Token> answers_of(const Batch& batch) {
  const Tensor& answers = batch.answers.defined() ? batch.answers : batch.targets;
  return answers.defined() ? answers.to_vector<Token>()
                           : std::vector<Token>(batch.tokens.count(), ignored_target);
}

std::vector<Token> predicted_answers(const ModelView& model, const Batch& batch) {
  std::vector<Token> predicted = answers_of(batch);
  if (!batch.targets.defined() || count_targets(batch.targets) == 0) return predicted;
  visit_target_logits(model, batch, [&](const TargetLogits& some) {
    const auto likeliest = argmax(some.logits, -1).to_vector<Token>();
    for (std::size_t i = 0; i < likeliest.size(); ++i) {
      if (predicted[some.places[i]] != ignored_target) predicted[some.places[i]] = likeliest[i];
    }
  });
  return predicted;
}

}  // namespace headlight::detail
