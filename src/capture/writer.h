/* Makes a capture in memory from the commands that a device runs, and saves it.
 *
 * A resource goes into the capture when a command first uses it, with the contents that it has then. The writer is not
 * told of maps. The renderer marks each resource that the program may have written, and before the next command that
 * uses such a resource the writer stores the bytes that differ from those it stored last.
 *
 * Errors are sticky: after one, calls do nothing, and capture_writer_save reports it. */
#pragma once
#include "capture/capture.h"

typedef struct CaptureWriter CaptureWriter;

/* `version` is that of Direct3D. Returns null when memory runs out. */
CaptureWriter *capture_writer_create(uint32_t version);
void capture_writer_free(CaptureWriter *writer);

void capture_begin_frame(CaptureWriter *writer, uint32_t frame);
/* Call capture_before_command just before the renderer gets a command, and capture_after_command just after. Only a
 * draw and a dispatch need the two states. Each of their shaders must have an origin in its RenderNotes. */
void capture_before_command(CaptureWriter *writer, const Command *command, const RenderState *state,
                            const ApiState *api_state);
void capture_after_command(CaptureWriter *writer, const Command *command);
void capture_add_finding(CaptureWriter *writer, CapturedFinding finding);
/* Whether the capture has a draw, a dispatch or a clear. */
bool capture_writer_has_drawn(const CaptureWriter *writer);

/* Writes the file whole or not at all. Returns null, or the reason for a failure. This doesn't call the renderer, and
 * the writer can only be freed afterwards. */
const char *capture_writer_save(CaptureWriter *writer, const char *path);
