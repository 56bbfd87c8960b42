/* The encoding of an effect, all in 32-bit words.
 *
 *   file       version, size of the heap, heap, counts of parameters, techniques, blocks of states and objects,
 *              parameter..., technique..., counts of blobs and resources, blob..., resource...
 *   parameter  value, flags, count, value... (the annotations)
 *   technique  name, counts of annotations and passes, value..., pass...
 *   pass       name, counts of annotations and states, value..., state...
 *   state      operation, index, value
 *   value      the offsets in the heap of a type and of its data
 *   blob       an object's number, block
 *   resource   technique and pass, or FX_NO_INDEX and parameter; element, state, FxUsage, block
 *   block      size in bytes, padded bytes
 *
 * A name is the offset of a block. A type is D3DXPT_*, D3DXPC_*, name, semantic, elements, and then either two sizes or
 * a count and the members' types. Data is numbers as they are, a number for each object, and for each sampler a count
 * and its states. */
#pragma once

#define FX_NO_INDEX 0xffffffffu

typedef enum {
    FX_USAGE_CODE,    /* A shader, or an expression. */
    FX_USAGE_NAME,    /* A parameter's name. */
    FX_USAGE_ELEMENT, /* A block with the array's name, then an expression. */
} FxUsage;
