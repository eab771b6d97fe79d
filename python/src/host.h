// Python as the library's host: its warnings, its progress bar, its Ctrl-C and its keywords.
#pragma once

#include "gil.h"

#include <headlight/autograd/host.h>

#include <optional>

namespace headlight::python {

// Gives a short call Python's warnings and keywords, unless it runs within one that has a host.
class InPythonWords {
 public:
  InPythonWords();

 private:
  std::optional<HostScope> scope_;
};

// Releases the GIL, and reports to a _host.Watcher, which the caller keeps alive.
class LongCall {
 public:
  explicit LongCall(nb::handle watcher);
  ~LongCall();

 private:
  HostScope scope_;
  WithoutGil released_;
};

// Modules have no locks of their own, and run without the GIL. So one thread at a time uses any of them.
class Turn {
 public:
  Turn();  // with the GIL, which it releases while it waits
  ~Turn();
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  static void reclaim();  // from a thread that will never end its turn, as in a child of fork()

 private:
  InPythonWords words_;
};

int fork_interpreter();  // for Host::fork

}  // namespace headlight::python
