#include <headlight/train/detail/mpi.h>

#include <headlight/autograd/error.h>
#include <headlight/autograd/runtime.h>

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#ifdef HEADLIGHT_HAS_MPI
#include <mpi.h>
#endif

namespace headlight::detail {
namespace {

bool alone = false;

// How many processes Open MPI's, MPICH's or Slurm's launcher has started.
int launched_processes() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(name)) return std::atoi(size);
  }
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  return tasks != nullptr && std::getenv("PMIX_RANK") != nullptr ? std::atoi(tasks) : 1;
}

#ifdef HEADLIGHT_HAS_MPI

// A process that fails must not wait in MPI_Finalize for peers that wait for its gradients. When it leaves
// without that call, the launcher ends the whole job.
void finalize_on_success(int status, void* /*argument*/) {
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (status == 0 && finalized == 0) MPI_Finalize();
}

World start() {
  int started_by_user = 0;
  MPI_Initialized(&started_by_user);
  if (started_by_user == 0) {
    if (launched_processes() <= 1) return {};
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    on_exit(finalize_on_success, nullptr);
  }
  World result;
  MPI_Comm_rank(MPI_COMM_WORLD, &result.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &result.size);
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
  if (launched_processes() <= 1) return {};
  throw InputError("started as " + std::to_string(launched_processes()) +
                   " processes, but this build has no MPI; install libopenmpi-dev and build again, or run "
                   "without mpirun");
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

Alone::Alone() : outer_(std::exchange(alone, true)) {}
Alone::~Alone() { alone = outer_; }

}  // namespace headlight::detail
