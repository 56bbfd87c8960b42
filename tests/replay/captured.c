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
        if (!at) fprintf(stderr, "%s\n", text_string(text)); /* A message would be cut short. */
        if (!at) fail_msg("%s is not in its place in that", *words);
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

uint32_t captured_shader(Replay *replay, uint32_t event, IrStage stage) {
    return replay_shader_index(*command_shader_slot(replay_load_state(replay, event), stage));
}

/* Decodes the member `source` of an answer. Its writer escapes characters only as \uXXXX. */
static void read_source(const Text *answer, Text *source) {
    const char *at = strstr(text_string(answer), "\"source\":\"");
    assert_non_null(at);
    for (at += strlen("\"source\":\""); *at != '"'; at += *at == '\\' ? 6 : 1)
        text_print(source, "%c", *at == '\\' ? (char)strtol((char[]){at[4], at[5], 0}, NULL, 16) : *at);
}

const Text *captured_edit(Replay *replay, uint32_t shader, const char *old, const char *replacement) {
    static Text refusal;
    Text source = {0}, edited = {0};
    if (old) read_source(captured_ask(replay, "shader", "shader=%u", shader), &source);
    const char *start = text_string(&source), *found = old ? strstr(start, old) : start;
    if (!found) fail_msg("%s is not in %s", old, start);
    if (found)
        text_print(&edited, "%.*s%s%s", (int)(found - start), start, replacement, old ? found + strlen(old) : "");

    char arguments[64];
    Answer answer;
    snprintf(arguments, sizeof arguments, "shader=%u variables=1", shader);
    Status status = replay_ask(replay, "edit", arguments, text_string(&edited), &answer);
    text_free(&refusal);
    if (status_failed(status)) text_add(&refusal, status.message);
    text_free(&answer.json.text);
    text_free(&source);
    text_free(&edited);
    return &refusal;
}

const Text *captured_pixel(Replay *replay, uint32_t event, uint32_t x, uint32_t y) {
    uint32_t image = replay_image_index(replay_load_state(replay, event)->targets.colors[0].image);
    return captured_ask(replay, "texel", "event=%u image=%u x=%u y=%u", event, image, x, y);
}

void assert_trace_ends_in_pixel(Replay *replay, uint32_t event, uint32_t x, uint32_t y, const char *more_arguments) {
    char values[256];
    snprintf(values, sizeof values, "%s", text_string(captured_pixel(replay, event, x, y)) + 1);
    assert_says(captured_ask(replay, "trace", "event=%u x=%u y=%u %s", event, x, y, more_arguments), "\"Outputs\"",
                values);
}
