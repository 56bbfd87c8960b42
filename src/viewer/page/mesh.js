// The mesh view: a draw's primitives before and after the vertex shader, and the table of its vertices.
import {adjust, go, href, place} from './address.js';
import {ask} from './api.js';
import {capture} from './capture.js';
import {button, clamp, counted, make, range, refill, wholeField} from './dom.js';
import {makeScenes} from './mesh_scenes.js';
import {number} from './numbers.js';
import {Wireframe} from './wireframe.js';

const ROWS = 96;
const before = new Wireframe('The mesh before the vertex shader', 0.6, 0.4);
const after = new Wireframe('The mesh after the vertex shader', 0, 0);
const bar = make('div.toolbar'), pageBar = make('div.toolbar'), vertexTable = make('div.scroll.data');
let scenes, scenesAnswer, turnPage = () => {};

// Highlights the place's primitive, and the vertex at these positions if they are given.
function showWireframes(input, output) {
    const marks = (scene, position) =>
        ({primitive: place.primitive, point: position && scene.pointOf(position.map(Number))});
    before.show(scenes.input, marks(scenes.input, input));
    after.show(scenes.output, marks(scenes.output, output));
}

function showBar(instances) {
    const {corners, count, total} = scenes, word = ['point', 'line', 'triangle'][corners - 1] ?? 'primitive';
    const isTriangle = corners === 3 && place.primitive < count;
    refill(bar, make('strong', counted(total, word)),
           count < total && make('span.quiet', `The first ${count} are shown`),
           instances > 1 && wholeField('Instance', place.instance ?? 0, instances, instance => adjust({instance})),
           wholeField('Highlight', place.primitive, count, primitive => adjust({primitive})),
           isTriangle &&
               make('span.winding', `is ${scenes.isClockwise(place.primitive) ? '' : 'anti'}clockwise on the screen`),
           count > 0 && !scenes.hasOutput && make('span.quiet', 'The vertex shader gives no position in clip space'),
           make('span.spacer'),
           corners === 3 &&
               make('span.legend', make('span.clockwise', 'clockwise'), make('span.anticlockwise', 'anticlockwise')));
}

const findPosition = names => Math.max(names.findIndex(name => /^(SV_)?POSITION/i.test(name)), 0);

function showTable({total, inputs, outputs, rows}, first) {
    const widths = side =>
        range((side === 'inputs' ? inputs : outputs).length).map(i => rows[0]?.[side][i].length ?? 1);
    const spans = [...widths('inputs'), ...widths('outputs')], [input, output] = [inputs, outputs].map(findPosition);
    const sum = side => widths(side).reduce((a, b) => a + b, 0);
    const cells = values => values.map((value, i) => number(value, i ? 'td' : 'td.first'));
    const vertexRow = (row, i) => {
        const changes = {view: 'trace', vertex: row.vertex, step: undefined};
        const point = () => showWireframes(row.inputs[input], row.outputs[output]);
        return make(
            'tr.link', {onmouseenter: point, onclick: event => event.target.href || go(changes)}, make('th', first + i),
            make('td', make('a', {href: href(changes), title: 'Trace this vertex', onfocus: point}, row.vertex)),
            [...row.inputs, ...row.outputs].map(cells));
    };
    refill(vertexTable,
           make('table', {onmouseleave: () => showWireframes()},
                make('thead',
                     make('tr', make('th', {colspan: 2}),
                          inputs.length > 0 && make('th.first', {colspan: sum('inputs')}, 'Inputs'),
                          make('th.first', {colspan: sum('outputs')}, 'Outputs')),
                     make('tr', make('th', 'Index'), make('th', 'Vertex'),
                          [...inputs, ...outputs].map((name, i) => make('th.first', {colspan: spans[i]}, name)))),
                make('tbody', rows.map(vertexRow))));

    const hasNext = first + ROWS < total;
    turnPage = isNext => (!isNext || hasNext) && adjust({first: Math.max(first + (isNext ? ROWS : -ROWS), 0)});
    refill(pageBar, make('h2', 'Vertices'), make('span.quiet', 'Click one to trace it'), make('span.spacer'),
           wholeField('From index', first, total, first => adjust({first})), make('span.quiet', `of ${total}`),
           make('span.group', button('Previous', () => turnPage(false), {isDisabled: !first}),
                button('Next', () => turnPage(true), {isDisabled: !hasNext})));
}

async function show(signal) {
    if (capture.events[place.event].kind !== 'draw')
        throw new Error('Pick a draw to see its mesh. The keys [ and ] go to the nearest.');
    const draw = {event: place.event, instance: place.instance}, first = place.first ?? 0;
    const answer = await ask('mesh', draw, {signal});
    const vertices = await ask('vertices', {...draw, first, count: ROWS}, {signal});
    if (answer !== scenesAnswer) scenes = makeScenes(answer, clamp(Number(vertices.aspect) || 1, 1 / 8, 8));
    scenesAnswer = answer;
    showBar(vertices.instances);
    showWireframes();
    showTable(vertices, first);
}

function figure(wireframe, title, note) {
    return make('figure', wireframe.element, make('figcaption', make('strong', title), make('span.quiet', note)));
}

// Keys move the wireframe that has the focus, or else both.
function moveCameras(move) {
    const focused = [before, after].find(wireframe => wireframe.element === document.activeElement);
    (focused ? [focused] : [before, after]).forEach(move);
}

export const mesh = {
    title: 'Mesh',
    element: make('div.pane.mesh', bar,
                  make('div.figures', figure(before, 'Before the vertex shader', 'Drag to turn it'),
                       figure(after, 'After it', 'The grey lines are the view volume')),
                  pageBar, vertexTable),
    show,
    keys: [
        [
            ['ArrowLeft', 'ArrowRight', 'ArrowUp', 'ArrowDown'], 'Turn the mesh',
            i => moveCameras(camera => camera.turn([-0.15, 0.15, 0, 0][i], [0, 0, -0.15, 0.15][i]))
        ],
        [['-', '+', '='], 'Zoom', i => moveCameras(camera => camera.zoomBy(i ? 1.5 : 1 / 1.5))],
        [['0'], 'Go back to the first angle', () => moveCameras(camera => camera.reset())],
        [[',', '.'], 'The previous or next page of vertices', i => turnPage(i === 1)],
    ],
};
