#pragma once

#include <headlight/models/run_config.h>
