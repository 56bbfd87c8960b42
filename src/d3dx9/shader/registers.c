#include "d3dx9/shader/registers.h"

typedef struct {
    Arena *arena;
    const Constant *constant;
    uint32_t next_register, parts;
    size_t next_word; /* Of the initial value. */
    const char *problem;
} Placer;

static uint32_t registers_for(const D3DXCONSTANT_DESC *desc) {
    if (desc->Class == D3DXPC_OBJECT) return 1;
    if (desc->RegisterSet == D3DXRS_BOOL) return desc->Rows * desc->Columns;
    return desc->Class == D3DXPC_MATRIX_COLUMNS ? desc->Columns : desc->Rows;
}

static void place(Placer *placer, ConstantPart *part, const char *name, const ShaderType *type, uint32_t elements) {
    const Constant *constant = placer->constant;
    uint32_t first = placer->next_register, end = constant->first + constant->count;
    uint32_t children = elements ? elements : type->type_class == D3D_SVC_STRUCT ? type->member_count : 0;
    bool has_initial = constant->initial && placer->next_word * 4 < constant->initial_size;
    part->named = (Named){.kind = KIND_CONSTANT, .is_array = elements, .name = name};
    part->desc = (D3DXCONSTANT_DESC){name,
                                     constant->set,
                                     MIN(first, end),
                                     0,
                                     (D3DXPARAMETER_CLASS)type->type_class,
                                     (D3DXPARAMETER_TYPE)type->base,
                                     type->rows,
                                     type->columns,
                                     MAX(elements, 1),
                                     type->member_count,
                                     4 * MAX(elements, 1) * type->rows * type->columns,
                                     has_initial ? (const char *)constant->initial + placer->next_word * 4 : NULL};
    placer->parts += children + 1;
    if (placer->parts > 2 * MAX_CONSTANT_PARTS) placer->problem = "the constant table has too many parts";
    if (!children && (type->type_class > D3D_SVC_OBJECT || type->rows - 1 > 3 || type->columns - 1 > 3))
        placer->problem = "a constant has an unknown type";
    if (placer->problem) return;

    part->named.children = NAMED_LIST(placer->arena, ConstantPart, children);
    for (uint32_t i = 0; i < children; i++)
        place(placer, named_at(part->named.children, i), elements ? name : type->members[i].name,
              elements ? type : type->members[i].type, elements ? 0 : type->members[i].type->elements);
    if (!children) {
        placer->next_register += registers_for(&part->desc);
        placer->next_word += registers_for(&part->desc) * register_words(constant->set);
    }
    part->desc.RegisterCount = first < end ? MIN(placer->next_register, end) - first : 0;
}

const char *constant_parts_read(const void *bytes, size_t size, Arena *arena, ConstantTable *table, NamedList *parts) {
    Placer placer = {.arena = arena, .problem = constant_table_read(bytes, size, arena, table).message};
    *parts = NAMED_LIST(arena, ConstantPart, table->count);
    for (uint32_t i = 0; !placer.problem && i < table->count; i++) {
        const Constant *constant = placer.constant = &table->constants[i];
        if (constant->first + constant->count > MAX_REGISTERS) return "a constant's registers are out of range";
        ConstantPart *part = named_at(*parts, i);
        placer.next_register = constant->first, placer.next_word = 0;
        place(&placer, part, constant->name, constant->type, constant->type->elements);
        part->stated_count = constant->count;
        if (i && !strcmp(part[-1].named.name, constant->name)) part[-1].namesake = part;
    }
    return placer.problem;
}

ALWAYS_INLINE uint32_t number_at(const Numbers *numbers, uint32_t index) {
    uint32_t word;
    memcpy(&word, (const char *)numbers->words + 4 * (size_t)index, sizeof word);
    return word;
}

/* Floats to float registers, four to each, is nearly all that programs ask for. */
static bool fill_with_floats(const D3DXCONSTANT_DESC *constant, uint32_t *registers, const Numbers *numbers,
                             uint32_t width, uint32_t major, uint32_t minor) {
    if (width != 4 || constant->RegisterSet != D3DXRS_FLOAT4 || constant->Type != D3DXPT_FLOAT ||
        numbers->type != D3DXPT_FLOAT)
        return false;
    for (uint32_t r = 0, count = constant->RegisterCount, at = 0; r < count; r++, at += major)
        memcpy(registers + 4 * r,
               (uint32_t[]){number_at(numbers, at), number_at(numbers, at + minor), number_at(numbers, at + 2 * minor),
                            number_at(numbers, at + 3 * minor)},
               16);
    return true;
}

void registers_fill(const D3DXCONSTANT_DESC *constant, uint32_t *registers, const Numbers *numbers) {
    bool by_columns = constant->Class == D3DXPC_MATRIX_COLUMNS, bools = constant->RegisterSet == D3DXRS_BOOL;
    uint32_t width = by_columns ? constant->Rows : constant->Columns, count = constant->RegisterCount;
    uint32_t major = by_columns ? numbers->column_step : numbers->row_step,
             minor = by_columns ? numbers->row_step : numbers->column_step;
    if (fill_with_floats(constant, registers, numbers, width, major, minor)) return;
    D3DXPARAMETER_TYPE held = bools ? D3DXPT_BOOL : constant->RegisterSet == D3DXRS_INT4 ? D3DXPT_INT : D3DXPT_FLOAT;
    /* A loop's step is 1 unless it is given. */
    for (uint32_t r = 0; !bools && r < count; r++)
        memcpy(registers + 4 * r, (uint32_t[]){0, 0, held == D3DXPT_INT, 0}, 16);
    for (uint32_t r = 0, done = 0; bools ? done < count : r < count; r++)
        for (uint32_t c = 0; c < width && (!bools || done < count); c++, done++) {
            uint32_t word = convert_number(constant->Type, numbers->type, number_at(numbers, r * major + c * minor));
            registers[bools ? done : 4 * r + c] = convert_number(held, constant->Type, word);
        }
}
