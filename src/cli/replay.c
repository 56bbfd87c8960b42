/* `rhw replay`: draws a capture again, with the debugger's options of `rhw run`. */
#include "base/system/file.h"
#include "base/system/run_state.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/run.h"
#include "replay/query.h"
#include <errno.h>
#include <stdlib.h>

/* The most memory that a capture may take, unless --memory gives another limit. */
enum { DEFAULT_GIBIBYTES = 16, MOST_GIBIBYTES = 1 << 16 };

typedef struct {
    const char *trace, *vertex, *thread;
    bool has_frame, prints_json;
    uint32_t frame, gibibytes;
} ReplayOptions;

static const Option options[] = {
    {"--out", " DIR", "RHW_OUT", "Save each frame there, under the name that `rhw run --out` gave it"},
    {"--expect", " DIR", "RHW_EXPECT", "Compare frames with those saved there, and fail if one differs"},
    {"--frame", " N", NULL, "Explain, trace, time or describe that frame, and not the last"},
    {"--stats", "", "RHW_STATS", "Print the frame time, and one frame's costliest commands"},
    {"--check", "", "RHW_CHECK", "Name the common mistakes that the captured frames showed"},
    {"--explain", " X,Y", "RHW_EXPLAIN", "Say what decided that pixel, and what else reached it"},
    {"--trace", " X,Y[,DRAW]", NULL, "Step through the pixel shader that made that pixel, or that of a draw"},
    {"--trace-vertex", " DRAW,N", NULL, "Step through a draw's vertex shader, for the vertex with index N"},
    {"--trace-thread", " D,X,Y,Z", NULL, "Step through one thread of the frame's dispatch D, counted from 0"},
    {"--report", " FILE.html", "RHW_REPORT", "Describe one frame in one page, with the findings"},
    {"--json", "", NULL, "Print the events, the findings, and any times, history and trace, as JSON"},
    {"--memory", " GIB", NULL, "Let the capture take that many GiB, and not 16"},
};

static size_t read_numbers(const char *text, uint32_t *numbers, size_t most) {
    return settings_read_numbers(text, ',', numbers, most);
}

static bool apply(void *context, const Option *option, const char *value) {
    ReplayOptions *chosen = context;
    const char *name = option->name;
    uint32_t numbers[4];
    size_t count = value ? read_numbers(value, numbers, COUNT_OF(numbers)) : 0;
    bool is_valid = count == 1;

    if (!strcmp(name, "--json")) {
        is_valid = chosen->prints_json = !value;
    } else if (!strcmp(name, "--frame")) {
        chosen->has_frame = true;
        chosen->frame = is_valid ? numbers[0] : 0;
    } else if (!strcmp(name, "--memory")) {
        chosen->gibibytes = is_valid ? MIN(numbers[0], MOST_GIBIBYTES) : 0;
    } else if (!strcmp(name, "--trace")) {
        chosen->trace = value;
        is_valid = count == 2 || count == 3;
    } else if (!strcmp(name, "--trace-vertex")) {
        chosen->vertex = value;
        is_valid = count == 2;
    } else {
        chosen->thread = value;
        is_valid = count == 4;
    }
    return is_valid || options_refuse("replay", "the value has the wrong form after ", name);
}

static int print_help(const OptionSet *set) {
    puts("usage: rhw replay [OPTIONS] FILE\n\n"
         "Draws a capture that `rhw run --capture FILE` made, to the same bits, with no program and no Wine.\n");
    options_print_help(set);
    puts("\nDraws count from 0 in each frame. `rhw view FILE` opens a capture in a browser.");
    return 0;
}

static Replay *open_within(const char *command, const char *path, uint64_t limit) {
    Text file = {0};
    Replay *replay = NULL;
    Status status = file_read(path, (size_t)MIN(limit, PTRDIFF_MAX), &file)
                        ? replay_open(text_string(&file), file.length, limit, &replay)
                        : status_refused(strerror(errno));
    if (status_failed(status)) fprintf(stderr, "rhw %s: cannot open %s: %s\n", command, path, status.message);
    text_free(&file);
    return replay;
}

Replay *cli_open_capture(const char *command, const char *path) {
    return open_within(command, path, (uint64_t)DEFAULT_GIBIBYTES << 30);
}

/* The events of the chosen frame, and where the answers about it go. */
typedef struct {
    Replay *replay;
    uint32_t first, end;
    Json *json; /* Null unless --json is given. */
} Inquiry;

/* Asks a query, whose arguments are "NAME=VALUE" with spaces between them. It prints the answer, or makes it a member
 * of the JSON. */
static bool ask(const Inquiry *inquiry, const char *member, const char *name, const char *format, ...)
    PRINTF_LIKE(4, 5);
static bool ask(const Inquiry *inquiry, const char *member, const char *name, const char *format, ...) {
    Text arguments = {0};
    va_list values;
    va_start(values, format);
    text_print_list(&arguments, format, values);
    va_end(values);
    if (!inquiry->json) text_add(&arguments, " text=1");

    Answer answer;
    Status status = replay_ask(inquiry->replay, name, text_string(&arguments), NULL, &answer);
    if (status_failed(status))
        fprintf(stderr, "rhw replay: there is no %s: %s\n", name, status.message);
    else if (inquiry->json)
        json_add_written(inquiry->json, member, text_string(&answer.json.text));
    else
        fputs(text_string(&answer.json.text), stdout);
    text_free(&answer.json.text);
    text_free(&arguments);
    return status_is_ok(status);
}

/* Returns the frame's draw or dispatch with that number, or prints that there is none and returns NO_EVENT. */
static uint32_t find_nth(const Inquiry *inquiry, CommandKind kind, uint32_t number) {
    uint32_t count = 0;
    for (uint32_t event = inquiry->first; event < inquiry->end; event++)
        if (inquiry->replay->capture.events.items[event].command.kind == kind && count++ == number) return event;
    fprintf(stderr, "rhw replay: the frame has no %s %u: it has %u\n", kind == COMMAND_DRAW ? "draw" : "dispatch",
            number, count);
    return NO_EVENT;
}

/* Finds a pixel of the image that the frame ends in, or prints why there is none. */
static bool find_pixel(const Inquiry *inquiry, uint32_t x, uint32_t y, PixelPlace *place) {
    *place = (PixelPlace){replay_final_surface(inquiry->replay, inquiry->first, inquiry->end), (int32_t)x, (int32_t)y};
    Rect whole = place->surface.image ? inspect_surface_rect(place->surface) : (Rect){0};
    if (place->x < whole.right && place->y < whole.bottom) return true;
    fprintf(stderr, "rhw replay: there is no pixel %u,%u: the frame is %dx%d\n", x, y, whole.right, whole.bottom);
    return false;
}

static bool trace_pixel(const Inquiry *inquiry, const char *where) {
    uint32_t numbers[3], event;
    PixelPlace place;
    if (read_numbers(where, numbers, 3) == 3) {
        event = find_nth(inquiry, COMMAND_DRAW, numbers[2]);
        place = (PixelPlace){.x = (int32_t)numbers[0], .y = (int32_t)numbers[1]};
    } else {
        if (!find_pixel(inquiry, numbers[0], numbers[1], &place)) return false;
        event = replay_find_last_draw(inquiry->replay, inquiry->first, inquiry->end, &place);
        if (event == NO_EVENT) fprintf(stderr, "rhw replay: no draw made pixel %s. --explain says what did.\n", where);
    }
    if (event == NO_EVENT) return false;

    if (!inquiry->json)
        printf("Pixel %d,%d of draw %u\n", place.x, place.y, inquiry->replay->capture.events.items[event].draw);
    return ask(inquiry, "trace", "trace", "event=%u x=%d y=%d", event, place.x, place.y);
}

static bool trace_others(const Inquiry *inquiry, const ReplayOptions *chosen) {
    uint32_t numbers[4], event;
    if (chosen->vertex && read_numbers(chosen->vertex, numbers, 2) &&
        ((event = find_nth(inquiry, COMMAND_DRAW, numbers[0])) == NO_EVENT ||
         !ask(inquiry, "vertex_trace", "trace", "event=%u vertex=%u", event, numbers[1])))
        return false;
    return !chosen->thread || !read_numbers(chosen->thread, numbers, 4) ||
           ((event = find_nth(inquiry, COMMAND_DISPATCH, numbers[0])) != NO_EVENT &&
            ask(inquiry, "thread_trace", "trace", "event=%u thread=%u,%u,%u", event, numbers[1], numbers[2],
                numbers[3]));
}

static bool add_json_answers(const Inquiry *inquiry) {
    const InspectSettings *wanted = &settings()->inspect;
    PixelPlace place;
    return ask(inquiry, "capture", "capture", "%s", "") &&
           (!wanted->has_stats || ask(inquiry, "times", "times", "%s", "")) &&
           (!wanted->explains ||
            (find_pixel(inquiry, wanted->x, wanted->y, &place) &&
             ask(inquiry, "history", "history", "event=%u image=%u level=%u layer=%u x=%d y=%d", inquiry->first,
                 replay_image_index(place.surface.image), place.surface.level, place.surface.layer, place.x, place.y)));
}

/* Prints the first finding of each kind. */
static void print_findings(const Capture *capture) {
    Table printed = {0};
    for (size_t i = 0; i < capture->findings.count; i++) {
        CapturedFinding *finding = &capture->findings.items[i];
        if (!table_find(&printed, finding->fix, strlen(finding->fix) + 1)) findings_print(finding);
        table_set(&printed, finding->fix, strlen(finding->fix) + 1, finding);
    }
    table_free(&printed, NULL);
}

static bool play(Replay *replay) {
    const Settings *wanted = settings();
    const Capture *capture = &replay->capture;
    if (wanted->inspect.prints_findings) print_findings(capture);
    if (!replay_play(replay)) {
        fputs("rhw replay: a shader ran without end, or memory ran out\n", stderr);
        return false;
    }

    uint32_t frames = run_state()->finished_frames;
    if (!frames && (wanted->out || wanted->expect)) {
        fputs("rhw replay: the capture presents no frame\n", stderr);
        return false;
    }
    if (run_state()->failures) return false;
    run_report_kept_frames(frames);
    return true;
}

static bool choose_frame(Inquiry *inquiry, const ReplayOptions *chosen) {
    const Capture *capture = &inquiry->replay->capture;
    const InspectSettings *wanted = &settings()->inspect;
    uint32_t last = ARRAY_LAST(capture->events).frame;
    uint32_t frame = chosen->has_frame ? chosen->frame : wanted->names_frame ? wanted->frame : last;
    while (inquiry->first < capture->events.count && capture->events.items[inquiry->first].frame != frame)
        inquiry->first++;
    if (inquiry->first == capture->events.count) {
        fprintf(stderr, "rhw replay: the capture has frames %u to %u, and not frame %u\n",
                capture->events.items[0].frame, last, frame);
        return false;
    }
    inquiry->end = replay_frame_end(inquiry->replay, inquiry->first);
    inquiry->replay->inspector->chosen_frame = frame;
    return true;
}

static int replay_file(Replay *replay, const ReplayOptions *chosen) {
    Json json = {0};
    Inquiry inquiry = {replay, .json = chosen->prints_json ? &json : NULL};
    if (!choose_frame(&inquiry, chosen)) return EXIT_USAGE;

    bool is_played = play(replay);
    json_open(&json, NULL, '{');
    bool is_answered = (!inquiry.json || add_json_answers(&inquiry)) &&
                       (!chosen->trace || trace_pixel(&inquiry, chosen->trace)) && trace_others(&inquiry, chosen);
    json_boolean(&json, "succeeded", is_played && is_answered);
    json_close(&json, '}');
    if (inquiry.json && !json.text.failed) puts(text_string(&json.text));

    bool has_failed = !is_played || !is_answered || json.text.failed;
    text_free(&json.text);
    return has_failed;
}

int cli_replay(int argc, char **argv) {
    ReplayOptions chosen = {.gibibytes = DEFAULT_GIBIBYTES};
    const OptionSet set = {"replay", options, COUNT_OF(options), apply, &chosen};
    if (argc == 2 && !strcmp(argv[1], "--help")) return print_help(&set);

    const char *path = options_read_around_capture(&set, argv + 1);
    if (!path) return EXIT_USAGE;

    /* These settings would end the replay early, or have it overwrite a capture. */
    if (!run_set_variable("RHW_FRAMES", "") || !run_set_variable("RHW_CAPTURE", "") ||
        !options_check_settings("replay"))
        return EXIT_USAGE;

    Replay *replay = open_within("replay", path, (uint64_t)chosen.gibibytes << 30);
    int status = replay ? replay_file(replay, &chosen) : EXIT_FAILURE;
    replay_close(replay);
    return status ? status : run_state()->failures != 0;
}
