#pragma once

#include <headlight/report/json.h>
