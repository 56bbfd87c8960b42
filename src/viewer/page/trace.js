// The trace view: steps through the shader that made a pixel or a vertex, or that ran a compute thread.
import {adjust, go, href, place} from './address.js';
import {ask} from './api.js';
import {capture, runsShaders, shaderName, shownSurface} from './capture.js';
import {colored, linesOf} from './code.js';
import {button, capitalized, clamp, fill, make, refill, wholeField} from './dom.js';
import {List} from './list.js';
import {formatNumber, isSpecial} from './numbers.js';
import {seekLine} from './shader.js';
import {valueSections} from './trace_values.js';

const subjectBar = make('div.toolbar'), notices = make('div'), fileName = make('h2'), values = make('div.values');
const slider =
    make('input', {type: 'range', min: 0, 'aria-label': 'Step', oninput: () => goToStep(slider.valueAsNumber)});
const counter = make('span.counter');
const sourceList = new List(make('div.source', {tabindex: 0}), sourceRow, goToLine);
const stepList = new List(make('div.steps', {tabindex: 0}), stepRow, goToStep);
const sourcePane = make('div.pane', make('div.toolbar', fileName), sourceList.element);
let answer = {steps: []}, current = 0;
let file, lines = [], linesRun = new Set(); // Of the file that is shown.

const isSameLine = (a, b) => a.file === b.file && a.line === b.line;
const writesSpecial = step => step.writes.some(({values}) => values.some(isSpecial));

function sourceRow(i) {
    const isCurrent = isSameLine(answer.steps[current], {file, line: i + 1});
    return make(linesRun.has(i + 1) ? 'div.run' : 'div', {'aria-current': isCurrent}, make('span.index', i + 1),
                colored(lines[i]));
}

function stepRow(i) {
    const step = answer.steps[i], isOfLine = step.line !== undefined && isSameLine(step, answer.steps[current]);
    const results =
        step.writes.map(({name, values}) => `${name} = ${values.map(value => formatNumber(value)).join(', ')}`)
            .join(';  ');
    return make(isOfLine ? 'div.related' : 'div', {'aria-current': i === current}, make('span.index', i),
                writesSpecial(step) ? make('span.code.special', step.text) : colored(step.text),
                make('span.code.quiet', results));
}

function goToStep(step) { adjust({step: clamp(step, 0, answer.steps.length - 1)}); }

// Values are shown after a step, so a line is seen best from the last of its steps in a row.
function goToEndOfLine(step) {
    const steps = answer.steps;
    while (steps[step + 1] && steps[step].line !== undefined && isSameLine(steps[step], steps[step + 1])) step++;
    goToStep(step);
}

// Goes to the next time that a line runs, or else to the first.
function goToLine(i) {
    const isIt = step => isSameLine(step, {file, line: i + 1});
    const next = answer.steps.findIndex((step, at) => at > current && isIt(step));
    if (linesRun.has(i + 1)) goToEndOfLine(next < 0 ? answer.steps.findIndex(isIt) : next);
}

function stepByLine(direction) {
    const steps = answer.steps;
    let step = current + direction;
    while (steps[step]?.line !== undefined && isSameLine(steps[step], steps[current])) step += direction;
    if (steps[step]) goToEndOfLine(step);
    else goToStep(step);
}

function seekCurrentLine() {
    const line = answer.steps[current]?.line;
    if (lines[line - 1]) seekLine(lines[line - 1], line);
}

const goToSpecial = () => answer.first_special && goToStep(answer.first_special.step);

// Returns the place's subject, as arguments of `trace`, and its trace. Where the place names neither a primitive nor a
// vertex, the subject is the picked pixel if the draw touches that, and otherwise the draw's first vertex.
async function findTrace(signal) {
    const {event, x, y, primitive, instance, vertex} = place;
    // A refusal is shown under the subject's fields, so that another thread or vertex can be chosen.
    const traceOf = async subject => [subject, await ask('trace', {event, ...subject}, {signal}).catch(error => {
        signal.throwIfAborted();
        return {steps: [], files: [], problem: error.message};
    })];
    if (capture.events[event].kind === 'dispatch') return traceOf({thread: place.thread ?? '0,0,0'});
    if (vertex !== undefined) return traceOf({vertex, instance});
    if (x !== undefined && y !== undefined) {
        const found = await traceOf({x, y, layer: shownSurface()?.layer, primitive, instance});
        if (primitive !== undefined || !found[1].problem) return found;
    }
    const {rows} = await ask('vertices', {event, instance, count: 1}, {signal});
    return traceOf({vertex: rows[0]?.vertex ?? 0, instance});
}

function subjectFields({thread, vertex, x, y, primitive, instance}) {
    const change = changes => go({...changes, step: undefined});
    if (thread !== undefined) {
        const ids = thread.split(',');
        return [
            make('strong', 'Compute thread'),
            [...'XYZ'].map((axis, i) => wholeField(
                               axis, ids[i] ?? 0, 2 ** 32,
                               id => change({thread: [0, 1, 2].map(j => j === i ? id : ids[j] ?? 0).join(',')})))
        ];
    }
    const ofInstance = instance > 0 && make('span.quiet', `instance ${instance}`);
    if (vertex !== undefined) return [wholeField('Vertex', vertex, 2 ** 32, vertex => change({vertex})), ofInstance];
    return [
        make('a', {href: href({view: 'target'})}, make('strong', `Pixel ${x}, ${y}`)),
        primitive !== undefined && make('span.quiet', `primitive ${primitive}`), ofInstance
    ];
}

function showNotices() {
    const {first_special: special, is_cut_short, steps} = answer;
    refill(notices,
           special && make('div.notice.bad', make('span', capitalized(special.text)),
                           button('Go to the first NaN or infinity', goToSpecial, {title: 'Key n'})),
           is_cut_short &&
               make('div.notice', `The shader runs for longer, and only its first ${steps.length} steps are shown.`));
}

function showSource(isNewTrace) {
    const {steps, files} = answer, step = steps[current];
    const wanted = step?.file ?? (isNewTrace ? steps.find(step => step.file !== undefined)?.file : file);
    if (isNewTrace || wanted !== file) {
        file = wanted;
        lines = files[file]?.text ? linesOf(files[file].text) : [];
        linesRun = new Set(steps.filter(step => step.file === file).map(step => step.line));
        fill(fileName, files[file]?.name || 'Source');
    }
    sourcePane.hidden = !lines.length;
    sourceList.show(lines.length, step?.line - 1);
}

async function show(signal) {
    if (!runsShaders(capture.events[place.event]))
        throw new Error('To trace a shader, click a line of a pixel’s history, or pick a draw or a dispatch.');
    const [subject, traced] = await findTrace(signal), old = answer;
    answer = traced;
    const {steps, shader, problem} = answer;
    current = clamp(place.step ?? 0, 0, steps.length - 1);

    const lacksSource = !problem && !answer.files.length && !capture.shaders[shader].is_fixed_function;
    refill(subjectBar, subjectFields(subject), make('span.spacer'),
           lacksSource && make('span.quiet', 'This shader has no debug information'),
           !problem &&
               make('a', {href: href({view: 'shader', shader}), onclick: seekCurrentLine, title: 'Go to the shader'},
                    shaderName(shader)));
    if (problem) fill(notices, make('div.notice', {role: 'alert'}, capitalized(problem)));
    else showNotices();
    Object.assign(slider, {max: Math.max(steps.length - 1, 0), value: current});
    fill(counter, steps.length ? `Step ${current} / ${steps.length - 1}` : 'No steps');
    showSource(answer !== old);
    stepList.show(steps.length, current);
    fill(values, steps.length > 0 && valueSections(steps, current));
}

const stepBar =
    make('div.toolbar',
         make('span.group', button('◂ Line', () => stepByLine(-1)), button('◂ Step', () => goToStep(current - 1)),
              button('Step ▸', () => goToStep(current + 1)), button('Line ▸', () => stepByLine(1))),
         slider, counter);

export const trace = {
    title: 'Trace',
    element:
        make('div.pane.trace', subjectBar, notices, stepBar,
             make('div.halves', sourcePane,
                  make('div.pane', make('div.toolbar', make('h2', 'Instructions, as they ran')), stepList.element)),
             values),
    show,
    keys: [
        [['ArrowUp', 'ArrowDown'], 'One instruction back or on', i => goToStep(current + (i ? 1 : -1))],
        [['ArrowLeft', 'ArrowRight'], 'One line of source back or on', i => stepByLine(i ? 1 : -1)],
        [['Home', 'End'], 'The first or last step', i => goToStep(i ? Infinity : 0)],
        [['n'], 'The first NaN or infinity', goToSpecial],
    ],
};
