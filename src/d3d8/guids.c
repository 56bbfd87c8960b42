/* Defines the IIDs of Direct3D 8. Its headers clash with those of Direct3D 9, which base/guids.c includes. */
#include "base/com.h"
#include <initguid.h>

#include <d3d8.h>
