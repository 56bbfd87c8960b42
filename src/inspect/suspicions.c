/* Suspicions: things that are mistakes only if the program never shows that it means them.
 *
 * For example, a draw with no depth buffer is a mistake in a program that never has one, and an ordinary full-screen
 * pass in any other. So such a draw raises a suspicion, which is reported when the frame ends, unless some draw has
 * excused it by then. An excuse lasts for the life of the device. */
#include "inspect/inspector.h"

typedef struct {
    uintptr_t mistake;
    const void *object;
} ExcuseKey;

bool inspect_is_excused(const Inspector *inspector, Mistake mistake, const void *object) {
    if (!object) return inspector->excused_mistakes >> mistake & 1;
    return table_find(&inspector->excused_objects, &(ExcuseKey){mistake, object}, sizeof(ExcuseKey));
}

void inspect_suspect(Inspector *inspector, Mistake mistake, const void *object, const char *format, ...) {
    Suspicion *suspicion = &inspector->suspicions[mistake];
    if (suspicion->seen.length || inspect_is_excused(inspector, mistake, object)) return;

    va_list arguments;
    va_start(arguments, format);
    text_print_list(&suspicion->seen, format, arguments);
    va_end(arguments);
    suspicion->draw = inspector->draw;
    suspicion->object = object;
}

void inspect_excuse(Inspector *inspector, Mistake mistake, const void *object) {
    /* The table is used as a set, so any value other than null will do. */
    if (object)
        table_set(&inspector->excused_objects, &(ExcuseKey){mistake, object}, sizeof(ExcuseKey), inspector);
    else
        inspector->excused_mistakes |= 1u << mistake;

    Suspicion *suspicion = &inspector->suspicions[mistake];
    if (suspicion->object == object) text_free(&suspicion->seen);
}

void suspicions_end_frame(Inspector *inspector) {
    for (Mistake mistake = 0; mistake < MISTAKE_COUNT; mistake++) {
        Suspicion *suspicion = &inspector->suspicions[mistake];
        if (suspicion->seen.length) findings_add(inspector, mistake, suspicion->draw, suspicion->seen.characters);
        text_free(&suspicion->seen);
    }
}
