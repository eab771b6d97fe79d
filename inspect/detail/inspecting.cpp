#include <headlight/inspect/detail/inspecting.h>

#include <map>

namespace headlight::detail {

std::shared_ptr<ModuleUse> use_of(const Module& module) {
  static std::mutex mutex;
  static std::map<const Module*, std::weak_ptr<ModuleUse>> uses;
  const std::lock_guard lock(mutex);
  if (std::shared_ptr<ModuleUse> known = uses[&module].lock()) return known;
  std::erase_if(uses, [](const auto& entry) { return entry.second.expired(); });
  auto use = std::make_shared<ModuleUse>();
  uses[&module] = use;
  return use;
}

Inspecting::Inspecting(const ModelView& model)
    : use_(use_of(model.module())), turn_(use_->turn), evaluating_(model.module()) {
  ++use_->analyses;
}

Inspecting::~Inspecting() { --use_->analyses; }

OnePass::OnePass(const ModelView& model) : use_(use_of(model.module())), turn_(use_->turn) { ++use_->epoch; }

OnePass::~OnePass() { ++use_->epoch; }

}  // namespace headlight::detail
