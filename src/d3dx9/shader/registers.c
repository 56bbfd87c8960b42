/* Expands a constant table's types to elements and members with their registers, and fills registers with numbers. */
#include "d3dx9/shader/registers.h"

typedef struct {
    Arena *arena;
    const Constant *constant; /* The top-level constant that is being expanded. */
    uint32_t next_register;
    size_t next_word; /* The offset of the next ConstantPart in the default value, in words. */
    uint32_t parts;   /* Counts each ConstantPart when it is expanded, and a child also when it is allocated. */
    const char *problem;
} ConstantExpander;

static uint32_t registers_for(const D3DXCONSTANT_DESC *desc) {
    if (desc->Class == D3DXPC_OBJECT) return 1;
    if (desc->RegisterSet == D3DXRS_BOOL) return desc->Rows * desc->Columns;
    return desc->Class == D3DXPC_MATRIX_COLUMNS ? desc->Columns : desc->Rows;
}

/* Describes a constant, element or member in `part`, and then its children. `elements` is 0 unless it is an array. The
 * compiler drops a constant's last registers if the shader never reads them, so `part` may get fewer registers than its
 * type needs, or none. */
static void expand(ConstantExpander *expander, ConstantPart *part, const char *name, const ShaderType *type,
                   uint32_t elements) {
    const Constant *constant = expander->constant;
    uint32_t first = expander->next_register, end = constant->first + constant->count;
    uint32_t children = elements ? elements : type->type_class == D3D_SVC_STRUCT ? type->member_count : 0;
    bool has_initial = constant->initial && expander->next_word * 4 < constant->initial_size;
    part->named = (NamedItem){.kind = HANDLE_CONSTANT, .is_array = elements, .name = name};
    part->desc = (D3DXCONSTANT_DESC){
        .Name = name,
        .RegisterSet = constant->set,
        .RegisterIndex = MIN(first, end),
        .Class = (D3DXPARAMETER_CLASS)type->type_class,
        .Type = (D3DXPARAMETER_TYPE)type->base,
        .Rows = type->rows,
        .Columns = type->columns,
        .Elements = MAX(elements, 1),
        .StructMembers = type->member_count,
        .Bytes = 4 * MAX(elements, 1) * type->rows * type->columns,
        .DefaultValue = has_initial ? (const char *)constant->initial + expander->next_word * 4 : NULL,
    };

    expander->parts += children + 1;
    if (expander->parts > 2 * MAX_CONSTANT_PARTS) expander->problem = "the constant table has too many parts";
    if (!children && (type->type_class > D3D_SVC_OBJECT || type->rows - 1 > 3 || type->columns - 1 > 3))
        expander->problem = "a constant has an unknown type";
    if (expander->problem) return;

    part->named.children = NAMED_LIST(expander->arena, ConstantPart, children);
    for (uint32_t i = 0; i < children; i++)
        expand(expander, named_at(part->named.children, i), elements ? name : type->members[i].name,
               elements ? type : type->members[i].type, elements ? 0 : type->members[i].type->elements);
    if (!children) {
        expander->next_register += registers_for(&part->desc);
        expander->next_word += registers_for(&part->desc) * register_words(constant->set);
    }
    part->desc.RegisterCount = first < end ? MIN(expander->next_register, end) - first : 0;
}

const char *constant_parts_read(const void *bytes, size_t size, Arena *arena, ConstantTable *table, NamedList *parts) {
    ConstantExpander expander = {.arena = arena, .problem = constant_table_read(bytes, size, arena, table).message};
    *parts = NAMED_LIST(arena, ConstantPart, table->count);

    for (uint32_t i = 0; !expander.problem && i < table->count; i++) {
        const Constant *constant = expander.constant = &table->constants[i];
        if (constant->first + constant->count > MAX_REGISTERS) return "a constant's registers are out of range";

        ConstantPart *part = named_at(*parts, i);
        expander.next_register = constant->first;
        expander.next_word = 0;
        expand(&expander, part, constant->name, constant->type, constant->type->elements);
        part->stated_count = constant->count;
        if (i && !strcmp(part[-1].named.name, constant->name)) part[-1].other_set = part;
    }
    return expander.problem;
}

ALWAYS_INLINE uint32_t number_at(const StridedNumbers *numbers, uint32_t index) {
    uint32_t word;
    memcpy(&word, (const char *)numbers->words + 4 * (size_t)index, sizeof word);
    return word;
}

/* Each register takes `width` numbers. In the source, a register's numbers are `inner_step` words apart, and those of
 * consecutive registers start `outer_step` words apart. */
typedef struct {
    uint32_t width, outer_step, inner_step;
} RegisterStrides;

/* Copies four floats to each of `count` float registers. This is the fast path for the usual case, with no conversion.
 */
static void fill_with_floats(uint32_t *registers, uint32_t count, const StridedNumbers *numbers,
                             RegisterStrides strides) {
    uint32_t step = strides.inner_step;
    for (uint32_t r = 0, at = 0; r < count; r++, at += strides.outer_step)
        memcpy(registers + 4 * r,
               (uint32_t[]){number_at(numbers, at), number_at(numbers, at + step), number_at(numbers, at + 2 * step),
                            number_at(numbers, at + 3 * step)},
               16);
}

/* Returns a number converted first to the constant's declared type, and then to the type that its register holds. */
ALWAYS_INLINE uint32_t convert_for_register(const D3DXCONSTANT_DESC *constant, D3DXPARAMETER_TYPE register_type,
                                            const StridedNumbers *numbers, uint32_t index) {
    uint32_t declared = convert_number(constant->Type, numbers->type, number_at(numbers, index));
    return convert_number(register_type, constant->Type, declared);
}

void registers_fill(const D3DXCONSTANT_DESC *constant, uint32_t *registers, const StridedNumbers *numbers) {
    uint32_t count = constant->RegisterCount;
    RegisterStrides strides = constant->Class == D3DXPC_MATRIX_COLUMNS
                                  ? (RegisterStrides){constant->Rows, numbers->column_step, numbers->row_step}
                                  : (RegisterStrides){constant->Columns, numbers->row_step, numbers->column_step};
    if (strides.width == 4 && constant->RegisterSet == D3DXRS_FLOAT4 && constant->Type == D3DXPT_FLOAT &&
        numbers->type == D3DXPT_FLOAT) {
        fill_with_floats(registers, count, numbers, strides);
        return;
    }

    /* A bool register holds one number. */
    if (constant->RegisterSet == D3DXRS_BOOL) {
        for (uint32_t i = 0; i < count; i++) {
            uint32_t index = i / strides.width * strides.outer_step + i % strides.width * strides.inner_step;
            registers[i] = convert_for_register(constant, D3DXPT_BOOL, numbers, index);
        }
        return;
    }

    /* An int register holds a loop's count, start and step. The step is 1 unless the constant gives it. */
    D3DXPARAMETER_TYPE type = constant->RegisterSet == D3DXRS_INT4 ? D3DXPT_INT : D3DXPT_FLOAT;
    for (uint32_t r = 0; r < count; r++) {
        memcpy(registers + 4 * r, (uint32_t[]){0, 0, type == D3DXPT_INT, 0}, 16);
        for (uint32_t c = 0; c < strides.width; c++)
            registers[4 * r + c] =
                convert_for_register(constant, type, numbers, r * strides.outer_step + c * strides.inner_step);
    }
}
