#include <doctest/doctest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "process.h"

namespace headlight::testing {
namespace {

// Runs lab/main.cpp in a folder of its own.
struct Lab {
  Outcome operator()(const std::string& line) const {
    return Process(Arguments{HEADLIGHT_LAB} + words(line),
                   [&] {
                     if (chdir(folder.path().c_str()) != 0) _exit(127);
                     for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
                   })
        .wait();
  }

  std::string output(const std::string& line) const {
    const Outcome outcome = (*this)(line);
    REQUIRE_MESSAGE(outcome.status == 0, (line + ": " + outcome.err));
    return outcome.out;
  }

  std::string refusal(const std::string& line) const {
    const Outcome outcome = (*this)(line);
    CHECK_MESSAGE(outcome.status == 2, (line + ": " + outcome.err));
    return outcome.err;
  }

  std::map<std::string, std::string> environment;
  ScratchFolder folder;
};

const std::string lab_shape = " --d-model 16 --heads 2 --batch 5";

TEST_CASE("a program's command has its name in usage and remedies, and its settings as flags") {
  const Lab lab;
  CHECK(contains(lab.output("--help"), "  lab train --out"));
  for (const std::string& name :
       words("train inspect circuit eval report generate export sweep describe bench")) {
    CAPTURE(name);
    const std::string help = lab.output(name + " --help");
    CHECK(contains(help, "  lab " + name + " "));
    CHECK_FALSE(contains(help, "headlight"));
    CHECK(contains(help, "Width of the bottleneck") == contains("train sweep describe bench", name));
  }
  CHECK(lab.refusal("train --kk 1").starts_with("lab: "));
  CHECK(contains(lab.refusal("train --kk 1"), "`lab train --help`"));
  CHECK(contains(lab.refusal("sweep --out x --vary nothing_like_it=1"), "`lab train --help`"));
  CHECK(contains(lab.refusal("train --k many"), "--k: expected a whole number"));
}

TEST_CASE("a declared setting that is also a subcommand's flag is refused from the first") {
  for (const std::string key : {"out", "jobs", "json", "help", "config"}) {
    const Lab lab{{{"LAB_SETTING", key}}};
    const std::string message = lab.refusal("train --out run --steps 1");
    CHECK_MESSAGE(contains(message, "--" + key + ", is already one of"), message);
    CHECK_FALSE(fs::exists(lab.folder / "run"));
  }
}

TEST_CASE("every subcommand takes a program's layer, or says why not") {
  const Lab lab;
  const std::string layer = " --feed-forward bottleneck --k 3" + lab_shape;
  lab.output("train --out run --steps 2 --context 12" + layer);
  CHECK(contains(read_file(lab.folder / "run/config.json"), "\"k\":3"));
  CHECK(contains(lab.output("eval run"), "loss"));
  CHECK(contains(lab.output("inspect run"), "1.1"));
  lab.output("report run --out page.html");
  CHECK(lab.output("generate run --tokens 1,2 --max-tokens 3").starts_with("1,2,"));
  CHECK(contains(lab.refusal("export run --out folder"), "bottleneck"));
  CHECK(contains(lab.output("bench toy --seconds 0 --context 12" + layer), "ms a step"));
  CHECK(contains(lab.output("describe run"), "feed_forward bottleneck, k 3"));
  CHECK(contains(headlight({"describe", "--feed-forward", "bottleneck"}).err, "bottleneck"));

  const auto count = [&](const std::string& key, const std::string& flags) {
    const std::string json = lab.output("describe run --json " + flags);
    return std::stod(json.substr(json.find('"' + key + "\":") + key.size() + 3));
  };
  constexpr int weights_per_unit = 2 * 2 * 16;  // down and up, in two layers
  CHECK(count("forward_flops_per_token", "--k 4") - count("forward_flops_per_token", "") ==
        doctest::Approx(2 * weights_per_unit));
  CHECK(count("parameters", "--k 4") - count("parameters", "") == weights_per_unit);
}

TEST_CASE("every subcommand takes a program's architecture, or says why not") {
  const Lab lab;
  lab.output("train --out run --architecture bigram --steps 2 --context 12");
  CHECK(contains(lab.output("describe run --json"), "\"parameters\":4096,\"embedding_parameters\":null"));
  CHECK(contains(lab.output("eval run"), "loss"));
  lab.output("inspect run");
  lab.output("report run --out page.html");
  CHECK(lab.output("generate run --tokens 1,2 --max-tokens 3").starts_with("1,2,"));
  CHECK(contains(lab.refusal("export run --out folder"), "bigram"));
  CHECK(contains(lab.output("bench toy --seconds 0 --architecture bigram"), "ms a step"));

  const std::string sweep = "sweep --steps 2 --context 12" + lab_shape;
  const std::string headless = lab.output(sweep + " --out headless --architecture bigram --vary seed=1,2");
  CHECK(contains(headless, "val_loss"));
  CHECK_FALSE(contains(headless, "shift"));
  CHECK(contains(lab.output(sweep + " --out mixed --vary architecture=,bigram"), "shift"));
  CHECK(contains(read_file(lab.folder / "mixed/results.csv"), "\narchitecture-bigram,bigram,finished,2,"));
  CHECK(contains(read_file(lab.folder / "mixed/report.html"), "architecture-bigram"));
}

TEST_CASE("a sweep over a declared setting shows its logged values, and resumes to the same bits") {
  const Lab lab;
  const std::string flags = " --feed-forward bottleneck --context 12" + lab_shape;
  CHECK(contains(lab.refusal("sweep --out sweep --vary k=2..3 --feed-forward botleneck"), "botleneck"));
  CHECK(contains(lab.output("sweep --out sweep --steps 2 --vary k=2..3" + flags), "narrow_width"));
  lab.output("sweep --resume sweep --steps 4");
  lab.output("sweep --out sweep --steps 4 --vary k=2..4" + flags);
  const std::string csv = read_file(lab.folder / "sweep/results.csv");
  CHECK(csv.starts_with("run,k,status,"));
  CHECK(contains(csv, ",narrow_width,error\nk-2,2,finished,4,"));
  CHECK(contains(csv, ",2,\nk-3,3,finished,4,"));
  CHECK(csv.ends_with(",4,\n"));

  lab.output("train --out single --steps 4 --k 3" + flags);
  const auto last_line = [&](const std::string& run) {
    const std::string log = read_file(lab.folder / run / "log.jsonl");
    return log.substr(log.rfind("{\"step\":4,"));
  };
  CHECK(last_line("single") == last_line("sweep/k-3"));
  CHECK(contains(lab.refusal("sweep --resume sweep --k 9"), "k = "));
}

TEST_CASE("a program's task, roles and callbacks reach the subcommands") {
  const Lab lab{{{"LAB_TASK", "1"}}};
  const std::string trained = lab.output("train --out run --steps 2" + lab_shape);
  CHECK(contains(trained, "the callback saw step 2"));
  CHECK(contains(trained, "two_back"));
  CHECK(contains(lab.output("train --resume run --steps 3"), "the callback saw step 3"));
  CHECK(contains(lab.output("eval run"), "126"));  // 9 rows of 14 targets
  CHECK(contains(lab.output("eval run"), "row_length"));
  CHECK(contains(lab.output("eval run --json"), R"("values":{"row_length":14.0})"));
  CHECK(contains(lab.output("inspect run"), "two_back"));
  lab.output("report run --out page.html");
  CHECK(contains(read_file(lab.folder / "page.html"), "two_back"));
  CHECK(contains(lab.output("describe"), "vocab 17, context 14"));

  const std::string swept = lab.output("sweep --out sweep --steps 2 --vary seed=1" + lab_shape);
  CHECK(contains(swept, "the callback saw step 2"));
  CHECK(contains(swept, "two_back"));
  CHECK(contains(read_file(lab.folder / "sweep/results.csv"), ",row_length,error\n"));
  CHECK(read_file(lab.folder / "sweep/results.csv").ends_with(",14,\n"));

  CHECK_FALSE(contains(lab.output("train --help"), "--validation-share"));
  for (const char* line :
       {"train --out no --task markov", "train --out no --context 8", "sweep --out no --vary vocab=20,30"})
    CHECK(contains(lab.refusal(line), "its own task, \"counting\""));

  succeed(words("train --steps 1 --out") + Arguments{lab.folder / "short"} + tiny);
  CHECK(contains(lab.refusal("eval short"), "rows of 14"));
  succeed(words("train --steps 1 --out") + Arguments{lab.folder / "other"} + tiny + words("--context 14"));
  CHECK(contains(lab("eval other").err, "not what the model was trained on"));
}

TEST_CASE("bench times a program's objective on its task") {
  const Lab lab{{{"LAB_TASK", "1"}, {"LAB_OBJECTIVE", "1"}}};
  CHECK(contains(lab.output("bench toy --seconds 0 --batch 3"), "the objective saw [3, 14, 17]"));
  CHECK(contains(lab.refusal("bench toy --context 8"), "its own task, \"counting\""));
}

TEST_CASE("the command can run again in one process, and keeps nothing of the last time") {
  const Lab lab;
  const std::string train = "train --steps 2 --context 12" + lab_shape;
  const Outcome outcome =
      lab(train + " --out first --threads 2 --quiet --seed 5 then " + train + " --out first then " + train +
          " --out second then sweep --out third --steps 1 --vary seed=1" + lab_shape);
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.out, "first/report.html\nstatus 0, threads 1\nstatus 2, threads 1\n"));
  CHECK(contains(outcome.err, "step 2/2"));
  CHECK(load_model(lab.folder / "first").run.value_or(RunConfig()).seed == 5);
  lab.output(train + " --out alone");
  CHECK(same_weights(lab.folder / "second", lab.folder / "alone"));
}

#if defined(__GLIBC__) && !defined(HEADLIGHT_SANITIZE)  // a sanitizer maps terabytes
TEST_CASE("a program's command also refuses an address space that OpenBLAS cannot load in") {
  const Outcome outcome = Process({HEADLIGHT_LAB, "--version"}, [] {
                            const rlimit limit{rlim_t{100} << 20, rlim_t{100} << 20};
                            setrlimit(RLIMIT_DATA, &limit);
                          }).wait();
  CHECK(outcome.status == 2);
  CHECK(outcome.err.starts_with("lab: OpenBLAS needs"));
}
#endif

}  // namespace
}  // namespace headlight::testing
