#include <headlight/autograd/detail/named.h>
#include <headlight/autograd/detail/state.h>
#include <headlight/autograd/ops.h>
#include <headlight/nn/module.h>

#include <fmt/format.h>

#include <unordered_set>

namespace headlight {
namespace {

[[noreturn]] void unknown_name(const char* kind, std::string_view name,
                               const std::vector<std::string>& valid) {
  std::string list;
  for (const std::string& each : valid) list += (list.empty() ? "" : ", ") + each;
  throw InputError(fmt::format("there is no {} named \"{}\"; the valid ones are: {}", kind, name, list));
}

}  // namespace

void Module::visit(const Visitor& visitor, const std::string& prefix) const {
  for (const Member& member : members_) {
    visitor(prefix + member.name, member);
    if (member.child) member.child->visit(visitor, prefix + member.name + ".");
  }
}

const Module::Member* Module::find_member(std::string_view name) const {
  for (const Member& member : members_) {
    if (member.name == name) return &member;
    if (member.child && name.starts_with(member.name) && name[member.name.size()] == '.') {
      if (const Member* found = member.child->find_member(name.substr(member.name.size() + 1))) return found;
    }
  }
  return nullptr;
}

Module::Member& Module::add_member(Member member) {
  if (member.name.empty() || member.name.find('/') != std::string::npos) {
    throw InputError(
        fmt::format("\"{}\" cannot name a module's member: give a name with no slash", member.name));
  }
  if (find_member(member.name) != nullptr) {
    throw InputError(
        fmt::format("this module already has a member named \"{}\"; choose another name", member.name));
  }
  return members_.emplace_back(std::move(member));
}

Tensor Module::add_parameter(std::string name, Tensor initial) {
  // Kernels update a parameter in place, so it gets contiguous memory that no other tensor sees.
  if (!initial.requires_grad()) {
    const detail::TensorState& given = detail::state(initial);
    if (given.tape != 0 || given.storage.use_count() > 1 || !initial.is_contiguous())
      initial = clone(detach(initial));
  }
  return add_member({.name = std::move(name), .parameter = initial.set_requires_grad()}).parameter;
}

HookPoint& Module::add_hook_point(std::string name) {
  return *add_member({.name = std::move(name), .hook_point = std::make_unique<HookPoint>()}).hook_point;
}

Module& Module::adopt(std::string name, std::unique_ptr<Module> child) {
  if (!child) throw InputError(fmt::format("the child module \"{}\" is null", name));
  child->train(training_);
  return *add_member({.name = std::move(name), .child = std::move(child)}).child;
}

std::vector<NamedTensor> Module::named_parameters() const {
  std::vector<NamedTensor> found;
  std::unordered_set<const detail::TensorState*> seen;
  visit([&](const std::string& name, const Member& member) {
    if (member.parameter.defined() && seen.insert(&detail::state(member.parameter)).second) {
      found.push_back({name, member.parameter});
    }
  });
  return found;
}

std::vector<Tensor> Module::parameters() const {
  std::vector<Tensor> tensors;
  for (const NamedTensor& each : named_parameters()) tensors.push_back(each.tensor);
  return tensors;
}

Tensor Module::parameter(std::string_view name) const {
  if (const Member* member = find_member(name); member != nullptr && member->parameter.defined())
    return member->parameter;
  std::vector<std::string> names;
  for (const NamedTensor& each : named_parameters()) names.push_back(each.name);
  unknown_name("parameter", name, names);
}

Index Module::parameter_count() const {
  Index count = 0;
  for (const Tensor& each : parameters()) count += each.count();
  return count;
}

void Module::load_parameters(const std::vector<NamedTensor>& values) {
  detail::load_named(named_parameters(), values, "parameter");
}

Module* Module::find(std::string_view name) const {
  const Member* const member = find_member(name);
  return member != nullptr ? member->child.get() : nullptr;
}

std::vector<std::string> Module::hook_names() const {
  std::vector<std::string> names;
  visit([&](const std::string& name, const Member& member) {
    if (member.hook_point) names.push_back(name);
  });
  return names;
}

bool Module::has_hook(std::string_view name) const {
  const Member* const member = find_member(name);
  return member != nullptr && member->hook_point != nullptr;
}

HookPoint& Module::hook_point(std::string_view name) const {
  if (!has_hook(name)) unknown_name("hook", name, hook_names());
  return *find_member(name)->hook_point;
}

Hook Module::observe(std::string_view name, Observer observer) const {
  return hook_point(name).observe(std::move(observer));
}

Hook Module::edit(std::string_view name, Editor editor) const {
  return hook_point(name).edit(std::move(editor));
}

Hook Module::observe_gradient(std::string_view name, Observer observer) const {
  return hook_point(name).observe_gradient(std::move(observer));
}

void Module::train(bool training) {
  training_ = training;
  for (const Member& member : members_) {
    if (member.child) member.child->train(training);
  }
}

void Module::freeze(bool frozen) {
  for (Tensor& each : parameters()) {
    each.set_requires_grad(!frozen);
    if (frozen) each.clear_grad();
  }
}

void Module::zero_grad() {
  for (Member& member : members_) {
    if (member.parameter.defined()) member.parameter.clear_grad();
    if (member.child) member.child->zero_grad();
  }
}

void Module::convert(DType dtype) {
  if (dtype == DType::i32) throw InputError("parameters must be f32 or f64");
  for (const Tensor& each : parameters()) {
    if (each.dtype() != dtype) detail::replace_contents(each, cast(detach(each), dtype));
  }
}

}  // namespace headlight
