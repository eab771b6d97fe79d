#pragma once

#include <headlight/models/generate.h>
