#pragma once

#include <headlight/models/model_file.h>
