#include <headlight/models/hub/detail/fit.h>

#include <headlight/autograd/error.h>
#include <headlight/data/text.h>
#include <headlight/models/settings.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace headlight::detail {
namespace {

using Misfits = std::map<std::string, std::string>;  // a setting's key, and the model's value

// What an import would read from the model's export. A setting that the family does not link is lost on the
// way, so one that is added to TransformerConfig is a misfit until a family takes it up.
TransformerConfig written_and_read(const Family& family, TransformerConfig model) {
  HubSettings file;
  link_config(family, file, model);
  file.read_back();
  TransformerConfig read;
  link_config(family, file, read);
  return read;
}

// The model with those parts of `stored` that change nothing if they are zeros.
TransformerConfig with_zero_parts(TransformerConfig model, const TransformerConfig& stored) {
  if (stored.attention_bias) {
    model.attention_output_bias =
        (model.attention_bias && model.attention_output_bias) || stored.attention_output_bias;
    model.attention_bias = true;
  }
  model.norm_bias |= stored.norm_bias;
  model.ffn_bias |= stored.ffn_bias;
  if (model.d_ff == 0) {
    model.d_ff = stored.d_ff;
    model.activation = stored.activation;
    model.ffn_bias = stored.ffn_bias;
    if (model.layout == BlockLayout::parallel) model.layout = stored.layout;
  }
  return model;
}

Misfits misfits(const Family& family, const TransformerConfig& model, bool add_zeros) {
  if (family.heads_divide_width && model.d_model % model.heads != 0)
    return {{"heads", fmt::format("{}, which does not divide d_model = {}", model.heads, model.d_model)}};
  const TransformerConfig stored = written_and_read(family, model);
  Misfits found;
  for (const Difference& difference :
       differences({.model = add_zeros ? with_zero_parts(model, stored) : model}, {.model = stored})) {
    if (difference.group == Setting::Group::model) found[difference.key] = printable(difference.first);
  }
  for (const char* only_for_training : {"dropout", "init_std", "attention_output_init", "ffn_output_init"})
    found.erase(only_for_training);
  return found;
}

std::string listed_misfits(const Misfits& settings) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : settings) parts.push_back(fmt::format("{} = {}", key, value));
  return fmt::format("{}", fmt::join(parts, ", "));
}

[[noreturn]] void refuse_export(const TransformerConfig& model) {
  Misfits in_all = misfits(families().front(), model, true);
  std::vector<std::string> reasons;
  for (const Family& family : families()) {
    const Misfits own = misfits(family, model, true);
    std::erase_if(in_all, [&](const auto& misfit) { return !own.contains(misfit.first); });
    reasons.push_back(fmt::format("{} cannot have {}", family.name, listed_misfits(own)));
  }
  if (!in_all.empty()) {
    throw InputError(
        fmt::format("this model cannot be exported: no Hugging Face family that Headlight writes has {}",
                    listed_misfits(in_all)),
        in_all.begin()->first);
  }
  throw InputError(
      fmt::format("no Hugging Face family has this model's architecture: {}", fmt::join(reasons, "; ")));
}

}  // namespace

FamilyFit choose_family(const TransformerConfig& model) {
  const TransformerConfig ours = simplified(model);
  for (const bool add_zeros : {false, true}) {
    for (const Family& family : families()) {
      if (misfits(family, ours, add_zeros).empty()) return {&family, written_and_read(family, ours)};
    }
  }
  refuse_export(ours);
}

}  // namespace headlight::detail
