/* Sets a pass's states, on the device or through the program's state manager. */
#include "d3dx9/effect/effect.h"

typedef struct {
    Effect *effect;
    ID3DXEffectStateManager *manager;
    bool recording;
    DWORD unsaved; /* D3DXFX_DONOTSAVE*, while recording. */
    HRESULT result;
} Applier;

/* A state that fails does not stop those after it. */
static void note(Applier *applier, HRESULT result) {
    if (FAILED(result)) applier->result = result;
}

#define SET(applier, method, ...) \
    note(applier, (applier)->manager ? CALL((applier)->manager, method, __VA_ARGS__) \
                                     : CALL((applier)->effect->device, method, __VA_ARGS__))

static void set_registers(Applier *applier, bool pixel, Range range, const void *words) {
    if (!range.count) return;
    note(applier, applier->manager
                      ? SET_REGISTERS(applier->manager, pixel, range.set, range.first, words, range.count)
                      : SET_REGISTERS(applier->effect->device, pixel, range.set, range.first, words, range.count));
}

/* The results have a register for each column, and the state's value has no gaps. */
static void gather_results(State *state) {
    const FxType *type = state->own.type;
    const uint32_t *results = state->formula->banks[FX_FLOATS];
    uint32_t *words = (uint32_t *)parameter_bytes(&state->own);
    uint32_t height = type->type_class >= D3DXPC_MATRIX_ROWS ? CLAMP(type->rows, 1, 4) : 4;
    for (uint32_t i = 0; i < state->own.size / 4; i++) {
        uint32_t place = i / height * 4 + i % height;
        if (place < state->formula->code.sizes[FX_FLOATS])
            words[i] = convert_number(type->type, D3DXPT_FLOAT, results[place]);
    }
    state->own.store->version++;
}

Parameter *effect_state_value(State *state) {
    if (state->source == FX_CONSTANT) return &state->own;
    if (state->source == FX_PARAMETER) return state->named;
    bool changed = formula_update(state->formula);
    const uint32_t *results = state->formula->banks[FX_FLOATS];
    if (state->source == FX_ELEMENT) {
        /* As on Windows, -1 is taken for 0, and any other bad index fails only once. */
        uint32_t index = changed ? convert_number(D3DXPT_INT, D3DXPT_FLOAT, results[0]) : state->element;
        if (index == UINT32_MAX) index = 0;
        if (changed) state->out_of_range = index >= state->named->named.children.count;
        if (!state->out_of_range) state->element = index;
        return named_at(state->named->named.children, index);
    }
    if (changed) gather_results(state);
    return &state->own;
}

static DWORD saving_flag(FxAction action) {
    if (action >= FX_SET_TEXTURE) return D3DXFX_DONOTSAVESAMPLERSTATE;
    return action >= FX_SET_VERTEX_SHADER ? D3DXFX_DONOTSAVESHADERSTATE : 0;
}

static bool takes_word(FxAction action) {
    return action == FX_SET_RENDER_STATE || action == FX_SET_STAGE_STATE || action == FX_SET_SAMPLER_STATE;
}

ALWAYS_INLINE void set_word(Applier *applier, const FxOperation *operation, uint32_t index, DWORD word) {
    if (operation->action == FX_SET_RENDER_STATE)
        SET(applier, SetRenderState, operation->target, word);
    else if (operation->action == FX_SET_SAMPLER_STATE)
        SET(applier, SetSamplerState, index, operation->target, word);
    else
        SET(applier, SetTextureStageState, index, operation->target, word);
}

static void apply_varying_state(Applier *applier, State *state, uint32_t index, bool only_changes);

ALWAYS_INLINE void apply_state(Applier *applier, State *state, uint32_t index, bool only_changes) {
    if (!state->is_fixed_word)
        apply_varying_state(applier, state, index, only_changes);
    else if (!only_changes && !(applier->unsaved && applier->unsaved & saving_flag(state->operation->action)))
        set_word(applier, state->operation, index, state->word);
}

static void apply_sampler(Applier *applier, const Parameter *sampler, uint32_t index, bool only_changes) {
    for (uint32_t i = 0; i < sampler->states.count; i++)
        apply_state(applier, &sampler->states.items[i], index, only_changes);
}

static void send_range(Applier *applier, const Program *program, Range range) {
    set_registers(applier, program->pixel, range,
                  program->registers[range.set] + range.first * register_words(range.set));
}

__attribute__((noinline)) static void apply_program(Applier *applier, Program *program, bool only_changes) {
    bool computed = program->preshader && formula_update(program->preshader);
    for (uint32_t i = 0; i < program->constants.count; i++) {
        Binding *binding = &program->constants.items[i];
        if (effect_binding_update(binding, program->registers[binding->range.set]) && only_changes)
            send_range(applier, program, binding->range);
    }
    Ranges ranges = !only_changes ? program->all : computed ? program->computed : (Ranges){0};
    for (uint32_t i = 0; !(applier->unsaved & D3DXFX_DONOTSAVESHADERSTATE) && i < ranges.count; i++)
        send_range(applier, program, ranges.items[i]);

    for (uint32_t i = 0; i < program->samplers.count; i++) {
        const Binding *binding = &program->samplers.items[i];
        const Named *named = &binding->parameter->named;
        uint32_t first = binding->range.first + (program->pixel ? 0 : D3DVERTEXTEXTURESAMPLER0);
        for (uint32_t k = 0; k < MIN(binding->range.count, MAX(named->children.count, 1)); k++)
            apply_sampler(applier, named->is_array ? named_at(named->children, k) : binding->parameter, first + k,
                          only_changes);
    }
}

/* Each row or column takes a register, and is cut or filled up with zeros to fit. Scalars just follow each other. */
__attribute__((noinline)) static void set_constants(Applier *applier, const State *state, uint32_t index,
                                                    const Parameter *value) {
    enum { MOST = 64 };
    const FxOperation *operation = state->operation;
    const uint32_t *words = (const uint32_t *)parameter_bytes(value);
    bool is_struct = !fx_is_number(value->type->type);
    uint32_t width = register_words(operation->target), count = value->size / 4, chunk[MOST * 4];
    bool is_list = is_struct || width == 1 || value->type->type_class == D3DXPC_SCALAR;
    uint32_t row = is_list                                            ? width
                   : value->type->type_class == D3DXPC_MATRIX_COLUMNS ? value->type->rows
                                                                      : value->type->columns,
             registers = DIVIDE_UP(count, MIN(row, width));

    for (uint32_t done = 0; done < registers; done += MOST) {
        Range range = {operation->target, index + done, MIN(registers - done, MOST)};
        for (uint32_t i = 0; i < range.count * width; i++) {
            uint64_t at = (uint64_t)(done + i / width) * row + i % width;
            chunk[i] = i % width < row && at < count
                           ? convert_number(operation->type, is_struct ? operation->type : value->type->type, words[at])
                           : 0;
        }
        set_registers(applier, operation->action == FX_SET_PIXEL_CONSTANT, range, chunk);
    }
}

typedef union {
    uint32_t words[16];
    float real;
    D3DMATRIX matrix;
} Setting;

/* A constant keeps its bits, since programs give floats as integers to states that take a DWORD. */
static void read_setting(const State *state, const Parameter *value, Setting *setting) {
    const FxOperation *operation = state->operation;
    const uint32_t *words = (const uint32_t *)parameter_bytes(value);
    uint32_t given = value->size / 4;
    D3DXPARAMETER_TYPE type = state->source == FX_CONSTANT ? operation->type : value->type->type;
    for (uint32_t i = 0; i < (uint32_t)operation->rows * operation->columns; i++)
        setting->words[i] = i < given ? convert_number(operation->type, type, words[i]) : 0;

    if (operation->is_colour && value->type->type == D3DXPT_FLOAT && given >= 3)
        setting->words[0] = d3dx_colour_of_floats((const float *)words, MIN(given, 4), 0.5f);
    if (fx_takes_packed_colour(operation) && type == D3DXPT_INT && given == 1)
        d3dx_floats_of_colour(setting->matrix.m[0], words[0]);
    /* A state holds a matrix by columns, and a parameter by rows. */
    if (operation->action == FX_SET_TRANSFORM && state->source != FX_PARAMETER)
        D3DXMatrixTranspose(&setting->matrix, &setting->matrix);
}

void effect_state_prepare(State *state) {
    state->is_fixed_word = state->source == FX_CONSTANT && takes_word(state->operation->action);
    if (!state->is_fixed_word) return;
    Setting setting;
    read_setting(state, &state->own, &setting);
    state->word = setting.words[0];
}

/* This and set_constants have large buffers, which would slow down the usual states if they were inlined there. */
__attribute__((noinline)) static void set_numeric_state(Applier *applier, const State *state, uint32_t index,
                                                        const Parameter *value) {
    Effect *effect = applier->effect;
    const FxOperation *operation = state->operation;
    Setting setting;
    read_setting(state, value, &setting);
    switch (operation->action) {
    case FX_SET_RENDER_STATE:
    case FX_SET_STAGE_STATE:
    case FX_SET_SAMPLER_STATE: set_word(applier, operation, index, setting.words[0]); break;
    case FX_SET_PATCH_SEGMENTS: SET(applier, SetNPatchMode, setting.real); break;
    case FX_SET_FVF: SET(applier, SetFVF, setting.words[0]); break;
    case FX_SET_TRANSFORM: SET(applier, SetTransform, operation->target + index, &setting.matrix); break;
    case FX_SET_LIGHT_ENABLE: SET(applier, LightEnable, index, setting.words[0]); break;
    case FX_SET_MATERIAL:
        memcpy((char *)&effect->material + operation->target, &setting, operation->columns * 4);
        effect->changed_material = true;
        break;
    default:
        memcpy((char *)&effect->lights[index] + operation->target, &setting, operation->columns * 4);
        effect->changed_lights |= 1u << index;
    }
}

ALWAYS_INLINE void apply_value(Applier *applier, const State *state, uint32_t index, const Parameter *value,
                               bool changed) {
    FxAction action = state->operation->action;
    if (changed && !(applier->unsaved & saving_flag(action))) switch (action) {
        case FX_SET_SAMPLER: break;
        case FX_SET_TEXTURE: SET(applier, SetTexture, index, pointer_in(parameter_bytes(value))); break;
        case FX_SET_VERTEX_SHADER: SET(applier, SetVertexShader, pointer_in(parameter_bytes(value))); break;
        case FX_SET_PIXEL_SHADER: SET(applier, SetPixelShader, pointer_in(parameter_bytes(value))); break;
        case FX_SET_VERTEX_CONSTANT:
        case FX_SET_PIXEL_CONSTANT: set_constants(applier, state, index, value); break;
        default: set_numeric_state(applier, state, index, value);
        }
    if (action == FX_SET_SAMPLER) apply_sampler(applier, value, index, !changed);
    if (value->program && pointer_in(parameter_bytes(value))) apply_program(applier, value->program, !changed);
}

static void apply_varying_state(Applier *applier, State *state, uint32_t index, bool only_changes) {
    if (only_changes && state->source == FX_CONSTANT && !state->own.object) return;
    const Parameter *value = state->source == FX_CONSTANT ? &state->own : effect_state_value(state);
    if (applier->recording && state->source == FX_ELEMENT) {
        NamedList elements = state->named->named.children;
        for (uint32_t i = 0; i < elements.count; i++) apply_value(applier, state, index, named_at(elements, i), true);
        return;
    }
    if (!value) {
        if (!only_changes)
            note(applier, (log_warning("the index into %s is out of range", state->named->named.name), E_FAIL));
        return;
    }
    state->out_of_range = false;
    /* One sampler may be bound to several stages, so a change counts until the whole pass has been gone through. */
    if (value != state->applied || value->store->version != state->version)
        state->applied = value, state->version = value->store->version, state->changed_in = applier->effect->round;
    apply_value(applier, state, index, value, !only_changes || state->changed_in == applier->effect->round);
}

static HRESULT apply(Applier *applier, Pass *pass, bool only_changes) {
    Effect *effect = applier->effect;
    effect->round++;
    for (uint32_t i = 0; i < pass->states.count; i++)
        apply_state(applier, &pass->states.items[i], pass->states.items[i].index, only_changes);
    FOR_EACH_BIT (light, effect->changed_lights) SET(applier, SetLight, light, &effect->lights[light]);
    if (effect->changed_material) SET(applier, SetMaterial, &effect->material);
    effect->changed_lights = effect->changed_material = 0;
    return applier->result;
}

HRESULT effect_pass_apply(Effect *effect, Pass *pass, bool only_changes) {
    return apply(&(Applier){.effect = effect, .manager = effect->manager}, pass, only_changes);
}

void effect_pass_record(Effect *effect, Pass *pass, DWORD flags) {
    apply(&(Applier){.effect = effect, .recording = true, .unsaved = flags}, pass, false);
}
