/* Device contexts. A context stores the bindings, and turns every other call into a command. The immediate context runs
 * each command at once. A deferred context records it, preceded by copies of the bindings that have changed since the
 * previous command.
 *
 * Bindings are tracked in groups (StateGroup), such as a stage's samplers or all vertex buffers. A group is the unit in
 * which they are marked as changed, recorded, and translated for the renderer. */
#pragma once
#include "d3d11/pipeline_objects.h"

typedef struct D3d11CommandList D3d11CommandList;

/* The bindings of one shader stage. Each member is one StateGroup, but the two shaders are one together. */
typedef struct {
    struct {
        UINT first[CONSTANT_SLOTS], count[CONSTANT_SLOTS];
        D3d11Resource *buffers[CONSTANT_SLOTS];
    } constants;
    D3d11Shader *shader;
    D3d11Shader *unlinked; /* If the program's shader has interfaces, it is here, and `shader` is its linked form. */
    D3d11StateObject *samplers[RENDER_MAX_SAMPLERS];
    D3d11View *resources[RENDER_MAX_TEXTURES];
} StageBindings;

/* In OutputMergerBindings' `all`, the depth-stencil view follows the render targets, and the UAVs follow it. */
enum { DEPTH_SLOT = RENDER_MAX_TARGETS, OUTPUT_SLOTS = DEPTH_SLOT + 1 + RENDER_MAX_UAVS };

/* The output merger's bindings. `all` lets loops treat the three kinds alike. */
typedef union {
    struct {
        D3d11View *colors[RENDER_MAX_TARGETS], *depth, *uavs[RENDER_MAX_UAVS];
    };
    D3d11View *all[OUTPUT_SLOTS];
} OutputMergerBindings;

/* All of a context's bindings. Each member from `layout` to `predicate` is one StateGroup. Within a group plain data
 * comes first, and then the pointers to objects, on which the state keeps internal references. */
struct D3d11State {
    StageBindings stages[RENDER_ALL_STAGES];
    D3d11InputLayout *layout;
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
    D3d11StateObject *rasterizer;
    struct {
        UINT viewport_count, scissor_count;
        D3D11_VIEWPORT viewports[RENDER_MAX_VIEWPORTS];
        D3D11_RECT scissors[RENDER_MAX_VIEWPORTS];
    } area;
    struct {
        float factor[4];
        UINT sample_mask;
        D3d11StateObject *object;
    } blend;
    struct {
        UINT reference;
        D3d11StateObject *object;
    } depth;
    OutputMergerBindings outputs;
    D3d11View *compute_uavs[RENDER_MAX_UAVS];
    struct {
        BOOL value;
        D3d11Query *query;
    } predicate;

    /* Bounds on the slots in use, for each stage's SRVs and for both arrays of UAVs: those from this index on are null.
     * They are not part of any group. */
    uint8_t resource_ends[RENDER_ALL_STAGES], uav_end;
};

typedef enum {
    GROUP_CONSTANTS, /* For a stage's group, add its IrStage to GROUP_CONSTANTS or one of the next three. */
    GROUP_SHADER = GROUP_CONSTANTS + RENDER_ALL_STAGES,
    GROUP_SAMPLERS = GROUP_SHADER + RENDER_ALL_STAGES,
    GROUP_RESOURCES = GROUP_SAMPLERS + RENDER_ALL_STAGES,
    GROUP_LAYOUT = GROUP_RESOURCES + RENDER_ALL_STAGES,
    GROUP_VERTICES,
    GROUP_INDICES,
    GROUP_STREAM_OUTPUTS,
    GROUP_RASTERIZER,
    GROUP_VIEWPORTS,
    GROUP_BLEND,
    GROUP_DEPTH,
    GROUP_OUTPUTS,
    GROUP_COMPUTE_UAVS,
    GROUP_PREDICATE,
    GROUP_COUNT
} StateGroup;

#define GROUP_BIT(group) ((uint64_t)1 << (group))
#define ALL_GROUPS (GROUP_BIT(GROUP_COUNT) - 1)

/* Where a group of bindings lies in a D3d11State, as byte offsets: its start, its first object pointer, and its end. */
typedef struct {
    uint32_t start, objects, end;
} GroupLayout;
extern const GroupLayout d3d11_groups[GROUP_COUNT];

/* Unbinds every object and sets the default values. The state may also be all zeros on entry. */
void d3d11_clear_state(D3d11State *state);

struct D3d11Context {
    D3d11Object object;
    bool is_deferred;
    uint64_t changed; /* A GROUP_BIT for each group that has changed since the last command. */
    D3d11State state;
    D3d11Interface annotation, multithread;
    D3d11CommandList *recording; /* The list that a deferred context is recording, or null before its first command. */
    bool lost_commands;          /* Memory ran out while recording, so FinishCommandList will fail. */
    /* Maps each resource that this recording mapped with DISCARD to the memory that it got. */
    Table discarded;
    void *context_state; /* The ID3DDeviceContextState whose state is in use, if any. */
};

/* The header that every command's struct starts with. */
typedef struct D3d11Command D3d11Command;
struct D3d11Command {
    void (*run)(D3d11Device *device, const void *command); /* Called with the device locked. */
    size_t size;
    bool is_predicated; /* Whether SetPredication can skip the command. */
    void *objects[2];   /* The objects that the command uses, which a command list keeps alive. */
};
#define COMMAND(function, Type, ...) {.run = function, .size = sizeof(Type), __VA_ARGS__}

/* d3d11_submit runs the command on the immediate context, with d3d11_run, or records it on a deferred one, with
 * d3d11_record. */
void d3d11_submit(D3d11Context *context, const D3d11Command *command);
void d3d11_run(D3d11Device *device, const D3d11Command *command);
void d3d11_record(D3d11Context *context, const D3d11Command *command);

/* Allocates memory that lives as long as the command list being recorded. Returns null when memory runs out. */
void *d3d11_recording_memory(D3d11Context *context, size_t size);

/* Records a write to a box of a subresource, and returns the memory in which the caller must put the new contents. The
 * result's `bytes` is null when memory runs out. */
RenderPixels d3d11_record_write(D3d11Context *context, D3d11Resource *resource, UINT subresource, RenderBox box,
                                bool is_predicated);
void d3d11_abandon_recording(D3d11Context *context);

/* Creates an immediate or a deferred context. Returns null when memory runs out. */
D3d11Context *d3d11_create_context(D3d11Device *device, bool is_deferred);
void WINAPI d3d11_clear_context(D3d11Context *context);

/* Removes a resource from the context's SRV, vertex, index and output bindings. If `part` is not null, a view is
 * removed only if it overlaps `part`. */
void d3d11_unbind(D3d11Context *context, const D3d11Resource *resource, const D3d11View *part);

/* Whether a bound output writes the resource, or the part of it that `view` covers if that is not null. */
bool d3d11_is_written(const D3d11State *state, const D3d11Resource *resource, const D3d11View *view);

/* Logs why a draw or a dispatch would be dropped with the context's bindings, if it would. */
void d3d11_validate_bindings(D3d11Context *context, bool for_dispatch);

/* Translates the groups of bindings that have changed into the device's RenderState. */
void d3d11_translate_state(D3d11Device *device);
void d3d11_describe_targets(const D3d11Device *device, const OutputMergerBindings *outputs, RenderTargets *targets);

static inline D3d11Device *d3d11_guard(const D3d11Context *context) {
    D3d11Device *device = context->object.device;
    bool locks = atomic_load_explicit(&device->is_protected, memory_order_relaxed) && !context->is_deferred;
    return UNLIKELY(locks) ? d3d11_lock(device) : NULL;
}

/* Starts a method that touches the context's bindings. If ID3D11Multithread protects the immediate context, this locks
 * the device until the end of the block. */
#define GUARD(context) D3d11Device *guarded_device __attribute__((cleanup(d3d11_unlock), unused)) = d3d11_guard(context)

static inline void d3d11_set_object(D3d11Context *context, StateGroup group, void *slot, void *object) {
    if (d3d11_bind(slot, object)) context->changed |= GROUP_BIT(group);
}

static inline bool d3d11_range_fits(UINT first, UINT count, UINT limit) {
    return first <= limit && count <= limit - first;
}

/* Serves the Get methods: returns new references to `count` objects from slot `first` on. Slots from `limit` on read as
 * null. */
void d3d11_get_objects(const void *slots, UINT limit, UINT first, UINT count, void **results);

/* Serves the Get methods: copies `count` numbers from slot `first` on. Slots from `limit` on read as 0. */
void d3d11_get_numbers(const UINT *slots, UINT limit, UINT first, UINT count, UINT *results);

HRESULT WINAPI d3d11_map(D3d11Context *context, D3d11Resource *resource, UINT subresource, D3D11_MAP type, UINT flags,
                         D3D11_MAPPED_SUBRESOURCE *result);
void WINAPI d3d11_unmap(D3d11Context *context, D3d11Resource *resource, UINT subresource);

typedef ID3D11DeviceContext4Vtbl D3d11ContextMethods;
void d3d11_add_stage_methods(D3d11ContextMethods *methods);
void d3d11_add_fixed_stage_methods(D3d11ContextMethods *methods);
void d3d11_add_output_methods(D3d11ContextMethods *methods);
void d3d11_add_draw_methods(D3d11ContextMethods *methods);
void d3d11_add_clear_methods(D3d11ContextMethods *methods);
void d3d11_add_copy_methods(D3d11ContextMethods *methods);
void d3d11_add_map_methods(D3d11ContextMethods *methods);
void d3d11_add_query_methods(D3d11ContextMethods *methods);
void d3d11_add_list_methods(D3d11ContextMethods *methods);
void d3d11_add_fence_methods(D3d11ContextMethods *methods);
void d3d11_add_tile_methods(D3d11ContextMethods *methods);

/* inspection.c: passes an event marker to the debugger, in its turn among the context's commands. `label` may be null.
 */
void d3d11_submit_marker(D3d11Context *context, CommandKind kind, const WCHAR *label);
