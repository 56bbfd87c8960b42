/* Implements --capture: decides which frames go to the capture's writer, and collects the program's event markers. */
#include "base/system/run_state.h"
#include "base/system/thread.h"
#include "base/system/wide_path.h"
#include "inspect/inspector.h"
#include "window/frames.h"
#include <stdio.h>

enum { MOST_WAITING_MARKERS = 1 << 16 };

/* Markers that no command has followed yet. Direct3D 9's name no device, and may come from any thread. Each is a byte
 * with its CommandKind, and a null-terminated label. */
static Mutex mutex;
static Text markers;
static uint32_t marker_count;

static bool is_captured(uint32_t frame) {
    const Settings *wanted = settings();
    return wanted->inspect.capture && (wanted->stops ? frame >= wanted->first_frame && frame <= wanted->last_frame
                                                     : frame == wanted->inspect.frame);
}

bool inspect_wants_markers(void) { return settings()->inspect.capture && is_captured(frames_presented()); }

void inspect_add_marker(CommandKind kind, const wchar_t *label) {
    if (!inspect_wants_markers()) return;
    Text narrow = {0};
    if (label) text_add_wide(&narrow, label);

    mutex_lock(&mutex);
    if (marker_count < MOST_WAITING_MARKERS) {
        text_print(&markers, "%c%.*s%c", kind, LONGEST_LABEL, text_string(&narrow), 0);
        marker_count++;
    }
    mutex_unlock(&mutex);
    text_free(&narrow);
}

static void take_markers(CaptureWriter *writer) {
    mutex_lock(&mutex);
    for (const char *at = markers.characters; at && at < markers.characters + markers.length; at += strlen(at) + 1)
        capture_before_command(writer, &(Command){(CommandKind)*at, .label = at + 1}, NULL, NULL);
    text_free(&markers);
    marker_count = 0;
    mutex_unlock(&mutex);
}

void capturing_open(Inspector *inspector) {
    if (inspector->is_capturing_frame || inspector->has_captured || !inspector->checks ||
        !is_captured(inspector->frame))
        return;

    if (!inspector->capture) inspector->capture = capture_writer_create(inspect_version(inspector));
    if (!inspector->capture) {
        frames_note_failure("there is no memory for a capture");
        inspector->has_captured = true;
        return;
    }
    capture_begin_frame(inspector->capture, inspector->frame);
    inspector->is_capturing_frame = true;
    inspector->captured_mistakes = 0;
}

void capturing_add(Inspector *inspector, const RenderState *state, const Command *command) {
    const InspectFrontEnd *front_end = &inspector->front_end;
    ApiState api_state = {0};
    Text alpha_test = {0}, lines = {0};
    if (command->kind == COMMAND_DRAW) {
        for (uint32_t i = 0; i <= RENDER_MAX_TARGETS; i++)
            if (inspect_target_format(&state->targets, i))
                api_state.target_formats[i] = front_end->find_target_format(front_end->device, i);
        for (uint32_t i = 0; i < state->pipeline.element_count; i++) {
            uint32_t stream = state->pipeline.elements[i].stream;
            api_state.input_slots[stream] = (uint8_t)inspect_input_slot(inspector, stream);
        }
        if (front_end->describe_alpha_test) front_end->describe_alpha_test(front_end->device, &alpha_test);
        if (front_end->describe_state) front_end->describe_state(front_end->device, &lines);
    }
    api_state.alpha_test = text_string(&alpha_test);
    api_state.lines = text_string(&lines);

    take_markers(inspector->capture);
    capture_before_command(inspector->capture, command, state, &api_state);
    text_free(&alpha_test);
    text_free(&lines);
}

void capturing_present(Inspector *inspector, const Command *present) {
    capturing_add(inspector, NULL, present);
    inspector->is_capturing_frame = false;
    inspector->captured_frames++;
    if (!is_captured(present->present.number + 1)) capturing_close(inspector);
}

void capturing_close(Inspector *inspector) {
    if (!inspector->capture) return;

    /* A program may have a second device that presents nothing, whose work must not replace the real frames. */
    uint32_t frames = inspector->captured_frames;
    if (frames ||
        (inspector->is_capturing_frame && capture_writer_has_drawn(inspector->capture) && !run_state()->has_capture)) {
        const char *path = settings()->inspect.capture, *fault = capture_writer_save(inspector->capture, path);
        if (fault)
            frames_note_failure("cannot write the capture %s: %s", path, fault);
        else
            fprintf(stderr, "rhw: %u frame%s captured in %s\n", MAX(frames, 1), frames > 1 ? "s are" : " is", path);
        run_state()->has_capture = true;
    }

    capture_writer_free(inspector->capture);
    inspector->capture = NULL;
    inspector->has_captured = true;
}
