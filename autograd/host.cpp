#include <headlight/autograd/host.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace headlight {
namespace {

thread_local HostScope* current_host_scope = nullptr;

void send(const Message& message) {
  if (current_host().message) return current_host().message(message);
  std::string line = (message.kind == Message::Kind::warning ? "warning: " : "") + message.text;
  std::replace_if(
      line.begin(), line.end(), [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
  static_cast<void>(std::fputs((line + '\n').c_str(), stderr));
}

std::string spell(const Phrase& phrase) {
  if (current_host().spell) return current_host().spell(phrase);
  std::string text = phrase.command.empty() ? "" : " headlight " + phrase.command;
  for (auto [key, value] : phrase.arguments) {
    std::replace(key.begin(), key.end(), '_', '-');
    if (!key.empty()) text += " --" + key;
    if (!value.empty()) text += " " + value;
  }
  return text.erase(0, 1);
}

}  // namespace

HostScope::HostScope(Host host)
    : host_(std::move(host)),
      outer_(current_host_scope),
      showing_(host_.progress      ? this
               : outer_ != nullptr ? outer_->showing_
                                   : nullptr) {
  // By reference, so that a function which keeps state stays the one that its owner set.
  const auto inherit = [](auto& own, const auto& outer) {
    if (!own && outer) own = std::cref(outer);
  };
  inherit(host_.message, current_host().message);
  inherit(host_.progress, current_host().progress);
  inherit(host_.stop, current_host().stop);
  inherit(host_.spell, current_host().spell);
  inherit(host_.fork, current_host().fork);
  current_host_scope = this;
}

HostScope::~HostScope() { current_host_scope = outer_; }

const Host& current_host() {
  static const Host none;
  return current_host_scope != nullptr ? current_host_scope->host_ : none;
}

void send_note(const std::string& text) { send({Message::Kind::note, text}); }
void send_warning(const std::string& text) { send({Message::Kind::warning, text}); }

std::string spelled(const std::string& key, const std::string& value) { return spell({"", {{key, value}}}); }

std::string spelled_command(const std::string& command, const std::vector<Phrase::Argument>& arguments) {
  return spell({command, arguments});
}

Work::Work(std::string name, std::int64_t total)
    : name_(std::move(name)),
      total_(total),
      showing_(current_host_scope != nullptr ? current_host_scope->showing_ : nullptr) {
  if (showing_ != nullptr && showing_->outermost_ == nullptr) showing_->outermost_ = this;
}

Work::~Work() {
  if (showing_ == nullptr || showing_->outermost_ != this) return;
  showing_->outermost_ = nullptr;
  showing_->host_.progress(nullptr);
}

void Work::advance(std::int64_t units) {
  done_ += units;
  if (showing_ != nullptr) showing_->host_.progress(showing_->outermost_);
  if (current_host().stop && current_host().stop()) throw Stopped();
}

}  // namespace headlight
