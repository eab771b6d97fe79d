#pragma once

#include <headlight/report/display.h>
