/* What is a mistake only unless the program shows that it knows better.
 *
 * A draw with no depth buffer is a mistake in a program that never has one, and an ordinary screen pass in any other.
 * So such a draw raises a suspicion, which is named when the frame ends, unless some draw has excused it by then. An
 * excuse holds for as long as the device does. */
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
    /* The table's value only has to be other than null. */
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
        if (suspicion->seen.length)
            findings_add(mistake, inspector->frame, suspicion->draw, suspicion->seen.characters);
        text_free(&suspicion->seen);
    }
}
