/* Diagnostics: one line each, on standard error. RHW_LOG sets how much is said. */
#pragma once
#include "base/macros.h"

typedef enum { LOG_NONE, LOG_ERROR, LOG_WARNING, LOG_INFO } LogLevel;

/* A message is printed at most LOG_REPEATS times, since programs repeat a mistake in every frame. */
enum { LOG_REPEATS = 8 };
void log_message(LogLevel level, const char *format, ...) PRINTF_LIKE(2, 3);

/* rhw could not do what was asked: something is missing, or memory ran out. */
#define log_error(...) log_message(LOG_ERROR, __VA_ARGS__)
/* The program made a call that Direct3D refuses. */
#define log_warning(...) log_message(LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_message(LOG_INFO, __VA_ARGS__)

/* While a listener is set it gets every message, of any level, and nothing is printed. */
typedef void LogListener(void *context, LogLevel level, const char *message);
void log_listen(LogListener *listener, void *context);
