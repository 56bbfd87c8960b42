// The part of Win32 that Direct3D's headers and programs lean on, for native builds: types with their Windows sizes,
// macros and error codes. It declares no Win32 function.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>

#define WINAPI
#define APIENTRY
#define CALLBACK
#define WINAPIV
#ifndef __stdcall
#define __stdcall
#endif
#ifndef __cdecl
#define __cdecl
#endif
#define CONST const
#define VOID void
#define FORCEINLINE inline __attribute__((always_inline))
#define DECLSPEC_SELECTANY __attribute__((weak))
#define DECLSPEC_ALIGN(bytes) __attribute__((aligned(bytes)))
#define DUMMYSTRUCTNAME
#define DUMMYUNIONNAME
#define __C89_NAMELESS __extension__
#define __C89_NAMELESSSTRUCTNAME
#define __C89_NAMELESSUNIONNAME
#define __C89_NAMELESSUNIONNAME1
#define __C89_NAMELESSUNIONNAME2
#define __MSABI_LONG(number) number
#ifdef __cplusplus
#define EXTERN_C extern "C"
#else
#define EXTERN_C extern
#endif

typedef char CHAR, *PCHAR, *LPSTR, *PSTR;
typedef const char *LPCSTR, *PCSTR;
typedef wchar_t WCHAR, *PWCHAR, *LPWSTR, *PWSTR; // 32 bits here, so that L"text" fits it.
typedef const wchar_t *LPCWSTR, *PCWSTR;
typedef int8_t INT8;
typedef uint8_t BYTE, UCHAR, UINT8, BOOLEAN, *PBYTE, *PUCHAR, *LPBYTE;
typedef int16_t SHORT, INT16;
typedef uint16_t WORD, USHORT, UINT16, *PWORD, *LPWORD;
typedef int32_t INT, INT32, LONG, BOOL, WINBOOL, HRESULT, *PINT, *LPINT, *PLONG, *LPLONG, *PBOOL, *LPBOOL;
typedef uint32_t UINT, UINT32, ULONG, DWORD, DWORD32, COLORREF, *PUINT, *PULONG, *PDWORD, *LPDWORD;
typedef int64_t INT64, LONG64, LONGLONG;
typedef uint64_t UINT64, ULONG64, DWORD64, DWORDLONG, ULONGLONG;
typedef intptr_t INT_PTR, LONG_PTR, SSIZE_T, LPARAM, LRESULT;
typedef uintptr_t UINT_PTR, ULONG_PTR, DWORD_PTR, WPARAM;
typedef size_t SIZE_T;
typedef float FLOAT, *PFLOAT;
typedef double DOUBLE;
typedef void *PVOID, *LPVOID;
typedef const void *LPCVOID;

// An HWND is an SDL_Window *, or null for no window.
typedef void *HANDLE, *HWND, *HDC, *HMONITOR, *HINSTANCE, *HMODULE, *HFONT;
#define INFINITE 0xffffffff
#define WAIT_OBJECT_0 0
#define WAIT_ABANDONED 0x80
#define DECLARE_HANDLE(name) typedef struct name##__ *name

#ifdef UNICODE
typedef WCHAR TCHAR;
#define TEXT(text) L##text
#else
typedef CHAR TCHAR;
#define TEXT(text) text
#endif
#define __TEXT TEXT
typedef TCHAR *LPTSTR, *PTSTR;
typedef const TCHAR *LPCTSTR, *PCTSTR;

#ifndef TRUE
#define TRUE 1
#define FALSE 0
#endif
#define MAX_PATH 260
#define LF_FACESIZE 32
#define LOWORD(value) ((WORD)((DWORD_PTR)(value) & 0xffff))
#define HIWORD(value) LOWORD((DWORD_PTR)(value) >> 16)
#define LOBYTE(value) ((BYTE)((DWORD_PTR)(value) & 0xff))
#define HIBYTE(value) LOBYTE((DWORD_PTR)(value) >> 8)
#define MAKEWORD(low, high) ((WORD)(LOBYTE(low) | LOBYTE(high) << 8))
#define MAKELONG(low, high) ((LONG)(LOWORD(low) | (DWORD)LOWORD(high) << 16))
#define RGB(red, green, blue) ((COLORREF)(LOBYTE(red) | LOBYTE(green) << 8 | LOBYTE(blue) << 16))
#define GetRValue(colour) LOBYTE(colour)
#define GetGValue(colour) HIBYTE(colour)
#define GetBValue(colour) LOBYTE((colour) >> 16)
#define UNREFERENCED_PARAMETER(parameter) ((void)(parameter))
#define ARRAYSIZE(array) (sizeof(array) / sizeof((array)[0]))
#define ZeroMemory(memory, size) memset(memory, 0, size)
#define FillMemory(memory, size, value) memset(memory, value, size)
#define CopyMemory memcpy
#define MoveMemory memmove

typedef union _LARGE_INTEGER {
    __extension__ struct {
        DWORD LowPart;
        LONG HighPart;
    };
    struct {
        DWORD LowPart;
        LONG HighPart;
    } u;
    LONGLONG QuadPart;
} LARGE_INTEGER;

typedef struct _LUID {
    DWORD LowPart;
    LONG HighPart;
} LUID;

typedef struct _SECURITY_ATTRIBUTES {
    DWORD nLength;
    void *lpSecurityDescriptor;
    BOOL bInheritHandle;
} SECURITY_ATTRIBUTES;

typedef struct tagPOINT {
    LONG x, y;
} POINT, *LPPOINT;

typedef struct tagSIZE {
    LONG cx, cy;
} SIZE, *LPSIZE;

typedef struct tagRECT {
    LONG left, top, right, bottom;
} RECT, *PRECT, *LPRECT;
typedef const RECT *LPCRECT;

#define RDH_RECTANGLES 1
typedef struct _RGNDATAHEADER {
    DWORD dwSize, iType, nCount, nRgnSize;
    RECT rcBound;
} RGNDATAHEADER;

typedef struct _RGNDATA {
    RGNDATAHEADER rdh;
    char Buffer[1];
} RGNDATA, *LPRGNDATA;

typedef struct tagPALETTEENTRY {
    BYTE peRed, peGreen, peBlue, peFlags;
} PALETTEENTRY, *LPPALETTEENTRY;

#include "wingdi.h"
#include "winerror.h"
#include "unknwn.h"
