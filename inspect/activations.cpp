#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/data/hdf5.h>
#include <headlight/data/text.h>
#include <headlight/inspect/activations.h>
#include <headlight/inspect/detail/inspecting.h>
#include <headlight/inspect/detail/passes.h>
#include <headlight/inspect/detail/sites.h>
#include <headlight/inspect/probes.h>

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

namespace headlight {
namespace {

bool selects(const std::string& name, const std::string& hook) {
  return hook.ends_with("." + name) || fnmatch(name.c_str(), hook.c_str(), 0) == 0;
}

// Of blocks that are alike, it lists the first one's hooks.
[[noreturn]] void throw_unknown_hook(const Module& model, const std::string& name) {
  std::string valid;
  std::string last_layer;
  for (const std::string& hook : model.all_hook_names()) {
    constexpr std::string_view prefix = "blocks.";
    const std::size_t dot = hook.find('.', prefix.size());
    if (hook.starts_with(prefix) && dot != std::string::npos && !hook.starts_with("blocks.0.") &&
        model.has_hook("blocks.0" + hook.substr(dot))) {
      last_layer = hook.substr(prefix.size(), dot - prefix.size());
    } else {
      valid += "\n  " + hook;
    }
  }
  if (!last_layer.empty()) valid += fmt::format("\nand the same for each block up to blocks.{}", last_layer);
  throw InputError(fmt::format("there is no hook {}; the hooks are{}", excerpt(name), valid), "hooks");
}

// A model file ends in .h5 too, and a slip of the hand must not replace one.
void check_replaceable(const std::filesystem::path& file) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(file, error) || std::filesystem::is_empty(file, error)) return;
  bool is_dump = false;
  try {
    is_dump = Hdf5Reader(file).contains("logits");
  } catch (const InputError&) {
    is_dump = false;  // not even HDF5
  }
  if (!is_dump) {
    throw InputError(
        fmt::format("{} exists and is not an earlier dump; choose another name", printable(file.string())));
  }
}

// A dump has one length.
std::vector<Batch> longest_batches(std::vector<Batch> batches) {
  Index length = 0;
  for (const Batch& batch : batches) length = std::max(length, batch.tokens.size(-1));
  if (length == 0) throw InputError("there are no tokens to dump");
  std::erase_if(batches, [&](const Batch& batch) { return batch.tokens.size(-1) < length; });
  return batches;
}

using NamedObserver = std::function<void(const std::string& name, const Tensor& value)>;

std::vector<Hook> watch_every_visit(const ModelView& model, const std::vector<std::string>& names,
                                    const NamedObserver& observer) {
  std::vector<Hook> hooks;
  for (const std::string& name : names) {
    for (ModelView::Point point{name}; point.visit < model.visits(name); ++point.visit) {
      hooks.push_back(model.observe(
          point, [observer, visit = point.name()](const Tensor& value) { observer(visit, value); }));
    }
  }
  return hooks;
}

void append_rule_patterns(Hdf5Writer& writer, const ModelView& model, const Batch& batch,
                          const std::vector<std::string>& hooks, const std::vector<HeadRule>& rules) {
  for (Index layer = 0; layer < std::ssize(model.sites()); ++layer) {
    const ModelView::AttentionSite& site = model.sites()[layer];
    if (std::ranges::find(hooks, site.pattern.hook) == hooks.end()) continue;
    std::vector<Tensor> heads;
    for (Index head = 0; head < site.heads; ++head) {
      const auto rule = std::ranges::find(rules, Head{layer, head}, &HeadRule::head);
      if (rule != rules.end()) heads.push_back(unsqueeze(rule_pattern(model, *rule, batch), 1));
    }
    if (std::ssize(heads) < site.heads) continue;
    const ModelView::Point point{fmt::format("{}rule_pattern", detail::owner_of(site.pattern.hook)),
                                 site.pattern.visit};
    writer.append(point.name(), concat(heads, 1));
  }
}

void write_token_text(Hdf5Writer& writer, const std::vector<Batch>& batches, Index rows,
                      const Tokenizer& tokenizer) {
  std::vector<std::string> texts;
  for (const Batch& batch : batches) {
    const auto tokens = batch.tokens.to_vector<Token>();
    const auto present =
        batch.padding.defined() ? batch.padding.to_vector<Token>() : std::vector<Token>(tokens.size(), 1);
    for (std::size_t i = 0; i < tokens.size(); ++i)
      texts.push_back(present[i] != 0 ? tokenizer.decode(std::span(tokens).subspan(i, 1)) : "");
  }
  writer.write_texts("token_text", {rows, std::ssize(texts) / rows}, texts);
}

}  // namespace

std::vector<std::string> select_hooks(const Module& model, const std::vector<std::string>& names) {
  const std::vector<std::string> listed = model.hook_names();
  const std::set<std::string> unasked(listed.begin(), listed.end());
  const auto takes = [&](const std::string& name, const std::string& hook) {
    const bool is_spelled_out = name.find('*', name.rfind('.') + 1) == std::string::npos;
    return selects(name, hook) && (is_spelled_out || unasked.contains(hook));
  };
  std::vector<std::string> hooks = model.all_hook_names();
  for (const std::string& name : names) {
    if (std::ranges::none_of(hooks, [&](auto& hook) { return takes(name, hook); }))
      throw_unknown_hook(model, name);
  }
  std::erase_if(hooks, [&](const std::string& hook) {
    return std::ranges::none_of(names, [&](auto& name) { return takes(name, hook); });
  });
  return hooks;
}

std::vector<NamedTensor> record_activations(const ModelView& model, const Tensor& tokens,
                                            const std::vector<std::string>& hooks) {
  return record_activations(model, Batch{tokens}, hooks);
}

std::vector<NamedTensor> record_activations(const ModelView& model, const Batch& batch,
                                            const std::vector<std::string>& hooks) {
  const detail::Inspecting inspecting(model);
  std::vector<NamedTensor> values;
  const std::vector<Hook> watching = watch_every_visit(
      model, select_hooks(model.module(), hooks), [&](const std::string& name, const Tensor& value) {
        values.push_back({name, contiguous(value)});  // a view would keep all of its packed tensor alive
      });
  detail::run_for_hooks(model, batch);
  return values;
}

std::vector<HeadPattern> attention_patterns(const ModelView& model, const std::vector<Token>& tokens,
                                            const std::vector<Head>& only) {
  return attention_patterns(model, sequence_probe(model.config(), tokens).batches.front(), only);
}

std::vector<HeadPattern> attention_patterns(const ModelView& model, const Batch& batch,
                                            const std::vector<Head>& only) {
  const detail::Inspecting inspecting(model);
  for (const Head head : only) detail::site_of(model, head);
  std::vector<HeadPattern> patterns;
  std::vector<Hook> hooks;
  for (const Index layer : detail::layers_with(model, &ModelView::AttentionSite::pattern)) {
    const auto is_here = [&](Head head) { return head.layer == layer; };
    if (!only.empty() && std::none_of(only.begin(), only.end(), is_here)) continue;
    hooks.push_back(detail::observe_pattern(model, layer, [&, layer](const Tensor& seen) {
      for (Index head = 0; head < seen.size(1); ++head) {
        if (!only.empty() && std::count(only.begin(), only.end(), Head{layer, head}) == 0) continue;
        patterns.push_back({{layer, head}, contiguous(select(select(seen, 0, 0), 0, head))});
      }
    }));
  }
  if (!hooks.empty()) detail::run_for_hooks(model, batch.rows(0, 1));
  std::ranges::sort(patterns, {}, &HeadPattern::head);
  return patterns;
}

void dump_activations(const ModelView& model, const Tensor& tokens, const std::filesystem::path& file,
                      const std::vector<std::string>& hooks) {
  dump_activations(model, std::vector<Batch>{Batch{tokens}}, file, hooks);
}

void dump_activations(const ModelView& model, const std::vector<Batch>& batches,
                      const std::filesystem::path& file, const std::vector<std::string>& hooks) {
  dump_activations(model, batches, file, hooks, {});
}

void dump_activations(const ModelView& model, const std::vector<Batch>& batches,
                      const std::filesystem::path& file, const std::vector<std::string>& hooks,
                      const DumpExtras& extras) {
  const detail::Inspecting inspecting(model);
  const Module& module = model.module();
  const std::vector<std::string> names = hooks.empty() ? module.hook_names() : select_hooks(module, hooks);
  check_replaceable(file);
  Hdf5Writer writer(file);
  const std::vector<Hook> watching =
      watch_every_visit(model, names, [&](const std::string& name, const Tensor& value) {
        const bool is_taken =
            name == "tokens" || name == "logits" || name == "padding" || name == "token_text";
        writer.append(is_taken ? name + "@0" : name, value);
      });
  const std::vector<Batch> longest = longest_batches(batches);
  const bool padded =
      std::ranges::any_of(longest, [](const Batch& batch) { return batch.padding.defined(); });
  Index rows = 0;
  for (const Batch& batch : longest) rows += batch.tokens.size(0);
  Work work("writing the dump", rows);
  for (const Batch& batch : longest) {
    writer.append("tokens", batch.tokens);
    if (padded)
      writer.append("padding",
                    batch.padding.defined() ? batch.padding : ones(batch.tokens.shape(), DType::i32));
    // A few rows at a time go straight to the file, so memory does not grow with the batch.
    const Index step = std::max<Index>(256 / batch.tokens.size(-1), 1);
    for (Index first = 0; first < batch.tokens.size(0); first += step) {
      const Index end = std::min(first + step, batch.tokens.size(0));
      writer.append("logits", model.logits(batch.rows(first, end)));
      append_rule_patterns(writer, model, batch.rows(first, end), names, extras.rules);
      work.advance(end - first);
    }
  }
  if (extras.tokenizer) write_token_text(writer, longest, rows, *extras.tokenizer);
  writer.commit();
}

}  // namespace headlight
