// The resources view: every image, buffer and shader of the capture.
import {href, place} from './address.js';
import {capture, isImage, resourceName, resourceSummary, shaderName, toBuffer} from './capture.js';
import {make, range, refill} from './dom.js';
import {thumbnail} from './pictures.js';

const element = make('div.resources.scroll', {tabindex: -1});

function section(title, items) {
    return items.length > 0 &&
           make('section', make('h2', title, make('span.count', items.length)), make('div.tiles', items));
}

const tile = (changes, name, note) =>
    make('a.tile', {href: href(changes)}, make('strong', name), make('span.quiet', note));

function show(signal) {
    const all = range(capture.resources.length), event = capture.events[place.event].last;
    const images = all.filter(i => isImage(capture.resources[i])),
          buffers = all.filter(i => !isImage(capture.resources[i]));
    refill(element, section('Images', images.map(image => thumbnail({image}, event, signal))),
           section('Buffers',
                   buffers.map(buffer => tile(toBuffer({buffer}), resourceName(buffer), resourceSummary(buffer)))),
           section('Shaders', capture.shaders.map(({stage}, shader) =>
                                                      tile({view: 'shader', shader}, shaderName(shader), stage))));
}

export const resources = {
    title: 'Resources',
    element,
    show
};
