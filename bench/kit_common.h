/* The part of kit.h that suits any version of Direct3D. */
#pragma once

#include <windows.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CALL(object, method, ...) check((object)->lpVtbl->method(object, ##__VA_ARGS__), #method)
#define RELEASE(object) (object)->lpVtbl->Release(object)

extern int width, height; /* Of the render target. */

/* Ends the program if the call failed. */
void check(HRESULT result, const char *call);
void *allocate(size_t count, size_t size);

/* A window on Windows, and null elsewhere. */
HWND open_window(int window_width, int window_height, BOOL visible);

#ifdef __cplusplus
}
#endif
