/* Direct3D 8 names shaders and state blocks by numbers, which are called handles here. Each device has a table of
 * handles for each kind of object. The table holds the objects, so they die with the device at the latest. */
#pragma once
#include "d3d8/object.h"

typedef enum { HANDLE_VERTEX_SHADER, HANDLE_PIXEL_SHADER, HANDLE_STATE_BLOCK, HANDLE_KINDS } HandleKind;

/* Gives a new device its tables. Returns false when memory runs out. */
bool d3d8_create_handles(D3d9Device *device);

/* Exchanges a new object's one reference for a handle. A failure releases the object. Handles are odd and above 1,
 * since SetVertexShader takes every even number for an FVF code. */
HRESULT d3d8_add_handle(D3d9Device *device, HandleKind kind, void *object, DWORD *handle);

/* Returns the handle's object, or null if there is none. */
void *d3d8_find_handle(const D3d9Device *device, HandleKind kind, DWORD handle);

/* Lets go of the handle's object, and frees the number for another. Returns whether there was such a handle. */
bool d3d8_remove_handle(D3d9Device *device, HandleKind kind, DWORD handle);
