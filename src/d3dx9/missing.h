#pragma once
#include "base/missing.h"
