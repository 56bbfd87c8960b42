/* Captures what a test draws, and asks questions about the capture. */
#pragma once
#include "replay/query.h"

/* Has the next device capture all that it does, from frame 0 on. */
void captured_begin(void);
/* Call these once that device is released. They return the capture's file, and a replay of it. */
const Text *captured_file(void);
Replay *captured_open(void);

/* Asks a query, whose arguments are as for replay_ask, and fails if it is refused. The answer is valid until the next
 * call. */
const Text *captured_ask(Replay *replay, const char *name, const char *format, ...) PRINTF_LIKE(3, 4);
/* Fails unless the words are in the text, in this order. The list ends with a null. */
void assert_says_in_order(const Text *text, const char *const *words);
#define assert_says(text, ...) assert_says_in_order(text, (const char *const[]){__VA_ARGS__, NULL})

/* Returns the event that is the capture's nth of a kind, from 0. */
uint32_t captured_event(const Replay *replay, CommandKind kind, uint32_t nth);
/* Returns the index of the resource with a debug name. */
uint32_t captured_resource(const Replay *replay, const char *name);

/* Returns the index of the shader that an event has for a stage. */
uint32_t captured_shader(Replay *replay, uint32_t event, IrStage stage);
/* Edits a shader, starting from its source with the first `old` replaced. If `old` is null, `replacement` is the whole
 * source. Returns the refusal, which is empty if there is none, and is valid until the next call. */
const Text *captured_edit(Replay *replay, uint32_t shader, const char *old, const char *replacement);
/* Returns the answer of `texel` for the first target of a draw, after that draw. */
const Text *captured_pixel(Replay *replay, uint32_t event, uint32_t x, uint32_t y);
/* Fails unless a trace of the pixel ends in the very floats that the draw leaves there. */
void assert_trace_ends_in_pixel(Replay *replay, uint32_t event, uint32_t x, uint32_t y, const char *more_arguments);
