// What the library asks of the program around it: to show messages and progress, to say when work should
// stop, and to put settings in its users' words. The command is one host, and your program can be another:
//
//   const HostScope scope({.message = [&](const Message& message) { log.push_back(message.text); },
//                          .stop = [&] { return cancelled.load(); }});
#pragma once

#include <headlight/autograd/error.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace headlight {

struct Message {
  enum class Kind { note, warning };
  Kind kind = Kind::note;
  std::string text;  // one line, which may quote a user's text as it is
};

// Something that a message tells its reader to type.
struct Phrase {
  struct Argument {
    std::string key;    // as in config.json, such as "d_model"; empty for a positional argument
    std::string value;  // empty if only the key is meant
  };
  std::string command;  // such as "train"; empty if only the arguments are meant
  std::vector<Argument> arguments;
};

class Work;

struct Host {
  std::function<void(const Message&)> message;      // unset: to stderr
  std::function<void(const Work* work)> progress;   // told of the outermost work, and null when that ends
  std::function<bool()> stop;                       // asked during all long work
  std::function<std::string(const Phrase&)> spell;  // unset: as in "headlight train --d-model 8"
  std::function<int()> fork;  // starts a sweep's processes, for an interpreter that must know; unset: fork()
};

// Makes a host this thread's while it lives. Members that are left unset stay as they were.
class HostScope {
 public:
  explicit HostScope(Host host);
  ~HostScope();
  HostScope(const HostScope&) = delete;
  HostScope& operator=(const HostScope&) = delete;

 private:
  friend class Work;
  friend const Host& current_host();

  Host host_;
  HostScope* outer_;
  const Work* outermost_ = nullptr;
  HostScope* showing_;  // the scope that set `progress`
};

const Host& current_host();

void send_note(const std::string& text);
void send_warning(const std::string& text);

std::string spelled(const std::string& key, const std::string& value = "");  // "--steps 10"
std::string spelled_command(const std::string& command, const std::vector<Phrase::Argument>& arguments = {});

// Unwinds work that the host has stopped.
class Stopped : public Error {
 public:
  Stopped() : Error("interrupted") {}
};

// Long work, which the host can show and stop. Don't use it inside a parallel region.
//
//   Work work("evaluating", batches.size());
//   for (const Batch& batch : batches) { ...; work.advance(); }
class Work {
 public:
  explicit Work(std::string name, std::int64_t total = 0);  // a total of 0 is unknown
  ~Work();
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;

  void advance(std::int64_t units = 1);  // throws Stopped if the host asks for that

  const std::string& name() const { return name_; }
  std::int64_t done() const { return done_; }
  std::int64_t total() const { return total_; }

 private:
  std::string name_;
  std::int64_t total_;
  std::int64_t done_ = 0;
  HostScope* showing_;
};

}  // namespace headlight
