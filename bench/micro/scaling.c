/* How time and memory grow with a frame's triangles and draws, and what an idle device costs. */
#include "base/system/thread.h"
#include <d3d9.h>
#include <stdio.h>
#include <time.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

enum { WIDTH = 1920, HEIGHT = 1080, TRIANGLES = 100000 };

static IDirect3DDevice9 *device;

static IDirect3DVertexBuffer9 *make_triangles(void) {
    IDirect3DVertexBuffer9 *buffer;
    float(*vertices)[4];
    if (FAILED(IDirect3DDevice9_CreateVertexBuffer(device, 3 * TRIANGLES * sizeof *vertices, 0, 0, D3DPOOL_MANAGED,
                                                   &buffer, NULL)) ||
        FAILED(IDirect3DVertexBuffer9_Lock(buffer, 0, 0, (void **)&vertices, 0)))
        return NULL;
    for (uint32_t i = 0; i < 3 * TRIANGLES; i++) {
        uint32_t x = i / 3 * 5 % WIDTH + (i % 3 == 1) * 4, y = i / 3 * 5 / WIDTH * 4 + (i % 3 == 2) * 4;
        memcpy(vertices[i], (float[]){(float)x, (float)y, 0, 1}, sizeof *vertices);
    }
    IDirect3DVertexBuffer9_Unlock(buffer);
    return buffer;
}

/* The best of a few frames, in milliseconds. */
static double time_frame(uint32_t draws, uint32_t triangles_each) {
    uint64_t best = UINT64_MAX;
    for (int frame = 0; frame < 4; frame++) {
        uint64_t start = clock_nanoseconds();
        for (uint32_t draw = 0; draw < draws; draw++)
            IDirect3DDevice9_DrawPrimitive(device, D3DPT_TRIANGLELIST, draw * triangles_each % TRIANGLES * 3,
                                           triangles_each);
        IDirect3DSurface9 *target;
        D3DLOCKED_RECT locked;
        IDirect3DDevice9_GetRenderTarget(device, 0, &target);
        IDirect3DSurface9_LockRect(target, &locked, NULL, D3DLOCK_READONLY);
        IDirect3DSurface9_UnlockRect(target);
        IDirect3DSurface9_Release(target);
        uint64_t time = clock_nanoseconds() - start;
        best = MIN(best, time);
    }
    return (double)best / 1e6;
}

static void print_row(uint32_t draws, uint32_t triangles_each) {
    printf("%8u draws of %6u triangles: %8.2f ms", draws, triangles_each, time_frame(draws, triangles_each));
#ifndef _WIN32
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf(", peak %ld MiB", usage.ru_maxrss >> 10);
#endif
    puts("");
}

int main(void) {
    D3DPRESENT_PARAMETERS present = {WIDTH,
                                     HEIGHT,
                                     D3DFMT_X8R8G8B8,
                                     .SwapEffect = D3DSWAPEFFECT_DISCARD,
                                     .Windowed = TRUE,
                                     .Flags = D3DPRESENTFLAG_LOCKABLE_BACKBUFFER};
    IDirect3D9 *direct3d = Direct3DCreate9(D3D_SDK_VERSION);
    if (!direct3d || FAILED(IDirect3D9_CreateDevice(direct3d, 0, D3DDEVTYPE_HAL, NULL,
                                                    D3DCREATE_HARDWARE_VERTEXPROCESSING, &present, &device)))
        return 1;
    IDirect3DVertexBuffer9 *buffer = make_triangles();
    if (!buffer) return 1;
    IDirect3DDevice9_SetStreamSource(device, 0, buffer, 0, 4 * sizeof(float));
    IDirect3DDevice9_SetFVF(device, D3DFVF_XYZRHW);
    for (uint32_t draws = 5; draws <= 500; draws *= 10) print_row(draws, TRIANGLES);
    for (uint32_t draws = 50000; draws <= 5000000; draws *= 10) print_row(draws, 2);
    clock_t before = clock();
    thread_sleep(1000000000);
    printf("An idle second took %.2f ms of processor time.\n", 1e3 * (double)(clock() - before) / CLOCKS_PER_SEC);
    IDirect3DVertexBuffer9_Release(buffer);
    IDirect3DDevice9_Release(device);
    IDirect3D9_Release(direct3d);
    return 0;
}
