/* The streaming stores that all x86 instruction sets share. */
#pragma once

ALWAYS_INLINE void quad_stream(void *to, Quad quad) { _mm_stream_si128(to, (__m128i)quad); }
ALWAYS_INLINE void v_finish_streaming(void) { _mm_sfence(); }
