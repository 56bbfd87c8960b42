#include "support/warnings.h"
#include "base/log.h"
#include <stdio.h>

static char last_warning[1024];
static bool is_taken = true;

static void hear(void *context, LogLevel level, const char *message) {
    (void)context;
    if (level == LOG_INFO) return;
    snprintf(last_warning, sizeof last_warning, "%s", message);
    is_taken = false;
}

void warnings_listen(void) {
    is_taken = true;
    log_listen(hear, NULL);
}

const char *warnings_take(void) {
    const char *warning = is_taken ? "" : last_warning;
    is_taken = true;
    return warning;
}
