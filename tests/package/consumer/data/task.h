#pragma once

#include <headlight/data/tasks.h>

inline headlight::Task short_task() { return headlight::induction_task({.vocabulary = 16, .context = 16}); }
