/* Sampling functions, and the methods of textures, buffers and streams. */
#include "hlsl/lower/lower.h"

/* Beside the IrSampleModes. */
enum { PROJECT = IR_SAMPLE_QUERY_LOD + 1, LEVEL_ZERO, UNCLAMPED_LEVEL };

static void copy(IrValue *to, Value from) { memcpy(to, from.at, from.count * sizeof *to); }

static Value emit_sample(Lowering *l, IrSample sample, uint32_t texture, uint32_t sampler) {
    if (!sampler) return lower_zeros(l, 4);
    Value texel = lower_new(l, 4);
    l->gradients += sample.mode == IR_SAMPLE_AUTO || sample.mode == IR_SAMPLE_BIAS;
    lower_pair(l, &sample, texture, sampler);
    ir_sample(l->ir, &sample, texel.at);
    return texel;
}

/* tex2D(sampler, coordinates) and its kind, where a fourth coordinate is the bias, the level or the divisor. */
static LOWERS(sample_by_function) {
    unsigned form = call->intrinsic->detail;
    IrSample sample = {.mode = form == PROJECT ? IR_SAMPLE_AUTO : form, .dimension = call->intrinsic->where};
    Value coordinates = lower_part(x[1], 0, hlsl_axes(sample.dimension));
    if (l->has_integers && l->c->flags & HLSL_STRICT)
        hlsl_error(l->c, call->place, 3523, "DX9-style intrinsics are disabled in strict mode");
    copy(sample.coordinate, form == PROJECT ? EACH(DIV, coordinates, lower_part(x[1], 3, 1)) : coordinates);
    if (form == IR_SAMPLE_BIAS || form == IR_SAMPLE_LEVEL) sample.lod = x[1].at[3];
    if (form == IR_SAMPLE_GRADIENT) {
        copy(sample.ddx, x[2]);
        copy(sample.ddy, x[3]);
    }
    return emit_sample(l, sample, 0, lower_object(l, x[0]));
}

#define FUNCTION(name, parameters, form, dimension) \
    {name, parameters, '4', sample_by_function, form, 0, IR_TEXTURE_##dimension}
#define FUNCTIONS(name, dimension) \
    FUNCTION(name, "Sc", IR_SAMPLE_AUTO, dimension), FUNCTION(name, "Scgg", IR_SAMPLE_GRADIENT, dimension), \
        FUNCTION(name "grad", "Scgg", IR_SAMPLE_GRADIENT, dimension), \
        FUNCTION(name "bias", "S4", IR_SAMPLE_BIAS, dimension), \
        FUNCTION(name "lod", "S4", IR_SAMPLE_LEVEL, dimension), FUNCTION(name "proj", "S4", PROJECT, dimension)

const Intrinsic hlsl_texture_functions[] = {
    FUNCTIONS("tex2D", 2D), FUNCTIONS("texCUBE", CUBE), FUNCTIONS("tex3D", 3D), FUNCTIONS("tex1D", 1D), {0},
};

static void check_offset(Lowering *l, Value offset, bool may_vary) {
    lower_require_model(l, 40, "a texel offset");
    for (uint32_t i = 0, bits; i < offset.count && !may_vary; i++) {
        if (!lower_is_constant(l, offset.at[i], &bits))
            lower_need_constant(l, "a texel offset");
        else if (bits + 8 > 15 && l->has_integers)
            hlsl_error(l->c, l->unit->place, 4582, "a texel offset must be between -8 and 7");
    }
}

static Value from_texel(Lowering *l, Value texel, const Type *type) {
    const uint8_t *bases = hlsl_bases(l->c, type);
    for (uint32_t i = 0; i < type->components; i++) texel.at[i] = lower_from_word(l, texel.at[i], bases[i]);
    return lower_part(texel, 0, type->components);
}

static IrSample read_sample(Lowering *l, const Expression *call, const Value *x) {
    unsigned form = call->intrinsic->detail;
    IrSample sample = {.mode = form == LEVEL_ZERO        ? IR_SAMPLE_LEVEL
                               : form == UNCLAMPED_LEVEL ? IR_SAMPLE_QUERY_LOD
                                                         : form,
                       .dimension = call->operands[0]->type->object->dimension};
    bool gathers = form >= IR_SAMPLE_GATHER && form <= IR_SAMPLE_GATHER_ALPHA;
    if (form == LEVEL_ZERO) sample.lod = ir_bits(l->ir, 0);
    copy(sample.coordinate, x[2]);
    for (uint32_t i = 3; i < call->count; i++) {
        char letter = lower_letter(call, i);
        if (letter == '1') *(lower_letter(call, 1) == 'C' ? &sample.reference : &sample.lod) = *x[i].at;
        if (letter == 'g') copy(sample.ddx[0] ? sample.ddy : sample.ddx, x[i]);
        if (letter != 'o') continue;
        check_offset(l, x[i], gathers && l->profile && l->profile->major > 4);
        copy(sample.offset, x[i]);
    }
    return sample;
}

static LOWERS(sample_by_method) {
    IrSample sample = read_sample(l, call, x);
    const Type *object = call->operands[0]->type;
    uint32_t texture = lower_object(l, x[0]), sampler = lower_object(l, x[1]);
    if (sample.mode <= IR_SAMPLE_GRADIENT && !is_real(*hlsl_bases(l->c, object->element)))
        hlsl_error(l->c, call->place, 4582, "cannot sample from non-floating point texture formats");
    if (sample.dimension > IR_TEXTURE_1D)
        lower_require_model(l, sample.dimension == IR_TEXTURE_CUBE_ARRAY ? 41 : 40, object->object->name);
    Value texel = emit_sample(l, sample, texture, texture ? sampler : 0);
    /* With four offsets, each result comes from a gather of its own. */
    for (uint32_t i = 0; lower_letter(call, call->count - 1) == 'J' && i < 4; i++) {
        copy(sample.offset, x[call->count - 4 + i]);
        texel.at[i] = emit_sample(l, sample, texture, texture ? sampler : 0).at[i];
    }
    return call->intrinsic->detail == UNCLAMPED_LEVEL ? lower_part(texel, 1, 1) : from_texel(l, texel, call->type);
}

static Home contents_of(Lowering *l, const Expression *call, const Value *x) {
    return lower_contents(l, x[0], call->operands[0]->type);
}

static LOWERS(load) {
    Home home = contents_of(l, call, x);
    Value address = lower_part(x[1], 0, hlsl_coordinates(home.dimension));
    if (x[1].count > address.count) home.level = x[1].at[address.count];
    copy(home.address, address);
    for (uint32_t i = 2; i < call->count; i++) {
        if (lower_letter(call, i) == 'I') {
            home.level = *x[i].at;
            continue;
        }
        check_offset(l, x[i], false);
        copy(home.address, EACH(IADD, lower_part(address, 0, x[i].count), x[i]));
    }
    return home.type ? lower_load(l, lower_new_home(l, home)) : lower_read(l, &home, call->type->components);
}

static LOWERS(store) {
    Home home = contents_of(l, call, x);
    home.address[0] = *x[1].at;
    lower_access(l, IR_MEMORY_STORE, &home, x[2], 0);
    return lower_new(l, 0);
}

static Value sizes_at(Lowering *l, const Home *home, IrValue level) {
    return lower_extract(
        l,
        ir_emit(l->ir, IR_SIZE, &level, 1,
                IR_IMM(.resource = {.id = home->id, .space = home->space, .dimension = home->dimension})),
        4);
}

static LOWERS(length) {
    Home home = contents_of(l, call, x);
    return lower_part(sizes_at(l, &home, ir_bits(l->ir, 0)), 0, call->type->components);
}

const Intrinsic hlsl_length_property[] = {{"Length", "", 'Z', length, 0, 40, 0}, {0}};

static LOWERS(dimensions) {
    Home home = contents_of(l, call, x);
    uint32_t first = lower_letter(call, 1) == 'U' ? 2 : 1;
    Value sizes = sizes_at(l, &home, first == 2 ? *x[1].at : ir_bits(l->ir, 0));
    if (first == 2 || is_multisampled(home.dimension)) sizes.at[call->count - first - 1] = sizes.at[3];
    if (home.kind == HOME_MEMORY) sizes.at[1] = ir_bits(l->ir, 4 * hlsl_layout(l->c, home.type, LAYOUT_TIGHT)->size);
    for (uint32_t i = first; i < call->count; i++)
        lower_assign(l, call->operands[i], lower_part(sizes, i - first, 1), hlsl_scalar(l->c, BASE_UINT));
    return lower_new(l, 0);
}

static LOWERS(sample_position) {
    Home home = contents_of(l, call, x);
    return lower_extract(l,
                         ir_emit(l->ir, IR_SAMPLE_POSITION, x[1].at, 1,
                                 IR_IMM(.resource = {.id = home.id, .space = home.space, .dimension = home.dimension})),
                         2);
}

/* The counters, Append and Consume. The detail is 1 to count up. */
static LOWERS(count) {
    Home home = contents_of(l, call, x);
    home.address[0] = ir_emit(l->ir, IR_COUNTER, NULL, 0,
                              IR_IMM(.resource = {.id = home.id,
                                                  .space = home.space,
                                                  .dimension = home.dimension,
                                                  .increment = call->intrinsic->detail ? 1 : -1}));
    if (call->intrinsic->result == 'U') return lower_one(l, home.address[0]);
    if (call->count == 1) return lower_load(l, lower_new_home(l, home));
    lower_store(l, lower_new_home(l, home), x[1]);
    return lower_new(l, 0);
}

/* Append and RestartStrip. */
static LOWERS(emit) {
    uint32_t stream = lower_object(l, x[0]) - 1;
    if (stream >= l->stream_count) return lower_new(l, 0);
    if (call->count > 1) lower_write_outputs(l, l->streams[stream], call->operands[1]->type, x[1]);
    ir_emit(l->ir, call->intrinsic->detail, NULL, 0, IR_IMM(.stream = stream));
    return lower_new(l, 0);
}

#define ON(dimension) (1 << IR_TEXTURE_##dimension)
enum {
    FLAT_SHAPES = ON(2D) | ON(2D_ARRAY),
    CUBES = ON(CUBE) | ON(CUBE_ARRAY),
    GRIDS = ON(1D) | ON(1D_ARRAY) | FLAT_SHAPES | ON(3D), /* Those that take offsets. */
    MULTISAMPLED = ON(MULTISAMPLED) | ON(MULTISAMPLED_ARRAY),
    TWO_SIZES = ON(1D_ARRAY) | ON(2D) | ON(CUBE),
    THREE_SIZES = ON(2D_ARRAY) | ON(3D) | ON(CUBE_ARRAY),
    TYPED = 1 << IR_TYPED_BUFFER,
};

#define SAMPLE(name, parameters, result, form, model, flat) \
    {name, parameters "|o", result, sample_by_method, form, model, flat}, { \
        name, parameters, result, sample_by_method, form, model, CUBES \
    }
#define GATHER(name, parameters, result, form) \
    SAMPLE(name, parameters, result, form, (form) == IR_SAMPLE_GATHER && (result) == 'G' ? 41 : 50, FLAT_SHAPES), { \
        name, parameters "JJJJ", result, sample_by_method, form, 50, FLAT_SHAPES \
    }
#define GATHERS(colour, form) GATHER("Gather" colour, "Sc", 'G', form), GATHER("GatherCmp" colour, "Cc1", '4', form)
#define SIZES(parameters, where) {"GetDimensions", parameters, '0', dimensions, 0, 40, where}

static const Intrinsic texture_methods[] = {
    SAMPLE("Sample", "Sc", 'e', IR_SAMPLE_AUTO, 0, GRIDS),
    SAMPLE("SampleLevel", "Sc1", 'e', IR_SAMPLE_LEVEL, 0, GRIDS),
    SAMPLE("SampleBias", "Sc1", 'e', IR_SAMPLE_BIAS, 0, GRIDS),
    SAMPLE("SampleGrad", "Scgg", 'e', IR_SAMPLE_GRADIENT, 0, GRIDS),
    SAMPLE("SampleCmp", "Cc1", '1', IR_SAMPLE_AUTO, 40, GRIDS & ~ON(3D)),
    SAMPLE("SampleCmpLevelZero", "Cc1", '1', LEVEL_ZERO, 40, GRIDS & ~ON(3D)),
    SAMPLE("Gather", "Sc", 'G', IR_SAMPLE_GATHER, 41, FLAT_SHAPES),
    SAMPLE("GatherCmp", "Cc1", '4', IR_SAMPLE_GATHER, 50, FLAT_SHAPES),
    GATHERS("Red", IR_SAMPLE_GATHER),
    GATHERS("Green", IR_SAMPLE_GATHER_GREEN),
    GATHERS("Blue", IR_SAMPLE_GATHER_BLUE),
    GATHERS("Alpha", IR_SAMPLE_GATHER_ALPHA),
    {"CalculateLevelOfDetail", "Sg", '1', sample_by_method, IR_SAMPLE_QUERY_LOD, 41, GRIDS | CUBES},
    {"CalculateLevelOfDetailUnclamped", "Sg", '1', sample_by_method, UNCLAMPED_LEVEL, 41, GRIDS | CUBES},
    {"Load", "A|o", 'e', load, 0, 40, GRIDS},
    {"Load", "aI|o", 'e', load, 0, 40, MULTISAMPLED},
    {"Load", "a", 'e', load, 0, 40, TYPED},
    {"GetSamplePosition", "I", '2', sample_position, 0, 41, MULTISAMPLED},
    SIZES("O", ON(1D) | TYPED),
    SIZES("OO", TWO_SIZES),
    SIZES("OOO", THREE_SIZES | ON(MULTISAMPLED)),
    SIZES("OOOO", ON(MULTISAMPLED_ARRAY)),
    SIZES("UOO", ON(1D)),
    SIZES("UOOO", TWO_SIZES),
    SIZES("UOOOO", THREE_SIZES),
    {0},
};

static const Intrinsic view_methods[] = {
    {"Load", "a", 'e', load, 0, 40, 0},
    SIZES("O", ON(1D) | TYPED),
    SIZES("OO", TWO_SIZES),
    SIZES("OOO", THREE_SIZES),
    {0},
};

/* In these two tables, a read-only buffer has the rows from Load on. */
static const Intrinsic raw_methods[] = {
#define X(name, parameters, kind) {"Interlocked" name, "U" parameters, '0', lower_atomic, IR_ATOMIC_##kind, 50, 0},
    HLSL_ATOMICS(X)
#undef X
        {"Store", "UU", '0', store, 0, 40, 0},
    {"Store2", "UV", '0', store, 0, 40, 0},
    {"Store3", "UW", '0', store, 0, 40, 0},
    {"Store4", "UX", '0', store, 0, 40, 0},
    {"Load", "U", 'U', load, 0, 40, 0},
    {"Load2", "U", 'V', load, 0, 40, 0},
    {"Load3", "U", 'W', load, 0, 40, 0},
    {"Load4", "U", 'X', load, 0, 40, 0},
    SIZES("O", 0),
    {0},
};

static const Intrinsic structured_methods[] = {
    {"IncrementCounter", "", 'U', count, 1, 50, 0},
    {"DecrementCounter", "", 'U', count, 0, 50, 0},
    {"Load", "a", 'e', load, 0, 40, 0},
    SIZES("OO", 0),
    {0},
};

static const Intrinsic append_methods[] = {{"Append", "e", '0', count, 1, 50, 0}, SIZES("OO", 0), {0}};
static const Intrinsic consume_methods[] = {{"Consume", "", 'e', count, 0, 50, 0}, SIZES("OO", 0), {0}};
static const Intrinsic stream_methods[] = {
    {"Append", "e", '0', emit, IR_EMIT, 40, 0}, {"RestartStrip", "", '0', emit, IR_CUT, 40, 0}, {0}};

const Intrinsic *hlsl_find_method(const Type *object, const char *name) {
    if (is_object(object, OBJECT_STREAM)) return hlsl_find_row(stream_methods, name);
    if (!is_object(object, OBJECT_TEXTURE) && !is_object(object, OBJECT_VIEW)) return NULL;
    switch (object->object->detail) {
    case D3D_SIT_TEXTURE: return hlsl_find_row(texture_methods, name);
    case D3D_SIT_UAV_RWTYPED: return hlsl_find_row(view_methods, name);
    case D3D_SIT_BYTEADDRESS: return hlsl_find_row(hlsl_find_row(raw_methods, "Load"), name);
    case D3D_SIT_UAV_RWBYTEADDRESS: return hlsl_find_row(raw_methods, name);
    case D3D_SIT_STRUCTURED: return hlsl_find_row(hlsl_find_row(structured_methods, "Load"), name);
    case D3D_SIT_UAV_RWSTRUCTURED: return hlsl_find_row(structured_methods, name);
    case D3D_SIT_UAV_APPEND_STRUCTURED: return hlsl_find_row(append_methods, name);
    default: return hlsl_find_row(consume_methods, name);
    }
}
