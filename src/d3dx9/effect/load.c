/* Builds an effect's parameters, techniques and states from its file. */
#include "d3dx9/effect/effect.h"

enum { OUT_OF_MEMORY = 1, REFUSED };

_Noreturn void effect_refuse(Effect *effect, const char *problem, const char *name) {
    log_warning("the effect cannot be loaded: %s%s", problem, name ? name : "");
    longjmp(*effect->arena.escape, REFUSED);
}

static void need_memory(Effect *effect, bool has_it) {
    if (!has_it) longjmp(*effect->arena.escape, OUT_OF_MEMORY);
}

static bool is_name_character(char c) { return c == '_' || (uint8_t)(c - '0') < 10 || (uint8_t)((c | 32) - 'a') < 26; }

bool effect_skips(const Effect *effect, const char *name) {
    size_t length = effect->skipped && name ? strlen(name) : 0;
    for (const char *at = effect->skipped; length && (at = strstr(at, name)); at++)
        if ((at == effect->skipped || !is_name_character(at[-1])) && !is_name_character(at[length])) return true;
    return false;
}

/* Moves `rest` past the objects that it takes. */
static void lay_out(Effect *effect, Parameter *part, const FxType *type, uint32_t elements, FxValue *rest) {
    uint32_t children = elements ? elements : type->member_count;
    part->named = (Named){KIND_PARAMETER,
                          elements,
                          type->name,
                          children ? NAMED_LIST(&effect->arena, Parameter, children) : (NamedList){0},
                          {0}};
    part->type = type;
    for (uint32_t i = 0; i < children; i++) {
        Parameter *child = named_at(part->named.children, i);
        const FxType *child_type = elements ? type : &type->members[i];
        *child = (Parameter){.offset = part->offset + part->size, .flags = part->flags, .root = part->root};
        lay_out(effect, child, child_type, elements ? 0 : child_type->elements, rest);
        part->size += child->size;
    }
    if (children || type->type_class == D3DXPC_STRUCT) return;
    if (type->type_class == D3DXPC_OBJECT) part->object = rest->objects++;
    part->size = fx_is_sampler(type->type) ? 0 : part->object ? sizeof(void *) : type->rows * type->columns * 4;
}

static void *make_shader(Effect *effect, const Parameter *part) {
    const DWORD *code = part->object->data;
    void *shader = NULL;
    if (!code || !effect->device) return NULL;
    HRESULT result = part->type->type == D3DXPT_PIXELSHADER
                         ? CALL(effect->device, CreatePixelShader, code, (void *)&shader)
                         : CALL(effect->device, CreateVertexShader, code, (void *)&shader);
    need_memory(effect, result != E_OUTOFMEMORY);
    return SUCCEEDED(result) ? shader : NULL;
}

/* Gives each part the store, and a new store the file's numbers and strings. */
static void attach(Effect *effect, Parameter *part, Store *store, bool is_new, FxValue *rest) {
    part->store = store;
    for (uint32_t i = 0; i < part->named.children.count; i++)
        attach(effect, named_at(part->named.children, i), store, is_new, rest);
    if (!is_new || part->named.children.count) return;
    if (fx_is_number(part->type->type)) {
        memcpy(parameter_bytes(part), rest->words, part->size);
        rest->words += part->size / 4;
    } else if (part->type->type == D3DXPT_STRING && part->object->size) {
        char *string = memory_zeroed(1, part->object->size + 1);
        need_memory(effect, string);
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

/* Parameters share a value if they have the same name and type. */
static Store *shared_store(Pool *pool, const Parameter *root) {
    Text key = {0};
    describe_type(&key, root->type);
    Store *store = key.failed ? NULL : table_find(&pool->stores, key.characters, key.length);
    if (!store && !key.failed && (store = memory_zeroed(1, sizeof *store + root->size))) {
        if (table_set(&pool->stores, key.characters, key.length, store)) return store->key = key, store;
        memory_free(store);
        store = NULL;
    }
    text_free(&key);
    return store;
}

static void load_value(Effect *effect, Parameter *root, const FxValue *value, uint32_t flags) {
    FxValue rest = *value;
    *root = (Parameter){.flags = flags, .root = root};
    lay_out(effect, root, &value->type, value->type.elements, &rest);
    need_memory(effect, ARRAY_RESERVE(effect->roots, effect->roots.count + 1));
    Store *store = flags & D3DX_PARAMETER_SHARED && effect->pool
                       ? shared_store(effect->pool, root)
                       : arena_zeroed(&effect->arena, 1, sizeof *store + root->size);
    need_memory(effect, store);
    store->bytes = (uint8_t *)(store + 1);
    root->store = store;
    effect->roots.items[effect->roots.count++] = root;
    attach(effect, root, store, !store->users++, &rest);
}

static NamedList load_annotations(Effect *effect, FxAnnotations annotations) {
    NamedList list = NAMED_LIST(&effect->arena, Parameter, annotations.count);
    for (uint32_t i = 0; i < list.count; i++)
        load_value(effect, named_at(list, i), &annotations.items[i], D3DX_PARAMETER_ANNOTATION);
    return list;
}

static bool suits(const FxOperation *operation, const Parameter *value, bool whole) {
    D3DXPARAMETER_TYPE wanted = operation->type, given = value->type->type;
    if (fx_is_number(wanted)) return fx_is_number(given) || (given == D3DXPT_VOID && !operation->rows);
    if (whole && value->named.is_array) return false;
    return fx_is_texture(wanted)   ? fx_is_texture(given)
           : fx_is_sampler(wanted) ? fx_is_sampler(given)
                                   : given == wanted;
}

/* The scalar or vector that a state's expression merely copies, if that is all it does. */
static Parameter *copied_parameter(const State *state) {
    const Formula *formula = state->formula;
    Parameter *parameter = formula->inputs.count == 1 ? formula->inputs.items->parameter : NULL;
    if (!parameter || parameter->named.is_array || parameter->type->type_class > D3DXPC_VECTOR ||
        parameter->type->type != state->own.type->type || parameter->size != state->own.size)
        return NULL;

    uint32_t copied = 0;
    for (const FxInstruction *step = formula->code.code; step < formula->code.code + formula->code.count; step++) {
        const FxOperand *from = step->sources, *to = &step->destination;
        if (step->opcode != FX_MOV || (step->scalar && step->components > 1) || from->bank != FX_PARAMETERS ||
            from->index_bank || from->offset != copied || to->bank != FX_FLOATS || to->offset != copied)
            return NULL;
        copied += step->components;
    }
    return copied * 4 == parameter->size ? parameter : NULL;
}

static void load_state(Effect *effect, State *state, const FxState *file, bool in_sampler) {
    *state = (State){.operation = &fx_operations[file->operation], .index = file->index, .source = file->source};
    FxValue *value = (FxValue *)&file->value;
    if (!fx_is_number(state->operation->type) && fx_is_number(value->type.type)) { /* This is how fxc writes NULL. */
        value = ARENA_NEW(&effect->arena, FxValue, 1);
        *value = (FxValue){.type = {.type_class = D3DXPC_OBJECT, .type = state->operation->type},
                           .objects = ARENA_NEW(&effect->arena, FxObject, 1)};
    }
    load_value(effect, &state->own, value, 0);
    if (file->name && !(state->named = effect_find(effect, file->name)))
        effect_refuse(effect, "a state names the unknown parameter ", file->name);
    if (file->code) state->formula = formula_load(effect, file->code, file->code_size);
    FxAction action = state->operation->action;
    bool fits = suits(state->operation, state->named ? state->named : &state->own, file->source != FX_ELEMENT);
    if (file->source == FX_ELEMENT) fits &= state->named->named.is_array;
    if (file->source == FX_EXPRESSION) fits &= fx_is_number(value->type.type);
    if (in_sampler) fits &= action == FX_SET_TEXTURE || action == FX_SET_SAMPLER_STATE;
    if (action == FX_SET_LIGHT) fits &= file->index < EFFECT_LIGHTS;
    if (!fits) effect_refuse(effect, "a value does not suit the state ", state->operation->name);

    /* Reading the parameter itself is faster, and keeps all 32 bits of an int, where registers hold floats. */
    if (file->source == FX_EXPRESSION && (state->named = copied_parameter(state))) state->source = FX_PARAMETER;
    effect_state_prepare(state);
}

static States load_states(Effect *effect, const FxState *file, uint32_t count, bool in_sampler) {
    States states = {ARENA_NEW(&effect->arena, State, count), count};
    for (uint32_t i = 0; i < count; i++) load_state(effect, &states.items[i], &file[i], in_sampler);
    return states;
}

/* Shaders and samplers come last, since they may name any parameter. */
static void load_objects(Effect *effect, Parameter *part) {
    if (fx_is_number(part->type->type)) return;
    for (uint32_t i = 0; i < part->named.children.count; i++) load_objects(effect, named_at(part->named.children, i));
    if (!part->object) return;
    if (fx_is_sampler(part->type->type))
        part->states = load_states(effect, part->object->states, part->object->state_count, true);
    if (!fx_is_shader(part->type->type) || !part->object->size) return;
    part->program = effect_program_load(effect, part->object);
    if (!pointer_in(parameter_bytes(part)))
        memcpy(parameter_bytes(part), &(void *){make_shader(effect, part)}, sizeof(void *));
}

static void load_technique(Effect *effect, Technique *technique, const FxTechnique *file) {
    technique->named = (Named){KIND_TECHNIQUE, false, file->name, NAMED_LIST(&effect->arena, Pass, file->pass_count),
                               load_annotations(effect, file->annotations)};
    for (uint32_t i = 0; i < file->pass_count; i++) {
        const FxPass *from = &file->passes[i];
        Pass *pass = named_at(technique->named.children, i);
        pass->named =
            (Named){.kind = KIND_PASS, .name = from->name, .annotations = load_annotations(effect, from->annotations)};
        pass->states = load_states(effect, from->states, from->state_count, false);
    }
}

static void load(Effect *effect) {
    Arena *arena = &effect->arena;
    effect->binary = arena_duplicate(arena, effect->binary, effect->binary_size);
    if (effect->skipped) effect->skipped = arena_string(arena, effect->skipped, strlen(effect->skipped));
    const FxEffect *file = &effect->file;
    const char *problem = fx_read(effect->binary, effect->binary_size, arena, &effect->file);
    if (problem) effect_refuse(effect, problem, NULL);

    effect->parameters = NAMED_LIST(arena, Parameter, file->parameter_count);
    for (uint32_t i = 0; i < file->parameter_count; i++) {
        Parameter *parameter = named_at(effect->parameters, i);
        load_value(effect, parameter, &file->parameters[i].value, file->parameters[i].flags);
        parameter->named.annotations = load_annotations(effect, file->parameters[i].annotations);
        const char *name = parameter->named.name;
        if (name && *name) need_memory(effect, table_set(&effect->by_name, name, strlen(name), parameter));
    }
    effect->techniques = NAMED_LIST(arena, Technique, file->technique_count);
    for (uint32_t i = 0; i < file->technique_count; i++)
        load_technique(effect, named_at(effect->techniques, i), &file->techniques[i]);
    for (size_t i = 0; i < effect->roots.count; i++) load_objects(effect, effect->roots.items[i]);
    effect->technique = named_at(effect->techniques, 0);
}

HRESULT effect_load(Effect *effect) {
    jmp_buf escape;
    effect->arena = (Arena){.limit = EFFECT_MAX_MEMORY, .escape = &escape};
    HRESULT result;
    switch (setjmp(escape)) {
    case 0: load(effect), result = D3D_OK; break;
    case REFUSED: result = D3DXERR_INVALIDDATA; break;
    default: result = E_OUTOFMEMORY;
    }
    effect->arena.escape = NULL;
    return result;
}

void effect_unload(Effect *effect) {
    for (size_t i = 0; i < effect->roots.count; i++) {
        Store *store = effect->roots.items[i]->store;
        if (--store->users) continue;
        effect_value_release(effect->roots.items[i], store->bytes);
        if (!store->key.length) continue;
        table_remove(&effect->pool->stores, store->key.characters, store->key.length);
        text_free(&store->key);
        memory_free(store);
    }
    ARRAY_FREE(effect->roots);
    table_free(&effect->by_name, NULL);
    arena_free(&effect->arena);
}
