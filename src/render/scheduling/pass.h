/* A pass is a run of draws and clears on one set of targets. Its geometry is binned while it is still being recorded;
 * when it ends, each tile is loaded, drawn and stored once. Passes are numbered from 1 and finish in order. */
#pragma once
#include "kernels/executor.h"
#include "render/render.h"
#include "render/resources/storage.h"

enum { DEPTH_ATTACHMENT = MAX_TARGETS, ATTACHMENTS, PASS_PIECES = 1 << 14 };

typedef struct {
    uint8_t *bytes; /* Null if there is none. */
    uint32_t width, height, row_pitch, sample_pitch, layer_pitch;
    uint32_t format, samples;
    uint32_t first_plane, words; /* The planes are by sample, and then by word. */
} Attachment;

/* Compared as bytes. */
typedef struct {
    Attachment attachments[ATTACHMENTS];
    uint32_t width, height; /* Enough for the largest. */
    uint32_t samples, layers, plane_count;
    uint32_t halves; /* 2 if each of the images' layers is drawn as two, with half of its eight samples in each. */
    uint32_t depth_is_fixed; /* So that what writes depth gets another pass. */
} Framebuffer;

/* What a bin entry points to if its piece has no draw. */
typedef struct {
    _Alignas(VERTEX_STEP) Rect rect;
    uint32_t attachments;
    uint32_t values[ATTACHMENTS][4], bits[ATTACHMENTS][4];
} RecordedClear;

/* Something to do on the recording thread once a pass is done. */
typedef struct Epilogue {
    struct Epilogue *next;
    void (*run)(struct Epilogue *epilogue, Renderer *renderer);
} Epilogue;

typedef struct RenderPass {
    struct RenderPass *next;
    Renderer *renderer;
    uint64_t number;
    uint64_t last_job, last_geometry_job;
    Arena arena;
    Epilogue *first_epilogue, *last_epilogue;

    Framebuffer framebuffer;
    Binner clears;
    size_t geometry_bytes; /* An estimate. */
    uint32_t unsubmitted_work, submitted_pieces, piece_count;
    Piece pieces[PASS_PIECES];
} RenderPass;

void framebuffer_describe(Framebuffer *framebuffer, const RenderTargets *targets);

/* Of one layer. */
static inline uint32_t framebuffer_tiles(const Framebuffer *framebuffer) {
    return DIVIDE_UP(framebuffer->width, TILE_SIZE) * DIVIDE_UP(framebuffer->height, TILE_SIZE);
}

static inline RenderSurface target_surface(const RenderTargets *targets, uint32_t attachment) {
    return attachment == DEPTH_ATTACHMENT ? targets->depth : targets->colors[attachment];
}

/* Makes the current pass one that draws to these targets, and that has room for a piece. */
void pass_attach(Renderer *renderer, const RenderTargets *targets, const Framebuffer *framebuffer);
bool pass_is_full(const RenderPass *pass);
/* `work` is about the number of vertices. */
void pass_add_piece(Renderer *renderer, Piece piece, uint32_t work);
/* Hands the pieces that have been added to the workers. */
void pass_submit_geometry(Renderer *renderer);
void pass_add_epilogue(RenderPass *pass, Epilogue *epilogue);
/* Ends the current pass, if anything is recorded in it, and opens the next. */
void pass_end(Renderer *renderer);
bool pass_is_done(Renderer *renderer, uint64_t number);
void pass_wait(Renderer *renderer, uint64_t number);

/* The two kinds of job, for which the context is the pass. */
void pass_run_piece(void *context, uint32_t piece, uint32_t worker);
void pass_run_tile(void *context, uint32_t tile, uint32_t worker);
