/* The tables and the lowering of the texture sampling functions (tex2D and the like), and of the methods of textures,
 * buffers and streams. */
#include "hlsl/lower/lower.h"

/* Kinds of sampling that an intrinsic's `detail` can name besides the IrSampleMode values. */
enum { PROJECT = IR_SAMPLE_QUERY_LOD + 1, LEVEL_ZERO, UNCLAMPED_LEVEL };

/* The positions of the operands that the methods share, and of those that every sampling method has. */
enum { METHOD_OBJECT, METHOD_FIRST_ARGUMENT };
enum { SAMPLING_SAMPLER = METHOD_FIRST_ARGUMENT, SAMPLING_LOCATION };

static void copy_components(IrValue *to, Rvalue from) { memcpy(to, from.at, from.count * sizeof *to); }

/* Samples a texture. For tex2D and the like, the texture is empty. */
static Rvalue emit_sample(HlslLowering *l, IrSample sample, Rvalue texture_value, Rvalue sampler_value) {
    uint32_t id;
    if (texture_value.count && !l->is_constant_evaluator && lower_is_constant(l, *texture_value.at, &id) && !id) {
        lower_object_id(l, sampler_value);
        return lower_sample_unset_texture(l);
    }

    uint32_t texture = texture_value.count ? lower_object_id(l, texture_value) : 0,
             sampler = lower_object_id(l, sampler_value);
    /* Without a sampler, this attempt is going to be retried, or is only finding that an expression is not constant. */
    if (!sampler || (texture_value.count && !texture)) return lower_zeros(l, 4);
    IrValue *first = sample.coordinate;
    *first = lower_indexed(l, *first, lower_object_index(l, texture ? texture_value : sampler_value),
                           SHADER_INDEXED_RESOURCE);
    *first = lower_indexed(l, *first, lower_object_index(l, sampler_value), SHADER_INDEXED_SAMPLER);

    Rvalue texel = lower_new_rvalue(l, 4);
    l->gradients += sample.mode == IR_SAMPLE_AUTO || sample.mode == IR_SAMPLE_BIAS;
    lower_bind_sample(l, &sample, texture, sampler);
    ir_sample(l->ir, &sample, texel.at);
    return texel;
}

/* Lowers tex2D(sampler, coordinates) and the like. In the bias, lod and proj forms, the fourth coordinate is the LOD
 * bias, the LOD or the divisor. */
static INTRINSIC_LOWERING(sample_by_function) {
    Rvalue sampler = args[0], location = args[1];
    unsigned form = call->intrinsic->detail;
    IrSample sample = {.mode = form == PROJECT ? IR_SAMPLE_AUTO : form, .dimension = call->intrinsic->where};
    Rvalue coordinates = lower_slice(location, 0, hlsl_axis_count(sample.dimension));
    if (l->has_integers && l->c->flags & HLSL_STRICT)
        hlsl_fatal(l->c, call->location, 3523, "DX9-style intrinsics are disabled in strict mode");

    copy_components(sample.coordinate,
                    form == PROJECT ? EACH(DIV, coordinates, lower_slice(location, 3, 1)) : coordinates);
    if (form == IR_SAMPLE_BIAS || form == IR_SAMPLE_LEVEL) sample.lod = location.at[3];
    if (form == IR_SAMPLE_GRADIENT) {
        Rvalue ddx = args[2], ddy = args[3];
        copy_components(sample.ddx, ddx);
        copy_components(sample.ddy, ddy);
    }
    return emit_sample(l, sample, (Rvalue){0}, sampler);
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

static void check_offset(HlslLowering *l, Rvalue offset, bool may_vary) {
    lower_require_model(l, 40, "a texel offset");
    for (uint32_t i = 0, bits; i < offset.count && !may_vary; i++) {
        if (!lower_is_constant(l, offset.at[i], &bits))
            lower_require_constant(l, "a texel offset");
        else if (((int32_t)bits < -8 || (int32_t)bits > 7) && l->has_integers)
            hlsl_fatal(l->c, l->unit->location, 4582, "a texel offset must be between -8 and 7");
    }
}

static Rvalue from_texel(HlslLowering *l, Rvalue texel, const HlslType *type) {
    const uint8_t *bases = hlsl_base_types(l->c, type);
    for (uint32_t i = 0; i < type->components; i++) texel.at[i] = lower_from_word(l, texel.at[i], bases[i]);
    return lower_slice(texel, 0, type->components);
}

/* Builds the IrSample for a call of a sampling method. The operands are the texture, the sampler, the coordinates, and
 * then what the type codes (see parse/intrinsic_call.c) say. */
static IrSample describe_sample(HlslLowering *l, const Expression *call, const Rvalue *args) {
    unsigned form = call->intrinsic->detail;
    IrSample sample = {.mode = form == LEVEL_ZERO        ? IR_SAMPLE_LEVEL
                               : form == UNCLAMPED_LEVEL ? IR_SAMPLE_QUERY_LOD
                                                         : form,
                       .dimension = expression_object(call)->type->object->dimension};
    bool gathers = form >= IR_SAMPLE_GATHER && form <= IR_SAMPLE_GATHER_ALPHA;
    if (form == LEVEL_ZERO) sample.lod = ir_bits(l->ir, 0);

    copy_components(sample.coordinate, args[SAMPLING_LOCATION]);
    for (uint32_t i = SAMPLING_LOCATION + 1; i < call->count; i++) {
        char code = lower_parameter_code(call, i);
        if (code == '1' && lower_parameter_code(call, SAMPLING_SAMPLER) == 'C') {
            sample.reference = *args[i].at;
        } else if (code == '1') {
            sample.lod = *args[i].at;
        } else if (code == 'g') {
            copy_components(sample.ddx[0] ? sample.ddy : sample.ddx, args[i]);
        } else if (code == 'o') {
            check_offset(l, args[i], gathers && l->profile && l->profile->major > 4);
            copy_components(sample.offset, args[i]);
        }
    }
    return sample;
}

static INTRINSIC_LOWERING(sample_by_method) {
    IrSample sample = describe_sample(l, call, args);
    const HlslType *object = expression_object(call)->type;
    Rvalue texture = args[METHOD_OBJECT], sampler = args[SAMPLING_SAMPLER];
    if (sample.mode <= IR_SAMPLE_GRADIENT && !is_floating(*hlsl_base_types(l->c, object->element)))
        hlsl_fatal(l->c, call->location, 4582, "cannot sample from non-floating point texture formats");
    if (sample.dimension > IR_TEXTURE_1D)
        lower_require_model(l, sample.dimension == IR_TEXTURE_CUBE_ARRAY ? 41 : 40, object->object->name);

    Rvalue texel = emit_sample(l, sample, texture, sampler);
    /* A gather with four offsets becomes four gathers, each of which supplies one component. */
    for (uint32_t i = 0; lower_parameter_code(call, call->count - 1) == 'J' && i < 4; i++) {
        copy_components(sample.offset, args[call->count - 4 + i]);
        texel.at[i] = emit_sample(l, sample, texture, sampler).at[i];
    }

    /* A query of the LOD gives the clamped level and then the unclamped one. */
    return call->intrinsic->detail == UNCLAMPED_LEVEL ? lower_slice(texel, 1, 1) : from_texel(l, texel, call->type);
}

static HlslStorage storage_of(HlslLowering *l, const Expression *call, const Rvalue *args) {
    return lower_resource_storage(l, args[METHOD_OBJECT], expression_object(call)->type);
}

/* Lowers Load. The address may end in a mip level, and may be followed by a sample index or a texel offset. */
static INTRINSIC_LOWERING(load_method) {
    Rvalue location = args[1];
    HlslStorage storage = storage_of(l, call, args);
    Rvalue address = lower_slice(location, 0, hlsl_coordinate_count(storage.dimension));
    if (location.count > address.count) storage.level = location.at[address.count];
    copy_components(storage.address, address);

    for (uint32_t i = METHOD_FIRST_ARGUMENT + 1; i < call->count; i++) {
        if (lower_parameter_code(call, i) == 'I') {
            storage.level = *args[i].at;
            continue;
        }
        check_offset(l, args[i], false);
        copy_components(storage.address, EACH(IADD, lower_slice(address, 0, args[i].count), args[i]));
    }
    return storage.type ? lower_load(l, lower_new_storage(l, storage))
                        : lower_read(l, &storage, call->type->components);
}

/* Lowers Store to Store4 of a raw buffer. */
static INTRINSIC_LOWERING(store_method) {
    Rvalue address = args[1], value = args[2];
    HlslStorage storage = storage_of(l, call, args);
    storage.address[0] = *address.at;
    lower_memory_op(l, IR_MEMORY_STORE, &storage, value, 0);
    return lower_new_rvalue(l, 0);
}

static Rvalue sizes_at(HlslLowering *l, const HlslStorage *storage, IrValue level) {
    level = lower_indexed(l, level, storage->resource_index, SHADER_INDEXED_RESOURCE);
    return lower_extract(
        l,
        ir_emit(l->ir, IR_SIZE, &level, 1,
                IR_IMM(.resource = {.id = storage->id, .space = storage->space, .dimension = storage->dimension})),
        4);
}

static INTRINSIC_LOWERING(get_length) {
    HlslStorage storage = storage_of(l, call, args);
    return lower_slice(sizes_at(l, &storage, ir_bits(l->ir, 0)), 0, call->type->components);
}

const Intrinsic hlsl_length_property[] = {{"Length", "", 'Z', get_length, 0, 40, 0}, {0}};

/* Lowers GetDimensions, whose optional first argument is a mip level. The last output is then the number of levels, as
 * it is the number of samples for a multisampled texture. A structured buffer's second output is its stride. */
static INTRINSIC_LOWERING(get_dimensions) {
    HlslStorage storage = storage_of(l, call, args);
    bool has_level = lower_parameter_code(call, METHOD_FIRST_ARGUMENT) == 'U';
    uint32_t first = METHOD_FIRST_ARGUMENT + has_level;
    IrValue mip_level = has_level ? *args[METHOD_FIRST_ARGUMENT].at : ir_bits(l->ir, 0);
    Rvalue sizes = sizes_at(l, &storage, mip_level);
    if (has_level || is_multisampled(storage.dimension))
        sizes.at[call->count - first - 1] = sizes.at[SIZE_LEVELS_OR_SAMPLES];
    if (storage.kind == STORED_IN_MEMORY)
        sizes.at[1] = ir_bits(l->ir, 4 * hlsl_layout(l->c, storage.type, LAYOUT_TIGHT)->size);

    for (uint32_t i = first; i < call->count; i++)
        lower_assign(l, call->operands[i], lower_slice(sizes, i - first, 1), hlsl_scalar_type(l->c, BASE_UINT));
    return lower_new_rvalue(l, 0);
}

static INTRINSIC_LOWERING(get_sample_position) {
    HlslStorage storage = storage_of(l, call, args);
    IrValue sample_index = lower_indexed(l, *args[1].at, storage.resource_index, SHADER_INDEXED_RESOURCE);
    return lower_extract(
        l,
        ir_emit(l->ir, IR_SAMPLE_POSITION, &sample_index, 1,
                IR_IMM(.resource = {.id = storage.id, .space = storage.space, .dimension = storage.dimension})),
        2);
}

/* Lowers IncrementCounter, DecrementCounter, Append and Consume. The intrinsic's `detail` is 1 for those that count
 * up. */
static INTRINSIC_LOWERING(counter_method) {
    HlslStorage storage = storage_of(l, call, args);
    IrValue chosen = lower_indexed(l, ir_bits(l->ir, 0), storage.resource_index, SHADER_INDEXED_RESOURCE);
    storage.address[0] = ir_emit(l->ir, IR_COUNTER, &chosen, storage.resource_index != 0,
                                 IR_IMM(.resource = {.id = storage.id,
                                                     .space = storage.space,
                                                     .dimension = storage.dimension,
                                                     .increment = call->intrinsic->detail ? 1 : -1}));

    if (call->intrinsic->result == 'U') return lower_scalar(l, storage.address[0]);
    if (call->count == 1) return lower_load(l, lower_new_storage(l, storage));
    Rvalue value = args[1];
    lower_store(l, lower_new_storage(l, storage), value);
    return lower_new_rvalue(l, 0);
}

/* Lowers the Append and RestartStrip of a geometry shader's stream. */
static INTRINSIC_LOWERING(stream_method) {
    l->emits += call->intrinsic->detail == IR_EMIT;
    uint32_t stream = lower_object_id(l, args[METHOD_OBJECT]) - 1;
    if (stream >= l->stream_count) return lower_new_rvalue(l, 0);
    if (call->count > 1) {
        Rvalue vertex = args[1];
        const HlslType *vertex_type = call->operands[1]->type;
        lower_write_outputs(l, l->streams[stream], vertex_type, vertex);
    }
    ir_emit(l->ir, call->intrinsic->detail, NULL, 0, IR_IMM(.stream = stream));
    return lower_new_rvalue(l, 0);
}

/* Sets of dimensions, for an intrinsic's `where`. */
#define ON(dimension) (1 << IR_TEXTURE_##dimension)
enum {
    FLAT_SHAPES = ON(2D) | ON(2D_ARRAY),
    CUBES = ON(CUBE) | ON(CUBE_ARRAY),
    GRIDS = ON(1D) | ON(1D_ARRAY) | FLAT_SHAPES | ON(3D), /* The dimensions that accept a texel offset. */
    MULTISAMPLED = ON(MULTISAMPLED) | ON(MULTISAMPLED_ARRAY),
    /* The dimensions for which GetDimensions gives two sizes, and three. */
    TWO_SIZES = ON(1D_ARRAY) | ON(2D) | ON(CUBE),
    THREE_SIZES = ON(2D_ARRAY) | ON(3D) | ON(CUBE_ARRAY),
    TYPED = 1 << IR_TYPED_BUFFER,
};

/* A sampling method has two overloads: one with an optional offset, and one for cubes, which take no offset. */
#define SAMPLE(name, parameters, result, form, model, flat) \
    {name, parameters "|o", result, sample_by_method, form, model, flat}, { \
        name, parameters, result, sample_by_method, form, model, CUBES \
    }
#define GATHER(name, parameters, result, form) \
    SAMPLE(name, parameters, result, form, (form) == IR_SAMPLE_GATHER && (result) == 'G' ? 41 : 50, FLAT_SHAPES), { \
        name, parameters "JJJJ", result, sample_by_method, form, 50, FLAT_SHAPES \
    }
#define GATHERS(colour, form) GATHER("Gather" colour, "Sc", 'G', form), GATHER("GatherCmp" colour, "Cc1", '4', form)
#define SIZES(parameters, where) {"GetDimensions", parameters, '0', get_dimensions, 0, 40, where}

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
    {"Load", "A|o", 'e', load_method, 0, 40, GRIDS},
    {"Load", "aI|o", 'e', load_method, 0, 40, MULTISAMPLED},
    {"Load", "a", 'e', load_method, 0, 40, TYPED},
    {"GetSamplePosition", "I", '2', get_sample_position, 0, 41, MULTISAMPLED},
    SIZES("O", ON(1D) | TYPED),
    SIZES("OO", TWO_SIZES),
    SIZES("OOO", THREE_SIZES | ON(MULTISAMPLED)),
    SIZES("OOOO", ON(MULTISAMPLED_ARRAY)),
    SIZES("UOO", ON(1D)),
    SIZES("UOOO", TWO_SIZES),
    SIZES("UOOOO", THREE_SIZES),
    {0},
};

static const Intrinsic typed_uav_methods[] = {
    {"Load", "a", 'e', load_method, 0, 40, 0},
    SIZES("O", ON(1D) | TYPED),
    SIZES("OO", TWO_SIZES),
    SIZES("OOO", THREE_SIZES),
    {0},
};

/* The methods of raw buffers. Here, as in the table for structured buffers, a read-only buffer has only the methods
 * from Load on. */
static const Intrinsic raw_methods[] = {
#define X(name, parameters, kind) {"Interlocked" name, "U" parameters, '0', lower_atomic, IR_ATOMIC_##kind, 50, 0},
    HLSL_ATOMICS(X)
#undef X
        {"Store", "UU", '0', store_method, 0, 40, 0},
    {"Store2", "UV", '0', store_method, 0, 40, 0},
    {"Store3", "UW", '0', store_method, 0, 40, 0},
    {"Store4", "UX", '0', store_method, 0, 40, 0},
    {"Load", "U", 'U', load_method, 0, 40, 0},
    {"Load2", "U", 'V', load_method, 0, 40, 0},
    {"Load3", "U", 'W', load_method, 0, 40, 0},
    {"Load4", "U", 'X', load_method, 0, 40, 0},
    SIZES("O", 0),
    {0},
};

static const Intrinsic structured_methods[] = {
    {"IncrementCounter", "", 'U', counter_method, 1, 50, 0},
    {"DecrementCounter", "", 'U', counter_method, 0, 50, 0},
    {"Load", "a", 'e', load_method, 0, 40, 0},
    SIZES("OO", 0),
    {0},
};

static const Intrinsic append_methods[] = {{"Append", "e", '0', counter_method, 1, 50, 0}, SIZES("OO", 0), {0}};
static const Intrinsic consume_methods[] = {{"Consume", "", 'e', counter_method, 0, 50, 0}, SIZES("OO", 0), {0}};
static const Intrinsic stream_methods[] = {
    {"Append", "e", '0', stream_method, IR_EMIT, 40, 0}, {"RestartStrip", "", '0', stream_method, IR_CUT, 40, 0}, {0}};

const Intrinsic *hlsl_find_method(const HlslType *object, const char *name) {
    if (is_object(object, OBJECT_STREAM)) return hlsl_find_in_table(stream_methods, name);
    if (!is_object(object, OBJECT_SRV) && !is_object(object, OBJECT_UAV)) return NULL;
    switch (object->object->detail) {
    case D3D_SIT_TEXTURE: return hlsl_find_in_table(texture_methods, name);
    case D3D_SIT_UAV_RWTYPED: return hlsl_find_in_table(typed_uav_methods, name);
    case D3D_SIT_BYTEADDRESS: return hlsl_find_in_table(hlsl_find_in_table(raw_methods, "Load"), name);
    case D3D_SIT_UAV_RWBYTEADDRESS: return hlsl_find_in_table(raw_methods, name);
    case D3D_SIT_STRUCTURED: return hlsl_find_in_table(hlsl_find_in_table(structured_methods, "Load"), name);
    case D3D_SIT_UAV_RWSTRUCTURED: return hlsl_find_in_table(structured_methods, name);
    case D3D_SIT_UAV_APPEND_STRUCTURED: return hlsl_find_in_table(append_methods, name);
    default: return hlsl_find_in_table(consume_methods, name);
    }
}
