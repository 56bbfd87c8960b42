// The capture's events, resources and shaders, and what the views need to know of them.
import {place} from './address.js';
import {ask} from './api.js';
import {capitalized, counted} from './dom.js';
import {formatSize} from './numbers.js';

export const capture = {};

export async function loadCapture() {
    Object.assign(capture, await ask('capture'));
    const events = capture.events;
    // An event's `last` is the last one that it encloses, or itself.
    events.forEach((event, i) => {
        event.last = i;
        event.depth = event.parent === undefined ? 0 : events[event.parent].depth + 1;
        if (event.kind === 'present') capture.resources[event.outputs[0].image].isPresented = true;
    });
    for (const event of events.toReversed()) {
        const parent = events[event.parent];
        if (parent) parent.last = Math.max(parent.last, event.last);
    }
}

export const isSurface = binding => binding.image !== undefined;
export const isImage = resource => resource?.width !== undefined;
export const runsShaders = event => event.kind === 'draw' || event.kind === 'dispatch';
export const surfaceOf = ({image, level = 0, layer = 0}) => ({image, level, layer});

export function endOfFrame(index) {
    const events = capture.events;
    while (events[index + 1]?.frame === events[index].frame) index++;
    return index;
}

export function resourceName(index) {
    const resource = capture.resources[index];
    const kind = !isImage(resource)     ? 'Buffer'
                 : resource.is_depth    ? 'Depth buffer'
                 : resource.isPresented ? 'Back buffer'
                                        : 'Texture';
    return resource.name || `${kind} ${index}`;
}

export function resourceSummary(index) {
    const resource = capture.resources[index];
    if (!isImage(resource)) return formatSize(resource.size);
    const {width, height, depth, format, levels, layers, samples} = resource;
    const extras = Object.entries({level: levels, layer: layers, sample: samples}).filter(([, count]) => count > 1);
    return [
        `${width} × ${height}${depth > 1 ? ` × ${depth}` : ''}`, format,
        ...extras.map(([word, count]) => counted(count, word))
    ].join(', ');
}

export function shaderName(index) {
    const {name, stage, is_fixed_function} = capture.shaders[index];
    return name || `${is_fixed_function ? 'Fixed function' : `${capitalized(stage)} shader`} ${index}`;
}

// Returns the surface that the place names, or else the one that was last drawn to. There is none without images.
export function shownSurface() {
    if (isImage(capture.resources[place.image])) return surfaceOf(place);
    const events = capture.events, last = events[place.event].last;
    const isDrawn = (event, i) => (event.kind !== 'write' || i === place.event) && event.outputs.some(isSurface);
    const event = events.findLast((event, i) => i <= last && isDrawn(event, i)) ?? events.find(isDrawn);
    const image = capture.resources.findIndex(isImage);
    return event ? surfaceOf(event.outputs.find(isSurface)) : image < 0 ? undefined : surfaceOf({image});
}

const unset = (...names) => Object.fromEntries(names.map(name => [name, undefined]));
const forgetImage = unset('image', 'level', 'layer', 'slice', 'channels', 'low', 'high');

// The next four return changes to the place.

// The image stays if the event writes to it, or to no image at all.
export function toEvent(event) {
    const surfaces = capture.events[event].outputs.filter(isSurface), shown = shownSurface()?.image;
    const keepsImage = !surfaces.length || surfaces.some(surface => surface.image === shown);
    const surface = surfaces.find(surface => surface.image === place.image);
    return {
        event,
        ...unset('primitive', 'instance', 'vertex', 'thread', 'step', 'first', 'shader'),
        ...(!keepsImage ? forgetImage : surface && surfaceOf(surface))
    };
}

export function toPixel({x, y}) { return {x, y, ...unset('primitive', 'instance', 'vertex', 'step')}; }

export function toSurface({image, level, layer}) {
    return {view: 'target', ...forgetImage, image, level: level || undefined, layer: layer || undefined};
}

export function toBuffer({buffer, offset, stride}) {
    return {view: 'buffer', buffer, offset: offset || undefined, stride: stride || undefined, as: undefined};
}
