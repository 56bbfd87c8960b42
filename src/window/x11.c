/* Puts frames in an X11 window through shared memory. The functions of XCB are found by name, so that rhw needs neither
 * its headers nor, for any other window, its libraries. */
#include "window/x11.h"

#ifndef _WIN32
#include "base/log.h"
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The number of a request, with which to ask for its reply. */
typedef struct {
    unsigned sequence;
} Cookie;

typedef struct {
    uint8_t type, depth;
} GeometryReply;

/* X(name, result, parameters) */
/* clang-format off */
#define XCB_FUNCTIONS(X) \
    X(connect, void *, const char *display, int *screen) \
    X(connection_has_error, int, void *connection) \
    X(disconnect, void, void *connection) \
    X(flush, int, void *connection) \
    X(generate_id, uint32_t, void *connection) \
    X(poll_for_event, void *, void *connection) \
    X(request_check, void *, void *connection, Cookie cookie) \
    X(create_gc, Cookie, void *connection, uint32_t id, uint32_t window, uint32_t mask, const void *values) \
    X(free_gc, Cookie, void *connection, uint32_t id) \
    X(get_geometry, Cookie, void *connection, uint32_t window) \
    X(get_geometry_reply, GeometryReply *, void *connection, Cookie cookie, void **error) \
    X(shm_attach_fd_checked, Cookie, void *connection, uint32_t segment, int32_t file, uint8_t is_read_only) \
    X(shm_detach, Cookie, void *connection, uint32_t segment) \
    X(shm_put_image, Cookie, void *connection, uint32_t window, uint32_t context, uint16_t image_width, \
      uint16_t image_height, uint16_t left, uint16_t top, uint16_t width, uint16_t height, int16_t x, int16_t y, \
      uint8_t depth, uint8_t format, uint8_t sends_event, uint32_t segment, uint32_t offset)
/* clang-format on */

enum { DEPTH = 24, Z_PIXMAP = 2 };

struct X11Output {
#define X(name, Result, ...) Result (*name)(__VA_ARGS__);
    XCB_FUNCTIONS(X)
#undef X
    void *connection; /* Null if it could not be made, or has failed. */
    uint32_t window;
    uint32_t context; /* A graphics context for the window, or 0 if the window is unfit. */
    uint32_t segment; /* The server's name for `pixels`. */
    uint8_t *pixels;
    size_t size;
    WindowRect source, destination;
    Cookie after_frame;
    bool is_showing; /* The server may not have reached `after_frame`. */
};

/* The libraries stay loaded. SDL's Xlib has loaded XCB itself already. */
static void *connect_like(X11Output *output, void *display) {
    void *xlib = dlopen("libX11.so.6", RTLD_LAZY), *xcb = dlopen("libxcb-shm.so.0", RTLD_LAZY);
    const char *(*name_of)(void *display) = xlib ? (const char *(*)(void *))dlsym(xlib, "XDisplayString") : NULL;
    if (!name_of || !xcb) return NULL;
#define X(name, ...) \
    output->name = (__typeof__(output->name))dlsym(xcb, "xcb_" #name); \
    if (!output->name) return NULL;
    XCB_FUNCTIONS(X)
#undef X
    return output->connect(name_of(display), NULL);
}

static void free_pixels(X11Output *output) {
    if (output->pixels) munmap(output->pixels, output->size);
    output->pixels = NULL;
    output->size = 0;
}

static void disconnect(X11Output *output) {
    x11_wait(output);
    if (output->connection) output->disconnect(output->connection);
    output->connection = NULL;
    free_pixels(output);
}

static void choose_window(X11Output *output, uint32_t window) {
    void *connection = output->connection;
    if (output->context) output->free_gc(connection, output->context);
    GeometryReply *geometry = output->get_geometry_reply(connection, output->get_geometry(connection, window), NULL);
    output->window = window;
    output->context = geometry && geometry->depth == DEPTH ? output->generate_id(connection) : 0;
    if (output->context) output->create_gc(connection, output->context, window, 0, NULL);
    free(geometry);
}

static bool share_pixels(X11Output *output, size_t size) {
    void *connection = output->connection;
    x11_wait(output);
    if (output->pixels) output->shm_detach(connection, output->segment);
    free_pixels(output);

    int file = memfd_create("rhw-frame", MFD_CLOEXEC);
    bool has_size = file >= 0 && ftruncate(file, (off_t)size) == 0;
    void *pixels = has_size ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    if (pixels == MAP_FAILED) {
        if (file >= 0) close(file);
        return false;
    }
    output->pixels = pixels;
    output->size = size;

    /* XCB closes the file. */
    output->segment = output->generate_id(connection);
    void *error =
        output->request_check(connection, output->shm_attach_fd_checked(connection, output->segment, file, true));
    bool is_shared = !error && !output->connection_has_error(connection);
    free(error);
    return is_shared;
}

bool x11_prepare(X11Output **kept, X11Window window, WindowRect source, WindowRect destination) {
    if (!*kept) {
        *kept = memory_zeroed(1, sizeof **kept);
        if (!*kept) return false;
        (*kept)->connection = connect_like(*kept, window.display);
    }
    X11Output *output = *kept;
    if (!output->connection) return false;

    size_t size = (size_t)(source.right - source.left) * (size_t)(source.bottom - source.top) * sizeof(uint32_t);
    if (output->connection_has_error(output->connection) || (size > output->size && !share_pixels(output, size))) {
        log_info("the X server shares no memory with rhw, so Present waits for each frame");
        disconnect(output);
        return false;
    }
    if (window.id != output->window) choose_window(output, (uint32_t)window.id);
    output->source = source;
    output->destination = destination;
    return output->context && destination.left == (int16_t)destination.left &&
           destination.top == (int16_t)destination.top;
}

void x11_show(X11Output *output, const WindowFrame *frame) {
    const WindowRect source = output->source;
    const uint16_t width = (uint16_t)(source.right - source.left), height = (uint16_t)(source.bottom - source.top);
    const size_t row_bytes = width * sizeof(uint32_t);
    const uint8_t *from = (const uint8_t *)frame->pixels + source.top * frame->pitch + source.left * sizeof(uint32_t);
    x11_wait(output);
    for (size_t y = 0; y < height; y++) memcpy(output->pixels + y * row_bytes, from + y * frame->pitch, row_bytes);

    output->shm_put_image(output->connection, output->window, output->context, width, height, 0, 0, width, height,
                          (int16_t)output->destination.left, (int16_t)output->destination.top, DEPTH, Z_PIXMAP, false,
                          output->segment, 0);
    output->after_frame = output->get_geometry(output->connection, output->window);
    output->is_showing = true;
    output->flush(output->connection);
}

void x11_wait(X11Output *output) {
    if (!output || !output->is_showing) return;
    output->is_showing = false;
    free(output->get_geometry_reply(output->connection, output->after_frame, NULL));

    /* Errors come as events. The program may have destroyed the window, which is no fault. */
    for (void *event; (event = output->poll_for_event(output->connection));) free(event);
}

void x11_release(X11Output *output) {
    if (output) disconnect(output);
    memory_free(output);
}
#endif
