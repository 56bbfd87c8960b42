/* The examples' window and command line, which suit any version of Direct3D. */
#pragma once

#include <windows.h>

/* Ends the program if the command line is neither `PROGRAM` nor `PROGRAM FILE.png`. */
BOOL wants_window(int argc, char **argv);
/* Outside Windows, one that is not visible is null. */
HWND open_window(const char *title, int width, int height, BOOL visible);
BOOL stays_open(void);
DWORD milliseconds(void);

/* Ends the program if a call failed. */
#define CHECK(call) check(call, #call)
void check(HRESULT result, const char *call);

/* Direct3D takes some floats through DWORD arguments. */
static inline DWORD as_dword(float value) {
    union {
        float value;
        DWORD bits;
    } both = {value};
    return both.bits;
}
