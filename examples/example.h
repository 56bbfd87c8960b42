/* What the examples share: a device, and either a window or a picture file. The rest of each is plain Direct3D. */
#pragma once

#include <d3d9.h>
#include <d3dx9.h>

typedef struct {
    const char *title;
    int width, height;
    void (*prepare)(IDirect3DDevice9 *device); /* May be null. */
    void (*draw)(IDirect3DDevice9 *device, float seconds);
} Example;

/* Each Direct3D 9 example defines this. `PROGRAM` shows it in a window, and `PROGRAM FILE.png` saves its first frame.
 */
extern const Example example;

/* Ends the program if the command line is neither of those. */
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
