/* The IFCE chunk, by which a device links classes to a shader's interfaces: the classes, their instances in constant
 * buffers, and for each interface slot the function table that each class has there. */
#pragma once
#include "base/arena.h"
#include "base/status.h"
#include "bytecode/dxbc/container.h"

#define DXBC_CLASSES_TAG DXBC_TAG('I', 'F', 'C', 'E')

/* The buffer, offset, texture or sampler of an instance that has none. */
enum { DXBC_NO_SLOT = 0xffff };

typedef struct {
    const char *name;
    uint16_t id;
    uint16_t registers, textures, samplers; /* What one instance takes of each. */
} DxbcClassType;

typedef struct {
    const char *name;
    uint16_t type;  /* The id of its class. */
    uint16_t count; /* The length of an array of instances, or 1. */
    uint16_t buffer, offset, texture, sampler;
} DxbcClassInstance;

/* The slots of one interface variable, which follow those of the variable before it. */
typedef struct {
    uint32_t slot_count, class_count;
    uint16_t *types;  /* The id of each class that can be bound. */
    uint32_t *tables; /* The function table of each of those. */
} DxbcSlotRange;

typedef struct {
    DxbcClassType *types;
    DxbcClassInstance *instances;
    DxbcSlotRange *ranges;
    uint32_t type_count, instance_count, range_count, slot_count;
} DxbcClasses;

/* Reads a container's IFCE chunk. If there is none, the classes are empty. Names point into the container's bytes. */
Status dxbc_read_classes(const DxbcContainer *container, Arena *arena, DxbcClasses *classes);
void dxbc_write_classes(const DxbcClasses *classes, Text *chunk);
