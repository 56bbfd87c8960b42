// The values that a trace has reached: those of one step, and the last of every variable and register.
import {make, table} from './dom.js';
import {number} from './numbers.js';

// Notes values in `known`, which maps a name to its components. A name such as r0.yw sets only those components.
function note(known, items = []) {
    for (const {name, values} of items) {
        const [, register, letters, semantic = ''] = /^(.+)\.([xyzw]{1,4})( \(.+\))?$/.exec(name) ?? [];
        const base = register + semantic;
        if (letters?.length !== values.length) {
            known.set(name, [...values]);
            continue;
        }
        if (!known.has(base)) known.set(base, []);
        values.forEach((value, i) => known.get(base)['xyzw'.indexOf(letters[i])] = value);
    }
}

function section(title, entries, changed = new Map()) {
    const row = ([name, values]) => make('tr', make('th', {title: name}, name), Array.from(values, (value, i) => {
        if (value === undefined) return make('td');
        return number(value, changed.get(name)?.[i] === undefined ? 'td' : 'td.changed');
    }));
    return make('section', make('h3', title), table(null, entries.map(row)));
}

// Returns the last values of one member of the steps, up to `current`, and those that this step sets.
function latest(steps, current, member) {
    const known = new Map(), changed = new Map();
    for (let i = 0; i <= current; i++) note(known, steps[i][member]);
    note(changed, steps[current][member]);
    return [[...known], changed];
}

export function valueSections(steps, current) {
    const entries = items => (items ?? []).map(({name, values}) => [name, values]);
    const {reads, writes} = steps[current], hasVariables = steps.some(step => step.variables?.length);
    return [
        make('div.scroll', section('This step reads', entries(reads)), section('It writes', entries(writes))),
        hasVariables &&
            make('div.scroll.variables', section('Variables after it', ...latest(steps, current, 'variables'))),
        make('div.scroll.registers', section('Registers after it', ...latest(steps, current, 'writes')))
    ];
}
