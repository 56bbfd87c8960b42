/* Values as the program's source spells them, for messages: D3DFMT_A8R8G8B8 rather than 21. */
#pragma once
#include "base/macros.h"

/* The name of a Direct3D constant. It is returned by value, so that `api_name_of_d3d9_pool(pool).text` can be an
 * argument of a message. A value that has no name is given in hexadecimal, and flags are joined by " | ". */
typedef struct {
    char text[256];
} ApiName;

ApiName api_name_of_d3d9_format(uint32_t value);
ApiName api_name_of_d3d9_pool(uint32_t value);
ApiName api_name_of_d3d9_resource_type(uint32_t value);
ApiName api_name_of_d3d9_usage(uint32_t value);
ApiName api_name_of_d3d9_multisample_type(uint32_t value);
ApiName api_name_of_d3d9_swap_effect(uint32_t value);
ApiName api_name_of_d3d9_comparison(uint32_t value);
ApiName api_name_of_d3d9_texture_op(uint32_t value);
ApiName api_name_of_d3d9_texture_argument(uint32_t value);
ApiName api_name_of_d3d9_declaration_type(uint32_t value);

ApiName api_name_of_dxgi_format(uint32_t value);
ApiName api_name_of_d3d11_bind_flags(uint32_t value);
ApiName api_name_of_d3d11_usage(uint32_t value);
ApiName api_name_of_d3d11_cpu_access(uint32_t value);
ApiName api_name_of_d3d11_map_type(uint32_t value);
ApiName api_name_of_d3d11_query(uint32_t value);
