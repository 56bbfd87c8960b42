/* What the examples share: a device, and either a window or a picture file. The rest of each is plain Direct3D. */
#pragma once

#include "example_window.h"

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
