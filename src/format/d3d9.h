/* Translates D3DFORMAT and D3DDECLTYPE to Format. */
#pragma once
#include "format/format.h"
#include <d3d9.h>

/* Formats that drivers added, and the headers leave out. */
#define D3DFMT_ATI1 ((D3DFORMAT)MAKEFOURCC('A', 'T', 'I', '1'))
#define D3DFMT_ATI2 ((D3DFORMAT)MAKEFOURCC('A', 'T', 'I', '2'))
#define D3DFMT_INTZ ((D3DFORMAT)MAKEFOURCC('I', 'N', 'T', 'Z'))
#define D3DFMT_DF16 ((D3DFORMAT)MAKEFOURCC('D', 'F', '1', '6'))
#define D3DFMT_DF24 ((D3DFORMAT)MAKEFOURCC('D', 'F', '2', '4'))

/* These two return the Format for a Direct3D 9 format or vertex element type, or FORMAT_NONE if there is none. A depth
 * format that cannot be locked may get a Format with more bits. */
Format format_from_d3d9(D3DFORMAT format);
Format format_from_declaration_type(D3DDECLTYPE type);
