/* Treats presented frames as files: saves them as PNG, compares them with saved frames, and ends the process after the
 * last frame that the settings ask for. Frames are numbered from 0, across all swap chains, and under `rhw run` across
 * all processes. */
#pragma once
#include "base/text.h"
#include "window/window.h"

/* How many frames have been presented, which is also the number of the next frame. */
uint32_t frames_presented(void);
bool frames_is_last(uint32_t frame);

/* Whether the settings ask to save frames, to compare them, or to stop after a certain frame. */
bool frames_are_counted(void);

/* Whether a setting, the debugger or `rhw run` needs frames_add to be called for each frame. */
bool frames_are_wanted(void);

/* Counts the frame, and saves or compares `area` of it as the settings ask. After the last frame it ends the process.
 * Returns false only when memory runs out. */
bool frames_add(const WindowFrame *frame, WindowRect area);

/* Waits until the files of all frames so far are written. */
void frames_finish_saving(void);

/* Logs an error and marks the run as failed. The program's own calls still succeed, since it did nothing wrong. */
void frames_note_failure(const char *format, ...) PRINTF_LIKE(1, 2);

/* Appends the path of a frame's file, such as "FOLDER/frame-000012.png" when `kind` is "frame". */
void frames_path(Text *path, const char *folder, const char *kind, uint32_t frame);
