#pragma once

#include <functional>
#include <string>

namespace headlight::detail {

// Calls work(0) ... work(count - 1), each in a child process, `at_once` at a time, so that a crash in one
// spares the rest. `done` is told of each as it ends, with how it died if it did not return true. After
// Ctrl-C or SIGTERM the children are asked to stop, and no more start. The caller holds a StopSignals.
void run_in_children(std::size_t count, int at_once, const std::function<bool(std::size_t)>& work,
                     const std::function<void(std::size_t, const std::string& death)>& done);

}  // namespace headlight::detail
