/* Times one scene on whichever Direct3D it is linked with. With no arguments, lists the scenes. */
#include "kit11.h"
#include "kit8.h"
#include "scene.h"

#include <stdio.h>
#include <time.h>
#ifdef _WIN32
#include <psapi.h>
#else
#include <sys/resource.h>
#endif

#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>

enum { MIN_FRAMES = 5, MOST_OVERTIME_MS = 5000, MAX_FRAMES = 100000, MAX_SIZE = 8192 };

static const struct {
    const char *name;
    const Scene *scenes;
    int version; /* Of Direct3D. */
} groups[] = {{"basic", basic_scenes, 9},       {"textures", texture_scenes, 9},    {"passes", pass_scenes, 9},
              {"shaders", shader_scenes, 9},    {"streaming", streaming_scenes, 9}, {"d3d8", direct3d8_scenes, 8},
              {"d3d11", direct3d11_scenes, 11}, {"stages", stage_scenes, 11},       {"effects", effect_scenes, 11},
              {"assets", asset_scenes, 11},     {"load", load_scenes, 9},           {"load", load11_scenes, 11}};

static double now_ms(void) {
#ifdef _WIN32
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return 1e3 * count.QuadPart / frequency.QuadPart;
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * now.tv_sec + 1e-6 * now.tv_nsec;
#endif
}

static double peak_megabytes(void) {
#ifdef _WIN32
    PROCESS_MEMORY_COUNTERS counters = {0};
    K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
    return counters.PeakWorkingSetSize / 0x1p20;
#else
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss / 0x1p10;
#endif
}

static double time_frame11(const Scene *scene, float seconds) {
    Image corner = {.texture = screen.texture, .width = 1, .height = 1};
    DWORD pixel;
    double start = now_ms();
    scene->draw(seconds);
    read_image(&corner, sizeof pixel, &pixel);
    return now_ms() - start;
}

static double time_frame8(const Scene *scene, float seconds) {
    double start = now_ms();
    run_frame8(scene->draw, seconds);
    return now_ms() - start;
}

/* A frame ends when one pixel of it has been read back: that blocks on every implementation without spinning. */
static double time_frame(const Scene *scene, float seconds) {
    if (getenv("RHW_TRACE")) fputs("trace frame\n", stderr); /* simulate.py cuts the trace into frames here. */
    if (device8) return time_frame8(scene, seconds);
    if (device11) return time_frame11(scene, seconds);
    static IDirect3DSurface9 *probe;
    D3DLOCKED_RECT lock;
    if (!probe) DEV(CreateRenderTarget, 1, 1, D3DFMT_A8R8G8B8, D3DMULTISAMPLE_NONE, 0, TRUE, &probe, NULL);
    double start = now_ms();
    DEV(BeginScene);
    scene->draw(seconds);
    DEV(EndScene);
    DEV(StretchRect, target, &(RECT){0, 0, 1, 1}, probe, NULL, D3DTEXF_NONE);
    CALL(probe, LockRect, &lock, NULL, D3DLOCK_READONLY);
    CALL(probe, UnlockRect);
    return now_ms() - start;
}

/* Writes a BMP file if the name ends in .bmp, and a PNG file otherwise. */
static void save_picture(const char *path) {
    DWORD *pixels = allocate(width * height, sizeof *pixels);
    BYTE *rgb = allocate(width * height, 3);
    (device11 ? read_screen : device8 ? read_target8 : read_target)(pixels);
    for (int i = 0; i < 3 * width * height; i++) rgb[i] = pixels[i / 3] >> (16 - i % 3 * 8);
    const char *extension = strrchr(path, '.');
    int saved = extension && strcmp(extension, ".bmp") == 0 ? stbi_write_bmp(path, width, height, 3, rgb)
                                                            : stbi_write_png(path, width, height, 3, rgb, 0);
    check(saved ? S_OK : E_FAIL, "Saving the picture");
    free(rgb);
    free(pixels);
}

static int by_value(const void *a, const void *b) {
    double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

static double median_frame(const Scene *scene, double seconds) {
    static double times[MAX_FRAMES];
    int frames = 0;
    double end = now_ms() + 1e3 * seconds;
    for (; frames < MAX_FRAMES && (!frames || now_ms() < end + (frames < MIN_FRAMES ? MOST_OVERTIME_MS : 0)); frames++)
        times[frames] = time_frame(scene, frames % 5 * .02f);
    qsort(times, frames, sizeof *times, by_value);
    return times[frames / 2];
}

/* With a null name, prints every scene. */
static const Scene *find_scene(const char *name, int *version) {
    for (size_t group = 0; group < ARRAYSIZE(groups); group++) {
        *version = groups[group].version;
        for (const Scene *scene = groups[group].scenes; scene->name; scene++) {
            if (!name) printf("%-12s%-11sD3D%-4d%s\n", scene->name, groups[group].name, *version, scene->description);
            if (name && strcmp(scene->name, name) == 0) return scene;
        }
    }
    return NULL;
}

int main(int argc, char **argv) {
    int version;
    const Scene *scene = find_scene(argc > 1 ? argv[1] : NULL, &version);
    if (argc == 1) return 0;
    int columns = argc > 3 ? atoi(argv[2]) : 0, rows = argc > 3 ? atoi(argv[3]) : 0;
    if (!scene || argc < 5 || argc > 6 || columns < 64 || rows < 64 || columns > MAX_SIZE || rows > MAX_SIZE) {
        fprintf(stderr,
                "usage: bench SCENE WIDTH HEIGHT SECONDS [PICTURE]\n"
                "Prints the first and the median frame time in ms, and the peak memory in MiB.\n"
                "Sizes are 64 to %d. `bench` alone lists the scenes.\n",
                MAX_SIZE);
        return 2;
    }
    (version == 11 ? open_device11 : version == 8 ? open_device8 : open_device)(columns, rows);
    scene->prepare();
    double first = time_frame(scene, 0);
    if (argc == 6) save_picture(argv[5]);
    double seconds = atof(argv[4]), median = seconds > 0 ? median_frame(scene, seconds) : first;
    printf("%.3f %.3f %.0f\n", first, median, peak_megabytes());
    return 0;
}
