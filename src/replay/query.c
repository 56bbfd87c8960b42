/* Reads a query's arguments, and sends it to the function that answers it. */
#include "replay/query.h"
#include "base/system/cpu.h"
#include <math.h>
#include <stdlib.h>

static const struct {
    const char *name;
    void (*answer)(Asking *asking);
} queries[] = {
    {"capture", answer_capture},   {"times", answer_times},     {"picture", answer_picture}, {"range", answer_range},
    {"texel", answer_texel},       {"history", answer_history}, {"buffer", answer_buffer},   {"mesh", answer_mesh},
    {"vertices", answer_vertices}, {"state", answer_state},     {"shader", answer_shader},   {"edit", answer_edit},
    {"revert", answer_revert},     {"trace", answer_trace},
};

void asking_refuse(Asking *asking, const char *format, ...) {
    if (status_failed(asking->status)) return;
    Text *refusal = &asking->replay->refusal;
    va_list arguments;
    va_start(arguments, format);
    text_print_list(refusal, format, arguments);
    va_end(arguments);
    asking->status = refusal->failed ? status_out_of_memory() : status_refused(text_string(refusal));
}

const char *asking_text(const Asking *asking, const char *name) {
    return asking->query->argument(asking->query->context, name);
}
bool asking_has(const Asking *asking, const char *name) { return asking_text(asking, name); }

uint32_t asking_number(Asking *asking, const char *name, uint64_t end) {
    const char *text = asking_has(asking, name) ? asking_text(asking, name) : "0";
    char *rest;
    unsigned long long number = strtoull(text, &rest, 10);
    if (*text >= '0' && *text <= '9' && !*rest && number < end && number <= UINT32_MAX) return (uint32_t)number;

    if (end)
        asking_refuse(asking, "%s must be a whole number from 0 to %llu", name, (unsigned long long)end - 1);
    else
        asking_refuse(asking, "there is no %s", name);
    return 0;
}

float asking_float(Asking *asking, const char *name, float otherwise) {
    const char *text = asking_text(asking, name);
    char *rest;
    if (!text) return otherwise;
    float number = strtof(text, &rest);
    if (*text && !*rest && isfinite(number)) return number;
    asking_refuse(asking, "%s must be a finite number", name);
    return 0;
}

uint32_t asking_event(Asking *asking, uint32_t kinds) {
    const Capture *capture = &asking->replay->capture;
    uint32_t event = asking_number(asking, "event", capture->events.count);
    if (!(kinds >> capture->events.items[event].command.kind & 1))
        asking_refuse(asking, "event %u is no %s", event,
                      kinds >> COMMAND_DISPATCH & 1 ? kinds >> COMMAND_DRAW & 1 ? "draw or dispatch" : "dispatch"
                                                    : "draw");
    return event;
}

const CapturedResource *asking_resource(Asking *asking, bool is_image) {
    const Capture *capture = &asking->replay->capture;
    const char *name = is_image ? "image" : "buffer";
    uint32_t index = asking_number(asking, name, capture->resources.count);
    if (status_failed(asking->status)) return NULL;

    const CapturedResource *resource = &capture->resources.items[index];
    if (is_image == (resource->image != NULL)) return resource;
    asking_refuse(asking, "resource %u is no %s", index, name);
    return NULL;
}

RenderSurface asking_surface(Asking *asking) {
    const CapturedResource *resource = asking_resource(asking, true);
    if (!resource) return (RenderSurface){0};
    const RenderImageDesc *desc = render_image_desc(resource->image);
    uint32_t level = asking_number(asking, "level", desc->levels);
    return (RenderSurface){resource->image, level,
                           asking_number(asking, "layer", MAX(desc->layers, desc->depth >> level))};
}

void json_surface(Json *json, RenderSurface surface) {
    json_integer(json, "image", replay_image_index(surface.image));
    json_integer(json, "level", surface.level);
    json_integer(json, "layer", surface.layer);
}

Status replay_answer(Replay *replay, const Query *query, Answer *answer) {
    *answer = (Answer){0};
    text_free(&replay->refusal);
    Asking asking = {replay, query, answer, &answer->json, status_ok()};
    size_t index = 0;
    while (index < COUNT_OF(queries) && strcmp(queries[index].name, query->name) != 0) index++;

    uint32_t mode = cpu_enter_float_mode();
    if (index < COUNT_OF(queries))
        queries[index].answer(&asking);
    else
        asking_refuse(&asking, "there is no such query");
    cpu_restore_float_mode(mode);

    if (render_is_lost(replay->renderer)) asking_refuse(&asking, "a shader ran without end, or memory ran out");
    return status_is_ok(asking.status) && answer->json.text.failed ? status_out_of_memory() : asking.status;
}

/* `words` is a Text of "NAME=VALUE" strings, each with its null. */
static const char *find_word(void *words, const char *name) {
    const Text *text = words;
    size_t length = strlen(name);
    for (const char *at = text_string(text); at < text_string(text) + text->length; at += strlen(at) + 1)
        if (!strncmp(at, name, length) && at[length] == '=') return at + length + 1;
    return NULL;
}

Status replay_ask(Replay *replay, const char *name, const char *arguments, const char *body, Answer *answer) {
    Text words = {0};
    text_add(&words, arguments);
    for (size_t i = 0; i < words.length; i++)
        if (words.characters[i] == ' ') words.characters[i] = 0;

    *answer = (Answer){0};
    Status status =
        words.failed ? status_out_of_memory() : replay_answer(replay, &(Query){name, find_word, &words, body}, answer);
    text_free(&words);
    return status;
}
