/* A capture, as it is once it has been read: resources and shaders that live in a renderer, and a list of events.
 * docs/capture-format.md describes the file. capture/writer.h makes one. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "capture/command.h"

/* What a shader was made from. A capture stores this and not the IR, so that a replay can trace and edit the shader. */
typedef struct {
    IrStage stage;
    const void *bytecode; /* Tokens in Direct3D 8 and 9, and otherwise DXBC. Fixed function has none. */
    uint32_t size;
    /* In Direct3D 8 and 9 this is the VertexKey or PixelKey. Otherwise it is a DxbcBoundClass for each interface slot,
     * so most shaders have none. */
    const void *variant;
    uint32_t variant_size;
} ShaderOrigin;

/* What only the front end knows of a draw's state. */
typedef struct {
    /* The API's numbers for the formats of the render targets' views, and then of the depth buffer's. */
    uint32_t target_formats[RENDER_MAX_TARGETS + 1];
    uint8_t input_slots[RENDER_MAX_STREAMS]; /* The program's number for each of the renderer's vertex streams. */
    const char *alpha_test;                  /* The alpha test's states and their values, or "" if it is off. */
    /* States that a RenderState doesn't show, such as transforms and texture stages. Each line has a group, a state's
     * name and its value, with tabs between them. */
    const char *lines;
} ApiState;

typedef struct {
    ShaderOrigin origin;
    const char *name; /* Its debug name, or "". */
    RenderShader *shader;
} CapturedShader;

/* Bytes that the program put into a resource. An image's `offset` counts from the start of that level of that layer. */
typedef struct {
    uint32_t level, layer, offset, size;
    const uint8_t *bytes;
} Patch;

typedef struct {
    RenderBuffer *buffer; /* One of these two is null. */
    RenderImage *image;
    const char *name;    /* Its debug name, or "". */
    uint32_t api_format; /* An image's D3DFORMAT or DXGI_FORMAT. */
    /* The patches that turn zeros into its contents before the first event. */
    uint32_t first_patch, patch_count;
    bool is_changed; /* Some event writes to it. */
    bool is_drawn;   /* Some event other than a COMMAND_WRITE does. */
} CapturedResource;

/* The state of a draw or a dispatch, in parts that events share. */
typedef struct CapturedState CapturedState;

#define NO_EVENT UINT32_MAX

typedef struct {
    Command command;
    const CapturedState *state; /* Null unless the command is a draw or a dispatch. */
    const ApiState *api_state;  /* Likewise. */
    uint32_t frame;             /* The frame's number in the program's run. */
    uint32_t draw;              /* How many draws the frame has had before this event. */
    uint32_t parent;            /* The COMMAND_BEGIN_EVENT that encloses the event, or NO_EVENT. */
} Event;

/* A mistake that the checks found while a frame was captured. */
typedef struct {
    const char *id, *seen, *fix;
    uint32_t frame, draw;
} CapturedFinding;

/* Makes the renderer's shader for an origin in a capture of that Direct3D version. */
typedef Status ShaderMaker(Renderer *renderer, uint32_t version, const ShaderOrigin *origin, RenderShader **shader);

typedef struct {
    Renderer *renderer;
    uint32_t version;   /* Of Direct3D, from 8 to 11. */
    uint32_t word_size; /* The program's: 32 or 64. */
    /* A resource's or a shader's index here is one less than the `number` in its RenderNotes. */
    ARRAY_OF(CapturedResource) resources;
    ARRAY_OF(CapturedShader) shaders;
    ARRAY_OF(Patch) patches;
    ARRAY_OF(Event) events;
    ARRAY_OF(CapturedFinding) findings;
    Arena arena;
} Capture;

/* Reads a capture's file from memory, and creates its resources and shaders in `renderer`. The capture and its
 * resources may together take `memory_limit` bytes. The caller frees the capture even after a failure. */
Status capture_read(Capture *capture, Renderer *renderer, const void *bytes, size_t size, ShaderMaker *make_shader,
                    uint64_t memory_limit);
void capture_free(Capture *capture);

/* Brings `state` from `loaded`, which it holds, to `wanted`, and sets its dirty bits. If `loaded` is null, `state` may
 * hold anything. Slots that the shaders don't use are empty afterwards. */
void capture_load_state(RenderState *state, const CapturedState *loaded, const CapturedState *wanted);
/* Writes a range of the capture's patches to a resource. */
void capture_apply_patches(const Capture *capture, const CapturedResource *resource, uint32_t first, uint32_t count);
/* Gives a resource the contents that it had before the first event. */
void capture_reset_resource(const Capture *capture, const CapturedResource *resource);
