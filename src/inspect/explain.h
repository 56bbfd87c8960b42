/* What the two files of --explain share. */
#pragma once
#include "inspect/history.h"

void explain_add_vector(Text *text, const float *values, uint32_t count);
/* Appends lines on an entry's vertices and shading. The probe must be that of its draw. */
void explain_primitive(const PixelProbe *probe, const HistoryEntry *entry, Text *text);
