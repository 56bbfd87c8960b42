/* Formats log messages, drops repeats, and prints the rest or hands them to a listener. */
#include "base/log.h"
#include "base/system/run_state.h"
#include "base/settings.h"
#include "base/table.h"
#include "base/system/thread.h"
#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_MESSAGE = 1024, REMEMBERED = 1024 };

static Mutex mutex;
static LogListener *current_listener;
static void *listener_context;
static LogListener *current_observer;

static _Thread_local LogCall current_call;

bool log_enter_call(LogCall call) {
    if (current_call.method) return false;
    current_call = call;
    return true;
}

void log_leave_call(const bool *is_outermost) {
    if (*is_outermost) current_call = (LogCall){0};
}

LogCall log_current_call(void) { return current_call; }

void log_listen(LogListener *listener, void *context) {
    mutex_lock(&mutex);
    current_listener = listener;
    listener_context = context;
    mutex_unlock(&mutex);
}

void log_observe(LogListener *observer) {
    mutex_lock(&mutex);
    current_observer = observer;
    mutex_unlock(&mutex);
}

/* Counts a message, and returns how often it has been logged. Digits are ignored, so that a message counts as a repeat
 * even if it names another size or index. */
static uint32_t count_repeat(const char *message) {
    static struct {
        uint64_t hash;
        uint32_t count;
    } heard[REMEMBERED];
    char words[LONGEST_MESSAGE];
    size_t length = 0;
    for (; *message; message++)
        if (*message < '0' || *message > '9') words[length++] = *message;
    uint64_t hash = hash_bytes(words, length);
    size_t slot = hash % REMEMBERED;
    if (heard[slot].hash != hash) heard[slot].count = 0;
    heard[slot].hash = hash;
    heard[slot].count += heard[slot].count <= LOG_REPEATS;
    return heard[slot].count;
}

void log_message(LogLevel level, const char *format, ...) {
    static const char *const names[] = {[LOG_ERROR] = "error", [LOG_WARNING] = "warning", [LOG_INFO] = "info"};
    char message[LONGEST_MESSAGE];
    int start = current_call.method ? snprintf(message, sizeof message, "%s: ", current_call.method) : 0;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + start, sizeof message - (size_t)start, format, arguments);
    va_end(arguments);

    if (current_call.is_probe) level = LOG_INFO;
    bool wanted = level <= settings()->log_level;
    mutex_lock(&mutex);
    if (level != LOG_INFO) run_state_note(level == LOG_ERROR ? NOTE_ERROR : NOTE_REFUSED_CALL, message);
    if (current_listener) {
        current_listener(listener_context, level, message);
    } else if (wanted) {
        uint32_t count = count_repeat(message);
        if (count <= LOG_REPEATS)
            fprintf(stderr, "rhw: %s: %s%s\n", names[level], message, count == LOG_REPEATS ? " (not said again)" : "");
    }
    LogListener *observer = current_observer;
    mutex_unlock(&mutex);
    if (observer) observer(NULL, level, message);
}
