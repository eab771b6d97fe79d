#include <headlight/cli/run_command.h>

int main(int argc, char** argv) { return headlight::run_command(argc, argv); }
