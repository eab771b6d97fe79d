#include <headlight/train/mpi/detail/world.h>

#include <headlight/autograd/error.h>
#include <headlight/autograd/pool.h>
#include <headlight/autograd/runtime.h>
#include <headlight/models/detail/platform.h>

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#ifdef HEADLIGHT_HAS_MPI
#include <mpi.h>
#endif

namespace headlight::detail {
namespace {

bool alone = false;

struct Launch {
  int processes = 1;
  std::string launcher;
};

Launch find_launch() {
  if (const char* size = std::getenv("OMPI_COMM_WORLD_SIZE")) return {std::atoi(size), "Open MPI's launcher"};
  if (const char* size = std::getenv("PMI_SIZE"))
    return {std::atoi(size), "a PMI launcher, such as MPICH's,"};
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  if (tasks != nullptr && std::getenv("PMIX_RANK") != nullptr) return {std::atoi(tasks), "Slurm"};
  return {};
}

[[noreturn]] void refuse_launch(const Launch& launch, const std::string& reason) {
  throw InputError(launch.launcher + " started " + std::to_string(launch.processes) + " processes, but " +
                   reason);
}

#ifdef HEADLIGHT_HAS_MPI

// A process that fails must not wait in MPI_Finalize for peers that wait for its gradients. When it leaves
// without that call, the launcher ends the whole job.
void finalize_mpi() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized == 0) MPI_Finalize();
}

// "Open MPI v4.1.4", or "MPICH Version: 4.2.3".
std::string mpi_library() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  text.resize(std::strcspn(text.c_str(), ",\n"));
  std::replace(text.begin(), text.end(), '\t', ' ');
  return text;
}

World start() {
  const Launch launch = find_launch();
  int started_by_user = 0;
  MPI_Initialized(&started_by_user);
  if (started_by_user == 0) {
    if (launch.processes <= 1) return {};
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    at_successful_exit(finalize_mpi);
  }
  World result;
  MPI_Comm_rank(MPI_COMM_WORLD, &result.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &result.size);
  if (result.size == 1 && launch.processes > 1) {
    refuse_launch(launch, "this build's MPI, " + mpi_library() +
                              ", sees each of them alone; use the mpirun that comes with that MPI, or build "
                              "again with the launcher's");
  }
  return result;
}

template <class T>
void reduce(std::span<T> values) {
  constexpr std::size_t most_at_once = std::size_t{1} << 28;  // MPI counts are 32-bit
  for (std::size_t done = 0; done < values.size(); done += most_at_once) {
    const auto count = static_cast<int>(std::min(most_at_once, values.size() - done));
    MPI_Allreduce(MPI_IN_PLACE, values.data() + done, count,
                  std::is_same_v<T, float> ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
}

#else

World start() {
  const Launch launch = find_launch();
  if (launch.processes <= 1) return {};
  refuse_launch(launch,
                "this build has no MPI; install that MPI's development package, such as libopenmpi-dev or "
                "libmpich-dev, and build again, or run without the launcher");
}

template <class T>
void reduce(std::span<T> /*values*/) {}

#endif

}  // namespace

World world() {
  static const World started = start();
  return alone ? World{} : started;
}

void share_cores_among_processes() {
  const char* neighbours = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  if (neighbours == nullptr) neighbours = std::getenv("MPI_LOCALNRANKS");  // MPICH's
  if (neighbours == nullptr || std::getenv("OMP_NUM_THREADS") != nullptr) return;
  const auto cores = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  set_threads(std::clamp(cores / std::max(std::atoi(neighbours), 1), 1, threads()));
}

void all_sum(std::span<float> values) {
  if (world().size > 1) reduce(values);
}

void all_sum(std::span<double> values) {
  if (world().size > 1) reduce(values);
}

double all_sum(double value) {
  all_sum(std::span(&value, 1));
  return value;
}

void barrier() { all_sum(0.0); }

// Each process writes at its own place among zeros, so a sum gathers.
std::string all_gather(const std::string& text) {
  const World here = world();
  PoolVector<double> lengths(here.size);
  lengths[here.rank] = static_cast<double>(text.size());
  all_sum(lengths);
  const auto offset = [&](int rank) {
    return static_cast<std::ptrdiff_t>(std::accumulate(lengths.begin(), lengths.begin() + rank, 0.0));
  };
  std::vector<float> letters(offset(here.size));
  std::copy(text.begin(), text.end(), letters.begin() + offset(here.rank));
  all_sum(letters);
  return {letters.begin(), letters.end()};
}

Alone::Alone() : outer_(std::exchange(alone, true)) {}
Alone::~Alone() { alone = outer_; }

}  // namespace headlight::detail
