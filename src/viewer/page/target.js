// The target view: any image after the event, with its overlays, the picker, and the picked pixel's history.
import {adjust, go, href, place} from './address.js';
import {ask} from './api.js';
import {capture, isImage, isSurface, resourceName, resourceSummary, shownSurface, toBuffer, toPixel, toSurface} from './capture.js';
import {button, choice, clamp, fill, make, refill, wholeField} from './dom.js';
import {historyElement, showHistory} from './history.js';
import {formatNumber, number, numbers, swatch} from './numbers.js';
import {fittedRange, paint} from './pictures.js';
import {Zoomer} from './zoomer.js';

const LONGEST_SIDE = 4096; // A larger image is shown shrunk, though its pixels are still picked exactly.
const OVERLAYS = [
    [undefined, 'None', []],
    ['draw', 'This draw', [['green', 'passes'], ['red', 'is culled or fails a test']]],
    ['wireframe', 'Wireframe', [['yellow', 'this draw’s edges']]],
    ['overdraw', 'Overdraw', [['blue', '1 fragment'], ['red', '8 or more']]],
    ['special', 'NaN, infinity', [['red', 'NaN'], ['green', 'infinity'], ['blue', 'negative']]],
];

const imageBar = make('div.toolbar'), lookBar = make('div.toolbar'), legend = make('span.legend');
const readout = make('span.readout'), zoomText = make('span.zoom');
const zoomer = new Zoomer(
    {pick: pixel => go(toPixel(pixel)), hover, zoomed: scale => fill(zoomText, `${Math.round(scale * 100)}%`)});
let shown; // The arguments that name the picture: the event, the surface and the slice.
let hovering = new AbortController();

const shownImage = () => capture.resources[shown.image];
const shownChannels = () => place.channels ?? (shownImage().is_depth ? 'r' : 'rgb');
const pickedPixel = () => place.x < zoomer.width && place.y < zoomer.height ? {x: place.x, y: place.y} : undefined;

async function readPixel(pixel, options) {
    if (!pixel) return fill(readout, make('span.quiet', resourceSummary(shown.image)));
    const {values} = await ask('texel', {...shown, ...pixel}, options);
    const parts = shownImage().is_depth ? ['depth ', number(values[0]), ' stencil ', number(values[1] ?? 0)]
                                        : [swatch(values), numbers(values)];
    fill(readout, make('strong', `${pixel.x}, ${pixel.y}`), ' ', parts);
}

function hover(pixel) {
    hovering.abort();
    hovering = new AbortController();
    // If the query fails, the last value stays.
    if (shown) readPixel(pixel ?? pickedPixel(), {signal: hovering.signal, canWait: true}).catch(() => {});
}

function showChannel(letter, isAdded) {
    const old = shownChannels();
    const toggled = [...'rgba'].filter(other => old.includes(other) !== (other === letter)).join('');
    const channels = isAdded ? toggled : letter === old ? '' : letter;
    if (!shownImage().is_depth) adjust({channels: channels || undefined});
    else if ('rg'.includes(letter)) adjust({channels: letter, low: undefined, high: undefined});
}

async function fitRange() {
    const from = place;
    const fitted = await fittedRange({...shown, channels: shownChannels()});
    if (place === from) adjust(fitted);
}

const resetRange = () => adjust({low: 0, high: 1});

function rangeField(name, range) {
    const onchange = () => Number.isFinite(Number(input.value)) && adjust({...range, [name]: Number(input.value)});
    const input =
        make('input.bound', {value: formatNumber(range[name]), onchange, 'data-key': name, 'aria-label': name});
    return input;
}

function showLookBar(range) {
    const channels = shownImage().is_depth ? {r: 'Depth', g: 'Stencil'} : {r: 'R', g: 'G', b: 'B', a: 'A'};
    refill(lookBar,
           make('span.group', Object.entries(channels).map(([letter, text]) =>
                                                               button(text, () => showChannel(letter, true),
                                                                      {isPressed: shownChannels().includes(letter)}))),
           make('label', 'Range', rangeField('low', range), '–', rangeField('high', range)),
           make('span.group', button('Auto', fitRange, {title: 'Fit the range to the values (u)'}),
                button('0–1', resetRange, {title: 'Show 0 as black and 1 as white (i)'})),
           choice('Overlay', OVERLAYS, place.overlay, overlay => adjust({overlay})));

    const needsDraw = ['draw', 'wireframe'].includes(place.overlay) && capture.events[place.event].kind !== 'draw';
    const [, , colors = []] = OVERLAYS.find(([name]) => name === place.overlay) ?? [];
    fill(legend,
         needsDraw ? 'Pick a draw to see this overlay' : colors.map(([color, text]) => make(`span.${color}`, text)));
}

function showImageBar() {
    const {levels, layers, depth, samples} = shownImage(), outputs = capture.events[place.event].outputs;
    const images = capture.resources.flatMap((resource, i) => isImage(resource) ? [[i, resourceName(i)]] : []);
    const part = (label, name, count) =>
        count > 1 &&
        wholeField(label, shown[name] ?? 0, count,
                   value => adjust({...shown, event: place.event, ...depth > 1 && {layer: 0}, [name]: value}));
    const outputLink = (output, i) => make('a', {
        href: href(isSurface(output) ? toSurface(output) : toBuffer(output)),
        'data-key': i,
        title: 'An output of this event',
        'aria-current': output.image === shown.image
    },
                                           resourceName(output.image ?? output.buffer));
    refill(imageBar, choice('Image', images, shown.image, image => go(toSurface({image}))),
           part('Level', 'level', levels), part('Layer', 'layer', layers), part('Slice', 'layer', depth >> shown.level),
           part('Sample', 'slice', samples),
           outputs.length > 0 &&
               make('span.outputs', make('span.quiet', 'Outputs'), make('span.group', outputs.map(outputLink))));
}

async function show(signal) {
    const surface = shownSurface();
    if (!surface) throw new Error('This capture has no images.');
    hovering.abort();
    shown = {event: capture.events[place.event].last, ...surface, slice: place.slice};
    const image = shownImage(), channels = shownChannels();
    showImageBar();

    // Depths lie too close together to be told apart on a scale from 0 to 1.
    const isFitted = image.is_depth && place.low === undefined && place.high === undefined;
    const range =
        isFitted ? await fittedRange({...shown, channels}, {signal}) : {low: place.low ?? 0, high: place.high ?? 1};
    showLookBar(range);
    await paint(zoomer.canvas, {...shown, channels, ...range, overlay: place.overlay, size: LONGEST_SIDE}, {signal});
    zoomer.resize(Math.max(image.width >> surface.level, 1), Math.max(image.height >> surface.level, 1));

    const pixel = pickedPixel();
    zoomer.mark(pixel);
    await readPixel(pixel, {signal});
    await showHistory(surface, pixel, signal);
}

function movePixel(direction, key) {
    const [dx, dy] = [[-1, 0], [1, 0], [0, -1], [0, 1]][direction], step = key.shiftKey ? 16 : 1;
    const {width, height} = zoomer, pixel = pickedPixel();
    adjust(toPixel(pixel ? {x: clamp(pixel.x + dx * step, 0, width - 1), y: clamp(pixel.y + dy * step, 0, height - 1)}
                         : {x: width >> 1, y: height >> 1}));
}

function nextOutput() {
    const surfaces = capture.events[place.event].outputs.filter(isSurface);
    const next = surfaces[(surfaces.findIndex(surface => surface.image === shown.image) + 1) % surfaces.length];
    if (next) adjust(toSurface(next));
}

function nextOverlay() {
    adjust({overlay: OVERLAYS[(OVERLAYS.findIndex(([name]) => name === place.overlay) + 1) % OVERLAYS.length][0]});
}

const zoomButtons = make('span.group', button('−', () => zoomer.zoom(1 / 2), {title: 'Zoom out (-)'}),
                         button('+', () => zoomer.zoom(2), {title: 'Zoom in (+)'}), button('Fit', () => zoomer.fit()),
                         button('1:1', () => zoomer.zoom(1 / zoomer.scale)));

export const target = {
    title: 'Target',
    element: make('div.target',
                  make('div.pane', imageBar, lookBar, zoomer.element,
                       make('div.toolbar.status', readout, legend, zoomText, zoomButtons)),
                  historyElement),
    show,
    keys: [
        [['ArrowLeft', 'ArrowRight', 'ArrowUp', 'ArrowDown'], 'Pick the next pixel; with Shift, 16 on', movePixel],
        [['Escape'], 'Pick no pixel', () => adjust(toPixel({}))],
        [['h'], 'Go to the history', () => historyElement.querySelector('a, summary')?.focus()],
        [['-', '+', '='], 'Zoom', i => zoomer.zoom(i ? 2 : 1 / 2)],
        [['0', 'z'], 'Fit the picture, or show it 1:1', i => i ? zoomer.zoom(1 / zoomer.scale) : zoomer.fit()],
        [['r', 'g', 'b', 'a'], 'One channel alone, or all again', i => showChannel('rgba'[i], false)],
        [['u', 'i'], 'Fit the range, or set it to 0–1', i => i ? resetRange() : fitRange()],
        [['o'], 'The next overlay', nextOverlay],
        [['t'], 'The event’s next output', nextOutput],
    ],
};
