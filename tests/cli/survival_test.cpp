#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "process.h"
#include "train/own_parts.h"

namespace headlight::testing {
namespace {

// With a checkpoint after every step, most of the time goes to writing them.
Arguments busy_run(const fs::path& folder) {
  return words("train --steps 20 --checkpoint-every 1 --probe-every 10 --out") + Arguments{folder} + tiny;
}

Arguments endless_run(const fs::path& folder) {
  return words("train --steps 1000000000 --probe-every 0 --checkpoint-every 20 --out") + Arguments{folder} +
         tiny;
}

bool was_writing_checkpoint(const fs::path& run) {
  if (!fs::exists(run / "checkpoints")) return false;
  const std::vector<std::string> names = file_names(run / "checkpoints");
  return !names.empty() && names.front().ends_with(".tmp");
}

// HEADLIGHT_TEST_KILLS sets how many.
TEST_CASE("after kill -9 at any moment, a resume ends with the same bits and the same log") {
  const char* wanted = std::getenv("HEADLIGHT_TEST_KILLS");
  const int kills = wanted != nullptr ? std::stoi(wanted) : 4;
  const ScratchFolder scratch;
  succeed(busy_run(scratch / "whole"));
  Random random(7);
  int killed = 0;
  int during_writes = 0;
  for (int attempt = 0; killed < kills && attempt < 20 * kills; ++attempt) {
    const fs::path run = scratch / std::to_string(attempt);
    Process victim(command(busy_run(run)));
    if (const Index step = random.below(22) - 1; step >= 0) {
      wait_for_step(run, step);
    } else {
      wait_until([&] { return fs::exists(run / "config.json"); });
    }
    usleep(random.below(5000));
    victim.send(SIGKILL);
    killed += static_cast<int>(victim.wait().status == -SIGKILL);
    during_writes += static_cast<int>(was_writing_checkpoint(run));

    succeed({"train", "--resume", run});
    CHECK(read_file(run / "model.h5") == read_file(scratch / "whole/model.h5"));
    CHECK(same_log(run, scratch / "whole"));
    CHECK_FALSE(was_writing_checkpoint(run));
  }
  CHECK(killed == kills);
  if (wanted != nullptr)
    MESSAGE(killed << " kills, " << during_writes << " of them during a checkpoint's write");
}

TEST_CASE("a live run admits readers but no second writer, and SIGTERM saves it") {
  const ScratchFolder scratch;
  const fs::path run = scratch / "run";
  Process live(command(endless_run(run)));
  wait_for_step(run, 21);
  const Outcome second = headlight({"train", "--resume", run});
  CHECK(second.status == 2);
  CHECK(contains(second.err, "in use"));
  for (int reader = 0; reader < 30; ++reader) CHECK(load_model(run).step % 20 == 0);
  succeed({"report", run, "--out", scratch / "live.html"});

  live.send(SIGTERM);
  const Outcome outcome = live.wait();
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "--resume"));
  CHECK(load_model(run).step == read_history(run).loss.back().step);
}

TEST_CASE("closing the terminal saves a run, unless nohup started it") {
  const ScratchFolder scratch;
  Process attached(command(endless_run(scratch / "attached")),
                   [] { static_cast<void>(std::signal(SIGHUP, SIG_DFL)); });
  wait_for_step(scratch / "attached", 1);
  attached.send(SIGHUP);
  CHECK(contains(attached.wait().err, "which is saved"));

  Process detached(command(endless_run(scratch / "detached")),
                   [] { static_cast<void>(std::signal(SIGHUP, SIG_IGN)); });
  wait_for_step(scratch / "detached", 1);
  detached.send(SIGHUP);
  wait_for_step(scratch / "detached", read_history(scratch / "detached").loss.back().step + 40);
  detached.send(SIGKILL);
  CHECK(detached.wait().status == -SIGKILL);
}

TEST_CASE("a full disk gives a clear message and loses nothing") {
  const ScratchFolder scratch;
  const Arguments run = words("train --steps 600 --checkpoint-every 100 --probe-every 100") + tiny;
  succeed(run + Arguments{"--out", scratch / "whole"});
  const auto size_of = [&](const char* file) { return fs::file_size(scratch / "whole" / file); };
  for (const rlim_t bytes : {size_of("log.jsonl") / 10, size_of("checkpoints/step-000600.h5") - 1,
                             size_of("report.html") - 1000}) {
    const fs::path folder = scratch / std::to_string(bytes);
    const Outcome outcome = headlight(run + Arguments{"--out", folder}, [&] {
      const rlimit limit{bytes, bytes};
      setenv("TMPDIR", "/nonexistent", 1);  // or ThreadSanitizer starts by mapping a file that is cut short
      setrlimit(RLIMIT_FSIZE, &limit);
    });
    CAPTURE(outcome.err);
    CHECK(outcome.status == 1);
    CHECK(contains(outcome.err, "too large"));
    CHECK(contains(outcome.err, "--resume"));
    succeed({"train", "--resume", folder});
    CHECK(same_weights(folder, scratch / "whole"));
    CHECK(same_log(folder, scratch / "whole"));
  }
}

TEST_CASE("a read-only folder gives a clear message, and can still be read") {
  const ScratchFolder scratch;
  const fs::path run = scratch / "run";
  succeed(words("train --steps 2 --out") + Arguments{run} + tiny);
  const std::string log = read_file(run / "log.jsonl");
  const auto set_mode = [&](fs::perms mode) {
    fs::permissions(scratch.path(), mode);
    for (const auto& entry : fs::recursive_directory_iterator(scratch.path())) fs::permissions(entry, mode);
  };
  const auto drop_root = [] {
    constexpr uid_t nobody = 65534;
    if (getuid() == 0 && setuid(nobody) != 0) _exit(127);
  };
  set_mode(fs::perms{0555});
  for (const Arguments& arguments :
       {Arguments{"train", "--resume", run, "--steps", "4"}, Arguments{"train", "--out", run / "new"}}) {
    const Outcome outcome = headlight(arguments, drop_root);
    CAPTURE(outcome.err);
    CHECK(outcome.status == 1);
    CHECK(contains(outcome.err, "Permission denied"));
  }
  CHECK(headlight({"describe", run}, drop_root).status == 0);

  // A checkpoint that cannot be read may be good, so an older one does not stand in for it.
  fs::permissions(run / "checkpoints/step-000002.h5", fs::perms::none);
  CHECK(contains(headlight({"train", "--fork", run, "--out", run / "new"}, drop_root).err,
                 "move the file away"));
  set_mode(fs::perms::owner_all);
  CHECK(read_file(run / "log.jsonl") == log);
}

TEST_CASE("a resume says when it falls back to an earlier checkpoint") {
  const ScratchFolder scratch;
  succeed(words("train --steps 4 --checkpoint-every 2 --out") + Arguments{scratch / "run"} + tiny);
  fs::resize_file(scratch / "run/checkpoints/step-000004.h5", 3000);
  const Outcome outcome = headlight({"train", "--resume", scratch / "run"});
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.err, "step-000004.h5"));
  CHECK(contains(outcome.err, "falling back to the last good checkpoint"));
}

TEST_CASE("a fork says when its data has changed, and a resume when its log is gone") {
  const ScratchFolder scratch;
  const fs::path run = scratch / "run";
  train_quietly(run, tiny_text_config(scratch / "text.txt"));
  const Arguments fork = {"train", "--fork", run, "--steps", "13", "--out", scratch / "fork", "--overwrite"};
  CHECK_FALSE(contains(headlight(fork).err, "has changed"));
  CHECK_FALSE(contains(headlight({"train", "--resume", scratch / "fork"}).err, "gap"));

  fs::remove(scratch / "fork/log.jsonl");
  CHECK(contains(headlight({"train", "--resume", scratch / "fork"}).err, "the report will have a gap"));
  write_file(scratch / "text.txt", read_file(scratch / "text.txt") + "the line\n");
  CHECK(contains(headlight(fork).err, "has changed since the fork's parent"));
}

TEST_CASE("an interrupted sweep saves its runs and resumes") {
  const ScratchFolder scratch;
  const fs::path folder = scratch / "sweep";
  Process sweep(command(words("sweep --vary seed=1..3 --jobs 1 --steps 500 --probe-every 0 --out") +
                        Arguments{folder} + tiny));
  wait_for_step(folder / "seed-1", 1);
  sweep.send(SIGINT);
  const Outcome outcome = sweep.wait();
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.out, "unfinished"));
  succeed({"sweep", "--resume", folder});
  CHECK(read_history(folder / "seed-1").loss.size() == 501);
  CHECK(load_model(folder / "seed-3").step == 500);
}

TEST_CASE("the runs of a sweep that was killed save themselves and stop") {
  const ScratchFolder scratch;
  const fs::path run = scratch / "sweep/seed-1";
  Process sweep(command(words("sweep --vary seed=1 --steps 1e6 --probe-every 0 --checkpoint-every 0 --out") +
                        Arguments{scratch / "sweep"} + tiny));
  wait_for_step(run, 1);
  sweep.send(SIGKILL);
  sweep.wait();
  wait_until([&] { return file_names(run / "checkpoints").back() != "step-000000.h5"; });
  CHECK(load_model(run).step < 1'000'000);
  CHECK(load_model(run).step == read_history(run).loss.back().step);
}

TEST_CASE("closed standard streams, or a pipe without a reader, leave a whole log") {
  const ScratchFolder scratch;
  const Arguments run = words("train --steps 4 --out");
  succeed(run + Arguments{scratch / "open"} + tiny);
  for (const std::string closed : {"12", "012", "2"}) {
    const Outcome outcome = headlight(run + Arguments{scratch / closed} + tiny, [&] {
      for (const char digit : closed) close(digit - '0');
    });
    CHECK(outcome.status == 0);
    CHECK(same_log(scratch / closed, scratch / "open"));
    CHECK(read_file(scratch / closed / ".lock").empty());
  }
  const Outcome piped = headlight(run + Arguments{scratch / "piped"} + tiny, [] {
    int ends[2] = {};
    if (pipe(ends) != 0) _exit(127);
    close(ends[0]);
    dup2(ends[1], STDERR_FILENO);
    static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
  });
  CHECK(piped.status == 0);
  CHECK(same_log(scratch / "piped", scratch / "open"));
}

TEST_CASE("ranks on one machine share its cores, under either launcher") {
  for (const char* neighbours : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}) {
    const Outcome outcome = headlight(words("bench toy --batch 1 --seconds 0 --json"), [&] {
      unsetenv("OMP_NUM_THREADS");
      setenv(neighbours, "4096", 1);
    });
    CHECK(contains(outcome.out, "\"threads\": 1,"));
  }
}

#ifdef HEADLIGHT_MPIRUN

void allow_small_machines() {
  for (const char* name : {"OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
                           "OMPI_MCA_rmaps_base_oversubscribe", "OMPI_MCA_mpi_yield_when_idle"}) {
    setenv(name, "1", 1);
  }
  setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe", 1);
  setenv("ASAN_OPTIONS", "detect_leaks=0", 1);  // Open MPI never frees its own tables
}

Arguments on_ranks(int ranks, const Arguments& arguments) {
  return Arguments{HEADLIGHT_MPIRUN, "-n", std::to_string(ranks)} + command(arguments);
}

// Each rank's shell writes its process id to FILE.RANK, and then becomes the command.
Arguments on_two_ranks_noting_ids(const fs::path& file, const Arguments& arguments) {
  const char* const script = R"(echo $$ > "$0.${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"; exec "$@")";
  return Arguments{HEADLIGHT_MPIRUN, "-n", "2", "/bin/sh", "-c", script, file} + command(arguments);
}

Outcome succeed_on_ranks(int ranks, const Arguments& arguments) {
  Outcome outcome = Process(on_ranks(ranks, arguments), allow_small_machines).wait();
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return outcome;
}

void check_same_to_rounding(const fs::path& actual, const fs::path& expected) {
  const std::vector<LossPoint> losses = read_history(actual).loss;
  const std::vector<LossPoint> expected_losses = read_history(expected).loss;
  REQUIRE(losses.size() == expected_losses.size());
  for (std::size_t i = 0; i < losses.size(); ++i) {
    CHECK(losses[i].loss == doctest::Approx(expected_losses[i].loss).epsilon(1e-5));
  }
  const LoadedModel model = load_model(actual);
  const LoadedModel expected_model = load_model(expected);
  for (const NamedTensor& parameter : expected_model.transformer->named_parameters()) {
    CHECK(relative_error(model.transformer->parameter(parameter.name), parameter.tensor) < 1e-3);
  }
}

TEST_CASE("two and three ranks match one process on a batch that neither divides") {
  const ScratchFolder scratch;
  // The feed-forward matrices are large enough to travel alone.
  const Arguments run = words("train --steps 10 --context 12 --batch 5 --dropout 0.1 --warmup 2 --out");
  succeed(run + Arguments{scratch / "1"});
  for (const int ranks : {2, 3}) {
    const fs::path folder = scratch / std::to_string(ranks);
    const Outcome outcome = succeed_on_ranks(ranks, run + Arguments{folder, "--profile"});
    CHECK(contains(outcome.out, "all_reduce"));
    CHECK(outcome.out.find("report:") == outcome.out.rfind("report:"));
    check_same_to_rounding(folder, scratch / "1");
  }
}

TEST_CASE("two ranks match one process with a user's terms, objective and optimizer") {
  const ScratchFolder scratch;
  register_own_parts();
  Run(scratch / "1", own_config(), own_options()).train();
  const Outcome outcome =
      Process({HEADLIGHT_MPIRUN, "-n", "2", HEADLIGHT_OWN_PARTS, scratch / "2"}, allow_small_machines).wait();
  CAPTURE(outcome.err);
  REQUIRE(outcome.status == 0);
  check_same_to_rounding(scratch / "2", scratch / "1");

  const auto last_values = [&](const char* run) {
    return parse_log(read_file(scratch / run / "log.jsonl")).back().values;
  };
  for (const auto& [name, value] : last_values("1"))
    CHECK(last_values("2").at(name) == doctest::Approx(value));
  CHECK(last_values("2").at("in_pairs") == doctest::Approx(7));
}

TEST_CASE("killing one rank ends the job, and it resumes on another number of ranks") {
  const ScratchFolder scratch;
  const fs::path run = scratch / "run";
  Process job(on_two_ranks_noting_ids(scratch / "id", endless_run(run)), allow_small_machines);
  wait_for_step(run, 21);
  REQUIRE(kill(std::stoi(read_file(scratch / "id.1")), SIGKILL) == 0);
  CHECK(job.wait().status != 0);

  const Index saved = load_model(run).step;
  RunConfig continued = fork_config(run);
  continued.steps = saved + 5;
  train_quietly(scratch / "single", continued);
  succeed_on_ranks(3, {"train", "--resume", run, "--steps", std::to_string(continued.steps)});
  check_same_to_rounding(run, scratch / "single");
}

TEST_CASE("SIGTERM to either rank saves the run") {
  for (const std::string rank : {"0", "1"}) {
    const ScratchFolder scratch;
    const fs::path run = scratch / "run";
    Process job(on_two_ranks_noting_ids(scratch / "id", endless_run(run) + words("--probe-every 1")),
                allow_small_machines);
    wait_for_step(run, 2);
    REQUIRE(kill(std::stoi(read_file(scratch / ("id." + rank))), SIGTERM) == 0);
    CHECK(contains(job.wait().err, "which is saved"));
    CHECK(load_model(run).step == read_history(run).loss.back().step);
  }
}

TEST_CASE("a launcher from another MPI is named, and nothing is written") {
  const ScratchFolder scratch;
  for (const char* subcommand : {"train", "sweep --vary seed=1,2"}) {
    const Outcome outcome = headlight(words(subcommand) + Arguments{"--out", scratch / "run"}, [] {
      allow_small_machines();
      // Each MPI ignores the other's variable.
      const std::string launcher = fs::canonical(HEADLIGHT_MPIRUN).filename();
      setenv(contains(launcher, "hydra") ? "OMPI_COMM_WORLD_SIZE" : "PMI_SIZE", "2", 1);
    });
    CAPTURE(outcome.err);
    CHECK(outcome.status == 2);
    CHECK(contains(outcome.err, "started 2 processes, but this build's MPI"));
    CHECK_FALSE(fs::exists(scratch / "run"));
  }
}

TEST_CASE("a sweep spreads its runs over the ranks") {
  const ScratchFolder scratch;
  succeed_on_ranks(2, words("sweep --vary seed=1..3 --steps 5 --out") + Arguments{scratch / "sweep"} + tiny);
  succeed(words("train --seed 2 --steps 5 --out") + Arguments{scratch / "single"} + tiny);
  CHECK(same_weights(scratch / "single", scratch / "sweep/seed-2"));
  CHECK(contains(read_file(scratch / "sweep/results.csv"), "seed-3,3,finished"));
}

#else

TEST_CASE("a build without MPI says so under mpirun") {
  const ScratchFolder scratch;
  for (const char* size : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    const Outcome outcome = headlight({"train", "--out", scratch / "run"}, [&] { setenv(size, "2", 1); });
    CHECK(outcome.status == 2);
    CHECK(contains(outcome.err, "no MPI"));
  }
}

#endif

}  // namespace
}  // namespace headlight::testing
