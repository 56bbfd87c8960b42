/* Linux's control groups. A container may see every core of its host, and be given the time of only a few. */
#pragma once
#include "base/macros.h"

/* Returns how many cores' worth of time the process's cgroup and those above it allow, or UINT32_MAX for no limit.
 * `root` is put before every path that is read, and is "" except in tests. */
uint32_t cgroup_core_limit(const char *root);
