/* The Win32 events that a program asks to have set. Natively there are none, and event_retain always fails. */
#pragma once
#include "dxgi/object.h"

#ifdef _WIN32
/* Replaces `*event` with a handle of rhw's own, since the program may close its handle before the event is set. */
static inline HRESULT event_retain(HANDLE *event) {
    HANDLE process = GetCurrentProcess();
    return *event && DuplicateHandle(process, *event, process, event, 0, FALSE, DUPLICATE_SAME_ACCESS)
               ? S_OK
               : INVALID_ARGUMENT("hEvent is no handle");
}
static inline bool event_set(HANDLE event) { return SetEvent(event); }
static inline void event_release(HANDLE event) { CloseHandle(event); }
#else
static inline HRESULT event_retain(HANDLE *event) {
    return *event ? UNSUPPORTED("an event outside Windows") : INVALID_ARGUMENT("hEvent is null");
}
static inline bool event_set(IGNORED HANDLE event) { return false; }
static inline void event_release(IGNORED HANDLE event) {}
#endif
