/* Commands: the calls by which a front end has the renderer change a resource, as data. A capture is a list of them. */
#pragma once
#include "render/render.h"

/* Captures store these numbers, so a new kind goes at the end. */
typedef enum {
    COMMAND_DRAW,
    COMMAND_DISPATCH,
    COMMAND_CLEAR,
    COMMAND_CLEAR_UAV,
    COMMAND_COPY,
    COMMAND_COPY_BUFFER,
    COMMAND_BLIT,
    COMMAND_RESOLVE,
    COMMAND_GENERATE_MIPS,
    /* The renderer has nothing to do for the remaining kinds. */
    COMMAND_WRITE, /* The program has written to a resource, through a map or an update. */
    COMMAND_BEGIN_EVENT,
    COMMAND_END_EVENT,
    COMMAND_MARKER,
    COMMAND_PRESENT,
    COMMAND_KINDS
} CommandKind;

/* Where an indirect draw or dispatch has its counts. The buffer is null in a direct one. */
typedef struct {
    RenderBuffer *buffer;
    uint32_t offset;
} IndirectArguments;

/* The members of each kind are the arguments of its function in render/render.h. */
typedef struct {
    CommandKind kind;
    IndirectArguments indirect;
    union {
        RenderDraw draw;
        uint32_t groups[3];
        struct {
            const RenderTargets *targets;
            RenderClear values;
        } clear;
        struct {
            RenderView view;
            uint32_t words[4];
            bool are_floats;
        } clear_uav;
        struct {
            RenderSurface to, from;
            uint32_t x, y, z;
            RenderBox box;
        } copy;
        struct {
            RenderBuffer *to, *from;
            uint32_t to_offset, from_offset, size;
        } copy_buffer;
        RenderBlit blit;
        struct {
            RenderSurface to, from;
            Format format;
            bool srgb;
        } resolve;
        struct {
            RenderView view;
            bool linear;
        } mips;
        struct {
            uint32_t resource; /* An index into a Capture's resources. */
            uint32_t first_patch, patch_count;
        } write;
        const char *label; /* In UTF-8. */
        struct {
            RenderImage *image;
            uint32_t number;  /* The number under which --out saves the frame. */
            uint8_t encoding; /* PresentEncoding */
            bool resolves_first, has_source;
            Rect source;
            const uint16_t *gamma; /* Null, or GAMMA_ENTRIES values as in a WindowGamma. */
        } present;
    };
} Command;

enum { GAMMA_ENTRIES = 3 * 256 };

/* Passes a command to the renderer. Only a draw and a dispatch need `state`. Returns false as render_draw does. */
bool command_run(Renderer *renderer, RenderState *state, const Command *command);

/* Returns a COMMAND_DRAW's arguments. An indirect one gets the counts that its buffer has now. */
RenderDraw command_read_draw(const Command *command);

/* Returns the address of the state's shader for a stage. */
RenderShader **command_shader_slot(RenderState *state, IrStage stage);

typedef enum {
    USED_AS_INPUT,
    USED_FOR_GEOMETRY, /* It is read before the rasterizer, so it decides which pixels a draw covers. */
    USED_AS_OUTPUT,
} UseKind;

typedef struct {
    RenderSurface surface; /* Of a view, this is the first surface. */
    RenderBuffer *buffer;  /* Set instead of the surface's image. */
    UseKind kind;
} ResourceUse;

/* Calls `visit` for each resource that a command names, with a draw's targets first. Every slot of the state counts, so
 * those that the shaders don't use must be empty. */
typedef void UseVisitor(void *context, const ResourceUse *use);
void command_visit_uses(const Command *command, const RenderState *state, UseVisitor *visit, void *context);
