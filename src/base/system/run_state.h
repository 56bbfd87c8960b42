/* What `rhw run` and all of a program's processes share while it runs.
 *
 * It is one small file, named by RHW_RUN_STATE, which each of them maps into memory. `rhw run` writes its requests
 * there before the start, and the library, the DLLs and the preloaded code write what happens. So frames have one
 * count, and `rhw run` knows how things went however the program ends. The layout is the same for Linux and for both
 * word sizes of Windows, which meet under Wine. Outside `rhw run`, a process has a state of its own. */
#pragma once
#include "base/macros.h"

#define RUN_STATE_VARIABLE "RHW_RUN_STATE"

/* The reason why `rhw run` is to end all of the program's processes. */
typedef enum { ENDING_NONE, ENDING_LAST_FRAME, ENDING_TIMEOUT, ENDING_SIGNAL, ENDING_MESSAGE_BOXES } RunEnding;

/* Clues to why a program presented nothing. The latest of each kind is kept. */
typedef enum {
    NOTE_MISSING_IMPORT, /* The name of a DLL without which a process could not start. */
    NOTE_MESSAGE_BOX,    /* The message box's text. */
    NOTE_CRASH,          /* What happened, and to which program. */
    NOTE_ERROR,          /* The log's message. */
    NOTE_REFUSED_CALL,   /* The log's message. */
    NOTE_OTHER_API,      /* The name of a graphics API whose DLL was loaded. */
    NOTE_FAILED_LOAD,    /* The name of a DLL that LoadLibrary did not find. */
    NOTE_COUNT
} RunNote;

enum { RUN_NOTE_SIZE = 400, RUN_NEW_PROCESSES = 64 };

typedef struct {
    uint32_t process, first_child; /* Process IDs: the waiting rhw.exe's, and the program's. */
    uint32_t message_pipe;         /* That rhw.exe's handle of a pipe, which it copies to its standard error. */
} RunWaiter;

typedef struct {
    /* What `rhw run` asks for. The next four members are set before the program starts. */
    uint32_t clock_rate;           /* The fixed clock's steps in a second, or 0 for real clocks. */
    uint32_t timeout_milliseconds; /* 0 for none. */
    bool keeps_last_frame;         /* The latest frame follows this struct in the file, for a timeout's screenshot. */
    bool is_unattended;            /* Nobody sees the display. */

    /* What has happened. */
    _Atomic bool has_started, has_device;
    _Atomic bool has_inspected, has_chosen_frame; /* The debugger has seen some drawing, and the end of its frame. */
    _Atomic bool has_capture;                     /* A capture has been saved, or has failed to be. */
    _Atomic uint32_t ending;                      /* A RunEnding. */
    _Atomic uint32_t frames, finished_frames;     /* A frame is finished once it is saved and compared. */
    _Atomic uint32_t presenting_thread;           /* The run_state_thread of the latest Present. */
    _Atomic uint32_t failures;                    /* Files that differed, or could not be read or written. */
    uint32_t last_frame_width, last_frame_height;
    char notes[NOTE_COUNT][RUN_NOTE_SIZE];

    /* On Windows: the rhw.exe that waits for the program, and handles of new child processes that it has not collected
     * yet. */
    RunWaiter waiter;
    _Atomic uint32_t new_processes[RUN_NEW_PROCESSES];
} RunState;

/* Returns the shared state, never null. Natively this allocates nothing, so the preloaded clock_gettime may call it. */
RunState *run_state(void);
/* Whether this process shares its RunState with an `rhw run`. */
bool run_state_is_shared(void);
/* Returns an ID of the calling thread that is unique across processes. */
uint32_t run_state_thread(void);

/* Keeps a clue for the final message of `rhw run`. Long text is cut short. */
void run_state_note(RunNote kind, const char *text);
/* Asks `rhw run` to end all of the program's processes. If several reasons are given, the first counts. */
void run_state_end(RunEnding reason);
/* Writes BGRA8 pixels after the state in its file, with their rows packed. */
void run_state_keep_frame(const void *pixels, uint32_t width, uint32_t height, size_t pitch);
