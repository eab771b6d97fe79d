// The old names of what is now public.
#pragma once

#include <headlight/report/terminal.h>
#include <headlight/train/task.h>

namespace headlight::detail {
using headlight::color_wanted;
using headlight::terminal_width;
inline void print_what_was_read(const TaskInfo& task, bool quiet) { send_task_notes(task, quiet); }
}  // namespace headlight::detail
