/* Any bytes as a capture: read, drawn, and asked about. An input that starts with a byte below 4 is that many versions
 * after Direct3D 8, followed by records that are not compressed, since a fuzzer cannot get past the checksums. */
#include "capture/chunks.h"
#include "replay/query.h"
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void ignore_logged(void *context, LogLevel level, const char *message) {
    (void)context, (void)level, (void)message;
}

/* A capture may ask for any amount of drawing, as a program may. */
static bool is_quick(const Capture *capture) {
    enum { MOST_WORK = 4000 };
    uint64_t work = 0;
    for (size_t i = 0; i < capture->events.count; i++) {
        const Command *command = &capture->events.items[i].command;
        if (command->indirect.buffer) return false;
        if (command->kind == COMMAND_DRAW)
            work += (uint64_t)MIN(command->draw.count, MOST_WORK) * MAX(command->draw.instances, 1);
        if (command->kind == COMMAND_DISPATCH)
            work += (uint64_t)command->groups[0] * command->groups[1] * command->groups[2];
    }
    return work < MOST_WORK;
}

static void ask_all(Replay *replay, uint32_t event) {
    static const char *const names[] = {"capture",  "picture", "texel", "history", "mesh",
                                        "vertices", "state",   "trace", "shader"};
    char arguments[96];
    snprintf(arguments, sizeof arguments, "event=%u x=3 y=3 count=4 overlay=%s", event,
             event % 2 ? "draw" : "overdraw");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Answer answer;
        replay_ask(replay, names[i], arguments, NULL, &answer);
        text_free(&answer.json.text);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ChunkWriter writer = {0};
    Replay *replay;
    log_listen(ignore_logged, NULL);
    if (size && *data < 4) {
        chunks_add(&writer, data + 1, size - 1);
        chunks_finish(&writer, 8u + *data);
        data = (const uint8_t *)writer.file.characters;
        size = writer.file.length;
    }

    if (status_is_ok(replay_open(data, size, 4 << 20, &replay)) && is_quick(&replay->capture)) {
        const Capture *capture = &replay->capture;
        uint32_t draw = 0;
        while (draw + 1 < capture->events.count && capture->events.items[draw].command.kind != COMMAND_DRAW) draw++;
        replay_play(replay);
        ask_all(replay, draw);
    }
    replay_close(replay);
    chunks_free(&writer);
    return 0;
}
