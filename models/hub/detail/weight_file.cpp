#include <headlight/models/hub/detail/weight_file.h>

#include <headlight/autograd/host.h>
#include <headlight/autograd/ops.h>
#include <headlight/autograd/runtime.h>
#include <headlight/data/text.h>

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <set>

namespace headlight::detail {
namespace {

// Calls job(0) ... job(count - 1) on a few threads, and passes on an exception.
void run_jobs(std::size_t count, const std::function<void(std::size_t)>& job) {
  constexpr int most_threads = 8;  // more only compete for the disk
  std::atomic<std::size_t> next = 0;
  const auto take_jobs = [&] {
    Work work("loading the weights", static_cast<Index>(count));  // only the caller's thread has a watcher
    try {
      for (std::size_t index = next++; index < count; index = next++) {
        job(index);
        work.advance(static_cast<Index>(index) + 1 - work.done());
      }
    } catch (...) {
      next = count;  // the other threads stop too
      throw;
    }
  };
  std::vector<std::future<void>> others(std::min(threads(), most_threads) - 1);
  for (auto& other : others) other = std::async(std::launch::async, take_jobs);
  take_jobs();
  for (auto& other : others) other.get();
}

}  // namespace

WeightFile::WeightFile(std::filesystem::path path, const Family& family, const TransformerConfig& config)
    : path_(std::move(path)), reader_(path_), weights_(hub_weights(family, config)) {
  for (const ModuleName& module : family.modules) {
    const std::string name = std::string(module.theirs) + ".weight";
    if (module.ours == "unembed" && reader_.contains(name)) output_ = name;
  }
  for (HubWeight& weight : weights_) locate(weight, family, config.tied);
  check_for_others(family, config.tied);
}

// Changes weight.theirs to the name under which this file has it.
void WeightFile::locate(HubWeight& weight, const Family& family, bool tied) const {
  std::vector<std::string> names = {weight.theirs};
  if (weight.theirs.starts_with(family.prefix)) names.push_back(weight.theirs.substr(family.prefix.size()));
  if (weight.ours == "unembed.weight" || (tied && weight.ours == "embed.weight")) names.push_back(output_);
  const auto found = std::find_if(names.begin(), names.end(),
                                  [&](const std::string& name) { return reader_.contains(name); });
  if (found == names.end()) {
    refuse(fmt::format("tensor {} is missing, though config.json calls for it", weight.theirs));
  }
  weight.theirs = *found;
  if (reader_.shape(*found) != weight.shape) {
    refuse(fmt::format("tensor {} has shape {}, but config.json calls for {}", *found,
                       to_string(reader_.shape(*found)), to_string(weight.shape)));
  }
}

// A tensor that we would skip is a part of the model that we would not compute.
void WeightFile::check_for_others(const Family& family, bool tied) const {
  std::set<std::string> used;
  for (const HubWeight& weight : weights_) used.insert(weight.theirs);
  if (tied) used.insert(output_);
  for (const std::string& name : reader_.names()) {
    const auto ends_name = [&](std::string_view ending) { return name.ends_with(ending); };
    if (!used.contains(name) && std::none_of(family.buffers.begin(), family.buffers.end(), ends_name)) {
      refuse(fmt::format("tensor {} has no place in the {} model that config.json describes",
                         excerpt(name, 100), family.name));
    }
  }
}

void WeightFile::read_into(Transformer& model) const {
  std::map<std::string, std::vector<const HubWeight*>> sources;
  for (const HubWeight& weight : weights_) sources[weight.ours].push_back(&weight);
  // One job a parameter, so that no two threads write to the same tensor.
  const std::vector<NamedTensor> parameters = model.named_parameters();
  run_jobs(parameters.size(), [&](std::size_t index) {
    for (const HubWeight* weight : sources.at(parameters[index].name)) {
      read(*weight, stored_view(parameters[index].tensor, weight->stored, model.config()));
    }
  });
  if (model.config().tied) check_tied(model.embedding_matrix());
}

void WeightFile::read(const HubWeight& weight, Tensor view) const {
  if (view.shape() == weight.shape) {
    reader_.read_into(weight.theirs, view);
  } else {
    const Tensor stored = empty(weight.shape);
    reader_.read_into(weight.theirs, stored);
    view.assign(reshape(stored, view.shape()));
  }
}

// Some files store a tied matrix twice.
void WeightFile::check_tied(const Tensor& embedding) const {
  if (!reader_.contains(output_) || weights_.front().theirs == output_) return;
  const Tensor output = cast(reader_.read(output_), DType::f32);
  const auto values = output.values();
  if (output.shape() != embedding.shape() ||
      !std::equal(values.begin(), values.end(), embedding.values().begin())) {
    refuse(
        fmt::format("tensor {} differs from the embedding, but config.json ties them; set "
                    "tie_word_embeddings to false there to use it",
                    output_));
  }
}

void WeightFile::refuse(const std::string& problem) const {
  throw InputError(fmt::format("{}: {}", path_.string(), problem));
}

}  // namespace headlight::detail
