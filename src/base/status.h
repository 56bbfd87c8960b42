/* The result of work that can fail for two reasons, which callers must tell apart: its input is wrong, or memory has
 * run out. A check that allocates nothing has only the first reason, and returns just a message or null. */
#pragma once
#include "base/macros.h"

typedef enum { STATUS_OK, STATUS_REFUSED, STATUS_OUT_OF_MEMORY } StatusCode;

typedef struct {
    StatusCode code;
    const char *message; /* The reason for a failure, or null for STATUS_OK. The receiver never frees it. */
} Status;

static inline Status status_ok(void) { return (Status){STATUS_OK, NULL}; }
static inline Status status_refused(const char *message) { return (Status){STATUS_REFUSED, message}; }
static inline Status status_out_of_memory(void) { return (Status){STATUS_OUT_OF_MEMORY, "out of memory"}; }

/* Converts a check's result, which is a description of the problem or null if there is none, to a Status. */
static inline Status status_of_check(const char *problem) { return problem ? status_refused(problem) : status_ok(); }

static inline bool status_is_ok(Status status) { return status.code == STATUS_OK; }
static inline bool status_failed(Status status) { return status.code != STATUS_OK; }
