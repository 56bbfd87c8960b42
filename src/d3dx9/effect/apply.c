/* Sets a pass's states, on the device or through the program's ID3DXEffectStateManager.
 *
 * The same walk serves three callers. BeginPass sets every state. CommitChanges passes `only_changes`, and sets the
 * states whose parameters have a new version. Begin walks while the device records a state block, and then sets every
 * state that the pass could set under any values of its parameters. */
#include "d3dx9/effect/effect.h"

typedef struct {
    Effect *effect;
    ID3DXEffectStateManager *manager; /* Null to set states on the device. */
    bool is_recording;
    DWORD unsaved; /* While recording: the D3DXFX_DONOTSAVE* flags, which leave states out. */
    HRESULT result;
} StateSetter;

/* Remembers a failure as the pass's result, so that the remaining states can still be set. */
static void keep_failure(StateSetter *setter, HRESULT result) {
    if (FAILED(result)) setter->result = result;
}

/* Calls a method on the setter's state manager, or on the device if it has none, and remembers any failure. */
#define SET(setter, method, ...) \
    keep_failure(setter, (setter)->manager ? CALL((setter)->manager, method, __VA_ARGS__) \
                                           : CALL((setter)->effect->device, method, __VA_ARGS__))

static void set_registers(StateSetter *setter, bool pixel, RegisterRange range, const void *words) {
    if (!range.count) return;
    keep_failure(setter,
                 setter->manager
                     ? SET_REGISTERS(setter->manager, pixel, range.set, range.first, words, range.count)
                     : SET_REGISTERS(setter->effect->device, pixel, range.set, range.first, words, range.count));
}

/* Copies an expression's results to the state's own value. Each column of the results has a register of four floats,
 * whereas the value is packed without gaps. */
static void gather_results(EffectState *state) {
    const FxType *type = state->own_value.type;
    const uint32_t *results = state->expression->banks[FX_FLOATS];
    uint32_t *words = (uint32_t *)parameter_bytes(&state->own_value);
    uint32_t height = type->type_class >= D3DXPC_MATRIX_ROWS ? CLAMP(type->rows, 1, 4) : 4;

    for (uint32_t i = 0; i < state->own_value.size / 4; i++) {
        uint32_t source = i / height * 4 + i % height;
        if (source < state->expression->code.sizes[FX_FLOATS])
            words[i] = convert_number(type->type, D3DXPT_FLOAT, results[source]);
    }
    state->own_value.storage->version++;
}

/* Returns the array element that the state's index expression selects. As on Windows, -1 selects element 0. Any other
 * bad index gives null once, and later calls give the last element that was in range. */
static EffectParameter *choose_element(EffectState *state, bool index_changed) {
    NamedList elements = state->referenced->named.children;
    const uint32_t *results = state->expression->banks[FX_FLOATS];
    uint32_t index = index_changed ? convert_number(D3DXPT_INT, D3DXPT_FLOAT, results[0]) : state->element;
    if (index == UINT32_MAX) index = 0;

    if (index_changed) state->out_of_range = index >= elements.count;
    if (!state->out_of_range) state->element = index;
    return named_at(elements, index);
}

EffectParameter *effect_state_value(EffectState *state) {
    if (state->source == FX_CONSTANT) return &state->own_value;
    if (state->source == FX_PARAMETER) return state->referenced;

    bool changed = effect_expression_update(state->expression);
    if (state->source == FX_ELEMENT) return choose_element(state, changed);
    if (changed) gather_results(state);
    return &state->own_value;
}

/* Returns the D3DXFX_DONOTSAVE* flag that stops Begin from saving this kind of state, or 0 if there is none. */
static DWORD saving_flag(FxAction action) {
    if (action >= FX_SET_TEXTURE) return D3DXFX_DONOTSAVESAMPLERSTATE;
    return action >= FX_SET_VERTEX_SHADER ? D3DXFX_DONOTSAVESHADERSTATE : 0;
}

static bool takes_word(FxAction action) {
    return action == FX_SET_RENDER_STATE || action == FX_SET_STAGE_STATE || action == FX_SET_SAMPLER_STATE;
}

ALWAYS_INLINE void set_word(StateSetter *setter, const FxOperation *operation, uint32_t index, DWORD word) {
    if (operation->action == FX_SET_RENDER_STATE)
        SET(setter, SetRenderState, operation->target, word);
    else if (operation->action == FX_SET_SAMPLER_STATE)
        SET(setter, SetSamplerState, index, operation->target, word);
    else
        SET(setter, SetTextureStageState, index, operation->target, word);
}

static void apply_varying_state(StateSetter *setter, EffectState *state, uint32_t index, bool only_changes);

ALWAYS_INLINE void apply_state(StateSetter *setter, EffectState *state, uint32_t index, bool only_changes) {
    if (!state->is_fixed_word)
        apply_varying_state(setter, state, index, only_changes);
    else if (!only_changes && !(setter->unsaved && setter->unsaved & saving_flag(state->operation->action)))
        set_word(setter, state->operation, index, state->word);
}

static void apply_sampler(StateSetter *setter, const EffectParameter *sampler, uint32_t index, bool only_changes) {
    for (uint32_t i = 0; i < sampler->sampler_states.count; i++)
        apply_state(setter, &sampler->sampler_states.items[i], index, only_changes);
}

static void send_range(StateSetter *setter, const EffectShader *shader, RegisterRange range) {
    set_registers(setter, shader->is_pixel, range,
                  shader->registers[range.set] + range.first * register_words(range.set));
}

static void apply_shader_samplers(StateSetter *setter, const EffectShader *shader, bool only_changes) {
    for (uint32_t i = 0; i < shader->samplers.count; i++) {
        const ParameterBinding *binding = &shader->samplers.items[i];
        const NamedItem *named = &binding->parameter->named;
        uint32_t first = binding->range.first + (shader->is_pixel ? 0 : D3DVERTEXTEXTURESAMPLER0);
        uint32_t count = MIN(binding->range.count, MAX(named->children.count, 1));

        for (uint32_t k = 0; k < count; k++)
            apply_sampler(setter, named->is_array ? named_at(named->children, k) : binding->parameter, first + k,
                          only_changes);
    }
}

/* Sets the constants and samplers that a shader reads. */
__attribute__((noinline)) static void apply_shader_inputs(StateSetter *setter, EffectShader *shader,
                                                          bool only_changes) {
    bool preshader_ran = shader->preshader && effect_expression_update(shader->preshader);
    for (uint32_t i = 0; i < shader->constants.count; i++) {
        ParameterBinding *binding = &shader->constants.items[i];
        bool changed = effect_binding_update(binding, shader->registers[binding->range.set]);
        if (changed && only_changes) send_range(setter, shader, binding->range);
    }

    if ((!only_changes || preshader_ran) && !(setter->unsaved & D3DXFX_DONOTSAVESHADERSTATE)) {
        RegisterRanges ranges = only_changes ? shader->preshader_ranges : shader->all_ranges;
        for (uint32_t i = 0; i < ranges.count; i++) send_range(setter, shader, ranges.items[i]);
    }
    apply_shader_samplers(setter, shader, only_changes);
}

/* Returns how many of a value's numbers go to each register. Each row or column of a vector or matrix starts a
 * register, whereas scalars and the members of structs are packed. */
static uint32_t numbers_per_register(const FxType *type, uint32_t register_width) {
    if (!fx_is_number(type->type) || register_width == 1 || type->type_class == D3DXPC_SCALAR) return register_width;
    return type->type_class == D3DXPC_MATRIX_COLUMNS ? type->rows : type->columns;
}

/* Applies a state such as VertexShaderConstantF[index], which names its registers itself. A row that is shorter than a
 * register is padded with zeros. */
__attribute__((noinline)) static void set_constants(StateSetter *setter, const EffectState *state, uint32_t index,
                                                    const EffectParameter *value) {
    enum { CHUNK_REGISTERS = 64 };
    const FxOperation *operation = state->operation;
    const uint32_t *words = (const uint32_t *)parameter_bytes(value);
    D3DXPARAMETER_TYPE type = fx_is_number(value->type->type) ? value->type->type : operation->type;
    uint32_t width = register_words(operation->target), row = numbers_per_register(value->type, width);
    uint32_t count = value->size / 4, registers = DIVIDE_UP(count, MIN(row, width));

    for (uint32_t done = 0; done < registers; done += CHUNK_REGISTERS) {
        uint32_t chunk[CHUNK_REGISTERS * 4];
        RegisterRange range = {operation->target, index + done, MIN(registers - done, CHUNK_REGISTERS)};
        for (uint32_t i = 0; i < range.count * width; i++) {
            uint64_t at = (uint64_t)(done + i / width) * row + i % width;
            chunk[i] = i % width < row && at < count ? convert_number(operation->type, type, words[at]) : 0;
        }
        set_registers(setter, operation->action == FX_SET_PIXEL_CONSTANT, range, chunk);
    }
}

/* A state's value in the form that the device's method takes. */
typedef union {
    uint32_t words[16];
    float real;
    D3DMATRIX matrix;
} StateArgument;

/* Converts a value to the type that the state takes. A literal in the effect keeps its bits instead, since effects
 * write the bits of a float as an integer where a state takes a DWORD. */
static void read_argument(const EffectState *state, const EffectParameter *value, StateArgument *argument) {
    const FxOperation *operation = state->operation;
    const uint32_t *words = (const uint32_t *)parameter_bytes(value);
    uint32_t given = value->size / 4;
    D3DXPARAMETER_TYPE type = state->source == FX_CONSTANT ? operation->type : value->type->type;

    for (uint32_t i = 0; i < (uint32_t)operation->rows * operation->columns; i++)
        argument->words[i] = i < given ? convert_number(operation->type, type, words[i]) : 0;

    if (operation->is_colour && value->type->type == D3DXPT_FLOAT && given >= 3)
        argument->words[0] = d3dx_colour_of_floats((const float *)words, MIN(given, 4), 0.5f);
    if (fx_takes_packed_colour(operation) && type == D3DXPT_INT && given == 1)
        d3dx_floats_of_colour(argument->matrix.m[0], words[0]);

    /* A matrix that is written in the state itself is stored by columns, whereas a parameter's is stored by rows. */
    if (operation->action == FX_SET_TRANSFORM && state->source != FX_PARAMETER)
        D3DXMatrixTranspose(&argument->matrix, &argument->matrix);
}

void effect_state_prepare(EffectState *state) {
    state->is_fixed_word = state->source == FX_CONSTANT && takes_word(state->operation->action);
    if (!state->is_fixed_word) return;

    StateArgument argument;
    read_argument(state, &state->own_value, &argument);
    state->word = argument.words[0];
}

/* Sets a state whose value is a number, a vector or a matrix. This function and set_constants are not inlined, or every
 * state would pay for setting up their large stack buffers. */
__attribute__((noinline)) static void set_numeric_state(StateSetter *setter, const EffectState *state, uint32_t index,
                                                        const EffectParameter *value) {
    Effect *effect = setter->effect;
    const FxOperation *operation = state->operation;
    StateArgument argument;
    read_argument(state, value, &argument);

    switch (operation->action) {
    case FX_SET_RENDER_STATE:
    case FX_SET_STAGE_STATE:
    case FX_SET_SAMPLER_STATE: set_word(setter, operation, index, argument.words[0]); break;
    case FX_SET_PATCH_SEGMENTS: SET(setter, SetNPatchMode, argument.real); break;
    case FX_SET_FVF: SET(setter, SetFVF, argument.words[0]); break;
    case FX_SET_TRANSFORM: SET(setter, SetTransform, operation->target + index, &argument.matrix); break;
    case FX_SET_LIGHT_ENABLE: SET(setter, LightEnable, index, argument.words[0]); break;
    case FX_SET_MATERIAL:
        memcpy((char *)&effect->material + operation->target, &argument, operation->columns * 4);
        effect->changed_material = true;
        break;
    default: /* The action is FX_SET_LIGHT, whose `target` is the offset of a member of D3DLIGHT9. */
        memcpy((char *)&effect->lights[index] + operation->target, &argument, operation->columns * 4);
        effect->changed_lights |= 1u << index;
    }
}

ALWAYS_INLINE void set_state(StateSetter *setter, const EffectState *state, uint32_t index,
                             const EffectParameter *value) {
    switch (state->operation->action) {
    case FX_SET_SAMPLER: break; /* The device has no call for a whole sampler, so apply_value sets its states. */
    case FX_SET_TEXTURE: SET(setter, SetTexture, index, parameter_pointer(value)); break;
    case FX_SET_VERTEX_SHADER: SET(setter, SetVertexShader, parameter_pointer(value)); break;
    case FX_SET_PIXEL_SHADER: SET(setter, SetPixelShader, parameter_pointer(value)); break;
    case FX_SET_VERTEX_CONSTANT:
    case FX_SET_PIXEL_CONSTANT: set_constants(setter, state, index, value); break;
    default: set_numeric_state(setter, state, index, value);
    }
}

/* Sets a state to `value` if it has `changed`. For a sampler or a shader, this then sets the states or constants that
 * go with it, whose parameters may have changed even if `value` has not. */
ALWAYS_INLINE void apply_value(StateSetter *setter, const EffectState *state, uint32_t index,
                               const EffectParameter *value, bool changed) {
    FxAction action = state->operation->action;
    if (changed && !(setter->unsaved & saving_flag(action))) set_state(setter, state, index, value);
    if (action == FX_SET_SAMPLER) apply_sampler(setter, value, index, !changed);
    if (value->shader && parameter_pointer(value)) apply_shader_inputs(setter, value->shader, !changed);
}

static void apply_varying_state(StateSetter *setter, EffectState *state, uint32_t index, bool only_changes) {
    if (only_changes && state->source == FX_CONSTANT && !state->own_value.object) return;
    const EffectParameter *value = state->source == FX_CONSTANT ? &state->own_value : effect_state_value(state);

    /* An array index may change after the state block is recorded, so the block must cover every element. */
    if (setter->is_recording && state->source == FX_ELEMENT) {
        NamedList elements = state->referenced->named.children;
        for (uint32_t i = 0; i < elements.count; i++) apply_value(setter, state, index, named_at(elements, i), true);
        return;
    }

    if (!value) {
        if (only_changes) return;
        log_warning("ID3DXEffect::BeginPass: the index into %s is out of range", state->referenced->named.name);
        setter->result = E_FAIL;
        return;
    }
    state->out_of_range = false;

    /* One sampler may be bound to several stages, so a change counts until the whole pass has been applied. */
    uint32_t application = setter->effect->applications;
    if (value != state->applied || value->storage->version != state->applied_version) {
        state->applied = value;
        state->applied_version = value->storage->version;
        state->changed_in = application;
    }
    apply_value(setter, state, index, value, !only_changes || state->changed_in == application);
}

static HRESULT apply(StateSetter *setter, EffectPass *pass, bool only_changes) {
    Effect *effect = setter->effect;
    effect->applications++;
    for (uint32_t i = 0; i < pass->states.count; i++)
        apply_state(setter, &pass->states.items[i], pass->states.items[i].index, only_changes);

    FOR_EACH_BIT (light, effect->changed_lights) SET(setter, SetLight, light, &effect->lights[light]);
    if (effect->changed_material) SET(setter, SetMaterial, &effect->material);
    effect->changed_lights = 0;
    effect->changed_material = false;
    return setter->result;
}

HRESULT effect_pass_apply(Effect *effect, EffectPass *pass, bool only_changes) {
    return apply(&(StateSetter){.effect = effect, .manager = effect->manager}, pass, only_changes);
}

void effect_pass_record(Effect *effect, EffectPass *pass, DWORD flags) {
    apply(&(StateSetter){.effect = effect, .is_recording = true, .unsaved = flags}, pass, false);
}
