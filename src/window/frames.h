/* Presented frames as files: saving them, comparing them with saved ones, and stopping after the last. Frames are
 * numbered from 0, across all swap chains, and under `rhw run` across all processes. */
#pragma once
#include "base/text.h"
#include "window/window.h"

/* The number that the next frame will have. */
uint32_t frames_presented(void);
bool frames_is_last(uint32_t frame);
/* Whether frames are saved, compared or counted towards an end. */
bool frames_are_counted(void);
/* Whether anything needs frames_add to be called. */
bool frames_are_wanted(void);
/* Ends the process after the last frame that the settings ask for. Returns false only when memory runs out. */
bool frames_add(const WindowFrame *frame, WindowRect area);

/* Prints it, and makes the run count as failed. The program's own calls still succeed: it has done nothing wrong. */
void frames_note_failure(const char *format, ...) PRINTF_LIKE(1, 2);
/* As in "FOLDER/frame-000012.png". */
void frames_path(Text *path, const char *folder, const char *kind, uint32_t frame);
