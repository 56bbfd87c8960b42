/* The ID and the fix for each kind of mistake, and the process's record of which have been reported. */
#include "base/system/thread.h"
#include "inspect/inspector.h"
#include <stdio.h>

static const struct {
    const char *id, *fix;
} mistakes[MISTAKE_COUNT] = {
    [MISTAKE_TRANSPOSED_MATRIX] =
        {"transposed-matrix",
         "Change exactly one of these: transpose before upload, declare the matrix row_major, or swap mul's operands."},
    [MISTAKE_TRANSPOSED_TRANSFORM] =
        {"transposed-matrix", "Give SetTransform a matrix as D3DX builds it, with the translation in _41 to _43."},
    [MISTAKE_RHW_WITH_NORMAL] = {"xyzrhw-with-normal",
                                 "Drop D3DFVF_NORMAL and give colours, or use D3DFVF_XYZ and have the vertices lit."},
    [MISTAKE_RHW_WITH_XYZ] = {"xyzrhw-with-xyz", "Use D3DFVF_XYZRHW or D3DFVF_XYZ, not both."},
    [MISTAKE_RHW_WITH_SHADER] = {"xyzrhw-with-shader",
                                 "Use D3DFVF_XYZ or D3DDECLUSAGE_POSITION, or set no vertex shader."},
    [MISTAKE_Z_OUT_OF_RANGE] = {"z-out-of-range", "Keep z from 0 to 1, or turn D3DRS_ZENABLE off."},
    [MISTAKE_ZERO_RHW] = {"zero-rhw", "Set rhw to 1, or to 1/w."},
    [MISTAKE_NO_DEPTH_BUFFER] =
        {"no-depth-buffer", "Set EnableAutoDepthStencil or call SetDepthStencilSurface; or turn D3DRS_ZENABLE off."},
    [MISTAKE_DEPTH_NOT_CLEARED] = {"depth-not-cleared", "Clear it, usually to 1, at the start of each frame."},
    [MISTAKE_VERTEX_LEFT_OVER] = {"vertex-left-over", "Give a list whole primitives, or draw a strip."},
    [MISTAKE_PAST_THE_BUFFER] = {"past-the-buffer",
                                 "Check the count. Direct3D 9 counts primitives, and Direct3D 11 vertices or indices."},
    [MISTAKE_SHORT_STRIDE] =
        {"short-stride", "Make the stride, and the FVF, declaration or input layout, agree with the vertex structure."},
    [MISTAKE_NO_NORMALS] = {"lighting-without-normals", "Give the vertices normals, or set D3DRS_LIGHTING to FALSE."},
    [MISTAKE_NO_LIGHTS] = {"lighting-without-lights", "Set and enable a light, or set D3DRS_LIGHTING to FALSE."},
    [MISTAKE_ALL_CULLED] = {"all-culled", "Reverse the order of each triangle's vertices, or change the cull mode."},
    [MISTAKE_EMPTY_VIEWPORT] = {"empty-viewport", "Set a viewport of the target's size."},
    [MISTAKE_EMPTY_DEPTH_RANGE] = {"empty-depth-range", "Set it to 1."},
    [MISTAKE_HALF_PIXEL] = {"half-pixel",
                            "Subtract 0.5 from x and y: in Direct3D 9, pixel centres are at whole numbers."},
    [MISTAKE_SMALL_CONSTANT_BUFFER] =
        {"small-constant-buffer",
         "Bind a buffer of the size that `rhw fxc` lists; members move on rather than straddle 16 bytes."},
    [MISTAKE_FAILED_CALL] = {"failed-call", NULL},
};

enum { MOST_FAILED_CALLS = 100 };

static Mutex mutex;
static Text findings;
static uint32_t failed_calls;
static _Atomic uint32_t reported;

static bool is_to_be_captured(const Inspector *inspector, Mistake mistake) {
    return inspector->capture && !(inspector->captured_mistakes >> mistake & 1);
}

bool findings_have(const Inspector *inspector, Mistake mistake) {
    return !is_to_be_captured(inspector, mistake) && (!settings()->inspect.prints_findings || reported >> mistake & 1);
}

void findings_copy(Text *text) {
    mutex_lock(&mutex);
    text_add(text, text_string(&findings));
    mutex_unlock(&mutex);
}

void findings_print(const CapturedFinding *finding) {
    mutex_lock(&mutex);
    size_t start = findings.length;
    text_print(&findings, "rhw: check [%s] frame %u, draw %u: %s.\n  Fix: %s\n", finding->id, finding->frame,
               finding->draw, finding->seen, finding->fix);
    fputs(text_string(&findings) + start, stderr);
    mutex_unlock(&mutex);
}

void findings_add(Inspector *inspector, Mistake mistake, uint32_t draw, const char *seen) {
    CapturedFinding finding = {mistakes[mistake].id, seen, mistakes[mistake].fix, inspector->frame, draw};
    if (settings()->inspect.prints_findings && !(atomic_fetch_or(&reported, 1u << mistake) >> mistake & 1))
        findings_print(&finding);
    if (!is_to_be_captured(inspector, mistake)) return;
    capture_add_finding(inspector->capture, finding);
    inspector->captured_mistakes |= 1u << mistake;
}

void inspect_found(Inspector *inspector, Mistake mistake, const char *format, ...) {
    if (findings_have(inspector, mistake)) return;

    Text seen = {0};
    va_list arguments;
    va_start(arguments, format);
    text_print_list(&seen, format, arguments);
    va_end(arguments);
    findings_add(inspector, mistake, inspector->draw, text_string(&seen));
    text_free(&seen);
}

/* A log listener that turns the warnings and errors of failed calls into findings. Capability probes log at LOG_INFO,
 * and are skipped. */
static void report_failed_call(void *context, LogLevel level, const char *message) {
    (void)context;
    if (level == LOG_INFO) return;
    mutex_lock(&mutex);
    if (failed_calls < MOST_FAILED_CALLS && !strstr(text_string(&findings), message)) {
        size_t start = findings.length;
        text_print(&findings, "rhw: check [%s] %s\n", mistakes[MISTAKE_FAILED_CALL].id, message);
        if (++failed_calls == MOST_FAILED_CALLS) text_add(&findings, "rhw: no more failed calls are named.\n");
        fputs(text_string(&findings) + start, stderr);
    }
    mutex_unlock(&mutex);
}

void findings_listen(void) { log_listen(report_failed_call, NULL); }
