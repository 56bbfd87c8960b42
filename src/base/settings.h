/* Every RHW_* environment variable, read once. A value that makes no sense is reported, and the default is used. */
#pragma once
#include "base/system/cpu.h"
#include "base/log.h"

enum { MAX_THREADS = 64 };

/* The parts of the adapter's identity that no setting changes. The driver version is 31.0.15.9999, because games refuse
 * drivers that look old. */
#define ADAPTER_DRIVER_VERSION 0x001f0000000f270f
#define ADAPTER_LUID 0x776872

/* When programs are compiled to machine code. The first two are the values of RHW_JIT. */
typedef enum { JIT_NEVER, JIT_AT_FIRST_USE, JIT_WHEN_HOT } JitSetting;

typedef struct {
    bool skips_drawing;   /* RHW_NO_DRAW */
    bool has_stats;       /* RHW_STATS */
    bool prints_findings; /* RHW_CHECK, which RHW_REPORT implies. */
    bool explains;        /* RHW_EXPLAIN, which gives the pixel and perhaps the frame. */
    bool names_frame;
    uint32_t x, y, frame;
    const char *report;  /* RHW_REPORT */
    const char *capture; /* RHW_CAPTURE */
} InspectSettings;

typedef struct {
    uint32_t threads;      /* RHW_THREADS: how many threads draw, the calling thread included. */
    Isa isa;               /* RHW_ISA */
    bool has_fixed_order;  /* RHW_FIXED_ORDER */
    JitSetting jit;        /* RHW_JIT */
    LogLevel log_level;    /* RHW_LOG */
    const char *out;       /* RHW_OUT: the folder for presented frames, or null. */
    uint32_t frame_rate;   /* RHW_FPS: the most frames presented in a second, or 0 for no limit. */
    bool honours_interval; /* RHW_VSYNC */
    /* RHW_SHADER_TIMEOUT: for how many milliseconds a batch may loop, or 0 for no limit. */
    uint32_t shader_timeout;
    bool traces; /* RHW_TRACE */
    /* The adapter's identity: RHW_VENDOR_ID, RHW_DEVICE_ID and RHW_ADAPTER. */
    uint32_t vendor_id, device_id;
    const char *adapter;

    bool stops; /* RHW_FRAMES is set, so the process ends after `last_frame`. */
    uint32_t first_frame, last_frame;
    const char *expect;       /* RHW_EXPECT: the folder of frames to compare with, or null. */
    const char *start_folder; /* RHW_START_FOLDER: the folder in which `rhw run` was called. */
    InspectSettings inspect;
    bool has_faults; /* Some RHW_* variable had an invalid value. */
} Settings;

const Settings *settings(void);
bool settings_ask_to_inspect(void);
/* Reads the environment again. No other thread may be in the library. */
void settings_reload(void);
/* Parses up to `most` numbers with `separator` between them. Returns how many, or 0 if `value` has any other form. */
size_t settings_read_numbers(const char *value, char separator, uint32_t *numbers, size_t most);
