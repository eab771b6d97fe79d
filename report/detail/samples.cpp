#include <fmt/format.h>
#include <headlight/autograd/indexing.h>
#include <headlight/autograd/ops.h>
#include <headlight/report/detail/samples.h>

#include <algorithm>
#include <cmath>

namespace headlight::detail {
namespace {

constexpr Index sample_period = 10;
constexpr Index sample_length = 32;
constexpr Index max_given_length = 256;
constexpr double max_given_bytes = 6e6;
constexpr std::string_view repeat_name = "repeated random tokens";

std::vector<Token> start_of(const Batch& batch, Index length) {
  std::vector<Token> tokens = batch.tokens.to_vector<Token>();
  tokens.resize(std::min(batch.tokens.size(1), length));
  return tokens;
}

PatternHistory given_sample(const ModelView& model, const std::string& name, std::vector<Token> tokens) {
  if (tokens.empty()) return {};
  sequence_probe(model.config(), tokens);  // refuses what the model cannot read
  const auto heads = static_cast<double>(std::max<std::size_t>(all_heads(model).size(), 1));
  const Index room = std::min(max_given_length, static_cast<Index>(std::sqrt(max_given_bytes / heads)));
  if (std::ssize(tokens) <= room) return {name, std::move(tokens)};
  std::string cut_name = fmt::format("{}, cut to {} of its {} tokens", name, room, tokens.size());
  tokens.resize(room);
  return {std::move(cut_name), std::move(tokens)};
}

}  // namespace

PatternHistory repeat_sample(const TransformerConfig& config, ProbeOptions options) {
  options.sequences = 1;
  options.periods.clear();
  Probe probe = repeat_probe(config, options);
  if (probe.batches.empty()) return {};

  // The standard probe's longest period is the longest that the model and the tokens allow.
  Index longest = 0;
  for (const Batch& batch : probe.batches) longest = std::max(longest, batch.tokens.size(1) / 2);
  options.periods = {std::min(sample_period, longest)};
  probe = repeat_probe(config, options);
  return {std::string(repeat_name), start_of(probe.batches.front(), sample_length)};
}

PatternHistory validation_sample(const TransformerConfig& config, const Task& task) {
  if (task.info().validation_rows == 0) return {};
  Batch row = task.validation(1);
  if (row.padding.defined())
    row.tokens = index_select(row.tokens, 1, select(nonzero(select(row.padding, 0, 0)), 1, 0));
  return {"validation data", start_of(row, std::min(sample_length, config.context))};
}

std::vector<PatternHistory> samples_for(const ModelView& model, const ReportOptions& options, Index step,
                                        const std::string& tokens_name) {
  std::vector<PatternHistory> samples{given_sample(model, tokens_name, options.tokens),
                                      options.history.patterns};
  if (samples.back().name() != repeat_name) samples.push_back(repeat_sample(model.config(), options.probes));
  if (const Batch& example = model.parts().example; example.tokens.defined()) {  // it can read nothing else
    samples = {options.history.patterns};
    if (samples.front().tokens().empty())
      samples = {{"the model's example", start_of(example, max_given_length)}};
  }
  for (PatternHistory& sample : samples) sample.record(step, model);
  std::erase_if(samples, [](const PatternHistory& sample) { return sample.snapshots().empty(); });
  return samples;
}

std::uint8_t level_of(float weight) {
  return weight > 0 ? static_cast<std::uint8_t>(std::lround(255 * std::sqrt(std::min(weight, 1.0F)))) : 0;
}

}  // namespace headlight::detail
