/* The functions that fill the Direct3D 8 device's vtable, and the helpers that their files share. */
#pragma once
#include "d3d8/object.h"

typedef struct IDirect3DDevice8Vtbl D3d8DeviceMethods;

void d3d8_add_creation_methods(D3d8DeviceMethods *methods);
void d3d8_add_display_methods(D3d8DeviceMethods *methods);
void d3d8_add_shader_methods(D3d8DeviceMethods *methods);
void d3d8_add_state_methods(D3d8DeviceMethods *methods);

void d3d8_get_caps(D3DDEVTYPE type, bool in_software, D3DCAPS8 *caps);

/* Whether Direct3D 8 has a name for the format. FOURCC codes belong to the driver, so it has all of those. */
bool d3d8_has_format(D3DFORMAT format);

/* Validates presentation parameters by the rules that only Direct3D 8 has, and converts them. A BackBufferCount of 0
 * becomes 1 in the program's own copy too. */
HRESULT d3d8_convert_parameters(D3DPRESENT_PARAMETERS8 *given, D3DPRESENT_PARAMETERS *result);
