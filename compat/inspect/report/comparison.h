#pragma once

#include <headlight/report/comparison.h>
