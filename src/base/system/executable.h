/* Memory for machine code. It is never writable and executable at once. */
#pragma once
#include "base/macros.h"

/* Returns an executable copy of `size` bytes, or null if the system refuses. */
void *executable_copy(const void *code, size_t size);
void executable_free(void *code, size_t size);
/* Returns how much address space a copy of `size` bytes takes. */
size_t executable_footprint(size_t size);
