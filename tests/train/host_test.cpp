#include <doctest/doctest.h>
#include <fcntl.h>
#include <headlight/data/tokenizer.h>
#include <headlight/report/terminal.h>
#include <headlight/train/benchmark.h>
#include <headlight/train/signals.h>
#include <headlight/train/sweep.h>
#include <headlight/train/sweep/detail/jobs.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <utility>

#include "runs.h"

namespace headlight::testing {
namespace {

// Points stderr at a file, or with no file closes it.
class RedirectedErrors {
 public:
  explicit RedirectedErrors(const fs::path& file = {}) {
    close(STDERR_FILENO);
    if (!file.empty()) dup2(open(file.c_str(), O_WRONLY | O_CREAT, 0600), STDERR_FILENO);
  }
  ~RedirectedErrors() {
    dup2(saved_, STDERR_FILENO);
    close(saved_);
  }
  RedirectedErrors(const RedirectedErrors&) = delete;
  RedirectedErrors& operator=(const RedirectedErrors&) = delete;

 private:
  int saved_ = dup(STDERR_FILENO);
};

bool handles_a_signal() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_DFL) return true;
  }
  return false;
}

// Whatever the test's launcher has set, and doctest's own handlers, are put aside.
class DefaultSignals {
 public:
  DefaultSignals() {
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
      sigaction(number, nullptr, &saved_[number]);
      static_cast<void>(std::signal(number, SIG_DFL));
    }
  }
  ~DefaultSignals() {
    for (const auto& [number, action] : saved_) sigaction(number, &action, nullptr);
  }
  DefaultSignals(const DefaultSignals&) = delete;
  DefaultSignals& operator=(const DefaultSignals&) = delete;

 private:
  std::map<int, struct sigaction> saved_;
};

TEST_CASE("a run leaves to the terminal and to signals only what its host does not take") {
  const DefaultSignals defaults;
  for (const int taken : {0, 1, 2, 4, 7}) {
    const bool messages = (taken & 1) != 0;
    const bool progress = (taken & 2) != 0;
    const bool stops = (taken & 4) != 0;
    CAPTURE(taken);
    const ScratchFolder scratch;
    std::string heard;
    std::vector<Index> steps_shown;
    bool handled = false;
    Host host;
    if (messages) host.message = [&](const Message& message) { heard += message.text; };
    if (stops) host.stop = [] { return false; };
    if (progress) {
      host.progress = [&](const Work* work) {
        if (work != nullptr && work->name() == "training") steps_shown.push_back(work->done());
      };
    }
    {
      const RedirectedErrors errors(scratch / "stderr");
      const HostScope scope(host);
      const Callback look = [&](const Progress& /*progress*/) { handled = handles_a_signal(); };
      Run(scratch / "run", tiny_config(), {.callbacks = {look}}).train();
    }
    const std::string printed = read_file(scratch / "stderr");
    CHECK(contains(messages ? heard : printed, "steps 0 to 12"));
    CHECK(printed.empty() == messages);
    CHECK(contains(printed, "step 12/12") == (!messages && !progress));
    CHECK((!steps_shown.empty() && steps_shown.back() == 12) == progress);
    CHECK(handled == !stops);
    CHECK_FALSE(handles_a_signal());
  }
}

TEST_CASE("a host that asks only once stops a run, which resumes to the same bits") {
  const ScratchFolder scratch;
  train_quietly(scratch / "whole", tiny_config());
  for (const Index stop_at : {5, 8}) {  // the second has a probe, which is the first to ask
    const fs::path folder = scratch / std::to_string(stop_at);
    bool asked = false;
    const HostScope host({.stop = [&] { return std::exchange(asked, false); }});
    const Callback ask = [&](const Progress& progress) { asked = progress.step == stop_at; };
    const RunResult result = Run(folder, tiny_config(), {.callbacks = {ask}, .quiet = true}).train();
    CHECK_FALSE(result.finished);
    CHECK(result.step == stop_at);
    CHECK(Run::resume(folder, {.quiet = true}).train().finished);
    CHECK(same_weights(folder, scratch / "whole"));
    CHECK(same_log(folder, scratch / "whole"));
  }
}

TEST_CASE("a signal that stopped one piece of work does not stop the next") {
  {
    const StopSignals signals;
    REQUIRE(std::raise(SIGTERM) == 0);
    CHECK_THROWS_AS(Work("first").advance(), Stopped);
  }
  CHECK_FALSE(StopSignals::received());
  const StopSignals signals;
  CHECK_NOTHROW(Work("second").advance());
}

TEST_CASE("a sweep's host hears its children, and stops them without a signal") {
  const DefaultSignals defaults;
  const ScratchFolder scratch;
  Sweep sweep{tiny_config(), {parse_variation("heads=3,2,4,8")}};
  sweep.base.steps = 1'000'000;
  sweep.base.probe_every = sweep.base.checkpoint_every = 0;
  const Callback speak = [](const Progress& progress) {
    if (progress.step == 2) send_note(handles_a_signal() ? "handlers" : "under way");
  };
  std::vector<Message> heard;
  const auto times_heard = [&](Message::Kind kind, const std::string& text) {
    return std::count_if(heard.begin(), heard.end(),
                         [&](const Message& each) { return each.kind == kind && contains(each.text, text); });
  };
  const pid_t parent = getpid();
  SweepResult result;
  {
    const RedirectedErrors errors(scratch / "stderr");
    const HostScope host({.message = [&](const Message& message) { heard.push_back(message); },
                          .stop =
                              [&] {
                                if (getpid() != parent) _exit(3);
                                return times_heard(Message::Kind::note, "handlers") > 0 ||
                                       times_heard(Message::Kind::note, "under way") == 2;
                              }});
    result = run_sweep(scratch / "sweep", sweep, {.jobs = 2, .run = {.callbacks = {speak}}});
  }
  CHECK(read_file(scratch / "stderr").empty());
  CHECK(times_heard(Message::Kind::note, "under way") == 2);
  CHECK(times_heard(Message::Kind::warning, "heads-3 failed") == 1);
  CHECK(result.failed == 1);
  CHECK(result.unfinished == 3);
  CHECK(load_model(scratch / "sweep/heads-2").step >= 2);
  CHECK_FALSE(fs::exists(scratch / "sweep/heads-8"));
}

TEST_CASE("a host that throws leaves no child of a sweep running") {
  const ScratchFolder scratch;
  Sweep sweep{tiny_config(), {parse_variation("seed=1")}};
  sweep.base.steps = 1'000'000;
  const Callback speak = [](const Progress& /*progress*/) { send_note("a step"); };
  const HostScope host({.message = [](const Message& message) {
    if (message.text == "a step") throw std::logic_error("the host's own");
  }});
  CHECK_THROWS_AS(run_sweep(scratch / "sweep", sweep, {.run = {.callbacks = {speak}}}), std::logic_error);
  CHECK(Run::resume(scratch / "sweep/seed-1").config().seed == 1);  // so its lock is free
  CHECK(load_model(scratch / "sweep/seed-1").step > 0);
}

TEST_CASE("a host can stop a benchmark, and the encoding of one long text") {
  const Tokenizer bytes = Tokenizer::bytes();
  const HostScope host({.stop = [] { return true; }});
  CHECK_THROWS_AS(benchmark_training(tiny_config()), Stopped);
  CHECK_THROWS_AS(bytes.encode(std::string(100'000, 'a')), Stopped);
  CHECK(bytes.encode("short").size() == 5);
}

TEST_CASE("errors about data and sweeps carry their setting, in the host's words") {
  const ScratchFolder scratch;
  const HostScope host(
      {.spell = [](const Phrase& phrase) { return "<" + phrase.arguments.at(0).key + ">"; }});
  const auto blames = [](const std::string& key, const std::function<void()>& attempt) {
    try {
      attempt();
    } catch (const InputError& error) {
      return error.setting() == key && contains(error.what(), "<" + key + ">");
    }
    return false;
  };
  const auto sweep_on = [&](const std::string& name, const std::string& contents) {
    const RunConfig config = tiny_text_config(scratch / name);
    write_file(config.data, contents);
    run_sweep(scratch / "sweep", {config, {parse_variation("seed=1")}});
  };
  CHECK(blames("field", [&] { sweep_on("rows.csv", "a,b\n1,2\n"); }));
  CHECK(blames("field", [&] { sweep_on("rows.jsonl", "{\"a\": \"b\"}\n"); }));
  CHECK(blames("encoding", [&] { sweep_on("latin.txt", "caf\xe9 au lait"); }));
  CHECK(blames("data", [&] { train_quietly(scratch / "run", {.task = "text"}); }));
  CHECK(blames("vary", [&] { run_sweep(scratch / "sweep", {}); }));
  write_file(scratch / "report.html", "");
  CHECK(blames("out", [&] { train_quietly(scratch.path(), tiny_config()); }));
}

TEST_CASE("a program with stderr closed gets a clean log") {
  const ScratchFolder scratch;
  train_quietly(scratch / "open", tiny_config());
  {
    const RedirectedErrors closed;
    Run(scratch / "closed", tiny_config()).train();
  }
  CHECK(same_log(scratch / "closed", scratch / "open"));
  CHECK(read_file(scratch / "closed/.lock").empty());
}

TEST_CASE("the status line shows the outermost work, once that has outlasted its patience") {
  const ScratchFolder scratch;
  const auto shown = [&](std::chrono::hours patience) {
    const fs::path file = scratch / std::to_string(patience.count());
    const RedirectedErrors errors(file);
    const HostScope host({.progress = detail::status_line(patience)});
    Work outer("outer", 4);
    outer.advance();
    Work("inner", 2).advance();
    return read_file(file);
  };
  CHECK(shown(std::chrono::hours(1)).empty());
  const std::string text = shown(std::chrono::hours(0));
  CHECK(text.starts_with("outer: 25% after "));
  CHECK_FALSE(contains(text, "inner"));
}

TEST_CASE("child processes add up their progress") {
  double share = 0;
  const HostScope host({.progress = [&](const Work* work) {
    if (work != nullptr) share = static_cast<double>(work->done()) / static_cast<double>(work->total());
  }});
  const auto job = [](std::size_t index, const detail::ShareReport& report) {
    report(0.25);
    report(index == 0 ? 1 : 0.5);
    return true;
  };
  detail::TrainingHost training(false);
  detail::run_in_children(training, 2, 2, job, [](std::size_t /*index*/, const std::string& /*death*/) {});
  CHECK(share == 0.75);
}

}  // namespace
}  // namespace headlight::testing
