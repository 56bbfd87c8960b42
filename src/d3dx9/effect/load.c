/* Builds an effect's parameters, techniques and states from its fx_2_0 binary.
 *
 * No function here returns an error. Lack of memory and faults in the file both longjmp to effect_load through the
 * arena's escape, and effect_unload then frees whatever was built. */
#include "d3dx9/effect/effect.h"

/* The values that longjmp passes to effect_load. The arena passes OUT_OF_MEMORY when an allocation fails. */
enum { OUT_OF_MEMORY = 1, REFUSED };

_Noreturn void effect_abort_loading(Effect *effect, const char *problem, const char *name) {
    log_warning("the effect cannot be loaded: %s%s", problem, name ? name : "");
    longjmp(*effect->arena.escape, REFUSED);
}

static void abort_without_memory(Effect *effect, bool has_memory) {
    if (!has_memory) longjmp(*effect->arena.escape, OUT_OF_MEMORY);
}

static bool is_name_character(char c) {
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool effect_skips_constant(const Effect *effect, const char *name) {
    size_t length = effect->skipped && name ? strlen(name) : 0;
    for (const char *at = effect->skipped; length && (at = strstr(at, name)); at++)
        if ((at == effect->skipped || !is_name_character(at[-1])) && !is_name_character(at[length])) return true;
    return false;
}

/* Builds the tree of a parameter's elements and members, and gives each its offset and size. `elements` is 0 unless
 * `part` is an array. Each string, texture, sampler or shader takes the next object of `rest`. */
static void lay_out(Effect *effect, EffectParameter *part, const FxType *type, uint32_t elements, FxValue *rest) {
    uint32_t children = elements ? elements : type->member_count;
    part->named = (NamedItem){.kind = HANDLE_PARAMETER, .is_array = elements, .name = type->name};
    if (children) part->named.children = NAMED_LIST(&effect->arena, EffectParameter, children);
    part->type = type;

    for (uint32_t i = 0; i < children; i++) {
        EffectParameter *child = named_at(part->named.children, i);
        const FxType *child_type = elements ? type : &type->members[i];
        *child = (EffectParameter){.offset = part->offset + part->size, .flags = part->flags, .root = part->root};
        lay_out(effect, child, child_type, elements ? 0 : child_type->elements, rest);
        part->size += child->size;
    }
    if (children || type->type_class == D3DXPC_STRUCT) return;

    if (type->type_class == D3DXPC_OBJECT) part->object = rest->objects++;
    if (fx_is_sampler(type->type)) return; /* A sampler has states, but no bytes. */
    part->size = part->object ? sizeof(void *) : type->rows * type->columns * 4;
}

/* Creates a parameter's vertex or pixel shader on the device. Returns null if there is no code or no device, or if the
 * device refuses the code. A refused shader fails ValidateTechnique, but not the loading. */
static void *create_device_shader(Effect *effect, const EffectParameter *part) {
    const DWORD *code = part->object->data;
    if (!code || !effect->device) return NULL;

    IDirect3DPixelShader9 *pixel = NULL;
    IDirect3DVertexShader9 *vertex = NULL;
    bool is_pixel = part->type->type == D3DXPT_PIXELSHADER;
    HRESULT result = is_pixel ? CALL(effect->device, CreatePixelShader, code, &pixel)
                              : CALL(effect->device, CreateVertexShader, code, &vertex);
    abort_without_memory(effect, result != E_OUTOFMEMORY);
    if (FAILED(result)) return NULL;
    if (is_pixel) return pixel;
    return vertex;
}

/* Points a parameter and all its children to the storage. Storage that no other effect has filled yet also gets the
 * initial numbers and strings from the file. */
static void attach_storage(Effect *effect, EffectParameter *part, ValueStorage *storage, bool is_new, FxValue *rest) {
    part->storage = storage;
    for (uint32_t i = 0; i < part->named.children.count; i++)
        attach_storage(effect, named_at(part->named.children, i), storage, is_new, rest);
    if (!is_new || part->named.children.count) return;

    if (fx_is_number(part->type->type)) {
        memcpy(parameter_bytes(part), rest->words, part->size);
        rest->words += part->size / 4;
    } else if (part->type->type == D3DXPT_STRING && part->object->size) {
        char *string = memory_zeroed(1, part->object->size + 1);
        abort_without_memory(effect, string);
        memcpy(string, part->object->data, part->object->size);
        memcpy(parameter_bytes(part), &string, sizeof string);
    }
}

static void describe_type(Text *key, const FxType *type) {
    text_print(key, "%s:%d %d %u %u %u{", type->name ? type->name : "", type->type_class, type->type, type->rows,
               type->columns, type->elements);
    for (uint32_t i = 0; i < type->member_count; i++) describe_type(key, &type->members[i]);
    text_add(key, "}");
}

/* Adds storage for a value of `size` bytes to the pool, and takes over `key`. Returns null, and leaves `key` to the
 * caller, if memory runs out. */
static ValueStorage *add_shared_storage(EffectPool *pool, Text key, uint32_t size) {
    ValueStorage *storage = memory_zeroed(1, sizeof *storage + size);
    if (!storage || !table_set(&pool->shared_values, key.characters, key.length, storage)) {
        memory_free(storage);
        return NULL;
    }
    storage->pool_key = key;
    return storage;
}

/* Returns the pool's storage for shared parameters of this name and type, and creates it if there is none yet. Returns
 * null if memory runs out. */
static ValueStorage *find_shared_storage(EffectPool *pool, const EffectParameter *root) {
    Text key = {0};
    describe_type(&key, root->type);

    ValueStorage *storage = key.failed ? NULL : table_find(&pool->shared_values, key.characters, key.length);
    if (!storage && !key.failed) {
        storage = add_shared_storage(pool, key, root->size);
        if (storage) return storage;
    }
    text_free(&key);
    return storage;
}

/* Loads anything that has storage of its own: a parameter, an annotation or a state's value. */
static void load_value(Effect *effect, EffectParameter *root, const FxValue *value, uint32_t flags) {
    FxValue rest = *value;
    *root = (EffectParameter){.flags = flags, .root = root};
    lay_out(effect, root, &value->type, value->type.elements, &rest);

    /* The slot is reserved first, since effect_unload finds shared storage only through `roots`. */
    abort_without_memory(effect, ARRAY_RESERVE(effect->roots, effect->roots.count + 1));
    ValueStorage *storage = flags & D3DX_PARAMETER_SHARED && effect->pool
                                ? find_shared_storage(effect->pool, root)
                                : arena_zeroed(&effect->arena, 1, sizeof *storage + root->size);
    abort_without_memory(effect, storage);
    storage->bytes = (uint8_t *)(storage + 1);
    root->storage = storage;
    effect->roots.items[effect->roots.count++] = root;

    bool is_new = storage->users++ == 0;
    attach_storage(effect, root, storage, is_new, &rest);
}

static NamedList load_annotations(Effect *effect, FxAnnotations annotations) {
    NamedList list = NAMED_LIST(&effect->arena, EffectParameter, annotations.count);
    for (uint32_t i = 0; i < list.count; i++)
        load_value(effect, named_at(list, i), &annotations.items[i], D3DX_PARAMETER_ANNOTATION);
    return list;
}

/* Whether `value` has a type that the state accepts. `is_whole` is false if the state takes only one element of
 * `value`. */
static bool value_fits_state(const FxOperation *operation, const EffectParameter *value, bool is_whole) {
    D3DXPARAMETER_TYPE wanted = operation->type, given = value->type->type;

    /* Only the states that set shader constants have no fixed size, and only those take a struct. */
    if (fx_is_number(wanted)) return fx_is_number(given) || (given == D3DXPT_VOID && !operation->rows);
    if (is_whole && value->named.is_array) return false;
    if (fx_is_texture(wanted)) return fx_is_texture(given);
    if (fx_is_sampler(wanted)) return fx_is_sampler(given);
    return given == wanted;
}

/* Returns the scalar or vector parameter that a state's expression merely copies, or null if the expression does
 * anything else. */
static EffectParameter *copied_parameter(const EffectState *state) {
    const EffectExpression *expression = state->expression;
    EffectParameter *parameter = expression->inputs.count == 1 ? expression->inputs.items->parameter : NULL;
    if (!parameter || parameter->named.is_array || parameter->type->type_class > D3DXPC_VECTOR ||
        parameter->type->type != state->own_value.type->type || parameter->size != state->own_value.size)
        return NULL;

    uint32_t copied = 0;
    for (const FxInstruction *step = expression->code.code; step < expression->code.code + expression->code.count;
         step++) {
        const FxOperand *from = step->sources, *to = &step->destination;
        if (step->opcode != FX_MOV || (step->scalar && step->components > 1) || from->bank != FX_PARAMETERS ||
            from->index_bank || from->offset != copied || to->bank != FX_FLOATS || to->offset != copied)
            return NULL;
        copied += step->components;
    }
    return copied * 4 == parameter->size ? parameter : NULL;
}

static bool is_valid_state(const EffectState *state, bool in_sampler) {
    FxAction action = state->operation->action;
    const EffectParameter *value = state->referenced ? state->referenced : &state->own_value;
    if (!value_fits_state(state->operation, value, state->source != FX_ELEMENT)) return false;
    if (state->source == FX_ELEMENT && !state->referenced->named.is_array) return false;
    if (state->source == FX_EXPRESSION && !fx_is_number(state->own_value.type->type)) return false;
    if (in_sampler && action != FX_SET_TEXTURE && action != FX_SET_SAMPLER_STATE) return false;
    return action != FX_SET_LIGHT || state->index < EFFECT_LIGHTS;
}

static const FxValue *make_null_object(Effect *effect, D3DXPARAMETER_TYPE type) {
    FxValue value = {.type = {.type_class = D3DXPC_OBJECT, .type = type},
                     .objects = ARENA_NEW(&effect->arena, FxObject, 1)};
    return arena_duplicate(&effect->arena, &value, sizeof value);
}

static void load_state(Effect *effect, EffectState *state, const FxState *file, bool in_sampler) {
    *state = (EffectState){.operation = &fx_operations[file->operation], .index = file->index, .source = file->source};

    /* fxc writes a texture or a shader that is NULL as a number. */
    bool is_null = !fx_is_number(state->operation->type) && fx_is_number(file->value.type.type);
    load_value(effect, &state->own_value, is_null ? make_null_object(effect, state->operation->type) : &file->value, 0);

    state->referenced = effect_find_parameter(effect, file->name);
    if (file->name && !state->referenced)
        effect_abort_loading(effect, "a state names the unknown parameter ", file->name);
    if (file->code) state->expression = effect_expression_load(effect, file->code, file->code_size);
    if (!is_valid_state(state, in_sampler))
        effect_abort_loading(effect, "a value does not suit the state ", state->operation->name);

    /* Reading the parameter directly is faster than running the expression. It also keeps all 32 bits of an int, which
     * the expression's float registers would round. */
    if (file->source == FX_EXPRESSION) {
        state->referenced = copied_parameter(state);
        if (state->referenced) state->source = FX_PARAMETER;
    }
    effect_state_prepare(state);
}

static EffectStates load_states(Effect *effect, const FxState *file, uint32_t count, bool in_sampler) {
    EffectStates states = {ARENA_NEW(&effect->arena, EffectState, count), count};
    for (uint32_t i = 0; i < count; i++) load_state(effect, &states.items[i], &file[i], in_sampler);
    return states;
}

/* Loads the shaders and samplers within a value. They may name any parameter, so all parameters must exist by now. */
static void load_objects(Effect *effect, EffectParameter *part) {
    if (fx_is_number(part->type->type)) return;
    for (uint32_t i = 0; i < part->named.children.count; i++) load_objects(effect, named_at(part->named.children, i));
    if (!part->object) return;

    if (fx_is_sampler(part->type->type))
        part->sampler_states = load_states(effect, part->object->states, part->object->state_count, true);
    if (!fx_is_shader(part->type->type) || !part->object->size) return;

    /* A shared shader may already have been created by another effect in the pool. */
    part->shader = effect_shader_load(effect, part->object);
    if (parameter_pointer(part)) return;
    void *created = create_device_shader(effect, part);
    memcpy(parameter_bytes(part), &created, sizeof created);
}

static void load_technique(Effect *effect, EffectTechnique *technique, const FxTechnique *file) {
    technique->named =
        (NamedItem){HANDLE_TECHNIQUE, false, file->name, NAMED_LIST(&effect->arena, EffectPass, file->pass_count),
                    load_annotations(effect, file->annotations)};

    for (uint32_t i = 0; i < file->pass_count; i++) {
        const FxPass *from = &file->passes[i];
        EffectPass *pass = named_at(technique->named.children, i);
        pass->named = (NamedItem){
            .kind = HANDLE_PASS, .name = from->name, .annotations = load_annotations(effect, from->annotations)};
        pass->states = load_states(effect, from->states, from->state_count, false);
    }
}

static void load(Effect *effect) {
    Arena *arena = &effect->arena;
    effect->binary = arena_duplicate(arena, effect->binary, effect->binary_size);
    if (effect->skipped) effect->skipped = arena_string(arena, effect->skipped, strlen(effect->skipped));

    const FxEffect *file = &effect->file;
    const char *problem = fx_read(effect->binary, effect->binary_size, arena, &effect->file);
    if (problem) effect_abort_loading(effect, problem, NULL);

    effect->parameters = NAMED_LIST(arena, EffectParameter, file->parameter_count);
    for (uint32_t i = 0; i < file->parameter_count; i++) {
        EffectParameter *parameter = named_at(effect->parameters, i);
        load_value(effect, parameter, &file->parameters[i].value, file->parameters[i].flags);
        parameter->named.annotations = load_annotations(effect, file->parameters[i].annotations);
        const char *name = parameter->named.name;
        if (name && *name)
            abort_without_memory(effect, table_set(&effect->parameters_by_name, name, strlen(name), parameter));
    }

    effect->techniques = NAMED_LIST(arena, EffectTechnique, file->technique_count);
    for (uint32_t i = 0; i < file->technique_count; i++)
        load_technique(effect, named_at(effect->techniques, i), &file->techniques[i]);

    /* Loading a sampler appends its states' values to `roots`, and this loop then loads those too. */
    for (size_t i = 0; i < effect->roots.count; i++) load_objects(effect, effect->roots.items[i]);
    effect->technique = named_at(effect->techniques, 0);
}

HRESULT effect_load(Effect *effect) {
    jmp_buf escape;
    effect->arena = (Arena){.limit = EFFECT_MAX_MEMORY, .escape = &escape};

    HRESULT result;
    switch (setjmp(escape)) {
    case 0:
        load(effect);
        result = D3D_OK;
        break;
    case REFUSED: result = D3DXERR_INVALIDDATA; break;
    default: result = E_OUTOFMEMORY;
    }
    effect->arena.escape = NULL;
    return result;
}

void effect_unload(Effect *effect) {
    for (size_t i = 0; i < effect->roots.count; i++) {
        ValueStorage *storage = effect->roots.items[i]->storage;
        if (--storage->users) continue;
        effect_value_release(effect->roots.items[i], storage->bytes);

        if (!storage->pool_key.length) continue;
        table_remove(&effect->pool->shared_values, storage->pool_key.characters, storage->pool_key.length);
        text_free(&storage->pool_key);
        memory_free(storage);
    }

    ARRAY_FREE(effect->roots);
    table_free(&effect->parameters_by_name, NULL);
    arena_free(&effect->arena);
}
