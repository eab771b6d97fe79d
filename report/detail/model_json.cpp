#include <headlight/report/detail/model_json.h>

#include <headlight/data/text.h>
#include <headlight/report/detail/curves.h>
#include <headlight/report/detail/finding.h>
#include <headlight/report/detail/samples.h>
#include <headlight/report/json.h>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

namespace headlight::detail {
namespace {

using nlohmann::json;

json sample_json(const PatternHistory& sample, const ReportOptions& options) {
  std::vector<std::string> tokens;
  std::vector<std::string> heads;
  json frames = json::array();
  for (const Token token : sample.tokens()) tokens.push_back(token_text(token, options));
  for (const Head head : sample.heads()) heads.push_back(to_string(head));
  for (const auto& snapshot : sample.snapshots()) {
    frames.push_back({{"step", snapshot.step}, {"levels", to_base64(snapshot.levels)}});
  }
  return {{"name", printable(sample.name())}, {"tokens", tokens}, {"heads", heads}, {"frames", frames}};
}

// "4", or "2, 4, 3" if the layers differ.
std::string head_counts(const ModelView& model) {
  std::vector<Index> counts;
  for (const ModelView::AttentionSite& site : model.sites()) counts.push_back(site.heads);
  if (std::set(counts.begin(), counts.end()).size() == 1) counts.resize(1);
  return fmt::format("{}", fmt::join(counts, ", "));
}

json settings_json(const ModelView& model, const std::vector<NamedText>& given) {
  const TransformerConfig& config = model.config();
  const auto if_set = [](Index size) { return size > 0 ? std::to_string(size) : ""; };
  // Any other model may ignore the config's sizes.
  const bool follows_config = dynamic_cast<const Transformer*>(&model.module()) != nullptr;
  std::vector<NamedText> settings{
      {"architecture", config.architecture},
      {"parameters", std::to_string(model.module().parameter_count())},
      {"layers", if_set(std::ssize(model.sites()))},
      {"heads", head_counts(model)},
      {"d_model", follows_config ? std::to_string(config.d_model) : ""},
      {"d_ff", follows_config ? std::to_string(config.d_ff) : ""},
      {"context", std::to_string(config.context)},
      {"vocab", std::to_string(config.vocab)},
      {"sliding_window", if_set(config.sliding_window)},
      {"attention", config.attention},
      {"feed_forward", config.feed_forward},
      {"block", config.block},
  };
  settings.insert(settings.end(), given.begin(), given.end());

  std::set<std::string> listed;
  json list = json::array();
  for (const NamedText& setting : settings) {
    if (setting.text.empty() || !listed.insert(setting.name).second) continue;
    list.push_back({{"name", printable(setting.name)}, {"text", printable(setting.text)}});
  }
  return list;
}

std::vector<std::string> scored_roles(const std::vector<HeadScores>& heads) {
  std::vector<std::string> roles;
  for (const HeadScores& head : heads) {
    for (const Score& score : head.scores) roles.push_back(score.role);
  }
  return by_interest(std::move(roles));
}

}  // namespace

std::string token_text(Token token, const ReportOptions& options) {
  if (options.tokenizer != nullptr) return options.tokenizer->display(token);
  return token == options.probes.bos ? "BOS" : std::to_string(token);
}

json model_json(const ModelView& model, const Analysis& analysis, const ReportOptions& options,
                const std::string& tokens_name) {
  const auto& snapshots = options.history.patterns.snapshots();
  const Index step = options.step.value_or(
      std::max(last_step(options.history), snapshots.empty() ? 0 : snapshots.back().step));
  json samples = json::array();
  for (const PatternHistory& sample : samples_for(model, options, step, tokens_name)) {
    samples.push_back(sample_json(sample, options));
  }
  return {
      {"analysis", json::parse(to_json(analysis))},
      {"roles", scored_roles(analysis.heads)},
      {"layer_legend", printable(layer_legend(analysis))},
      {"step", step},
      {"causal", std::ranges::all_of(model.sites(), [](auto& site) { return site.causal || site.cross; })},
      {"samples", samples},
      {"settings", settings_json(model, options.settings)}};
}

}  // namespace headlight::detail
