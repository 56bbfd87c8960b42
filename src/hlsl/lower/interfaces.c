/* Lowers interfaces. Where it is known which object an interface refers to, a call through it is an ordinary call of
 * the class's method, in any shader model. A uniform variable of an interface is instead an interface slot, to which
 * the program binds an instance. A call through that inlines the method of every class that could be bound, each in an
 * IF, and the code generator makes those the bodies of an fcall. */
#include "hlsl/lower/lower.h"

enum { THIS_WORDS = 4 };

static uint32_t add_reference(HlslLowering *l, InterfaceReference reference) {
    lower_count_steps(l, sizeof reference / sizeof(IrValue));
    ARENA_PUSH(&l->c->arena, l->references, reference);
    return (uint32_t)l->references.count;
}

static void declare_slots(HlslLowering *l, Variable *variable) {
    const TranslationUnit *unit = l->unit;
    Shader *shader = &l->shader;
    uint32_t *classes = NEW(l->c, uint32_t, unit->classes.count);
    ShaderInterface slots = {.name = variable->name->text,
                             .type = hlsl_reflect(l->c, variable->type, LAYOUT_CONSTANT_BUFFER),
                             .is_parameter = variable->is_parameter,
                             .first_slot = (uint32_t)l->references.count,
                             .slot_count = variable->type->components,
                             .classes = classes};
    lower_count_steps(l, (uint32_t)unit->classes.count);
    for (uint32_t i = 0; i < unit->classes.count; i++)
        if (hlsl_implements(unit->classes.items[i], hlsl_innermost(variable->type))) classes[slots.class_count++] = i;

    for (uint32_t i = 0; i < slots.slot_count; i++)
        variable->resource_lvalue->storage->objects[i] = add_reference(
            l, (InterfaceReference){.owner = (uint32_t)shader->interfaces.count, .slot = slots.first_slot + i});
    ARENA_PUSH(&l->c->arena, shader->interfaces, slots);
}

/* Lays out a class as if it were the only variable of a buffer, with its textures and samplers from slot 0 on. */
static const HlslStorage *declare_class(HlslLowering *l, const HlslType *type) {
    Variable *variable = NEW(l->c, Variable, 1);
    *variable = (Variable){.name = (Name *)type->name, .type = type, .location = l->unit->location};
    ShaderClass described = {type->name->text, DIVIDE_UP(hlsl_layout(l->c, type, LAYOUT_CONSTANT_BUFFER)->size, 4), 0,
                             0};

    size_t first = l->resources.count;
    lower_declare_uniform(l, variable);
    for (; first < l->resources.count; first++) {
        HlslResource *member = &l->resources.items[first];
        member->shader.is_class_member = true;
        described.textures += is_object(member->type, OBJECT_SRV) * member->shader.count;
        described.samplers += is_object(member->type, OBJECT_SAMPLER) * member->shader.count;
    }
    ARENA_PUSH(&l->c->arena, l->shader.classes, described);

    HlslStorage *storage = variable->resource_lvalue->storage;
    storage->id = SHADER_MEMBERS;
    storage->words = hlsl_word_offsets(l->c, type, LAYOUT_CONSTANT_BUFFER);
    return storage;
}

static void declare_instance(HlslLowering *l, const Variable *variable) {
    const HlslType *inner = hlsl_innermost(variable->type);
    const HlslStorage *storage = variable->resource_lvalue->storage;
    ShaderInstance instance = {.name = variable->name->text, .count = 1, .buffer = storage->id, .word = storage->start};
    if (inner->kind != TYPE_STRUCT || (variable->buffer && variable->buffer->is_texture_buffer)) return;

    lower_count_steps(l, (uint32_t)l->unit->classes.count);
    while (instance.class_index < l->unit->classes.count &&
           !hlsl_same_type(l->unit->classes.items[instance.class_index], inner))
        instance.class_index++;
    if (instance.class_index == l->unit->classes.count) return;

    for (const HlslType *type = variable->type; type != inner; type = type->element) instance.count *= type->length;
    for (uint32_t i = 0; storage->objects && i < variable->type->components; i++) {
        if (!instance.first_object) instance.first_object = storage->objects[i];
        instance.object_count += storage->objects[i] != 0;
    }
    ARENA_PUSH(&l->c->arena, l->shader.instances, instance);
}

void lower_declare_interfaces(HlslLowering *l, const Variables *parameters) {
    const TranslationUnit *unit = l->unit;
    for (uint32_t i = 0; i < unit->globals.count + parameters->count; i++) {
        Variable *variable =
            i < unit->globals.count ? unit->globals.items[i] : parameters->items[i - unit->globals.count];
        if ((variable->storage_class == STORAGE_UNIFORM || variable->is_parameter) &&
            is_object(hlsl_innermost(variable->type), OBJECT_INTERFACE))
            declare_slots(l, variable);
    }
    if (!l->shader.interfaces.count || !l->profile || l->profile->major < 5) return;

    l->class_members = NEW(l->c, const HlslStorage *, unit->classes.count);
    for (uint32_t i = 0; i < unit->classes.count; i++) l->class_members[i] = declare_class(l, unit->classes.items[i]);
    for (uint32_t i = 0; i < unit->globals.count; i++)
        if (unit->globals.items[i]->storage_class == STORAGE_UNIFORM) declare_instance(l, unit->globals.items[i]);
}

Rvalue lower_refer_to(HlslLowering *l, const Expression *object) {
    Lvalue lvalue = lower_lvalue(l, object);
    l->met_non_constant = true;
    return BITS(add_reference(l, (InterfaceReference){.object = lvalue}));
}

static Rvalue call_method_of(HlslLowering *l, Lvalue object, const Expression *call, const CallArgument *arguments) {
    Function *method = hlsl_find_implementation(l->c, object.type, call->function);
    CallArgument *own = arena_duplicate(&l->c->arena, arguments, call->count * sizeof *own);
    lower_count_steps(l, call->count * (uint32_t)(sizeof *own / sizeof(IrValue)));

    /* An inherited method sees only the base class, which is the start of the object. */
    object.type = method->parameters.items[0]->type;
    *own = lower_pass_lvalue(l, object, method->parameters.items[0]);
    return lower_call_with(l, method, own, call->location);
}

static Rvalue call_through_slot(HlslLowering *l, InterfaceReference reference, IrValue index, const Expression *call,
                                const CallArgument *arguments) {
    ShaderInterface slots = l->shader.interfaces.items[reference.owner];
    if (!l->class_members || profile_has_ranges(l->profile))
        hlsl_fatal(
            l->c, call->location, 3544,
            "abstract interfaces need shader model 5.0; interface references must resolve to specific instances");
    if (!slots.class_count)
        hlsl_fatal(l->c, call->location, 3545, "no classes implement '%s'", call->function->name->text);

    /* The generator expects nothing between the IFs, so all the tests come first. */
    IrValue bound = ir_uniform_at(l->ir, SHADER_CLASSES, THIS_WORDS * reference.slot, index);
    Rvalue tests = lower_new_rvalue(l, slots.class_count), self = lower_new_rvalue(l, THIS_WORDS),
           result = lower_zeros(l, call->type->components);
    for (uint32_t i = 0; i < tests.count; i++) tests.at[i] = IR(l->ir, IEQ, bound, ir_bits(l->ir, i));
    for (uint32_t i = 0; i < THIS_WORDS; i++)
        self.at[i] = ir_uniform_at(l->ir, SHADER_THIS, THIS_WORDS * reference.slot + i, index);
    IrVariable returned = ir_variables(l->ir, lower_variable_count(call->type));
    for (uint32_t i = 0; i < lower_variable_count(call->type); i++) ir_store(l->ir, returned + i, ir_bits(l->ir, 0));

    for (uint32_t i = 0; i < tests.count; i++) {
        HlslStorage members = *l->class_members[slots.classes[i]];
        members.this_register = self.at;
        l->builder.location = call->location;
        ir_if_with_hint(l->ir, tests.at[i], IR_PREFER_BRANCH);
        Rvalue value = call_method_of(l, *lower_new_storage(l, members), call, arguments);
        for (uint32_t j = 0; j < value.count; j++) lower_store_variable(l, returned, call->type, j, value.at[j]);
        ir_end_if(l->ir);
    }

    for (uint32_t i = 0; i < result.count; i++) result.at[i] = lower_load_variable(l, returned, call->type, i);
    return result;
}

Rvalue lower_interface_call(HlslLowering *l, const Expression *call, CallArgument *arguments) {
    Rvalue value = arguments->is_aliased ? lower_load(l, &arguments->lvalue) : arguments->value;
    IrValue index = lower_object_index(l, value);
    uint32_t id = lower_object_id(l, value);
    if (!id || id > l->references.count) return lower_zeros(l, call->type->components);

    InterfaceReference reference = l->references.items[id - 1];
    return reference.object.storage
               ? call_method_of(l, reference.object, call, arguments)
               : call_through_slot(l, reference, index ? index : ir_bits(l->ir, 0), call, arguments);
}
