// The whole command, for a program that adds layers, settings or a task of its own. Link headlight::cli.
//
//   int main(int argc, char** argv) {
//     register_feed_forward<Experts>("experts", {{"experts", 4, "Experts in each layer"}});
//     return run_command(argc, argv);
//   }
#pragma once

#include <headlight/train/run.h>

namespace headlight {

// Runs the subcommand that the arguments name, and returns the exit status: errors are printed, not thrown.
// `train` and `sweep` start from all of `options`. `eval`, `inspect` and `report` use its task, roles and
// conditions. It may be called again, though not from two threads at once.
int run_command(int argc, const char* const* argv, const RunOptions& options = {});

}  // namespace headlight
