// The command, with the layer that main.cpp trains.
#include <headlight/cli/run_command.h>
#include <headlight/nn/registry.h>
#include <nn/feed_forward.h>

int main(int argc, char** argv) {
  headlight::register_feed_forward<Gate>("gate");
  return headlight::run_command(argc, argv);
}
