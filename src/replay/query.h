/* Questions about a capture, as the viewer's page and `rhw replay` ask them. docs/internals/viewer.md lists the
 * queries, their arguments and their answers. */
#pragma once
#include "replay/json.h"
#include "replay/replay.h"

typedef struct {
    const char *name;
    /* Returns an argument's value, or null if it was not given. */
    const char *(*argument)(void *context, const char *name);
    void *context;
    const char *body; /* Null-terminated. Only `edit` has one, and it is null otherwise. */
} Query;

typedef struct {
    Json json;
    bool is_binary; /* The JSON's text holds plain bytes instead. */
} Answer;

/* Answers a query. A refusal's message is for the user, and stays valid until the next query. The caller frees the
 * answer's text, also after a failure. Only one thread at a time may use a replay. */
Status replay_answer(Replay *replay, const Query *query, Answer *answer);
/* The same, with arguments of the form "NAME=VALUE NAME=VALUE". */
Status replay_ask(Replay *replay, const char *name, const char *arguments, const char *body, Answer *answer);

/* The rest is for the files that answer queries. */

/* A query that is being answered. The functions that read its arguments note the first fault in `status`, and then
 * return 0, so an answering function reads them all and checks once. */
typedef struct {
    Replay *replay;
    const Query *query;
    Answer *answer;
    Json *json;
    Status status;
} Asking;

/* Refuses the query, unless it has been refused already. */
void asking_refuse(Asking *asking, const char *format, ...) PRINTF_LIKE(2, 3);
/* Returns an argument as it was given, or null. */
const char *asking_text(const Asking *asking, const char *name);
bool asking_has(const Asking *asking, const char *name);
/* Reads a whole number that must be less than `end`. One that is not given is 0. */
uint32_t asking_number(Asking *asking, const char *name, uint64_t end);
float asking_float(Asking *asking, const char *name, float otherwise);
/* Reads `event`, which must be one of the kinds that have a bit in the mask `kinds`. */
uint32_t asking_event(Asking *asking, uint32_t kinds);
/* Reads `image` or `buffer`. Returns null after a fault. */
const CapturedResource *asking_resource(Asking *asking, bool is_image);
/* Reads `image`, `level` and `layer`. */
RenderSurface asking_surface(Asking *asking);

/* Writes those three members. */
void json_surface(Json *json, RenderSurface surface);
/* By IrStage. */
extern const char *const replay_stage_names[RENDER_ALL_STAGES];

/* Each answers the query of its name. */
void answer_capture(Asking *asking);
void answer_times(Asking *asking);
void answer_picture(Asking *asking);
void answer_range(Asking *asking);
void answer_texel(Asking *asking);
void answer_history(Asking *asking);
void answer_buffer(Asking *asking);
void answer_mesh(Asking *asking);
void answer_vertices(Asking *asking);
void answer_state(Asking *asking);
void answer_shader(Asking *asking);
void answer_edit(Asking *asking);
void answer_revert(Asking *asking);
void answer_trace(Asking *asking);
