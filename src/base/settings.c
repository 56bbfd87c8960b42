/* Reads and checks the RHW_* environment variables. */
#include "base/settings.h"
#include "base/system/thread.h"
#include "base/system/wide_path.h"
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_STRING = 4096 };

static Settings current;
static Once once;

/* Reports a bad value. This bypasses the log, because the log reads the settings. */
static void complain(const char *name, const char *value, const char *wanted) {
    current.has_faults = true;
    if (current.log_level >= LOG_ERROR) fprintf(stderr, "rhw: error: %s=%s is ignored: %s\n", name, value, wanted);
}

#ifdef _WIN32
/* Returns an environment variable's value, valid until the next call, or null if it is unset or empty. getenv would
 * lose the characters that the code page lacks. */
static const char *lookup(const char *name) {
    static Text value;
    text_free(&value);
    return path_from_variable(&value, name) ? value.characters : NULL;
}
#else
static const char *lookup(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}
#endif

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

/* Returns an environment variable's value, or `otherwise` if it is unset or too long. The value is stored in `copy`,
 * since the program may change its environment later. */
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

size_t settings_read_numbers(const char *value, char separator, uint32_t *numbers, size_t most) {
    for (size_t count = 0; count < most && *value >= '0' && *value <= '9';) {
        char *end;
        unsigned long number = strtoul(value, &end, 10);
        numbers[count++] = (uint32_t)number;
        if (number >= INT32_MAX || (*end && *end != separator)) break;
        if (!*end) return count;
        value = end + 1;
    }
    return 0;
}

static void read_frames(void) {
    const char *value = lookup("RHW_FRAMES");
    uint32_t numbers[2];
    size_t count = value ? settings_read_numbers(value, '-', numbers, 2) : 0;
    current.stops = count == 1 ? numbers[0] > 0 : count == 2 && numbers[0] <= numbers[1];
    if (value && !current.stops) complain("RHW_FRAMES", value, "give a count, or a first and a last frame as in 10-20");
    if (!current.stops) return;
    current.first_frame = count == 2 ? numbers[0] : 0;
    current.last_frame = count == 2 ? numbers[1] : numbers[0] - 1;
}

static void read_inspection(InspectSettings *inspect) {
    static char report[LONGEST_STRING], capture[LONGEST_STRING];
    const char *value = lookup("RHW_EXPLAIN");
    uint32_t numbers[3] = {0, 0, current.last_frame};
    size_t count = value ? settings_read_numbers(value, ',', numbers, 3) : 0;
    inspect->explains = count >= 2;
    inspect->names_frame = count == 3;
    if (value && !inspect->explains) complain("RHW_EXPLAIN", value, "give X,Y or X,Y,FRAME");
    inspect->x = numbers[0];
    inspect->y = numbers[1];
    inspect->frame = numbers[2];
    inspect->report = read_string("RHW_REPORT", report, NULL);
    inspect->capture = read_string("RHW_CAPTURE", capture, NULL);
    inspect->skips_drawing = read_number("RHW_NO_DRAW", 0, 1, 0);
    inspect->has_stats = read_number("RHW_STATS", 0, 1, 0);
    inspect->prints_findings = read_number("RHW_CHECK", 0, 1, 0) || inspect->report;
}

static void load(void) {
    static char out[LONGEST_STRING], adapter[LONGEST_STRING], expect[LONGEST_STRING], start[LONGEST_STRING];
    uint32_t cores = cpu_core_count();
    current = (Settings){.log_level = LOG_WARNING};
    current.log_level = read_log_level();
    current.threads = read_number("RHW_THREADS", 1, MAX_THREADS, MIN(cores, MAX_THREADS));
    current.isa = read_isa();
    current.has_fixed_order = read_number("RHW_FIXED_ORDER", 0, 1, 1);
    current.jit = (JitSetting)read_number("RHW_JIT", JIT_NEVER, JIT_AT_FIRST_USE, JIT_WHEN_HOT);
    current.out = read_string("RHW_OUT", out, NULL);
    current.frame_rate = read_number("RHW_FPS", 0, 1000, 0);
    current.honours_interval = read_number("RHW_VSYNC", 0, 1, 1);
    current.shader_timeout = read_number("RHW_SHADER_TIMEOUT", 0, INT32_MAX, 20000);
    current.traces = read_number("RHW_TRACE", 0, 1, 0);
    current.vendor_id = read_number("RHW_VENDOR_ID", 0, UINT16_MAX, 0);
    current.device_id = read_number("RHW_DEVICE_ID", 0, UINT16_MAX, 0);
    current.adapter = read_string("RHW_ADAPTER", adapter, "rhw software renderer");
    current.expect = read_string("RHW_EXPECT", expect, NULL);
    current.start_folder = read_string("RHW_START_FOLDER", start, ".");
    read_frames();
    read_inspection(&current.inspect);
}

const Settings *settings(void) {
    thread_once(&once, load);
    return &current;
}

bool settings_ask_to_inspect(void) {
    const InspectSettings *inspect = &settings()->inspect;
    return inspect->skips_drawing || inspect->has_stats || inspect->prints_findings || inspect->explains ||
           inspect->capture;
}

void settings_reload(void) {
    settings();
    load();
}
