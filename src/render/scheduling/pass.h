/* A render pass is a run of draws and clears on one set of targets. It goes through these states:
 *
 * - Current: draws are being recorded into it. The workers already shade and bin its geometry meanwhile.
 * - Ended: the workers draw its tiles. Each tile is loaded, drawn and stored once.
 * - Retired: the recording thread has seen that it is done, and has run its epilogues.
 *
 * Passes are numbered from 1, and are retired in order, although their jobs run in any order that dependencies.h
 * allows. Copies and dispatches belong to the current pass too, but their jobs are submitted at once. */
#pragma once
#include "render/raster/framebuffer.h"
#include "render/scheduling/dependencies.h"

enum { PASS_PIECES = 1 << 14 };

/* Something to do on the recording thread when a pass is retired, such as freeing an object that the pass used. */
typedef struct Epilogue {
    struct Epilogue *next;
    void (*run)(struct Epilogue *epilogue, Renderer *renderer);
} Epilogue;

/* What a piece's `draw` is part of. */
typedef struct {
    RecordedDraw draw;
    const uint32_t *final_primitives; /* See RenderDraw. */
} PassDraw;

typedef struct RenderPass {
    struct RenderPass *next;
    Renderer *renderer;
    uint64_t number;
    Arena arena; /* Holds all that is recorded. */
    Epilogue *first_epilogue, *last_epilogue;

    JobSet jobs, geometry_jobs; /* All that it has submitted, and those that come before its tiles. */
    JobSet last_binning_job;
    JobSet before_geometry, before_tiles; /* What its next geometry and its tiles must wait for. */
    ResourceStorage *first_used;          /* The list of the storages that its draws use. */

    atomic_bool is_short_of_memory; /* Some piece could not be binned (see shortage.h). */
    bool has_stale_inputs;          /* What its geometry reads may be overwritten before its tiles are drawn. */

    Framebuffer framebuffer;
    bool is_ordered;           /* A draw has ordered accesses to UAVs, so tiles are shaded one after another. */
    atomic_uint next_tile;     /* If so, the first tile that no worker has taken. */
    Binner clears;             /* The recording thread bins clears here. They apply to every layer. */
    size_t geometry_bytes;     /* An estimate of the memory that shaded vertices and bins will take. */
    size_t dropped_bytes;      /* The memory of the evicted pipelines that wait for this pass to be retired. */
    uint32_t unsubmitted_work; /* The cost, in vertices, of the pieces that no job covers yet. */
    uint32_t submitted_pieces, piece_count;
    /* For pass_has_binned: how many pieces are known to be done, and how many will be once `watched_jobs` are. */
    uint32_t binned_pieces, watched_pieces;
    JobSet watched_jobs;
    Piece pieces[PASS_PIECES]; /* In draw order. A piece without a draw stands for a clear. */
} RenderPass;

/* Makes sure that the current pass draws to these targets and has room for a piece. It ends the pass if it must. */
void pass_attach(Renderer *renderer, const RenderTargets *targets, const Framebuffer *framebuffer);
/* Whether the pass has reached one of its limits, and should end before more is recorded. */
bool pass_is_full(const RenderPass *pass);
/* Appends a piece to the current pass. `work` is about the number of vertices that the piece has to shade. */
void pass_add_piece(Renderer *renderer, Piece piece, uint32_t work);
/* Submits a job that belongs to the current pass, and that may use its arena. */
JobSet pass_submit(Renderer *renderer, const Job *job);
/* Hands the pieces that have been added so far to the workers. */
void pass_submit_geometry(Renderer *renderer);
/* Whether the geometry of the current pass's first `pieces` is done. The answer may lag behind. */
bool pass_has_binned(Renderer *renderer, uint32_t pieces);
void pass_add_epilogue(RenderPass *pass, Epilogue *epilogue);
/* Ends the current pass and opens the next, unless nothing is recorded in the current one. */
void pass_end(Renderer *renderer);

/* Test and wait for the completion of the pass with the given number. Waiting for the current pass ends it. */
bool pass_is_done(Renderer *renderer, uint64_t number);
void pass_wait(Renderer *renderer, uint64_t number);
/* Frees the memory that is kept for later passes. */
void pass_free_spares(Renderer *renderer);
