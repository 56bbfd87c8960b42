/* D3DReflect, and the ID3D11ShaderReflection that it returns: a DXBC shader's signatures, resource bindings and
 * instruction counts. Constant buffers are in reflect_variables.c.
 *
 * Each version of the DLL, from 33 to 47, takes its own interface IDs and has its own sizes of the description structs.
 * One object serves them all. */
#include "d3dcompiler/reflect.h"
#include "base/com.h"
#include "bytecode/chunk.h"
#include "bytecode/dxbc/classes.h"
#include "bytecode/dxbc/dxbc.h"
#include <d3d10_1.h>
#include <d3d9.h>

typedef struct {
    /* The two interfaces have different vtables. Direct3D 11's is the start of Direct3D 12's. */
    union {
        ID3D12ShaderReflection iface;
        ID3D10ShaderReflection1 iface_10;
    };
    atomic_uint references;
    uint32_t version; /* The number of the DLL that was called, such as 43 for d3dcompiler_43.dll. */
    DescriptionSizes sizes;
    DxbcShader shader;
    DxbcDefinitions definitions;
    ReflectedBuffer *buffers;
    uint32_t statistics[DXBC_STAT_WORDS]; /* The words of the STAT chunk, which holds the instruction counts. */
    uint8_t bytes[];                      /* A copy of the bytecode, which `shader` and `definitions` point into. */
} Reflection;

static Reflection *reflection_of(ID3D12ShaderReflection *iface) { return (Reflection *)iface; }

/* Returns a word of the chunk that has this tag, or 0 if there is no such chunk or word. */
static uint32_t word_of_chunk(const Reflection *reflection, uint32_t tag, uint32_t index) {
    ChunkReader reader = dxbc_chunk_reader(dxbc_find_chunk(&reflection->shader.container, tag));
    return chunk_word(&reader, 4 * index);
}

/* IID_ID3D11ShaderReflection had these values in earlier SDKs. */
static const IID reflection_of_version_40 = {
    0x17f27486, 0xa342, 0x4d10, {0x88, 0x42, 0xab, 0x08, 0x74, 0xe7, 0xf6, 0x70}};
static const IID reflection_of_version_43 = {
    0x0a233719, 0x3960, 0x4578, {0x9d, 0x7c, 0x20, 0x3b, 0x8b, 0x1d, 0x9c, 0xc1}};

enum { FIRST_DIRECT3D_11_VERSION = 40, NEWEST_VERSION = 47 };

static bool version_has_interface(uint32_t version, REFIID iid) {
    static const struct {
        uint32_t first, last;
        const IID *iid;
    } interfaces[] = {
        {33, 39, &IID_ID3D10ShaderReflection}, {33, 39, &IID_ID3D10ShaderReflection1},
        {40, 42, &reflection_of_version_40},   {43, 45, &reflection_of_version_43},
        {44, 47, &IID_ID3D11ShaderReflection}, {47, 47, &IID_ID3D12ShaderReflection},
    };

    for (size_t i = 0; i < COUNT_OF(interfaces); i++)
        if (version >= interfaces[i].first && version <= interfaces[i].last && IsEqualGUID(iid, interfaces[i].iid))
            return true;
    return false;
}

static DescriptionSizes description_sizes(uint32_t version, REFIID iid) {
    if (version < FIRST_DIRECT3D_11_VERSION)
        return (DescriptionSizes){sizeof(D3D10_SHADER_DESC), sizeof(D3D10_SIGNATURE_PARAMETER_DESC),
                                  sizeof(D3D10_SHADER_INPUT_BIND_DESC), sizeof(D3D10_SHADER_VARIABLE_DESC),
                                  sizeof(D3D10_SHADER_TYPE_DESC)};

    DescriptionSizes sizes = {sizeof(D3D11_SHADER_DESC), sizeof(D3D12_SIGNATURE_PARAMETER_DESC),
                              sizeof(D3D11_SHADER_INPUT_BIND_DESC), sizeof(D3D11_SHADER_VARIABLE_DESC),
                              sizeof(D3D11_SHADER_TYPE_DESC)};

    if (version == 40) sizes.variable = sizeof(D3D10_SHADER_VARIABLE_DESC);
    if (IsEqualGUID(iid, &reflection_of_version_40) || IsEqualGUID(iid, &reflection_of_version_43))
        sizes.parameter = offsetof(D3D12_SIGNATURE_PARAMETER_DESC, MinPrecision);
    if (IsEqualGUID(iid, &IID_ID3D12ShaderReflection)) sizes.binding = sizeof(D3D12_SHADER_INPUT_BIND_DESC);
    return sizes;
}

static ULONG WINAPI add_reference(ID3D12ShaderReflection *iface) { return ++reflection_of(iface)->references; }

static HRESULT WINAPI query_interface(ID3D12ShaderReflection *iface, REFIID iid, void **object) {
    if (!object) return E_POINTER;
    *object =
        version_has_interface(reflection_of(iface)->version, iid) || IsEqualGUID(iid, &IID_IUnknown) ? iface : NULL;

    if (*object) add_reference(iface);
    return *object ? S_OK : E_NOINTERFACE;
}

static ULONG WINAPI release(ID3D12ShaderReflection *iface) {
    ULONG left = --reflection_of(iface)->references;
    if (left) return left;
    dxbc_free(&reflection_of(iface)->shader);
    memory_free(iface);
    return 0;
}

static HRESULT WINAPI get_desc(ID3D12ShaderReflection *iface, D3D12_SHADER_DESC *result) {
    const DxbcShader *shader = &reflection_of(iface)->shader;
    const DxbcDefinitions *definitions = &reflection_of(iface)->definitions;
    const uint32_t *counts = reflection_of(iface)->statistics;

    if (!result) return E_FAIL;

    D3D12_SHADER_DESC desc = {0};
    desc.Version = dxbc_version_token(&shader->code);
    desc.Creator = definitions->creator;
    desc.Flags = definitions->flags;
    desc.ConstantBuffers = definitions->buffer_count;
    desc.BoundResources = definitions->binding_count;
    desc.InputParameters = shader->signatures[DXBC_INPUTS].count;
    desc.OutputParameters = shader->signatures[DXBC_OUTPUTS].count;
    desc.PatchConstantParameters = shader->signatures[DXBC_PATCH_CONSTANTS].count;
    desc.InstructionCount = counts[DXBC_STAT_INSTRUCTIONS];
    desc.TempRegisterCount = counts[DXBC_STAT_TEMPS];
    desc.TempArrayCount = counts[DXBC_STAT_ARRAY_REGISTERS];
    desc.DefCount = counts[DXBC_STAT_DEFINITIONS];
    desc.DclCount = counts[DXBC_CLASS_SIGNATURE];
    desc.TextureNormalInstructions = counts[DXBC_CLASS_SAMPLE];
    desc.TextureLoadInstructions = counts[DXBC_CLASS_LOAD];
    desc.TextureCompInstructions = counts[DXBC_CLASS_COMPARE];
    desc.TextureBiasInstructions = counts[DXBC_CLASS_BIAS];
    desc.TextureGradientInstructions = counts[DXBC_CLASS_GRADIENT];
    desc.FloatInstructionCount = counts[DXBC_CLASS_FLOAT];
    desc.IntInstructionCount = counts[DXBC_CLASS_INT];
    desc.UintInstructionCount = counts[DXBC_CLASS_UINT];
    desc.StaticFlowControlCount = counts[DXBC_CLASS_STATIC];
    desc.DynamicFlowControlCount = counts[DXBC_CLASS_DYNAMIC];
    desc.MacroInstructionCount = counts[DXBC_STAT_MACROS];
    desc.ArrayInstructionCount = counts[DXBC_STAT_ARRAY_INSTRUCTIONS];
    desc.CutInstructionCount = counts[DXBC_CLASS_CUT];
    desc.EmitInstructionCount = counts[DXBC_CLASS_EMIT];
    desc.GSOutputTopology = counts[DXBC_STAT_OUTPUT_TOPOLOGY];
    desc.GSMaxOutputVertexCount = counts[DXBC_STAT_MAX_VERTICES];
    desc.InputPrimitive = counts[DXBC_STAT_INPUT_PRIMITIVE];
    desc.cGSInstanceCount = counts[DXBC_STAT_INSTANCES];
    desc.cControlPoints = counts[DXBC_STAT_CONTROL_POINTS];
    desc.HSOutputPrimitive = counts[DXBC_STAT_OUTPUT_PRIMITIVE];
    desc.HSPartitioning = counts[DXBC_STAT_PARTITIONING];
    desc.TessellatorDomain = counts[DXBC_STAT_DOMAIN];
    desc.cBarrierInstructions = counts[DXBC_CLASS_BARRIER];
    desc.cInterlockedInstructions = counts[DXBC_CLASS_ATOMIC];
    desc.cTextureStoreInstructions = counts[DXBC_CLASS_STORE];
    memcpy(result, &desc, reflection_of(iface)->sizes.shader);
    return S_OK;
}

static ID3D12ShaderReflectionConstantBuffer *WINAPI get_buffer_by_index(ID3D12ShaderReflection *iface, UINT index) {
    return index < reflection_of(iface)->definitions.buffer_count ? &reflection_of(iface)->buffers[index].iface
                                                                  : &reflect_no_buffer.iface;
}

static ID3D12ShaderReflectionConstantBuffer *WINAPI get_buffer_by_name(ID3D12ShaderReflection *iface,
                                                                       const char *name) {
    const DxbcDefinitions *definitions = &reflection_of(iface)->definitions;
    uint32_t index = name ? 0 : UINT32_MAX;
    while (index < definitions->buffer_count && strcmp(definitions->buffers[index].name, name) != 0) index++;
    return get_buffer_by_index(iface, index);
}

static ID3D12ShaderReflectionVariable *WINAPI get_variable_by_name(ID3D12ShaderReflection *iface, const char *name) {
    ID3D12ShaderReflectionVariable *found = &reflect_no_variable.iface;
    for (uint32_t i = 0; i < reflection_of(iface)->definitions.buffer_count && found == &reflect_no_variable.iface;
         i++) {
        ID3D12ShaderReflectionConstantBuffer *buffer = get_buffer_by_index(iface, i);
        found = buffer->lpVtbl->GetVariableByName(buffer, name);
    }
    return found;
}

static HRESULT WINAPI get_binding(ID3D12ShaderReflection *iface, UINT index, D3D12_SHADER_INPUT_BIND_DESC *desc) {
    if (!desc || index >= reflection_of(iface)->definitions.binding_count) return E_INVALIDARG;
    const DxbcBinding *binding = &reflection_of(iface)->definitions.bindings[index];
    D3D12_SHADER_INPUT_BIND_DESC newest = {binding->name,  binding->kind,        binding->slot,      binding->count,
                                           binding->flags, binding->return_type, binding->dimension, binding->samples,
                                           binding->space, binding->id};
    memcpy(desc, &newest, reflection_of(iface)->sizes.binding);
    return S_OK;
}

static HRESULT WINAPI get_binding_by_name(ID3D12ShaderReflection *iface, const char *name,
                                          D3D12_SHADER_INPUT_BIND_DESC *desc) {
    const DxbcDefinitions *definitions = &reflection_of(iface)->definitions;
    uint32_t index = name ? 0 : UINT32_MAX;
    while (index < definitions->binding_count && strcmp(definitions->bindings[index].name, name) != 0) index++;
    return get_binding(iface, index, desc);
}

static HRESULT get_parameter(ID3D12ShaderReflection *iface, DxbcSignatureKind kind, UINT index,
                             D3D12_SIGNATURE_PARAMETER_DESC *result) {
    const DxbcSignature *signature = &reflection_of(iface)->shader.signatures[kind];
    if (!result || index >= signature->count) return E_INVALIDARG;

    const DxbcElement *element = &signature->items[index];

    D3D12_SIGNATURE_PARAMETER_DESC desc;
    memset(&desc, 0, sizeof desc);
    desc.SemanticName = element->semantic;
    desc.SemanticIndex = element->semantic_index;
    desc.Register = element->register_index;
    desc.SystemValueType = element->system_value;
    desc.ComponentType = element->type;
    desc.Mask = element->mask;
    desc.ReadWriteMask = element->use_mask;
    desc.Stream = element->stream;
    desc.MinPrecision = element->precision;

    memcpy(result, &desc, reflection_of(iface)->sizes.parameter);
    return S_OK;
}

static HRESULT WINAPI get_input(ID3D12ShaderReflection *iface, UINT index, D3D12_SIGNATURE_PARAMETER_DESC *desc) {
    return get_parameter(iface, DXBC_INPUTS, index, desc);
}
static HRESULT WINAPI get_output(ID3D12ShaderReflection *iface, UINT index, D3D12_SIGNATURE_PARAMETER_DESC *desc) {
    return get_parameter(iface, DXBC_OUTPUTS, index, desc);
}
static HRESULT WINAPI get_patch_constant(ID3D12ShaderReflection *iface, UINT index,
                                         D3D12_SIGNATURE_PARAMETER_DESC *desc) {
    return get_parameter(iface, DXBC_PATCH_CONSTANTS, index, desc);
}

static UINT WINAPI count_moves(ID3D12ShaderReflection *iface) {
    return reflection_of(iface)->statistics[DXBC_CLASS_MOV];
}
static UINT WINAPI count_conditional_moves(ID3D12ShaderReflection *iface) {
    return reflection_of(iface)->statistics[DXBC_CLASS_MOVC];
}
static UINT WINAPI count_conversions(ID3D12ShaderReflection *iface) {
    return reflection_of(iface)->statistics[DXBC_CLASS_CONVERSION];
}
static UINT WINAPI count_bitwise(ID3D12ShaderReflection *iface) {
    return reflection_of(iface)->statistics[DXBC_STAT_BITWISE];
}
static D3D_PRIMITIVE WINAPI get_input_primitive(ID3D12ShaderReflection *iface) {
    return reflection_of(iface)->statistics[DXBC_STAT_INPUT_PRIMITIVE];
}
static BOOL WINAPI is_per_sample(ID3D12ShaderReflection *iface) {
    return reflection_of(iface)->statistics[DXBC_STAT_PER_SAMPLE] != 0;
}
/* Returns the count of interface slots, which class linkage uses, from the IFCE chunk. */
static UINT WINAPI count_interface_slots(ID3D12ShaderReflection *iface) {
    enum { SLOT_COUNT_WORD = 3 };
    return word_of_chunk(reflection_of(iface), DXBC_CLASSES_TAG, SLOT_COUNT_WORD);
}

/* A shader for feature level 9 carries a second shader, of model 2. Returns that shader's version token, or 0. */
static uint32_t level_9_version(const Reflection *reflection) {
    enum { VERSION_WORD = 1 };
    return word_of_chunk(reflection, DXBC_COMPANION_TAG, VERSION_WORD);
}

static HRESULT WINAPI get_feature_level(ID3D12ShaderReflection *iface, D3D_FEATURE_LEVEL *level) {
    const DxbcCode *code = &reflection_of(iface)->shader.code;
    uint32_t companion = level_9_version(reflection_of(iface));
    if (!level) return E_INVALIDARG;

    *level = code->major >= 5 ? D3D_FEATURE_LEVEL_11_0 : code->minor ? D3D_FEATURE_LEVEL_10_1 : D3D_FEATURE_LEVEL_10_0;
    if (companion) *level = D3DSHADER_VERSION_MINOR(companion) ? D3D_FEATURE_LEVEL_9_3 : D3D_FEATURE_LEVEL_9_1;
    return S_OK;
}

static UINT WINAPI get_group_size(ID3D12ShaderReflection *iface, UINT *x, UINT *y, UINT *z) {
    const uint32_t *threads = reflection_of(iface)->shader.layout.threads;
    if (x) *x = threads[0];
    if (y) *y = threads[1];
    if (z) *z = threads[2];
    return threads[0] * threads[1] * threads[2];
}

static UINT64 WINAPI get_requirements(ID3D12ShaderReflection *iface) {
    /* The features chunk holds the D3D_SHADER_REQUIRES_* flags, except that it uses this bit for another feature. */
    enum { EARLY_DEPTH_STENCIL = 2 };
    uint32_t tag = DXBC_FEATURES_TAG, low = word_of_chunk(reflection_of(iface), tag, 0) & ~EARLY_DEPTH_STENCIL;
    return (UINT64)word_of_chunk(reflection_of(iface), tag, 1) << 32 | low |
           (reflection_of(iface)->shader.layout.early_depth_stencil ? EARLY_DEPTH_STENCIL : 0);
}

static const ID3D12ShaderReflectionVtbl methods = {
    .QueryInterface = query_interface,
    .AddRef = add_reference,
    .Release = release,
    .GetDesc = get_desc,
    .GetConstantBufferByIndex = get_buffer_by_index,
    .GetConstantBufferByName = get_buffer_by_name,
    .GetResourceBindingDesc = get_binding,
    .GetInputParameterDesc = get_input,
    .GetOutputParameterDesc = get_output,
    .GetPatchConstantParameterDesc = get_patch_constant,
    .GetVariableByName = get_variable_by_name,
    .GetResourceBindingDescByName = get_binding_by_name,
    .GetMovInstructionCount = count_moves,
    .GetMovcInstructionCount = count_conditional_moves,
    .GetConversionInstructionCount = count_conversions,
    .GetBitwiseInstructionCount = count_bitwise,
    .GetGSInputPrimitive = get_input_primitive,
    .IsSampleFrequencyShader = is_per_sample,
    .GetNumInterfaceSlots = count_interface_slots,
    .GetMinFeatureLevel = get_feature_level,
    .GetThreadGroupSize = get_group_size,
    .GetRequiresFlags = get_requirements,
};

/* Defines a method of Direct3D 10.1's interface, which gives through a pointer what the later interfaces return. */
#define DEFINE_D3D10_GETTER(name, Type, function) \
    static HRESULT WINAPI name(ID3D12ShaderReflection *iface, Type *result) { \
        if (!result) return E_INVALIDARG; \
        *result = function(iface); \
        return S_OK; \
    }

static BOOL is_level_9(ID3D12ShaderReflection *iface) { return level_9_version(reflection_of(iface)) != 0; }

DEFINE_D3D10_GETTER(count_moves_10, UINT, count_moves)
DEFINE_D3D10_GETTER(count_conditional_moves_10, UINT, count_conditional_moves)
DEFINE_D3D10_GETTER(count_conversions_10, UINT, count_conversions)
DEFINE_D3D10_GETTER(count_bitwise_10, UINT, count_bitwise)
DEFINE_D3D10_GETTER(get_input_primitive_10, D3D_PRIMITIVE, get_input_primitive)
DEFINE_D3D10_GETTER(is_level_9_10, BOOL, is_level_9)
DEFINE_D3D10_GETTER(is_per_sample_10, BOOL, is_per_sample)

static const ID3D10ShaderReflection1Vtbl methods_10 = {
    METHOD(ID3D10ShaderReflection1, QueryInterface, query_interface),
    METHOD(ID3D10ShaderReflection1, AddRef, add_reference),
    METHOD(ID3D10ShaderReflection1, Release, release),
    METHOD(ID3D10ShaderReflection1, GetDesc, get_desc),
    METHOD(ID3D10ShaderReflection1, GetConstantBufferByIndex, get_buffer_by_index),
    METHOD(ID3D10ShaderReflection1, GetConstantBufferByName, get_buffer_by_name),
    METHOD(ID3D10ShaderReflection1, GetResourceBindingDesc, get_binding),
    METHOD(ID3D10ShaderReflection1, GetInputParameterDesc, get_input),
    METHOD(ID3D10ShaderReflection1, GetOutputParameterDesc, get_output),
    METHOD(ID3D10ShaderReflection1, GetVariableByName, get_variable_by_name),
    METHOD(ID3D10ShaderReflection1, GetResourceBindingDescByName, get_binding_by_name),
    METHOD(ID3D10ShaderReflection1, GetMovInstructionCount, count_moves_10),
    METHOD(ID3D10ShaderReflection1, GetMovcInstructionCount, count_conditional_moves_10),
    METHOD(ID3D10ShaderReflection1, GetConversionInstructionCount, count_conversions_10),
    METHOD(ID3D10ShaderReflection1, GetBitwiseInstructionCount, count_bitwise_10),
    METHOD(ID3D10ShaderReflection1, GetGSInputPrimitive, get_input_primitive_10),
    METHOD(ID3D10ShaderReflection1, IsLevel9Shader, is_level_9_10),
    METHOD(ID3D10ShaderReflection1, IsSampleFrequencyShader, is_per_sample_10),
};

static Status read_shader(Reflection *reflection, size_t size) {
    DxbcShader *shader = &reflection->shader;
    Status status = dxbc_read(reflection->bytes, size, shader);
    if (status_is_ok(status))
        status = dxbc_read_definitions(&shader->container, &shader->code.arena, &reflection->definitions);

    if (status_failed(status)) return status;

    for (uint32_t i = 0; i < DXBC_STAT_WORDS; i++)
        reflection->statistics[i] = word_of_chunk(reflection, DXBC_STATISTICS_TAG, i);

    reflection->buffers = reflect_buffers(&reflection->definitions, &reflection->sizes, &shader->code.arena);
    return reflection->buffers ? status_ok() : status_out_of_memory();
}

HRESULT WINAPI rhw_reflect(UINT version, const void *data, SIZE_T size, REFIID iid, void **object) {
    DxbcContainer container;
    const char *error = !data || !object ? "a pointer is null" : dxbc_read_container(data, size, &container);
    if (object) *object = NULL;
    if (error) {
        log_warning("D3DReflect: %s", error);
        return version >= 43 ? D3DERR_INVALIDCALL : E_INVALIDARG;
    }
    if (!version_has_interface(version, iid)) return version >= 46 ? E_INVALIDARG : E_NOINTERFACE;

    size = dxbc_container_size(data);
    Reflection *reflection = memory_zeroed(1, sizeof *reflection + size);
    if (!reflection) return E_OUTOFMEMORY;

    if (version < FIRST_DIRECT3D_11_VERSION)
        reflection->iface_10.lpVtbl = &methods_10;
    else
        reflection->iface.lpVtbl = &methods;
    reflection->references = 1;
    reflection->version = version;
    reflection->sizes = description_sizes(version, iid);
    memcpy(reflection->bytes, data, size);

    Status status = read_shader(reflection, size);
    if (status_failed(status)) {
        log_warning("D3DReflect: %s", status.message);
        release(&reflection->iface);
        return status.code == STATUS_OUT_OF_MEMORY ? E_OUTOFMEMORY : E_FAIL;
    }

    *object = reflection;
    return S_OK;
}

HRESULT WINAPI D3DReflect(const void *data, SIZE_T size, REFIID iid, void **object) {
    return rhw_reflect(NEWEST_VERSION, data, size, iid, object);
}
