#include "base/settings.h"
#include "base/thread.h"
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_STRING = 4096 };

static Settings current;
static Once once;

/* Printed directly, because the log itself asks for the settings. */
static void complain(const char *name, const char *value, const char *wanted) {
    if (current.log_level >= LOG_ERROR) fprintf(stderr, "rhw: error: %s=%s is ignored: %s\n", name, value, wanted);
}

static const char *lookup(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static uint32_t read_number(const char *name, uint32_t low, uint32_t high, uint32_t otherwise) {
    const char *value = lookup(name);
    if (!value) return otherwise;
    char *end, wanted[64];
    unsigned long number = strtoul(value, &end, value[1] == 'x' || value[1] == 'X' ? 16 : 10);
    if (!*end && number >= low && number <= high) return (uint32_t)number;
    snprintf(wanted, sizeof wanted, "give a number from %u to %u", low, high);
    complain(name, value, wanted);
    return otherwise;
}

/* Copied, since the program may change its environment later. */
static const char *read_string(const char *name, char copy[LONGEST_STRING], const char *otherwise) {
    const char *value = lookup(name);
    if (!value) return otherwise;
    if (snprintf(copy, LONGEST_STRING, "%s", value) < LONGEST_STRING) return copy;
    complain(name, "...", "it is too long");
    return otherwise;
}

static LogLevel read_log_level(void) {
    static const char *const names[] = {"none", "error", "warning", "info"};
    const char *value = lookup("RHW_LOG");
    for (size_t level = 0; value && level < COUNT_OF(names); level++)
        if (!strcmp(value, names[level])) return (LogLevel)level;
    if (value) complain("RHW_LOG", value, "give none, error, warning or info");
    return LOG_WARNING;
}

static Isa read_isa(void) {
    const char *value = lookup("RHW_ISA");
    char wanted[64] = "this processor has";
    Isa best = ISA_SSE2;
    for (Isa isa = 0; isa < ISA_COUNT; isa++) {
        if (!cpu_supports(isa)) continue;
        if (value && !strcmp(value, cpu_isa_name(isa))) return isa;
        size_t length = strlen(wanted);
        snprintf(wanted + length, sizeof wanted - length, " %s", cpu_isa_name(isa));
        best = isa;
    }
    if (value) complain("RHW_ISA", value, wanted);
    return best;
}

static void load(void) {
    static char out[LONGEST_STRING], adapter[LONGEST_STRING];
    uint32_t cores = cpu_core_count();
    current.log_level = LOG_WARNING;
    current.log_level = read_log_level();
    current.threads = read_number("RHW_THREADS", 1, MAX_THREADS, MIN(cores, MAX_THREADS));
    current.isa = read_isa();
    current.out = read_string("RHW_OUT", out, NULL);
    current.frame_rate = read_number("RHW_FPS", 0, 1000, 0);
    current.vendor_id = read_number("RHW_VENDOR_ID", 0, UINT16_MAX, 0);
    current.device_id = read_number("RHW_DEVICE_ID", 0, UINT16_MAX, 0);
    current.adapter = read_string("RHW_ADAPTER", adapter, "rhw software renderer");
}

const Settings *settings(void) {
    thread_once(&once, load);
    return &current;
}

void settings_reload(void) {
    settings();
    load();
}
