#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/data/hdf5.h>
#include <headlight/data/text.h>
#include <headlight/inspect/activations.h>
#include <headlight/inspect/detail/support.h>
#include <headlight/inspect/probes.h>

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

namespace headlight {
namespace {

bool selects(const std::string& name, const std::string& hook) {
  return hook.ends_with("." + name) || fnmatch(name.c_str(), hook.c_str(), 0) == 0;
}

// Lists the first block's hooks for all the blocks.
[[noreturn]] void throw_unknown_hook(const std::vector<std::string>& hooks, const std::string& name) {
  std::string valid;
  std::string last_layer = "0";
  for (const std::string& hook : hooks) {
    constexpr std::string_view prefix = "blocks.";
    if (hook.starts_with(prefix)) {
      last_layer = hook.substr(prefix.size(), hook.find('.', prefix.size()) - prefix.size());
      if (last_layer != "0") continue;
    }
    valid += "\n  " + hook;
  }
  if (last_layer != "0") valid += fmt::format("\nand the same for each block up to blocks.{}", last_layer);
  throw InputError(fmt::format("there is no hook {}; the hooks are{}", excerpt(name), valid));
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

using NamedObserver = std::function<void(const std::string& name, const Tensor& value)>;

// Returns the final residual stream.
Tensor run_watching(Transformer& model, const Tensor& tokens, const std::vector<std::string>& names,
                    const NamedObserver& observer) {
  std::vector<Hook> hooks;
  hooks.reserve(names.size());
  for (const std::string& name : names) {
    hooks.push_back(model.observe(name, [&](const Tensor& value) { observer(name, value); }));
  }
  return model.residual(tokens);
}

}  // namespace

std::vector<std::string> select_hooks(const Module& model, const std::vector<std::string>& names) {
  std::vector<std::string> hooks = model.hook_names();
  for (const std::string& name : names) {
    if (std::none_of(hooks.begin(), hooks.end(), [&](auto& hook) { return selects(name, hook); })) {
      throw_unknown_hook(hooks, name);
    }
  }
  std::erase_if(hooks, [&](const std::string& hook) {
    return std::none_of(names.begin(), names.end(), [&](auto& name) { return selects(name, hook); });
  });
  return hooks;
}

std::vector<NamedTensor> record_activations(Transformer& model, const Tensor& tokens,
                                            const std::vector<std::string>& hooks) {
  const detail::Inspecting inspecting(model);
  std::vector<NamedTensor> values;
  run_watching(model, tokens, select_hooks(model, hooks), [&](const std::string& name, const Tensor& value) {
    values.push_back({name, contiguous(value)});  // a view would keep all of its packed tensor alive
  });
  return values;
}

std::vector<HeadPattern> attention_patterns(Transformer& model, const std::vector<Token>& tokens,
                                            const std::vector<Head>& only) {
  for (const Head head : only) detail::check_head(model, head);
  const detail::Inspecting inspecting(model);
  const Probe probe = sequence_probe(model.config(), tokens);
  std::vector<HeadPattern> patterns;
  std::vector<Hook> hooks;
  for (const Index layer : detail::layers_with(model, "pattern")) {
    const auto is_here = [&](Head head) { return head.layer == layer; };
    if (!only.empty() && std::none_of(only.begin(), only.end(), is_here)) continue;
    hooks.push_back(model.observe(detail::attention_hook(layer, "pattern"), [&, layer](const Tensor& seen) {
      for (Index head = 0; head < seen.size(1); ++head) {
        if (!only.empty() && std::count(only.begin(), only.end(), Head{layer, head}) == 0) continue;
        patterns.push_back({{layer, head}, contiguous(select(select(seen, 0, 0), 0, head))});
      }
    }));
  }
  model.residual(probe.batches.front().tokens);
  return patterns;
}

void dump_activations(Transformer& model, const Tensor& tokens, const std::filesystem::path& file,
                      const std::vector<std::string>& hooks) {
  const detail::Inspecting inspecting(model);
  const std::vector<std::string> names = hooks.empty() ? model.hook_names() : select_hooks(model, hooks);
  check_replaceable(file);
  Hdf5Writer writer(file);
  writer.write("tokens", tokens);
  // A few rows at a time go straight to the file, so memory does not grow with the batch.
  const Index rows = std::max<Index>(256 / tokens.size(-1), 1);
  Work work("writing the dump", tokens.size(0));
  for (Index first = 0; first < tokens.size(0); first += rows) {
    const Tensor part = slice(tokens, 0, first, std::min(first + rows, tokens.size(0)));
    const Tensor residual =
        run_watching(model, part, names,
                     [&](const std::string& name, const Tensor& value) { writer.append(name, value); });
    writer.append("logits", model.logits(residual));
    work.advance(part.size(0));
  }
  writer.commit();
}

}  // namespace headlight
