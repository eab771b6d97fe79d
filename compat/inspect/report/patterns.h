#pragma once

#include <headlight/report/patterns.h>
