#pragma once

#include <headlight/train/detail/training_host.h>

#include <functional>
#include <string>

namespace headlight::detail {

// A job passes `report` the share of it that is done, from 0 to 1.
using ShareReport = std::function<void(double share)>;
using Job = std::function<bool(std::size_t index, const ShareReport& report)>;
using JobEnd = std::function<void(std::size_t index, const std::string& death)>;

// Calls work(0) ... work(count - 1), each in a child process, `at_once` at a time, so that a crash in one
// spares the rest. `done` is told of each as it ends, with how it died if it did not return true. Only this
// process calls the host: it gets the children's messages, and when it wants a stop they are told, and no
// more start.
void run_in_children(TrainingHost& host, std::size_t count, int at_once, const Job& work, const JobEnd& done);

// The same in this process, one after another.
void run_in_turn(TrainingHost& host, std::size_t count, const Job& work, const JobEnd& done);

}  // namespace headlight::detail
