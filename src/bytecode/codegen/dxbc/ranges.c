/* Registers in shader model 5.1, where each resource or array of resources is a range of registers in a space. A space
 * has 2^32 registers, and an array without a length takes all from its first on. */
#include "bytecode/codegen/dxbc/target.h"
#include <stdlib.h>

typedef struct {
    const ShaderResource *resource;
    uint32_t space, first, last;
} RegisterRange;

static int by_register(const void *left, const void *right) {
    const RegisterRange *a = left, *b = right;
    if (a->space != b->space) return a->space < b->space ? -1 : 1;
    return a->first != b->first ? (a->first < b->first ? -1 : 1)
                                : (a->resource > b->resource) - (a->resource < b->resource);
}

static RegisterRange range_from(const ShaderResource *resource, uint32_t first) {
    return (RegisterRange){resource, resource->slot.space, first,
                           resource->is_unbounded ? UINT32_MAX : first + resource->count - 1};
}

/* Puts a resource in the lowest gap of space 0 that holds it, and keeps the ranges sorted. */
static void insert_in_gap(Codegen *codegen, RegisterRange *ranges, size_t count, const ShaderResource *resource,
                          uint32_t first, char letter) {
    size_t at = 0;
    for (; at < count && !ranges[at].space && range_from(resource, first).last >= ranges[at].first; at++) {
        if (ranges[at].last == UINT32_MAX)
            codegen_fail(codegen, 0, ERROR_TOO_MANY_RESOURCES,
                         "no %c register is left for '%s', since '%s' is unbounded", letter, resource->name,
                         ranges[at].resource->name);
        first = MAX(first, ranges[at].last + 1);
    }
    memmove(&ranges[at + 1], &ranges[at], (count - at) * sizeof *ranges);
    ranges[at] = range_from(resource, first);
}

void dxbc_assign_ranges(DxbcTarget *target, DxbcRegisterType type, char letter, uint32_t first_free) {
    Codegen *codegen = target->codegen;
    const ShaderResource *resources = codegen->shader->resources, *end = resources + codegen->shader->resource_count;
    RegisterRange *ranges = CODEGEN_NEW(codegen, RegisterRange, codegen->shader->resource_count);
    size_t count = 0;
    for (const ShaderResource *resource = resources; resource < end; resource++)
        if (dxbc_resource_type(resource) == type && resource->slot.given)
            ranges[count++] = range_from(resource, resource->slot.index);
    qsort(ranges, count, sizeof *ranges, by_register);

    /* An unbounded array leaves no room after it, so those come in a second round. */
    for (int round = 0; round < 2; round++) {
        for (const ShaderResource *resource = resources; resource < end; resource++) {
            if (dxbc_resource_type(resource) != type || resource->slot.given || resource->is_unbounded != round ||
                !dxbc_binding_of(target, resource)->used_count)
                continue;
            if (count >= DXBC_MAX_RANGES)
                codegen_fail(codegen, 0, ERROR_TOO_MANY_RESOURCES, "there are over %d ranges of %c registers",
                             DXBC_MAX_RANGES, letter);
            insert_in_gap(codegen, ranges, count++, resource, first_free, letter);
        }
    }

    const RegisterRange *previous = NULL;
    for (uint32_t i = 0, number = 0; i < count; i++) {
        DxbcResourceUse *binding = dxbc_binding_of(target, ranges[i].resource);
        if (!binding->used_count) continue;
        if (previous && previous->space == ranges[i].space && previous->last >= ranges[i].first)
            codegen_fail(codegen, 0, ERROR_REGISTER_TAKEN,
                         "overlapping register semantics: '%s' and '%s' are both in %c%u", previous->resource->name,
                         ranges[i].resource->name, letter, ranges[i].first);
        binding->slot = ranges[i].first;
        binding->range = number++;
        previous = &ranges[i];
    }
}

void dxbc_widen_declaration(DxbcTarget *target, const ShaderResource *resource) {
    DxbcInstruction declaration = target->code.instructions.items[--target->code.instructions.count];
    const DxbcResourceUse *binding = dxbc_binding_of(target, resource);
    RegisterRange range = range_from(resource, binding->slot);
    DxbcOperand operand = {.type = declaration.operands->type,
                           .components = 4,
                           .selection = DXBC_BY_SWIZZLE,
                           .swizzle = DXBC_NO_SWIZZLE,
                           .index_count = DXBC_RANGE_INDICES,
                           .index = {binding->range, range.first, range.last}};

    uint32_t words[2], count = 0;
    if (operand.type == DXBC_CBUFFER)
        words[count++] = DIVIDE_UP(resource->size, 16);
    else if (declaration.word_count)
        words[count++] = dxbc_declared_value(&declaration);
    words[count++] = range.space;

    declaration.operands = &operand;
    declaration.words = words;
    declaration.word_count = count;
    dxbc_emit(target, &declaration);
}
