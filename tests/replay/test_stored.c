/* The captures in stored/ were made by earlier releases, and every later one must draw them. A name starts with the
 * number of the file's format. Never make one anew. If a release changes pixels on purpose, look at the new pictures in
 * `rhw view`, and renew the hashes here. */
#include "base/system/file.h"
#include "capture/contents.h"
#include "replay/captured.h"
#include <setjmp.h>
#include <cmocka.h>

static const struct {
    const char *name;
    uint32_t hash; /* Of all that it draws to, at its end. */
} stored[] = {
    {"1-bugs", 0x947000b5},      {"1-classes", 0xb51bbeb2},       {"1-cube", 0x535f27c2},
    {"1-direct3d8", 0x58010269}, {"1-locks", 0x715925b2},         {"1-resolve", 0xf7b319a8},
    {"1-rings", 0xb2e01eec},     {"1-stream-output", 0x039f4213}, {"1-texture-stages", 0xce724499},
};

static uint32_t hash_outputs(const Capture *capture) {
    uint64_t hash = 0;
    for (size_t i = 0; i < capture->resources.count; i++) {
        const CapturedResource *resource = &capture->resources.items[i];
        Resource whole = {resource->buffer, resource->image};
        for (uint32_t index = 0; resource->is_drawn && index < contents_span_count(whole); index++) {
            Patch span = contents_span(whole, index);
            hash = 31 * hash + hash_bytes(contents_read(whole, &span, NULL), span.size);
        }
    }
    return (uint32_t)hash;
}

static void stored_captures_draw_as_they_did(void **state) {
    (void)state;
    uint32_t failures = 0;
    for (size_t i = 0; i < COUNT_OF(stored); i++) {
        Text path = {0}, file = {0};
        Replay *replay;
        text_print(&path, RHW_SOURCE_DIR "/tests/replay/stored/%s.rhw", stored[i].name);
        assert_true(file_read(path.characters, 1 << 20, &file));
        assert_null(replay_open(file.characters, file.length, 1 << 30, &replay).message);
        assert_true(replay_play(replay));

        uint32_t hash = hash_outputs(&replay->capture);
        if (hash != stored[i].hash) print_error("{\"%s\", 0x%08x} is what it gives now\n", stored[i].name, hash);
        failures += hash != stored[i].hash;
        assert_says(captured_ask(replay, "state", "event=%u", captured_event(replay, COMMAND_DRAW, 0)),
                    "\"stage\":\"vertex\"");
        replay_close(replay);
        text_free(&path);
        text_free(&file);
    }
    assert_int_equal(failures, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(stored_captures_draw_as_they_did)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
