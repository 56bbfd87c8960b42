/* Direct3D 10's effects runtime. It reaches the device only through its public interface.
 *
 * Creating an effect reads the whole binary (read_*.c), resolves every name to a pointer, and then makes the device's
 * objects (create.c). So setting a variable is a copy into its buffer's memory, and applying a pass (pass.c) walks
 * lists of pointers. Only the effect has a reference count; its types, variables, techniques and passes live as long as
 * it does. As on Windows, a lookup that fails returns a null object, whose methods fail, and never a null pointer. */
#pragma once
#include "base/com.h"
#include "base/table.h"
#include "bytecode/dxbc/signature.h"
#include "bytecode/effect4/expression.h"
#include "bytecode/effect4/format.h"
#include <d3d10_1.h>

#ifndef D3DERR_INVALIDCALL
#define D3DERR_INVALIDCALL ((HRESULT)0x8876086c)
#endif

typedef struct Effect Effect;
typedef struct EffectType EffectType;
typedef struct EffectVariable EffectVariable;
typedef struct EffectBuffer EffectBuffer;
typedef struct EffectShader EffectShader;
typedef struct EffectState EffectState;

/* The interface that a variable has. The last four are the state objects. */
typedef enum {
    KIND_PLAIN,
    KIND_SCALAR,
    KIND_VECTOR,
    KIND_MATRIX,
    KIND_BUFFER,
    KIND_STRING,
    KIND_RESOURCE,
    KIND_RENDER_TARGET,
    KIND_DEPTH_STENCIL_VIEW,
    KIND_SHADER,
    KIND_BLEND,
    KIND_DEPTH_STENCIL,
    KIND_RASTERIZER,
    KIND_SAMPLER,
    KIND_COUNT
} EffectKind;

typedef struct {
    const char *name, *semantic;
    uint32_t offset;
    EffectType *type;
} EffectMember;

struct EffectType {
    ID3D10EffectType iface;
    Effect *effect; /* Null in the null type. */
    D3D10_EFFECT_TYPE_DESC desc;
    EffectKind kind;
    uint32_t depth; /* How many structs are nested in it. */
    bool has_stream_output;
    EffectMember *members; /* Of a struct, or of each struct in an array, or of a buffer. */
    EffectType *element;   /* The type of an array's elements. Any other type points to itself. */
};

typedef struct {
    EffectVariable *items;
    uint32_t count;
} EffectAnnotations;

/* A global variable, a buffer, an annotation, or a member or an element of one. */
struct EffectVariable {
    const void *vtable;
    EffectType *type;
    union {
        uint8_t *numbers; /* Laid out as in a constant buffer. */
        void **views;     /* The variable has a reference on each. */
        const char **strings;
        EffectShader *shaders;
        EffectState *states;
    };
    /* How many bytes of numbers, or how many objects, can be reached from there. As on Windows, numbers reach to the
     * end of their buffer, and shaders and state objects to the effect's last of their kind. */
    uint32_t room;
    EffectBuffer *buffer; /* Null for objects and annotations. */
    const char *name, *semantic;
    uint32_t flags, offset, bind_point;
    EffectAnnotations annotations;
    EffectVariable *_Atomic parts; /* Its elements or members, which are made when one is first asked for. */
};

struct EffectBuffer {
    EffectVariable variable;
    bool is_dirty; /* The numbers have changed since they were last sent to `own`. */
    ID3D10Buffer *own;
    void *bound; /* What shaders get: `own`, a view of it for a tbuffer, or what the program has put in its place. */
};

/* An expression, and the variable for each entry of its constant table. */
typedef struct {
    Fx4Expression expression;
    const EffectVariable **variables;
    bool has_run;
} EffectExpression;

/* Where a state gets its value. With a variable, that is an element of it, whose index is the value of `index_variable`
 * or of `expression`, or else `index`. Without a variable it is the value of `expression`, or else null. */
typedef struct {
    EffectVariable *variable;
    const EffectVariable *index_variable;
    EffectExpression *expression;
    uint32_t index;
} EffectSource;

/* A number that depends on variables. Constant ones are written when the effect is read. */
typedef struct {
    const Fx4State *state;
    uint8_t *destination;
    EffectSource source;
} EffectAssignment;
typedef ARRAY_OF(EffectAssignment) EffectAssignments;

/* A blend, depth-stencil, rasterizer or sampler state. */
struct EffectState {
    Effect *effect;
    EffectKind kind;
    void *object; /* Null if the device refuses the description. */
    union {
        D3D10_BLEND_DESC1 blend;
        D3D10_DEPTH_STENCIL_DESC depth_stencil;
        D3D10_RASTERIZER_DESC rasterizer;
        D3D10_SAMPLER_DESC sampler;
    } desc;
    EffectAssignments assignments;
    /* A sampler's Texture, which Direct3D 9's functions such as tex2D read. `texture` is its view at the last update.
     */
    EffectSource texture_source;
    void *texture;
};

/* The stages and the kinds of slot, both in the order of D3D10_DEVICE_STATE_TYPES. */
typedef enum { STAGE_VERTEX, STAGE_GEOMETRY, STAGE_PIXEL, STAGE_COUNT } EffectStage;
typedef enum { SLOTS_SAMPLERS, SLOTS_RESOURCES, SLOTS_CONSTANT_BUFFERS, SLOT_KINDS } EffectSlotKind;

/* A run of a stage's slots, which one call of the device sets. */
typedef struct {
    EffectSlotKind kind;
    uint32_t first, count;
    void ***sources; /* For each slot, the place where the effect keeps its object. */
} EffectSlots;

struct EffectShader {
    EffectStage stage;
    void *object;
    ARRAY_OF(EffectBuffer *) buffers;
    ARRAY_OF(EffectState *) samplers;
    ARRAY_OF(EffectSlots) slots;

    const uint8_t *code; /* This, the declaration and the signatures' names point into the effect's `file`. */
    uint32_t code_size;  /* 0 for a shader that is NULL. */
    const char *stream_declaration;
    DxbcSignature inputs, outputs;
    ID3D10Blob *input_signature;
    bool is_inline;
};

typedef struct {
    ID3D10EffectPass iface;
    Effect *effect;
    const char *name;
    EffectAnnotations annotations;
    uint32_t sets; /* A bit for each of `objects` that the pass sets. */
    EffectSource objects[FX4_PASS_OBJECTS];
    EffectSource *targets; /* Null, or one for each render target. */
    uint32_t target_count;
    Fx4PassNumbers numbers;
    EffectAssignments assignments;
} EffectPass;

typedef struct {
    ID3D10EffectTechnique iface;
    Effect *effect;
    const char *name;
    EffectAnnotations annotations;
    EffectPass *passes;
    uint32_t pass_count;
} EffectTechnique;

typedef struct EffectParts {
    struct EffectParts *next;
    EffectVariable items[];
} EffectParts;

struct Effect {
    ID3D10Effect iface;
    ID3D10EffectPool pool_iface;
    atomic_uint references;
    ID3D10Device *device;
    Effect *pool;
    bool is_pool;
    uint32_t version;

    uint8_t *file; /* A copy of the binary, which all names point into. Optimize frees it, and `names`. */
    uint32_t file_size;
    Table names;
    Arena arena;
    EffectParts *_Atomic parts;

    ARRAY_OF(EffectBuffer *) buffers;
    ARRAY_OF(EffectVariable *) variables;
    ARRAY_OF(EffectTechnique *) techniques;
    /* These never move. Their capacities are the counts that the binary's header gives. */
    ARRAY_OF(EffectShader) shaders;
    ARRAY_OF(EffectState) states[KIND_COUNT - KIND_BLEND];
};

static inline bool effect_is_optimized(const Effect *effect) { return !effect->file; }
static inline const char *effect_name(const Effect *effect, const char *name) { return effect->file ? name : NULL; }
static inline uint32_t effect_element_count(const EffectType *type) { return MAX(type->desc.Elements, 1); }
static inline bool effect_has_numbers(const EffectType *type) { return type->kind <= KIND_BUFFER; }
static inline bool effect_has_views(const EffectType *type) {
    return type->kind >= KIND_RESOURCE && type->kind <= KIND_DEPTH_STENCIL_VIEW;
}

/* Returns the error for a null object, which is E_FAIL, or else for a null pointer. */
static inline HRESULT effect_check(const Effect *effect, const void *pointer) {
    if (!effect) return E_FAIL;
    return pointer ? S_OK : LOG_FAILURE(LOG_WARNING, E_INVALIDARG, "a method of an effect was given a null pointer");
}
#define RETURN_IF_INVALID(effect, pointer) \
    do { \
        HRESULT problem_ = effect_check(effect, pointer); \
        if (UNLIKELY(problem_)) return problem_; \
    } while (0)

/* names.c. One table holds all of an effect's names, each under the address of the list that it belongs to. Semantics
 * are matched without regard to letter case. Of two items with the same name, the first is kept. */
enum { EFFECT_LONGEST_NAME = 1024 };
typedef enum { BY_NAME, BY_SEMANTIC } EffectKey;
/* Returns false if memory runs out. A null name is ignored. */
bool effect_add_name(Effect *effect, const void *list, EffectKey key, const char *name, void *item);
/* Returns null if there is no such item, or if the effect or the name is null. */
void *effect_find(const Effect *effect, const void *list, EffectKey key, const char *name);
/* These look in the effect, and then in its pool. */
EffectVariable *effect_find_variable(const Effect *effect, EffectKey key, const char *name);
EffectBuffer *effect_find_buffer(const Effect *effect, const char *name);

/* effect.c */
extern const ID3D10EffectVtbl effect_methods;
extern const ID3D10EffectPoolVtbl effect_pool_methods;

/* read.c. Fills an effect that has its pool, and touches no device. It logs why it fails. */
HRESULT effect_read(Effect *effect, const void *bytes, size_t size);

/* type.c */
extern const ID3D10EffectTypeVtbl effect_type_methods;
extern EffectType effect_null_type;

/* variable.c */
extern EffectVariable effect_null_variables[KIND_COUNT];
static inline const void *effect_variable_methods(EffectKind kind) { return effect_null_variables[kind].vtable; }
/* These serve variables, techniques and passes. The effect is null for a null object. */
EffectVariable *effect_annotation_at(const Effect *effect, const EffectAnnotations *annotations, UINT index);
EffectVariable *effect_annotation_named(const Effect *effect, const EffectAnnotations *annotations, const char *name);

/* numbers.c. Converts among float, int, uint and bool as the variables' methods do, for which true is -1 and a uint is
 * signed. */
uint32_t effect_convert(uint32_t bits, D3D_SHADER_VARIABLE_TYPE from, D3D_SHADER_VARIABLE_TYPE to);

/* states.c */
/* Where a number lies in its description. Only those of a blend state have an index, which is a render target's. */
static inline size_t effect_state_offset(const Fx4State *state, uint32_t index) {
    return state->offset + index * sizeof(D3D10_RENDER_TARGET_BLEND_DESC1);
}
/* Writes one component of a state's number, which it converts from type `from`. */
void effect_write_number(const Fx4State *state, uint8_t *destination, uint32_t bits, D3D_SHADER_VARIABLE_TYPE from);
uint32_t effect_compute_index(const EffectSource *source);
/* Returns the element of its variable that a source chooses now. As on Windows, an index past the end chooses 0. */
static inline uint32_t effect_source_index(const EffectSource *source) {
    return UNLIKELY(source->index_variable || source->expression) ? effect_compute_index(source) : source->index;
}
static inline void *effect_source_view(const EffectSource *source) {
    return source->variable ? source->variable->views[effect_source_index(source)] : NULL;
}
void effect_run_assignments(const EffectAssignments *assignments);
void effect_set_default_state(EffectState *state, Effect *effect, EffectKind kind);
/* Makes the device's object from the variables' present values. If the device refuses, the state has none. */
HRESULT effect_create_state(EffectState *state);
/* Makes the device's object anew if a variable has changed its description. */
void effect_renew_state(EffectState *state);
static inline void *effect_state_object(EffectState *state) {
    if (UNLIKELY(state->assignments.count)) effect_renew_state(state);
    return state->object;
}

/* shaders.c */
/* Makes the device's object. If the device refuses, the shader has none. */
HRESULT effect_create_shader(ID3D10Device *device, EffectShader *shader);
bool effect_shader_is_valid(const EffectShader *shader);

/* pass.c */
extern const ID3D10EffectPassVtbl effect_pass_methods;
extern const ID3D10EffectTechniqueVtbl effect_technique_methods;
extern EffectTechnique effect_null_technique;
