/* When nobody is watching the display, prints a program's message boxes and task dialogs instead of showing them. Each
 * gets the answer that lets the program go on or, failing that, end. */
#include "preload/hooks.h"
#ifdef _WIN32
#include "base/memory.h"
#include "base/system/run_state.h"
#include "base/text.h"
#include <commctrl.h>
#include <stdatomic.h>
#include <stdio.h>

enum { MOST_BOXES_IN_A_FRAME = 50, LONGEST_RESOURCE = 1024 };

/* Appends `part` to `line` as UTF-8, with spaces for line breaks. `separator` goes first, unless `line` is empty. */
static void add_part(Text *line, const char *separator, const WCHAR *part) {
    int size = part && *part ? WideCharToMultiByte(CP_UTF8, 0, part, -1, NULL, 0, NULL, NULL) : 0;
    char *narrow = size ? memory_zeroed((size_t)size, 1) : NULL;
    if (!narrow) return;
    WideCharToMultiByte(CP_UTF8, 0, part, -1, narrow, size, NULL, NULL);

    for (const char *next = narrow + strspn(narrow, "\r\n"); *next; next += strspn(next, "\r\n")) {
        size_t length = strcspn(next, "\r\n");
        if (line->length) text_add(line, separator);
        text_add_bytes(line, next, length);
        next += length;
        separator = " ";
    }
    memory_free(narrow);
}

/* Appends a message box's text or caption to `line`. `part` is either a string or the ID of one of the module's string
 * resources. */
static void add_part_or_resource(Text *line, const char *separator, HINSTANCE module, const WCHAR *part) {
    WCHAR loaded[LONGEST_RESOURCE] = L"";
    if (part && IS_INTRESOURCE(part)) LoadStringW(module, LOWORD(part), loaded, LONGEST_RESOURCE);
    add_part(line, separator, IS_INTRESOURCE(part) ? loaded : part);
}

static void add_narrow_part(Text *line, HINSTANCE module, const char *part) {
    int length = IS_INTRESOURCE(part) ? 0 : MultiByteToWideChar(CP_ACP, 0, part, -1, NULL, 0);
    WCHAR *wide = length ? memory_zeroed((size_t)length, sizeof *wide) : NULL;
    if (wide) MultiByteToWideChar(CP_ACP, 0, part, -1, wide, length);
    add_part_or_resource(line, ": ", module, length ? wide : (const WCHAR *)part);
    memory_free(wide);
}

/* Ends the process once it has shown MOST_BOXES_IN_A_FRAME message boxes in one frame. A program that asks until it
 * gets another answer would never end. */
static void end_if_repeating(void) {
    static _Atomic uint32_t last_frame, boxes;
    uint32_t frame = run_state()->frames;
    if (atomic_exchange(&last_frame, frame) != frame) boxes = 0;
    if (++boxes < MOST_BOXES_IN_A_FRAME) return;
    run_state_end(ENDING_MESSAGE_BOXES);
    TerminateProcess(GetCurrentProcess(), EXIT_FAILURE);
}

/* Prints a message box's text and its answer, frees the text, and returns the answer. */
static int answer_with(Text *line, int answer) {
    static const char *const names[] = {
        [IDOK] = "OK",   [IDCANCEL] = "Cancel", [IDABORT] = "Abort", [IDRETRY] = "Retry",
        [IDYES] = "Yes", [IDNO] = "No",         [IDCLOSE] = "Close"};
    const char *name = answer > 0 && answer < (int)COUNT_OF(names) ? names[answer] : NULL;
    fprintf(stderr, "rhw: a message box says \"%s\"; answered %s\n", text_string(line),
            name ? name : "with its default button");
    fflush(stderr);
    run_state_note(NOTE_MESSAGE_BOX, text_string(line));
    text_free(line);
    end_if_repeating();
    return answer;
}

/* Returns the button with which to answer a message box of this style. A yes-or-no question gets its default answer.
 * Retry is never chosen, as nothing would have changed. */
static int choose_button(UINT style) {
    bool prefers_first = (style & MB_DEFMASK) == MB_DEFBUTTON1;
    switch (style & MB_TYPEMASK) {
    case MB_YESNO:
    case MB_YESNOCANCEL: return prefers_first ? IDYES : IDNO;
    case MB_ABORTRETRYIGNORE: return IDABORT;
    case MB_RETRYCANCEL:
    case MB_CANCELTRYCONTINUE: return IDCANCEL;
    default: return IDOK;
    }
}

static int WINAPI box_indirect_w(const MSGBOXPARAMSW *box) {
    Text line = {0};
    add_part_or_resource(&line, "", box->hInstance, box->lpszCaption);
    add_part_or_resource(&line, ": ", box->hInstance, box->lpszText);
    return answer_with(&line, choose_button(box->dwStyle));
}

static int WINAPI box_indirect_a(const MSGBOXPARAMSA *box) {
    Text line = {0};
    add_narrow_part(&line, box->hInstance, box->lpszCaption);
    add_narrow_part(&line, box->hInstance, box->lpszText);
    return answer_with(&line, choose_button(box->dwStyle));
}

/* Defines the replacements for MessageBox, MessageBoxEx, MessageBoxTimeout and FatalAppExit, in their A or their W
 * form. The owner, language and timeout make no difference. */
#define MESSAGE_BOX_HOOKS(suffix, Character, Parameters) \
    static int WINAPI box_##suffix(HWND owner, const Character *text, const Character *caption, UINT style) { \
        return box_indirect_##suffix( \
            &(Parameters){.hwndOwner = owner, .lpszText = text, .lpszCaption = caption, .dwStyle = style}); \
    } \
    static int WINAPI box_ex_##suffix(HWND owner, const Character *text, const Character *caption, UINT style, \
                                      WORD language) { \
        (void)language; \
        return box_##suffix(owner, text, caption, style); \
    } \
    static int WINAPI box_timeout_##suffix(HWND owner, const Character *text, const Character *caption, UINT style, \
                                           WORD language, DWORD milliseconds) { \
        (void)milliseconds; \
        return box_ex_##suffix(owner, text, caption, style, language); \
    } \
    static void WINAPI fatal_app_exit_##suffix(UINT action, const Character *text) { \
        (void)action; \
        box_##suffix(NULL, text, NULL, MB_OK); \
        ExitProcess(EXIT_FAILURE); \
    }

MESSAGE_BOX_HOOKS(a, char, MSGBOXPARAMSA)
MESSAGE_BOX_HOOKS(w, WCHAR, MSGBOXPARAMSW)

static int choose_task_button(const TASKDIALOGCONFIG *dialog) {
    static const struct {
        int flag, answer;
    } common[] = {{TDCBF_OK_BUTTON, IDOK},
                  {TDCBF_YES_BUTTON, IDYES},
                  {TDCBF_NO_BUTTON, IDNO},
                  {TDCBF_CANCEL_BUTTON, IDCANCEL},
                  {TDCBF_CLOSE_BUTTON, IDCLOSE}};
    if (dialog->nDefaultButton && dialog->nDefaultButton != IDRETRY) return dialog->nDefaultButton;
    if (dialog->cButtons && dialog->pButtons) return dialog->pButtons[0].nButtonID;
    for (size_t i = 0; i < COUNT_OF(common); i++)
        if (dialog->dwCommonButtons & common[i].flag) return common[i].answer;
    return dialog->dwCommonButtons ? IDCANCEL : IDOK;
}

static HRESULT WINAPI task_dialog_indirect(const TASKDIALOGCONFIG *dialog, int *button, int *radio_button,
                                           BOOL *is_checked) {
    if (!dialog) return E_INVALIDARG;
    Text line = {0};
    add_part_or_resource(&line, "", dialog->hInstance, dialog->pszWindowTitle);
    add_part_or_resource(&line, ": ", dialog->hInstance, dialog->pszMainInstruction);
    add_part_or_resource(&line, ": ", dialog->hInstance, dialog->pszContent);
    int answer = answer_with(&line, choose_task_button(dialog));

    bool has_radio = dialog->cRadioButtons && dialog->pRadioButtons && !(dialog->dwFlags & TDF_NO_DEFAULT_RADIO_BUTTON);
    int radio = has_radio ? dialog->pRadioButtons[0].nButtonID : 0;
    if (button) *button = answer;
    if (radio_button) *radio_button = has_radio && dialog->nDefaultRadioButton ? dialog->nDefaultRadioButton : radio;
    if (is_checked) *is_checked = (dialog->dwFlags & TDF_VERIFICATION_FLAG_CHECKED) != 0;
    return S_OK;
}

static HRESULT WINAPI task_dialog(HWND owner, HINSTANCE module, const WCHAR *title, const WCHAR *instruction,
                                  const WCHAR *content, TASKDIALOG_COMMON_BUTTON_FLAGS buttons, const WCHAR *icon,
                                  int *button) {
    TASKDIALOGCONFIG dialog = {.hwndParent = owner,
                               .hInstance = module,
                               .dwCommonButtons = buttons,
                               .pszWindowTitle = title,
                               .pszMainIcon = icon,
                               .pszMainInstruction = instruction,
                               .pszContent = content};
    return task_dialog_indirect(&dialog, button, NULL, NULL);
}

void message_boxes_add_hooks(void) {
    static const Hook hooks[] = {
        {"MessageBoxA", (void *)box_a},
        {"MessageBoxW", (void *)box_w},
        {"MessageBoxExA", (void *)box_ex_a},
        {"MessageBoxExW", (void *)box_ex_w},
        {"MessageBoxIndirectA", (void *)box_indirect_a},
        {"MessageBoxIndirectW", (void *)box_indirect_w},
        {"MessageBoxTimeoutA", (void *)box_timeout_a},
        {"MessageBoxTimeoutW", (void *)box_timeout_w},
        {"FatalAppExitA", (void *)fatal_app_exit_a},
        {"FatalAppExitW", (void *)fatal_app_exit_w},
        {"TaskDialog", (void *)task_dialog},
        {"TaskDialogIndirect", (void *)task_dialog_indirect},
    };
    hooks_add(hooks, COUNT_OF(hooks), FOR_ALL_MODULES);
}
#endif
