/* Device contexts. A context keeps the bindings, and turns everything else into commands. The immediate context runs
 * a command at once; a deferred one records it, after the groups of bindings that changed since its last. */
#pragma once
#include "d3d11/objects.h"

typedef struct CommandList CommandList;

/* Each member is a group: plain data, and then any objects, which are held. */
typedef struct {
    struct {
        UINT first[CONSTANT_SLOTS], count[CONSTANT_SLOTS];
        D3d11Resource *buffers[CONSTANT_SLOTS];
    } constants;
    ShaderObject *shader;
    StateObject *samplers[RENDER_MAX_SAMPLERS];
    View *resources[RENDER_MAX_TEXTURES];
} StageState;

enum { OUTPUT_SLOTS = RENDER_MAX_TARGETS + 1 + RENDER_MAX_UAVS };

typedef union {
    struct {
        View *colors[RENDER_MAX_TARGETS], *depth, *views[RENDER_MAX_UAVS];
    };
    View *all[OUTPUT_SLOTS];
} Outputs;

struct D3d11State {
    StageState stages[RENDER_ALL_STAGES];
    InputLayout *layout;
    struct {
        UINT strides[RENDER_MAX_STREAMS], offsets[RENDER_MAX_STREAMS];
        D3d11Resource *buffers[RENDER_MAX_STREAMS];
    } vertices;
    struct {
        D3D11_PRIMITIVE_TOPOLOGY topology;
        DXGI_FORMAT format;
        UINT offset;
        D3d11Resource *buffer;
    } indices;
    D3d11Resource *stream_outputs[RENDER_MAX_OUTPUT_BUFFERS];
    StateObject *rasterizer;
    struct {
        UINT viewport_count, scissor_count;
        D3D11_VIEWPORT viewports[RENDER_MAX_VIEWPORTS];
        D3D11_RECT scissors[RENDER_MAX_VIEWPORTS];
    } area;
    struct {
        float factor[4];
        UINT sample_mask;
        StateObject *object;
    } blend;
    struct {
        UINT reference;
        StateObject *object;
    } depth;
    Outputs outputs;
    View *compute_views[RENDER_MAX_UAVS];
    struct {
        BOOL value;
        D3d11Query *query;
    } predicate;

    /* No group: the slots from here on hold no shader resource view. */
    uint8_t resource_ends[RENDER_ALL_STAGES];
};

typedef enum {
    GROUP_CONSTANTS, /* These four are the first of one for each stage. */
    GROUP_SHADER = GROUP_CONSTANTS + RENDER_ALL_STAGES,
    GROUP_SAMPLERS = GROUP_SHADER + RENDER_ALL_STAGES,
    GROUP_RESOURCES = GROUP_SAMPLERS + RENDER_ALL_STAGES,
    GROUP_LAYOUT = GROUP_RESOURCES + RENDER_ALL_STAGES,
    GROUP_VERTICES,
    GROUP_INDICES,
    GROUP_STREAM_OUTPUTS,
    GROUP_RASTERIZER,
    GROUP_AREA,
    GROUP_BLEND,
    GROUP_DEPTH,
    GROUP_OUTPUTS,
    GROUP_COMPUTE_VIEWS,
    GROUP_PREDICATE,
    GROUP_COUNT
} StateGroup;

#define GROUP_BIT(group) ((uint64_t)1 << (group))
#define ALL_GROUPS (GROUP_BIT(GROUP_COUNT) - 1)

/* In bytes from the start of a State. */
typedef struct {
    uint32_t start, objects, end;
} GroupPlace;
extern const GroupPlace d3d11_groups[GROUP_COUNT];

/* Drops the objects of a state, which may be all zeros, and gives it the defaults. */
void d3d11_clear_state(D3d11State *state);

struct D3d11Context {
    D3d11Object object;
    bool is_deferred;
    uint64_t changed; /* The groups that have changed since its last command. */
    D3d11State state;
    Facet annotation, multithread;
    CommandList *recording; /* Null until a deferred context records something. */
    bool lost_commands;     /* Memory ran out while it did. */
    Table discarded;        /* The memory that the recording gave each mapped resource. */
    void *state_holder;     /* The ID3DDeviceContextState whose state is in use, if any. */
};

/* The start of every command's struct. */
typedef struct Command Command;
struct Command {
    void (*run)(D3d11Device *device, const void *command); /* With the device locked. */
    size_t size;
    bool is_predicated;
    void *objects[2]; /* A list holds them. */
};
#define COMMAND(function, Type, ...) {.run = function, .size = sizeof(Type), __VA_ARGS__}

void d3d11_submit(D3d11Context *context, const Command *command);
void d3d11_run(D3d11Device *device, const Command *command);
void d3d11_record(D3d11Context *context, const Command *command);
/* Memory that lasts as long as the list that a deferred context is recording. Null when it runs out. */
void *d3d11_recording_memory(D3d11Context *context, size_t size);
/* Records the filling of a box, and gives the memory for its contents. That is null when it runs out. */
RenderPixels d3d11_record_write(D3d11Context *context, D3d11Resource *resource, UINT subresource, RenderBox box,
                                bool is_predicated);
void d3d11_abandon_recording(D3d11Context *context);

/* Null when memory runs out. */
D3d11Context *d3d11_create_context(D3d11Device *device, bool is_deferred);
void WINAPI d3d11_clear_context(D3d11Context *context);
/* Takes a resource, or the part that a view of it covers, out of all bindings. */
void d3d11_unbind(D3d11Context *context, const D3d11Resource *resource, const View *part);
/* Whether a view or a buffer would be read while one of the context's outputs writes it. */
bool d3d11_is_written(const D3d11State *state, const D3d11Resource *resource, const View *view);

/* Brings the device's RenderState up to date. */
void d3d11_translate_state(D3d11Device *device);
void d3d11_describe_targets(const D3d11Device *device, const Outputs *outputs, RenderTargets *targets);

static inline D3d11Device *d3d11_guard(const D3d11Context *context) {
    D3d11Device *device = context->object.device;
    bool locks = atomic_load_explicit(&device->is_protected, memory_order_relaxed) && !context->is_deferred;
    return UNLIKELY(locks) ? d3d11_lock(device) : NULL;
}

/* Opens a method that touches the context's state. */
#define GUARD(context) D3d11Device *guarded_device __attribute__((cleanup(d3d11_unlock), unused)) = d3d11_guard(context)

static inline void d3d11_set_object(D3d11Context *context, StateGroup group, void *slot, void *object) {
    if (d3d11_bind(slot, object)) context->changed |= GROUP_BIT(group);
}

static inline bool d3d11_range_fits(UINT first, UINT count, UINT limit) {
    return first <= limit && count <= limit - first;
}

/* Gives the program `count` objects from `first` on in an array of `limit` slots, and nulls for what lies beyond. */
void d3d11_get_objects(const void *slots, UINT limit, UINT first, UINT count, void **results);
/* The same for numbers. */
void d3d11_get_numbers(const UINT *slots, UINT limit, UINT first, UINT count, UINT *results);

HRESULT WINAPI d3d11_map(D3d11Context *context, D3d11Resource *resource, UINT subresource, D3D11_MAP type, UINT flags,
                         D3D11_MAPPED_SUBRESOURCE *result);
void WINAPI d3d11_unmap(D3d11Context *context, D3d11Resource *resource, UINT subresource);

typedef ID3D11DeviceContext1Vtbl D3d11ContextMethods;
void d3d11_add_stage_methods(D3d11ContextMethods *methods);
void d3d11_add_fixed_stage_methods(D3d11ContextMethods *methods);
void d3d11_add_output_methods(D3d11ContextMethods *methods);
void d3d11_add_draw_methods(D3d11ContextMethods *methods);
void d3d11_add_clear_methods(D3d11ContextMethods *methods);
void d3d11_add_copy_methods(D3d11ContextMethods *methods);
void d3d11_add_map_methods(D3d11ContextMethods *methods);
void d3d11_add_query_methods(D3d11ContextMethods *methods);
void d3d11_add_list_methods(D3d11ContextMethods *methods);
