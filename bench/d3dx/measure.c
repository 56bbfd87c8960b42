#include "measure.h"
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double seconds(void) {
#ifdef _WIN32
    LARGE_INTEGER now, rate;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&rate);
    return (double)now.QuadPart / (double)rate.QuadPart;
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
#endif
}

void measure(const char *name, UINT size, void (*run)(void)) {
    double best = 1e9;
    for (int batch = 0, calls = 1; batch < 5;) {
        double start = seconds();
        for (int i = 0; i < calls; i++) run();
        double taken = seconds() - start;

        if (taken < 0.005) {
            calls *= 2;
            continue;
        }
        batch++;
        if (taken / calls < best) best = taken / calls;
    }
    printf("%s\t%u\t%.4f\n", name, size, best * 1e6);
}

void read_input(Input *input, const char *extension, UINT size, void (*save)(const char *path)) {
    char path[64];
    snprintf(path, sizeof path, "d3dx-%u.%s", size, extension);
    FILE *file = fopen(path, "rb");
    if (!file) {
        save(path);
        file = fopen(path, "rb");
    }
    check(file && !fseek(file, 0, SEEK_END) ? D3D_OK : E_FAIL, path);

    free(input->bytes);
    input->size = ftell(file);
    input->bytes = allocate(input->size, 1);
    check(!fseek(file, 0, SEEK_SET) && fread(input->bytes, input->size, 1, file) ? D3D_OK : E_FAIL, path);
    fclose(file);
}
