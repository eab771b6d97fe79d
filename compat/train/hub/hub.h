#pragma once

#include <headlight/models/hub/hub.h>
