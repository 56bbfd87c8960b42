/* Reads back what Present shows, by having frames saved in a temporary folder. */
#pragma once
#include <stdint.h>

void saved_frames_begin(void);
/* The last pixel of the newest frame, as 0xRRGGBB. It deletes the frame's file, so call it once for each frame. */
uint32_t saved_frames_take_pixel(void);
void saved_frames_end(void);
