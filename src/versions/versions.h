/* D3DX and the compiler have a DLL for each release of the SDK, and a program imports the one that it was built with.
 * The older ones are a few kilobytes each here: they forward their exports to the newest, except for the calls in this
 * folder, which differ between versions. cmake/versions.cmake says which version exports what. */
#pragma once
#define CONST_VTABLE
#include <windows.h>

/* The number in this DLL's name. The build defines it for each. */
extern const UINT dll_version;
