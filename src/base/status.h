/* The result of work that can fail for two reasons, which callers must tell apart: its input is wrong, or memory has
 * run out. A check that allocates nothing has only the first reason, and returns just a message or null. */
#pragma once
#include "base/macros.h"

typedef enum { STATUS_OK, STATUS_REFUSED, STATUS_OUT_OF_MEMORY } StatusCode;

typedef struct {
    StatusCode code;
    const char *message; /* For people to read, and never freed by the receiver. It is null just when all is well. */
} Status;

static inline Status status_ok(void) { return (Status){STATUS_OK, NULL}; }
static inline Status status_refused(const char *message) { return (Status){STATUS_REFUSED, message}; }
static inline Status status_out_of_memory(void) { return (Status){STATUS_OUT_OF_MEMORY, "out of memory"}; }

/* The status for what a check has returned: the problem that it found, or null. */
static inline Status status_of_check(const char *problem) { return problem ? status_refused(problem) : status_ok(); }

static inline bool status_is_ok(Status status) { return status.code == STATUS_OK; }
static inline bool status_failed(Status status) { return status.code != STATUS_OK; }
