/* Looks into compiled shaders for the script `compare`. Both functions take bytecode of any shader model. */
#pragma once
#include "base/text.h"

/* Adds all that reflection shows of a shader. Each line is "KIND SUBJECT: FACTS", where KIND is binding, offset, type,
 * flags, default or signature. */
void judge_reflect(const void *bytes, size_t size, Text *text);
/* Runs two compilations of one source on random inputs. The verdict starts with "same", "values" if they differ,
 * "invalid" if the first cannot run, or "unjudged" if no input gave the second a result that is safe to compare. */
void judge_values(const void *ours, size_t our_size, const void *theirs, size_t their_size, Text *verdict);
