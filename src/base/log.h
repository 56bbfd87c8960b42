/* Diagnostics: one line each, on standard error. RHW_LOG sets how much is said. */
#pragma once
#include "base/macros.h"

typedef enum { LOG_NONE, LOG_ERROR, LOG_WARNING, LOG_INFO } LogLevel;

/* A message is printed at most LOG_REPEATS times, since programs repeat a mistake in every frame. */
enum { LOG_REPEATS = 8 };
void log_message(LogLevel level, const char *format, ...) PRINTF_LIKE(2, 3);

/* Logs that rhw could not do what was asked: something is missing, or memory ran out. */
#define log_error(...) log_message(LOG_ERROR, __VA_ARGS__)
/* Logs that the program made a call that Direct3D refuses. */
#define log_warning(...) log_message(LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_message(LOG_INFO, __VA_ARGS__)

/* Logs why a call fails, with the name of the error code `result`, and evaluates to `result`. */
#define LOG_FAILURE(level, result, format, ...) (log_message(level, format " (" #result ")", ##__VA_ARGS__), result)

/* The API call that a thread is in. Its name goes before each message, so that helpers which serve several methods
 * need not know which. Where one method calls another, the outer one counts, since the program made that call. */
typedef struct {
    const char *method;
    bool is_probe;      /* The program only asks whether the call would work, so a failure is logged as LOG_INFO. */
    const void *caller; /* Null, or the address that the method returns to. */
} LogCall;

/* log_enter_call returns whether the call is the thread's outermost one. Pass that result to log_leave_call. */
bool log_enter_call(LogCall call);
void log_leave_call(const bool *is_outermost);
/* Returns the API call that this thread is in, or all zeros if no call has been named. */
LogCall log_current_call(void);

/* Names the API call until the end of the enclosing block. The arguments initialize a LogCall. This costs a few
 * nanoseconds, so methods that programs call for every draw put their name in each message instead. */
#define NAME_CALL(...) \
    bool is_outermost_call __attribute__((cleanup(log_leave_call), unused)) = \
        log_enter_call((LogCall){.method = __VA_ARGS__})

/* A function that receives log messages. While a listener is set it gets every message, of any level, and nothing is
 * printed. */
typedef void LogListener(void *context, LogLevel level, const char *message);
void log_listen(LogListener *listener, void *context);
/* Sets a function that gets every message besides, with a null context. Any threads may call it at once. */
void log_observe(LogListener *observer);
