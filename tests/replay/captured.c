#include "replay/captured.h"
#include "base/system/file.h"
#include "base/system/run_state.h"
#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>
#include <cmocka.h>

static char path[64];
static Text file;

void captured_begin(void) {
    snprintf(path, sizeof path, "/tmp/rhw-capture-XXXXXX");
    close(mkstemp(path));
    text_free(&file);
    run_state()->frames = 0;
    run_state()->has_capture = false;
    setenv("RHW_CAPTURE", path, 1);
    setenv("RHW_FRAMES", "0-1000000", 1);
    settings_reload();
}

const Text *captured_file(void) {
    if (file.length) return &file;
    unsetenv("RHW_CAPTURE");
    unsetenv("RHW_FRAMES");
    settings_reload();
    assert_true(file_read(path, 1 << 30, &file));
    unlink(path);
    return &file;
}

Replay *captured_open(void) {
    Replay *replay;
    const Text *bytes = captured_file();
    Status status = replay_open(text_string(bytes), bytes->length, 1 << 30, &replay);
    if (status_failed(status)) fail_msg("the capture cannot be opened: %s", status.message);
    return replay;
}

const Text *captured_ask(Replay *replay, const char *name, const char *format, ...) {
    static Answer answer;
    Text arguments = {0};
    va_list values;
    va_start(values, format);
    text_print_list(&arguments, format, values);
    va_end(values);

    text_free(&answer.json.text);
    Status status = replay_ask(replay, name, text_string(&arguments), NULL, &answer);
    text_free(&arguments);
    if (status_failed(status)) fail_msg("%s is refused: %s", name, status.message);
    return &answer.json.text;
}

void assert_says_in_order(const Text *text, const char *const *words) {
    for (const char *at = text_string(text); at && *words; words++) {
        at = strstr(at, *words);
        if (!at) fail_msg("%s is not in its place in %s", *words, text_string(text));
        if (at) at += strlen(*words);
    }
}

uint32_t captured_event(const Replay *replay, CommandKind kind, uint32_t nth) {
    for (uint32_t i = 0; i < replay->capture.events.count; i++)
        if (replay->capture.events.items[i].command.kind == kind && !nth--) return i;
    fail_msg("the capture has too few commands of kind %u", kind);
    return 0;
}

uint32_t captured_resource(const Replay *replay, const char *name) {
    for (uint32_t i = 0; i < replay->capture.resources.count; i++)
        if (!strcmp(replay->capture.resources.items[i].name, name)) return i;
    fail_msg("the capture has no resource named %s", name);
    return 0;
}
