// Trains a run with a user's parts in the folder that it is given, so that a test can start it under mpirun.
#include "train/own_parts.h"

int main(int argc, char** argv) {
  using namespace headlight::testing;
  register_own_parts();
  return argc == 2 && headlight::Run(argv[1], own_config(), own_options()).train().finished ? 0 : 1;
}
