#pragma once

#include <headlight/report/report.h>
