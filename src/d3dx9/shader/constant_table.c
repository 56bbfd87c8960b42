/* ID3DXConstantTable. */
#include "d3dx9/shader/registers.h"

typedef struct {
    ID3DXConstantTable iface;
    atomic_uint references;
    Arena arena;
    void *bytes;
    UINT size;
    bool takes_names;
    ConstantTable table;
    NamedList parts;
    ID3DXBuffer *registers; /* Of a texture shader, which has these where other shaders have a device. */
} Constants;

static void destroy(Constants *constants) {
    RELEASE(constants->registers);
    arena_free(&constants->arena);
    memory_free(constants);
}

DEFINE_UNKNOWN(constants, ID3DXConstantTable, Constants, destroy, &IID_ID3DXBuffer, &IID_ID3DXConstantTable)

static ConstantPart *resolve(ID3DXConstantTable *self, D3DXHANDLE handle) {
    Constants *constants = (Constants *)self;
    if (!handle || *handle == KIND_CONSTANT) return (ConstantPart *)handle;
    return constants->takes_names ? named_find(constants->parts, handle) : NULL;
}

static void *WINAPI get_pointer(ID3DXConstantTable *self) { return ((Constants *)self)->bytes; }
static DWORD WINAPI get_size(ID3DXConstantTable *self) { return ((Constants *)self)->size; }

static HRESULT WINAPI get_desc(ID3DXConstantTable *self, D3DXCONSTANTTABLE_DESC *desc) {
    REQUIRE(desc);
    const ConstantTable *table = &((Constants *)self)->table;
    *desc = (D3DXCONSTANTTABLE_DESC){table->creator, table->version, table->count};
    return D3D_OK;
}

static HRESULT WINAPI get_constant_desc(ID3DXConstantTable *self, D3DXHANDLE handle, D3DXCONSTANT_DESC *desc,
                                        UINT *count) {
    const ConstantPart *part = resolve(self, handle);
    REQUIRE(part);
    /* Programs often leave the count unset, so only one description is ever written. */
    if (desc) *desc = part->desc;
    if (desc && part->stated_count) desc->RegisterCount = part->stated_count;
    if (count) *count = 1;
    return D3D_OK;
}

static UINT WINAPI get_sampler_index(ID3DXConstantTable *self, D3DXHANDLE handle) {
    const ConstantPart *part = resolve(self, handle);
    return part && part->desc.RegisterSet == D3DXRS_SAMPLER ? part->desc.RegisterIndex : UINT32_MAX;
}

static NamedList members_of(ID3DXConstantTable *self, D3DXHANDLE handle) {
    const ConstantPart *part = resolve(self, handle);
    if (!handle) return ((Constants *)self)->parts;
    return part && !part->named.is_array ? part->named.children : (NamedList){0};
}

static D3DXHANDLE WINAPI get_constant(ID3DXConstantTable *self, D3DXHANDLE parent, UINT index) {
    return named_at(members_of(self, parent), index);
}
static D3DXHANDLE WINAPI get_by_name(ID3DXConstantTable *self, D3DXHANDLE parent, const char *name) {
    return named_find(members_of(self, parent), name);
}

static D3DXHANDLE WINAPI get_element(ID3DXConstantTable *self, D3DXHANDLE handle, UINT index) {
    ConstantPart *part = resolve(self, handle);
    if (!part || index >= part->desc.Elements) return NULL;
    return part->named.is_array ? named_at(part->named.children, index) : part;
}

static bool has_registers(ID3DXConstantTable *self, const IDirect3DDevice9 *device) {
    return device || ((Constants *)self)->registers;
}

static HRESULT upload(ID3DXConstantTable *self, IDirect3DDevice9 *device, const D3DXCONSTANT_DESC *desc,
                      const void *words, uint32_t count) {
    if (!count || desc->RegisterSet == D3DXRS_SAMPLER) return D3D_OK;
    ID3DXBuffer *registers = ((Constants *)self)->registers;
    if (registers) {
        memcpy((D3DXVECTOR4 *)CALL(registers, GetBufferPointer) + desc->RegisterIndex, words,
               count * sizeof(D3DXVECTOR4));
        return D3D_OK;
    }
    return SET_REGISTERS(device, is_pixel_version(((Constants *)self)->table.version), desc->RegisterSet,
                         desc->RegisterIndex, words, count);
}

static HRESULT WINAPI set_defaults(ID3DXConstantTable *self, IDirect3DDevice9 *device) {
    REQUIRE(has_registers(self, device));
    NamedList parts = ((Constants *)self)->parts;
    for (uint32_t i = 0; i < parts.count; i++) {
        const ConstantPart *part = named_at(parts, i);
        if (part->desc.DefaultValue) upload(self, device, &part->desc, part->desc.DefaultValue, part->stated_count);
    }
    return D3D_OK;
}

typedef enum { OWN_TYPES, SCALARS, VECTORS, MATRICES } Shape;

/* What a program hands over, and how far it has been used. */
typedef struct {
    const void *data;
    size_t count, used; /* Words. */
    Shape shape;
    D3DXPARAMETER_TYPE type;
    bool transposed, pointers;
    bool as_floats;    /* Its vectors or matrices count only as one float after another. */
    uint32_t flat[16]; /* Where those are gathered. */
} Input;

static bool take_floats(Input *input, const D3DXCONSTANT_DESC *desc, Numbers *numbers) {
    uint32_t count = desc->Rows * desc->Columns;
    if (input->used + count > input->count) return false;
    for (uint32_t i = 0; i < count; i++, input->used++) {
        size_t matrix = input->used / 16, word = input->used % 16;
        const char *start =
            input->pointers ? ((const char *const *)input->data)[matrix] : (const char *)input->data + 64 * matrix;
        memcpy(&input->flat[i], start + 4 * (input->transposed ? word % 4 * 4 + word / 4 : word), 4);
    }
    *numbers = (Numbers){input->flat, D3DXPT_FLOAT, desc->Columns, 1};
    return true;
}

/* A constant is set only if there is enough for all of it. */
static bool take(Input *input, const D3DXCONSTANT_DESC *desc, Numbers *numbers) {
    if (input->as_floats) return take_floats(input, desc, numbers);
    bool is_matrix = desc->Class >= D3DXPC_MATRIX_ROWS;
    size_t at = input->used, row = 0;
    if (input->shape == MATRICES) {
        if (is_matrix) at = ALIGN_UP(at, 16);
        input->used = at + (is_matrix ? 16 : 4);
        row = at % 16 / 4, at -= at % 16;
    } else {
        input->used += desc->Rows * (input->shape == VECTORS ? 4 : desc->Columns);
    }
    if (input->used > input->count) return false;
    const char *start =
        input->pointers ? ((const char *const *)input->data)[at / 16] : (const char *)input->data + 4 * at;
    *numbers = (Numbers){.type = input->shape == OWN_TYPES ? desc->Type : input->type,
                         .row_step = input->transposed         ? 1
                                     : input->shape <= SCALARS ? desc->Columns
                                                               : 4,
                         .column_step = input->transposed ? 4 : 1};
    numbers->words = start + 4 * row * numbers->row_step;
    return true;
}

/* Gives how many registers, from `registers` on, were filled. */
static uint32_t fill(const ConstantPart *part, Input *input, uint32_t *registers) {
    Numbers numbers;
    if (!part->named.children.count) {
        if (part->desc.Class == D3DXPC_OBJECT || !take(input, &part->desc, &numbers)) return 0;
        registers_fill(&part->desc, registers, &numbers);
        return part->desc.RegisterCount;
    }
    /* A struct, too, is set only if there is enough for all of it. */
    if (!part->named.is_array && input->used + part->desc.Bytes / 4 > input->count) return 0;
    uint32_t filled = 0;
    for (const ConstantPart *child = part->named.children.items, *end = child + part->named.children.count;
         child < end && child->desc.RegisterCount && child->desc.RegisterIndex == part->desc.RegisterIndex + filled;
         child++)
        filled += fill(child, input, registers + filled * register_words(part->desc.RegisterSet));
    return filled;
}

static HRESULT set(ID3DXConstantTable *self, IDirect3DDevice9 *device, D3DXHANDLE handle, Input input) {
    const ConstantPart *part = resolve(self, handle);
    REQUIRE(has_registers(self, device) && input.data);
    if (!part)
        return INVALID_CALL("the shader has no constant %s",
                            handle && handle_is_name(handle) ? handle : "with that handle");

    /* Scalars and structs take all of a vector's floats, where vectors and matrices take only as many as they have. */
    input.as_floats =
        input.shape >= VECTORS && (part->desc.Class == D3DXPC_SCALAR || part->desc.Class == D3DXPC_STRUCT);
    for (; part; part = part->namesake, input.used = 0) {
        uint32_t few[256 * 4], count = part->desc.RegisterCount;
        uint32_t *registers = count * 4 <= COUNT_OF(few) ? few : memory_allocate(count * 16);
        if (!registers) return E_OUTOFMEMORY;
        upload(self, device, &part->desc, registers, fill(part, &input, registers));
        if (registers != few) memory_free(registers);
    }
    return D3D_OK;
}

#define DEFINE_SET(name, parameters, ...) \
    static HRESULT WINAPI name(ID3DXConstantTable *self, IDirect3DDevice9 *device, D3DXHANDLE handle, \
                               UNPACK parameters) { \
        return set(self, device, handle, (Input){__VA_ARGS__}); \
    }
#define DEFINE_SCALAR_SETS(name, Type, kind) \
    DEFINE_SET(name, (Type value), &value, 1, .shape = SCALARS, .type = kind) \
    DEFINE_SET(name##s, (const Type *values, UINT count), values, count, .shape = SCALARS, .type = kind)
#define DEFINE_WIDE_SETS(one, many, Type, ...) \
    DEFINE_SET(one, (const Type *value), value, sizeof(Type) / 4, .type = D3DXPT_FLOAT, __VA_ARGS__) \
    DEFINE_SET(many, (const Type *values, UINT count), values, count * (sizeof(Type) / 4), .type = D3DXPT_FLOAT, \
               __VA_ARGS__)
#define DEFINE_POINTER_SET(name, is_transposed) \
    DEFINE_SET(name, (const D3DXMATRIX **values, UINT count), values, count *(size_t)16, .shape = MATRICES, \
               .type = D3DXPT_FLOAT, .transposed = is_transposed, .pointers = true)

DEFINE_SET(set_value, (const void *data, UINT size), data, size / 4, .shape = OWN_TYPES)
DEFINE_SCALAR_SETS(set_bool, BOOL, D3DXPT_BOOL)
DEFINE_SCALAR_SETS(set_int, INT, D3DXPT_INT)
DEFINE_SCALAR_SETS(set_float, float, D3DXPT_FLOAT)
DEFINE_WIDE_SETS(set_vector, set_vectors, D3DXVECTOR4, .shape = VECTORS)
DEFINE_WIDE_SETS(set_matrix, set_matrices, D3DXMATRIX, .shape = MATRICES)
DEFINE_WIDE_SETS(set_transposed, set_transposed_array, D3DXMATRIX, .shape = MATRICES, .transposed = true)
DEFINE_POINTER_SET(set_matrix_pointers, false)
DEFINE_POINTER_SET(set_transposed_pointers, true)

static const ID3DXConstantTableVtbl methods = {
    UNKNOWN_METHODS(constants),
    .GetBufferPointer = get_pointer,
    .GetBufferSize = get_size,
    .GetDesc = get_desc,
    .GetConstantDesc = get_constant_desc,
    .GetSamplerIndex = get_sampler_index,
    .GetConstant = get_constant,
    .GetConstantByName = get_by_name,
    .GetConstantElement = get_element,
    .SetDefaults = set_defaults,
    .SetValue = set_value,
    .SetBool = set_bool,
    .SetBoolArray = set_bools,
    .SetInt = set_int,
    .SetIntArray = set_ints,
    .SetFloat = set_float,
    .SetFloatArray = set_floats,
    .SetVector = set_vector,
    .SetVectorArray = set_vectors,
    .SetMatrix = set_matrix,
    .SetMatrixArray = set_matrices,
    .SetMatrixPointerArray = set_matrix_pointers,
    .SetMatrixTranspose = set_transposed,
    .SetMatrixTransposeArray = set_transposed_array,
    .SetMatrixTransposePointerArray = set_transposed_pointers,
};

static HRESULT read_table(Constants *constants, const void *bytes) {
    jmp_buf escape;
    constants->arena.escape = &escape;
    if (setjmp(escape)) return E_OUTOFMEMORY;
    constants->bytes = arena_duplicate(&constants->arena, bytes, constants->size);
    const char *problem =
        constant_parts_read(constants->bytes, constants->size, &constants->arena, &constants->table, &constants->parts);
    return problem ? INVALID_DATA("%s", problem) : D3D_OK;
}

static HRESULT create(const DWORD *code, DWORD flags, ID3DXConstantTable **result) {
    const void *bytes;
    UINT size;
    if (D3DXFindShaderComment(code, CONSTANT_TABLE_TAG, &bytes, &size) != D3D_OK)
        return INVALID_DATA("the shader has no constant table");
    Constants *constants = memory_duplicate(&(Constants){.iface = {&methods},
                                                         .references = 1,
                                                         .size = size,
                                                         .takes_names = !(flags & D3DXCONSTTABLE_LARGEADDRESSAWARE)},
                                            sizeof *constants);
    if (!constants) return E_OUTOFMEMORY;
    HRESULT status = read_table(constants, bytes);
    if (FAILED(status))
        destroy(constants);
    else
        *result = &constants->iface;
    return status;
}

static HRESULT add_registers(Constants *constants) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < constants->table.count; i++) {
        const Constant *constant = &constants->table.constants[i];
        if (constant->set != CONSTANT_FLOATS) return INVALID_DATA("a texture shader has only float registers");
        count = MAX(count, (uint32_t)constant->first + constant->count);
    }
    return D3DXCreateBuffer(count * sizeof(D3DXVECTOR4), &constants->registers);
}

HRESULT constant_table_in_memory(const DWORD *code, ID3DXConstantTable **table, ID3DXBuffer **registers) {
    TRY(create(code, 0, table));
    HRESULT result = add_registers((Constants *)*table);
    *registers = ((Constants *)*table)->registers;
    if (FAILED(result)) RELEASE(*table);
    return result;
}

HRESULT WINAPI D3DXGetShaderConstantTableEx(const DWORD *code, DWORD flags, ID3DXConstantTable **result) {
    if (result) *result = NULL;
    REQUIRE(code && result);
    return *code >> 16 < D3DVS_VERSION(0, 0) >> 16 ? D3D_OK : create(code, flags, result);
}

HRESULT WINAPI D3DXGetShaderConstantTable(const DWORD *code, ID3DXConstantTable **result) {
    return D3DXGetShaderConstantTableEx(code, 0, result);
}

HRESULT WINAPI D3DXGetShaderSamplers(const DWORD *code, const char **names, UINT *count) {
    const void *bytes;
    UINT size, found = 0;
    Arena arena = {0};
    ConstantTable table = {0};
    if (D3DXFindShaderComment(code, CONSTANT_TABLE_TAG, &bytes, &size) == D3D_OK)
        constant_table_read(bytes, size, &arena, &table);
    for (uint32_t i = 0; i < table.count; i++) {
        if (table.constants[i].set != CONSTANT_SAMPLERS) continue;
        if (names) names[found] = table.constants[i].name;
        found++;
    }
    if (count) *count = found;
    arena_free(&arena);
    return D3D_OK;
}
