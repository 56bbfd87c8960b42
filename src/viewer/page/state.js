// The state view: what a draw or a dispatch had bound, with its constants by name.
import {href, place} from './address.js';
import {ask} from './api.js';
import {capture, isSurface, resourceName, runsShaders, shaderName, toBuffer} from './capture.js';
import {capitalized, counted, fold, make, refill, table} from './dom.js';
import {formatSize, number} from './numbers.js';
import {thumbnail} from './pictures.js';

const MOST_ROWS = 16; // A longer array is folded.
const element = make('div.state.scroll', {tabindex: -1});

const card = (title, ...contents) => make('section.card', make('h2', title), contents);
const row = (...cells) => make('tr', cells.map(cell => make('td', cell)));
const bufferLink = binding => make('a', {href: href(toBuffer(binding))}, resourceName(binding.buffer));
const stateTable = states => make('div.states', table(null, states.map(({name, value}) => row(name, value))));

function grid(rows) {
    const cells = () => make(rows.length > 1 ? 'table.grid.matrix' : 'table.grid',
                             rows.map(values => make('tr', values.map(value => number(value, 'td')))));
    return rows.length > MOST_ROWS ? fold(`${rows.length} rows`, cells) : cells();
}

function constant({name, place, type, rows}) {
    return make('div.constant',
                make('div', make('strong.code', name), make('div.quiet', [type, place].filter(Boolean).join(', '))),
                make('div', grid(rows)));
}

function binding(label, bound, signal) {
    if (isSurface(bound)) return thumbnail(bound, place.event, signal, label);
    const size = bound.size !== undefined && make('span.quiet', ` ${formatSize(bound.size)}`);
    return make('p', label && make('span.code', `${label} `),
                bound.buffer === undefined ? make('span.special', 'Nothing is bound') : [bufferLink(bound), size]);
}

function stageCard({stage, shader, constants = [], textures = [], uavs = [], samplers = []}, signal) {
    const label = ({slot, name}) => [slot, name].filter(part => part !== '' && part !== undefined).join(': ');
    const part = (title, items, contents) => items.length > 0 && [make('h3', title), contents];
    return card(
        [`${capitalized(stage)} shader`, make('a', {href: href({view: 'shader', shader})}, shaderName(shader))],
        part('Constants', constants, constants.map(constant)),
        part('Textures', textures, textures.map(bound => binding(label(bound), bound, signal))),
        part('UAVs', uavs, uavs.map(bound => binding(label(bound), bound, signal))),
        part('Samplers', samplers, samplers.map(sampler => fold(label(sampler), () => stateTable(sampler.states)))));
}

function inputCard({streams = [], indices}) {
    const source = bound =>
        bound.buffer === undefined ? 'the program’s memory' : [bufferLink(bound), ` at ${bound.offset}`];
    return (streams.length > 0 || indices) &&
           card('Vertex input',
                streams.map(
                    stream => [make('p', `Stream ${stream.slot}: `, source(stream), `, stride ${stream.stride}`,
                                    stream.instance_step !== undefined &&
                                        `, for every ${counted(stream.instance_step, 'instance')}`),
                               make('div.states', table(null, stream.elements.map(({name, format, offset}) => row(
                                                                                      name, format, `+${offset}`))))]),
                indices && make('p', 'Indices: ', source(indices), `, ${indices.format}`));
}

async function show(signal) {
    const event = capture.events[place.event];
    if (!runsShaders(event))
        throw new Error('Pick a draw or a dispatch to see its state. The keys [ and ] go to the nearest.');
    const answer = await ask('state', {event: place.event}, {signal});
    refill(element, make('div', answer.stages.map(stage => stageCard(stage, signal)), inputCard(answer)),
           make('div',
                event.outputs.length > 0 && card('Outputs', event.outputs.map(output => binding('', output, signal))),
                answer.groups.map(({name, states}) => card(capitalized(name), stateTable(states)))));
}

export const state = {
    title: 'State',
    element,
    show
};
